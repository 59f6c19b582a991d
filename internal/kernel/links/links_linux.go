package links

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// maxRoutes bounds the routes that are kept for one link.
const maxRoutes = 1024

// Read returns the links of the calling thread's network namespace.
func Read() (Links, error) {
	var all Links
	err := dump(unix.RTM_GETLINK, unix.SizeofIfInfomsg, func(header []byte, attributes attributes) {
		all = append(all, decodeLink(header, attributes))
	})
	slices.SortFunc(all, func(a, b Link) int { return a.Index - b.Index })
	byIndex := map[int]*Link{}
	for i := range all {
		byIndex[all[i].Index] = &all[i]
	}
	if err == nil {
		err = readAddresses(byIndex)
	}
	if err == nil {
		err = readRoutes(byIndex)
	}
	if err != nil {
		return nil, fmt.Errorf("read the network interfaces: %w", err)
	}
	return all, nil
}

func decodeLink(header []byte, attributes attributes) Link {
	const hardwareAt, indexAt, flagsAt = 2, 4, 8 // in struct ifinfomsg
	flags := binary.NativeEndian.Uint32(header[flagsAt:])
	link := Link{
		Interface: net.Interface{
			Index: int(binary.NativeEndian.Uint32(header[indexAt:])),
			Name:  unix.ByteSliceToString(attributes.get(unix.IFLA_IFNAME)),
			MTU:   attributes.number(unix.IFLA_MTU),
		},
		Kind:        unix.ByteSliceToString(parse(attributes.get(unix.IFLA_LINKINFO)).get(unix.IFLA_INFO_KIND)),
		Hardware:    binary.NativeEndian.Uint16(header[hardwareAt:]),
		Promiscuous: flags&unix.IFF_PROMISC != 0,
		Master:      attributes.number(unix.IFLA_MASTER),
	}
	for bit, flag := range map[uint32]net.Flags{
		unix.IFF_UP: net.FlagUp, unix.IFF_RUNNING: net.FlagRunning, unix.IFF_BROADCAST: net.FlagBroadcast, unix.IFF_LOOPBACK: net.FlagLoopback,
	} {
		if flags&bit != 0 {
			link.Flags |= flag
		}
	}
	for _, name := range parse(attributes.get(unix.IFLA_PROP_LIST)) {
		link.AltNames = append(link.AltNames, unix.ByteSliceToString(name.Data))
	}
	// Other kinds name a link too, such as the peer of a veth, which does not carry their frames as they are.
	if stacked := link.Kind == VLAN || link.Kind == "macvlan" || link.Kind == "ipvlan"; stacked && attributes.get(unix.IFLA_LINK_NETNSID) == nil {
		link.Parent = attributes.number(unix.IFLA_LINK)
	}
	var headerBytes int64
	if link.Hardware == unix.ARPHRD_ETHER {
		link.HardwareAddr, headerBytes = attributes.get(unix.IFLA_ADDRESS), 14
	}
	var totals struct{ ReceivedPackets, SentPackets, ReceivedBytes, SentBytes int64 }
	if _, err := binary.Decode(attributes.get(unix.IFLA_STATS64), binary.NativeEndian, &totals); err == nil {
		link.Received = Counters{totals.ReceivedPackets, totals.ReceivedBytes - headerBytes*totals.ReceivedPackets}
		link.Sent = Counters{totals.SentPackets, totals.SentBytes - headerBytes*totals.SentPackets}
	}
	return link
}

func readAddresses(byIndex map[int]*Link) error {
	const lengthAt, indexAt = 1, 4 // in struct ifaddrmsg
	return dump(unix.RTM_GETADDR, unix.SizeofIfAddrmsg, func(header []byte, attributes attributes) {
		address, ok := netip.AddrFromSlice(attributes.get(unix.IFA_LOCAL)) // IFA_ADDRESS is then the peer's
		if !ok {
			address, ok = netip.AddrFromSlice(attributes.get(unix.IFA_ADDRESS))
		}
		if link := byIndex[int(binary.NativeEndian.Uint32(header[indexAt:]))]; ok && link != nil {
			link.Addresses = append(link.Addresses, netip.PrefixFrom(address, int(header[lengthAt])))
		}
	})
}

