package offload

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/mdlayher/netlink"
	"github.com/ti-mo/conntrack"
	"github.com/ti-mo/netfilter"
	"golang.org/x/sys/unix"
)

// Connections takes connections out of flowtables, in the network namespace where it was
// opened. One goroutine at a time may use it.
//
// The kernel has no call for that, but a connection leaves its flowtable when the tracker's entry
// for it is deleted. Under NAT that would also end the connection, so the entry is made again.
type Connections struct {
	tracker *conntrack.Conn
	raw     *netfilter.Conn // for an entry with NAT, which the library cannot make

	translated map[netip.Addr]bool // the addresses that remade entries translate their sources to
}

// OpenConnections succeeds also where the kernel lacks the module that the methods need.
func OpenConnections() (*Connections, error) {
	tracker, err := conntrack.Dial(nil)
	if err != nil {
		return nil, err
	}
	raw, err := netfilter.Dial(nil)
	if err != nil {
		return nil, errors.Join(err, tracker.Close())
	}
	return &Connections{tracker, raw, map[netip.Addr]bool{}}, nil
}

// Close releases the sockets.
func (c *Connections) Close() error { return errors.Join(c.tracker.Close(), c.raw.Close()) }

// Check fails if the kernel lacks the module nf_conntrack_netlink, as stock OpenWrt's does.
func (c *Connections) Check() error {
	nowhere := netip.IPv4Unspecified()
	_, err := c.tracker.Get(conntrack.NewFlow(unix.IPPROTO_UDP, 0, nowhere, nowhere, 0, 0, 0, 0))
	if errors.Is(err, unix.ENOENT) { // so the module has looked
		return nil
	}
	return err
}

// A Connection is the tracker's entry for one that is in a flowtable.
type Connection struct{ entry conntrack.Flow }

// Ends returns the addresses that the two ends send from.
func (c Connection) Ends() [2]netip.Addr {
	return [2]netip.Addr{c.entry.TupleOrig.IP.SourceAddress, c.entry.TupleReply.IP.SourceAddress}
}

// Offloaded returns the connections that are in any flowtable.
func (c *Connections) Offloaded() (found []Connection, err error) {
	entries, err := c.tracker.DumpFilter(conntrack.NewFilter().Status(conntrack.StatusOffload), nil)
	for _, entry := range entries {
		if entry.Status.Offload() { // a kernel before 5.15 ignores the filter
			found = append(found, Connection{entry})
		}
	}
	return found, err
}

// Evict takes a connection out of its flowtable, and keeps it open. For a moment the tracker does not
// know it, and the caller must drop its packets then, or the router would refuse them and so end it.
func (c *Connections) Evict(connection Connection) error {
	entry := connection.entry
	err := c.delete(entry)
	if errors.Is(err, unix.ENOENT) { // it has just ended
		return nil
	}
	if err == nil {
		err = c.create(entry)
	}
	if err != nil && !errors.Is(err, unix.EEXIST) {
		return fmt.Errorf("take the connection %v out of its flowtable: %w", entry.TupleOrig, err)
	}
	return nil
}

// ForgetAddressesBut deletes the entries that translate to an address which a remade entry used, and which the router
// no longer has. The kernel does that for masquerading when the line reconnects, but it does not know a remade entry as such.
func (c *Connections) ForgetAddressesBut(present []netip.Addr) error {
	for address := range c.translated {
		if slices.Contains(present, address) {
			continue
		}
		entries, err := c.tracker.Dump(nil)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Status.SrcNAT() && entry.TupleReply.IP.DestinationAddress == address {
				err = errors.Join(err, c.delete(entry))
			}
		}
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
		delete(c.translated, address)
	}
	return nil
}

func (c *Connections) delete(entry conntrack.Flow) error {
	return c.tracker.Delete(conntrack.Flow{TupleOrig: entry.TupleOrig, TupleReply: entry.TupleReply, Zone: entry.Zone})
}

// Types of linux/netfilter/nfnetlink_conntrack.h.
const (
	newEntry = 0

	attrOriginal, attrReply, attrStatus, attrProtoInfo, attrSourceNAT = 1, 2, 3, 4, 6
	attrTimeout, attrMark, attrDestinationNAT, attrZone, attrLabels   = 7, 8, 13, 18, 22
	attrIP, attrProto                                                 = 1, 2 // in a tuple
	attrSourceIPv4, attrSourceIPv6                                    = 1, 3 // in attrIP, each followed by the destination's
	attrProtoNumber, attrSourcePort, attrDestinationPort              = 1, 2, 3
	attrNATIPv4, attrNATIPv6, attrNATProto, attrNATPort               = 1, 4, 3, 1 // the low ends of ranges, each followed by the high end
	attrTCP, attrTCPState, attrTCPFlagsOriginal, attrTCPFlagsReply    = 1, 1, 4, 5
	tcpEstablished, tcpIgnoreWindows                                  = 3, 8
)

