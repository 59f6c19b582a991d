package links

import (
	"encoding/binary"
	"net"
	"net/netip"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// readUplinks returns the indexes of the interfaces that have a default route, in any routing table.
func readUplinks() (map[int]bool, error) {
	const prefixLength, routeType = 1, 7 // offsets in struct rtmsg
	uplinks := map[int]bool{}
	return uplinks, dump(unix.RTM_GETROUTE, unix.SizeofRtMsg, func(header []byte, attributes map[uint16][]byte) {
		if index := attributes[unix.RTA_OIF]; header[prefixLength] == 0 && header[routeType] == unix.RTN_UNICAST && len(index) == 4 {
			uplinks[int(binary.NativeEndian.Uint32(index))] = true
		}
	})
}

// Neighbours returns the entries that have a MAC.
func Neighbours() (neighbours []Neighbour, err error) {
	const index, state = 4, 8 // offsets in struct ndmsg
	err = dump(unix.RTM_GETNEIGH, unix.SizeofNdMsg, func(header []byte, attributes map[uint16][]byte) {
		address, ok := netip.AddrFromSlice(attributes[unix.NDA_DST])
		mac, state := net.HardwareAddr(attributes[unix.NDA_LLADDR]), binary.NativeEndian.Uint16(header[state:])
		if ok && len(mac) == 6 && state&(unix.NUD_INCOMPLETE|unix.NUD_FAILED|unix.NUD_NOARP) == 0 {
			link := int(binary.NativeEndian.Uint32(header[index:]))
			neighbours = append(neighbours, Neighbour{link, mac.String(), address, state&unix.NUD_REACHABLE != 0})
		}
	})
	return neighbours, err
}

// dump visits each entry of one of the kernel's tables, for all address families.
func dump(request netlink.HeaderType, headerSize int, visit func(header []byte, attributes map[uint16][]byte)) error {
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	entries, err := conn.Execute(netlink.Message{
		Header: netlink.Header{Type: request, Flags: netlink.Request | netlink.Dump},
		Data:   make([]byte, headerSize),
	})
	if err != nil {
		return err
	}
	attributes := map[uint16][]byte{}
	for _, entry := range entries {
		if len(entry.Data) < headerSize {
			continue
		}
		list, err := netlink.UnmarshalAttributes(entry.Data[headerSize:])
		if err != nil {
			return err
		}
		clear(attributes)
		for _, attribute := range list {
			attributes[attribute.Type] = attribute.Data
		}
		visit(entry.Data[:headerSize], attributes)
	}
	return nil
}