// readRoutes looks at every routing table, since a second line or a VPN often has one of its own.
func readRoutes(byIndex map[int]*Link) error {
	const familyAt, lengthAt, tableAt, typeAt = 0, 1, 4, 7 // in struct rtmsg
	isBridged := func(link *Link) bool {
		parent := byIndex[link.Parent]
		return link.Kind == Bridge || parent != nil && parent.Kind == Bridge
	}
	var defaults []defaultRoute
	err := dump(unix.RTM_GETROUTE, unix.SizeofRtMsg, func(header []byte, attributes attributes) {
		if header[typeAt] != unix.RTN_UNICAST || header[familyAt] != unix.AF_INET && header[familyAt] != unix.AF_INET6 {
			return
		}
		address, _ := netip.AddrFromSlice(attributes.get(unix.RTA_DST))
		// VPN clients override a default route with its two halves, and some write IPv6's as 2000::/3.
		isDefault := header[lengthAt] <= 3
		for _, index := range nextHops(attributes) {
			switch link := byIndex[index]; {
			case link == nil:
			case isDefault && isBridged(link) && header[tableAt] != unix.RT_TABLE_MAIN:
				// Some devices are sent through a gateway on the LAN, which is still a LAN.
			case isDefault:
				link.Uplink, link.Standby = true, true
				defaults = append(defaults, defaultRoute{
					link, header[familyAt], header[lengthAt], address, attributes.number(unix.RTA_TABLE), attributes.number(unix.RTA_PRIORITY),
				})
			case len(link.Routes) < maxRoutes:
				link.Routes = append(link.Routes, netip.PrefixFrom(address, int(header[lengthAt])))
			}
		}
	})
	for _, route := range defaults {
		route.link.Routes = nil
		if !slices.ContainsFunc(defaults, route.yieldsTo) {
			route.link.Standby = false
		}
	}
	return err
}

type defaultRoute struct {
	link           *Link
	family, length byte
	destination    netip.Addr
	table, metric  int
}

func (r defaultRoute) yieldsTo(other defaultRoute) bool {
	return other.family == r.family && other.length == r.length && other.destination == r.destination && other.table == r.table && other.metric < r.metric
}

// nextHops returns the indexes of the links that a route leaves by.
func nextHops(route attributes) []int {
	const indexAt = 4 // in struct rtnexthop, which starts with its length
	indexes := []int{route.number(unix.RTA_OIF)}
	for hops := route.get(unix.RTA_MULTIPATH); len(hops) >= unix.SizeofRtNexthop; {
		indexes = append(indexes, int(binary.NativeEndian.Uint32(hops[indexAt:])))
		hops = hops[min(max(int(binary.NativeEndian.Uint16(hops)), unix.SizeofRtNexthop), len(hops)):]
	}
	return indexes
}

// Neighbours returns the entries that have a MAC.
func Neighbours() (neighbours []Neighbour, err error) {
	const indexAt, stateAt = 4, 8 // in struct ndmsg
	err = dump(unix.RTM_GETNEIGH, unix.SizeofNdMsg, func(header []byte, attributes attributes) {
		address, ok := netip.AddrFromSlice(attributes.get(unix.NDA_DST))
		mac, state := net.HardwareAddr(attributes.get(unix.NDA_LLADDR)), binary.NativeEndian.Uint16(header[stateAt:])
		if ok && len(mac) == 6 && state&(unix.NUD_INCOMPLETE|unix.NUD_FAILED|unix.NUD_NOARP) == 0 {
			link := int(binary.NativeEndian.Uint32(header[indexAt:]))
			neighbours = append(neighbours, Neighbour{link, mac.String(), address, state&unix.NUD_REACHABLE != 0})
		}
	})
	return neighbours, err
}

// dump visits each entry of one of the kernel's tables, for all address families.
func dump(request netlink.HeaderType, headerSize int, visit func(header []byte, attributes attributes)) error {
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	entries, err := conn.Execute(netlink.Message{
		Header: netlink.Header{Type: request, Flags: netlink.Request | netlink.Dump},
		Data:   make([]byte, headerSize),
	})
	for _, entry := range entries {
		if len(entry.Data) >= headerSize {
			visit(entry.Data[:headerSize], parse(entry.Data[headerSize:]))
		}
	}
	return err
}

type attributes []netlink.Attribute

func parse(data []byte) attributes {
	list, _ := netlink.UnmarshalAttributes(data) // the kernel's are well formed
	return list
}

func (a attributes) get(kind uint16) []byte {
	for _, attribute := range a {
		if attribute.Type&^unix.NLA_F_NESTED == kind {
			return attribute.Data
		}
	}
	return nil
}

func (a attributes) number(kind uint16) int {
	if value := a.get(kind); len(value) == 4 {
		return int(binary.NativeEndian.Uint32(value))
	}
	return 0
}