// An entry that sees no more packets lasts for these seconds, as on OpenWrt. The next packet sets the router's own time.
const tcpTimeout, udpTimeout = 7440, 180

func (c *Connections) create(entry conntrack.Flow) error {
	original, reply := entry.TupleOrig, entry.TupleReply
	source := netip.AddrPortFrom(original.IP.SourceAddress, original.Proto.SourcePort)
	destination := netip.AddrPortFrom(original.IP.DestinationAddress, original.Proto.DestinationPort)
	status := entry.Status & (conntrack.StatusConfirmed | conntrack.StatusSeenReply | conntrack.StatusAssured)

	// The reply starts as the mirror of the original, and the kernel then applies NAT to it.
	attributes := []netfilter.Attribute{
		tuple(attrOriginal, original.Proto.Protocol, source, destination), tuple(attrReply, original.Proto.Protocol, destination, source),
		number(attrStatus, uint32(status)),
	}
	if entry.Status.SrcNAT() {
		c.translated[reply.IP.DestinationAddress] = true
		attributes = append(attributes, translation(attrSourceNAT, reply.IP.DestinationAddress, reply.Proto.DestinationPort))
	}
	if entry.Status.DstNAT() {
		attributes = append(attributes, translation(attrDestinationNAT, reply.IP.SourceAddress, reply.Proto.SourcePort))
	}
	if original.Proto.Protocol == unix.IPPROTO_TCP {
		flags := []byte{tcpIgnoreWindows, tcpIgnoreWindows} // and their mask; the tracker has missed the windows
		attributes = append(attributes, number(attrTimeout, uint32(tcpTimeout)), nest(attrProtoInfo, nest(attrTCP,
			number(attrTCPState, uint8(tcpEstablished)), value(attrTCPFlagsOriginal, flags), value(attrTCPFlagsReply, flags))))
	} else {
		attributes = append(attributes, number(attrTimeout, uint32(udpTimeout)))
	}
	// A kernel that is built without one of these refuses it, so each is given only if it was set.
	if entry.Mark != 0 {
		attributes = append(attributes, number(attrMark, entry.Mark))
	}
	if entry.Zone != 0 {
		attributes = append(attributes, number(attrZone, entry.Zone))
	}
	if slices.ContainsFunc(entry.Labels, func(b byte) bool { return b != 0 }) {
		attributes = append(attributes, value(attrLabels, entry.Labels))
	}

	family := netfilter.ProtoIPv6
	if source.Addr().Is4() {
		family = netfilter.ProtoIPv4
	}
	request, err := netfilter.MarshalNetlink(netfilter.Header{
		SubsystemID: netfilter.NFSubsysCTNetlink, MessageType: newEntry, Family: family,
		Flags: netlink.Request | netlink.Acknowledge | netlink.Create | netlink.Excl,
	}, attributes)
	if err == nil {
		_, err = c.raw.Query(request)
	}
	return err
}

func tuple(kind uint16, proto uint8, from, to netip.AddrPort) netfilter.Attribute {
	address := uint16(attrSourceIPv6)
	if from.Addr().Is4() {
		address = attrSourceIPv4
	}
	return nest(kind,
		nest(attrIP, value(address, from.Addr().AsSlice()), value(address+1, to.Addr().AsSlice())),
		nest(attrProto, number(attrProtoNumber, proto), number(attrSourcePort, from.Port()), number(attrDestinationPort, to.Port())))
}

func translation(kind uint16, to netip.Addr, port uint16) netfilter.Attribute {
	address := uint16(attrNATIPv6)
	if to.Is4() {
		address = attrNATIPv4
	}
	return nest(kind, value(address, to.AsSlice()), value(address+1, to.AsSlice()),
		nest(attrNATProto, number(attrNATPort, port), number(attrNATPort+1, port)))
}

func nest(kind uint16, children ...netfilter.Attribute) netfilter.Attribute {
	return netfilter.Attribute{Type: kind, Nested: true, Children: children}
}

func value(kind uint16, data []byte) netfilter.Attribute {
	return netfilter.Attribute{Type: kind, Data: data}
}

func number[N uint8 | uint16 | uint32](kind uint16, n N) netfilter.Attribute {
	data, _ := binary.Append(nil, binary.BigEndian, n) // which takes any number of a fixed size
	return value(kind, data)
}
