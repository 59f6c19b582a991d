package simulation

import (
	"encoding/binary"
	"net/netip"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators"
)

// Crossing reports whether one of the simulation's packets passes between a device
// and the Internet, and if so for which device, and whether it is on its way down.
func Crossing(p populators.Packet) (d Device, down, ok bool) {
	const etherType, ipv4, ipv6 = 12, 0x0800, 0x86dd
	var src, dst netip.Addr
	switch kind := binary.BigEndian.Uint16(p.Data[etherType:]); {
	case p.LinkType != craft.LinkEthernet:
	case kind == ipv4:
		src, dst = netip.AddrFrom4([4]byte(p.Data[26:])), netip.AddrFrom4([4]byte(p.Data[30:]))
	case kind == ipv6:
		src, dst = netip.AddrFrom16([16]byte(p.Data[22:])), netip.AddrFrom16([16]byte(p.Data[38:]))
	}
	for _, d := range Devices() {
		if (dst == d.IPv4 || dst == d.IPv6) && isRemote(src) {
			return d, true, true
		}
		if (src == d.IPv4 || src == d.IPv6) && isRemote(dst) {
			return d, false, true
		}
	}
	return Device{}, false, false
}

func isRemote(ip netip.Addr) bool {
	subnets := Subnets()
	return ip.IsGlobalUnicast() && !subnets[0].Contains(ip) && !subnets[1].Contains(ip)
}
