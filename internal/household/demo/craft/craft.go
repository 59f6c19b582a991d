// Package craft builds real frames and messages, with their checksums, for the
// simulated household, for benchmarks and for tests. It shares no code with the decoders.
package craft

import (
	"encoding/binary"
	"hash/crc32"
	"net/netip"
	"slices"
)

// Link types, IP protocols and TCP flags.
const (
	LinkEthernet = 1
	LinkRadioTap = 127

	ProtoTCP    = 6
	ProtoUDP    = 17
	ProtoICMPv6 = 58

	FIN = 0x01
	SYN = 0x02
	RST = 0x04
	PSH = 0x08
	ACK = 0x10
)

// A MAC is a hardware address.
type MAC [6]byte

// Ends are the addresses of an Ethernet frame that carries IPv4 or IPv6.
type Ends struct {
	SrcMAC, DstMAC MAC
	Src, Dst       netip.AddrPort
	Hops           uint8 // routers passed, each of which took one from a TTL of 64
}

// Reverse returns the ends of a reply.
func (e Ends) Reverse() Ends {
	return Ends{SrcMAC: e.DstMAC, DstMAC: e.SrcMAC, Src: e.Dst, Dst: e.Src}
}

// A Segment is the part of a TCP segment that [Ends] does not give.
type Segment struct {
	Seq, Ack uint32
	Flags    uint8
	Payload  []byte
	Omitted  int // further bytes of payload that the frame counts but lacks, as if a snap length had cut them
}

var be = binary.BigEndian

// Ethernet returns a frame.
func Ethernet(src, dst MAC, etherType uint16, payload []byte) []byte {
	return slices.Concat(dst[:], src[:], be.AppendUint16(nil, etherType), payload)
}

// TCP returns the frame of a segment.
func (e Ends) TCP(s Segment) []byte {
	b := be.AppendUint32(be.AppendUint32(e.ports(), s.Seq), s.Ack)
	b = append(b, 5<<4, s.Flags, 0xfa, 0xf0, 0, 0, 0, 0)
	return e.withChecksum(ProtoTCP, append(b, s.Payload...), 16, s.Omitted)
}

// UDP returns the frame of a datagram. omitted is as in [Segment].
func (e Ends) UDP(payload []byte, omitted int) []byte {
	b := be.AppendUint16(e.ports(), uint16(8+len(payload)+omitted))
	return e.withChecksum(ProtoUDP, append(append(b, 0, 0), payload...), 6, omitted)
}

// NDP returns the frame of a neighbour discovery message, given what follows its checksum.
func (e Ends) NDP(kind uint8, body []byte) []byte {
	const hopLimitAt = 14 + 7
	frame := e.withChecksum(ProtoICMPv6, append([]byte{kind, 0, 0, 0}, body...), 2, 0)
	frame[hopLimitAt] = 255
	return frame
}

func (e Ends) ports() []byte {
	return be.AppendUint16(be.AppendUint16(make([]byte, 0, 20), e.Src.Port()), e.Dst.Port())
}

// withChecksum fills in a transport checksum, unless bytes that it covers are omitted, and adds the other headers.
func (e Ends) withChecksum(proto uint8, body []byte, checksumAt, omitted int) []byte {
	if omitted == 0 {
		pseudo := be.AppendUint16([]byte{0, proto}, uint16(len(body)))
		be.PutUint16(body[checksumAt:], checksum(slices.Concat(e.Src.Addr().AsSlice(), e.Dst.Addr().AsSlice(), pseudo, body)))
	}
	return e.ip(proto, body, omitted, 0, 0x4000)
}

// ip adds the IP and Ethernet headers. Only IPv4 has an id and a word of flags and offset.
func (e Ends) ip(proto uint8, body []byte, omitted int, id, place uint16) []byte {
	addresses := append(e.Src.Addr().AsSlice(), e.Dst.Addr().AsSlice()...)
	if e.Src.Addr().Is6() {
		header := append(be.AppendUint16([]byte{0x60, 0, 0, 0}, uint16(len(body)+omitted)), proto, 64-e.Hops)
		return Ethernet(e.SrcMAC, e.DstMAC, 0x86dd, slices.Concat(header, addresses, body))
	}
	header := be.AppendUint16(be.AppendUint16(be.AppendUint16([]byte{0x45, 0}, uint16(20+len(body)+omitted)), id), place)
	header = append(append(header, 64-e.Hops, proto, 0, 0), addresses...)
	be.PutUint16(header[10:], checksum(header))
	return Ethernet(e.SrcMAC, e.DstMAC, 0x0800, append(header, body...))
}

// Fragments cuts a frame that e made into fragments that each carry size bytes, a multiple of 8.
func (e Ends) Fragments(frame []byte, id uint16, size int) (fragments [][]byte) {
	proto, body := frame[14+9], frame[14+20:]
	if e.Src.Addr().Is6() {
		proto, body = frame[14+6], frame[14+40:]
	}
	for at := 0; at < len(body); at += size {
		piece, more := body[at:min(at+size, len(body))], uint16(0)
		if at+size < len(body) {
			more = 1
		}
		if e.Src.Addr().Is4() {
			fragments = append(fragments, e.ip(proto, piece, 0, id, more<<13|uint16(at/8)))
		} else {
			header := be.AppendUint32(be.AppendUint16([]byte{proto, 0}, uint16(at)|more), uint32(id))
			fragments = append(fragments, e.ip(44, append(header, piece...), 0, 0, 0))
		}
	}
	return fragments
}

func checksum(data []byte) uint16 {
	var sum uint32
	for i, b := range data {
		sum += uint32(b) << (8 * (1 - i%2))
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	return ^uint16(sum)
}

// ARP returns a broadcast in which a host announces its address.
func ARP(mac MAC, ip netip.Addr) []byte {
	message := slices.Concat([]byte{0, 1, 8, 0, 6, 4, 0, 1}, mac[:], ip.AsSlice(), make([]byte, 6), ip.AsSlice())
	return Ethernet(mac, MAC{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, 0x0806, message)
}

// WiFi returns the header of an encrypted 802.11 data frame from a station to its access point.
func WiFi(station, accessPoint MAC, retry bool) []byte {
	flags := byte(0x41)
	if retry {
		flags |= 0x08
	}
	return slices.Concat([]byte{0x08, flags, 0, 0}, accessPoint[:], station[:], accessPoint[:], []byte{0, 0})
}

// RadioTap puts a header with a signal in dBm before an 802.11 frame, and if asked a checksum after it.
func RadioTap(signal int8, frame []byte, withChecksum bool) []byte {
	header := []byte{0, 0, 10, 0, 0x22, 0, 0, 0, 0, byte(signal)}
	if !withChecksum {
		return append(header, frame...)
	}
	header[8] = 0x10
	return le.AppendUint32(append(header, frame...), crc32.ChecksumIEEE(frame))
}
