package tables

import (
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/tuple"
)

// An owner is the MAC that Neighbours last gave for an address.
type owner struct {
	mac      decode.MAC
	reported tuple.Time
}

// ARP adds the sender of an ARP message to Neighbours.
func (s *Set) ARP(message []byte) {
	const ipv4OverSixBytes = "\x08\x00\x06\x04"
	if len(message) >= 18 && string(message[2:6]) == ipv4OverSixBytes {
		s.neighbour(decode.MAC(message[8:]), netip.AddrFrom4([4]byte(message[14:])))
	}
}

// Sender adds to Neighbours the source of a datagram that no router has forwarded.
// A forwarded one bears the router's MAC, and a TTL below those that systems start from.
func (s *Set) Sender(f *decode.Frame) {
	if f.TTL == 64 || f.TTL == 128 || f.TTL == 255 {
		s.neighbour(f.Sender, f.Src.IP(f.Version))
	}
}

// Advertisement adds to Neighbours the target of an ICMPv6 message, if that is a neighbour advertisement.
func (s *Set) Advertisement(f *decode.Frame) {
	const advertisement, fixedBytes, targetMAC = 136, 24, "\x02\x01"
	if f.Version != 6 || f.TTL != 255 || len(f.Payload) < fixedBytes || f.Payload[0] != advertisement {
		return
	}
	mac := f.Sender
	if option := f.Payload[fixedBytes:]; len(option) >= 8 && string(option[:2]) == targetMAC {
		mac = decode.MAC(option[2:])
	}
	s.neighbour(mac, netip.AddrFrom16([16]byte(f.Payload[8:])))
}

// OwnName adds to MdnsNames the name that a datagram's sender has announced for itself, if there is one.
func (s *Set) OwnName(f *decode.Frame, name []byte) {
	if len(name) == 0 || f.Sender == (decode.MAC{}) {
		return
	}
	row := s.newRow(&s.mdns)
	s.mdns.setMAC(row, 0, f.Sender)
	s.mdns.setIP(row, 1, f.Src.IP(f.Version))
	s.mdns.SetText(row, 2, unsafeString(name))
}

// ForgetNeighbours makes every pair new again.
func (s *Set) ForgetNeighbours() { s.owners.Clear() }

func (s *Set) neighbour(mac decode.MAC, ip netip.Addr) {
	if group := mac[0]&1 != 0; group || mac == (decode.MAC{}) || !ip.IsGlobalUnicast() && !ip.IsLinkLocalUnicast() {
		return
	}
	o, _ := s.owners.Add(ip, s.Now)
	if o.mac == mac && s.Now < o.reported.Add(neighbourRefresh) {
		return
	}
	*o = owner{mac, s.Now}
	row := s.newRow(&s.neighbours)
	s.neighbours.setMAC(row, 0, mac)
	s.neighbours.setIP(row, 1, ip)
}
