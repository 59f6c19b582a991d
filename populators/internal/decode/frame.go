// Package decode finds the outermost IP datagram in a captured frame, and the
// TCP or UDP header in that. It opens no tunnels, and decoding never changes a frame.
//
// There are two decoders. [Decoder.General] knows every link type. [Direct] knows only the
// shapes that make up nearly all traffic, and is faster. Tests and a fuzzer hold them equal
// to each other and to gopacket. The decoders do not use gopacket's layers themselves, because
// importing those adds more than 1 MB to a binary and fills 5 MiB of tables at every start.
package decode

import (
	"encoding/binary"
	"net/netip"
)

// Link types, as numbered in capture files.
const (
	LinkNull      = 0
	LinkEthernet  = 1
	LinkPPP       = 9
	LinkRawBSD    = 12
	LinkRawOpen   = 14
	LinkPPPSerial = 50
	LinkPPPoE     = 51
	LinkRaw       = 101
	LinkWiFi      = 105
	LinkLoop      = 108
	LinkCooked    = 113
	LinkRadioTap  = 127
	LinkIPv4      = 228
	LinkIPv6      = 229
	LinkCooked2   = 276
)

// IP protocols.
const (
	TCP    = 6
	UDP    = 17
	ICMPv6 = 58
)

// TCP flags.
const (
	FIN = 1 << iota
	SYN
	RST
	PSH
	ACK
	URG
)

// Kind says what a frame turned out to be.
type Kind uint8

// The kinds.
const (
	Malformed   Kind = iota // it ends, or makes no sense, before the end of an IP header
	IP                      // an IPv4 or IPv6 datagram, or a fragment of one
	ARP                     // Payload is the message
	Other                   // a sound frame of a protocol that carries no IP
	BadChecksum             // an 802.11 frame that was garbled in the air
	UnknownLink
	UnknownProtocol // it may carry IP in a way that is not decoded
)

// An Address is an IP address as a number. Which version it has is in the [Key].
type Address struct{ High, Low uint64 }

func addressOf(b []byte) Address {
	if len(b) == 4 {
		return Address{Low: uint64(binary.BigEndian.Uint32(b))}
	}
	return Address{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}

// IP returns the address, given its IP version.
func (a Address) IP(version uint8) netip.Addr {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], a.High)
	binary.BigEndian.PutUint64(b[8:], a.Low)
	if version == 4 {
		return netip.AddrFrom4([4]byte(b[12:]))
	}
	return netip.AddrFrom16(b)
}

// A Key names one direction of a conversation. Only TCP and UDP have ports.
type Key struct {
	Src, Dst       Address
	Sport, Dport   uint16
	Proto, Version uint8
}

// KeyOf returns the key of a flow between two addresses of the same IP version.
// It drops the ports of other protocols, where exporters put such things as an ICMP type.
func KeyOf(proto uint8, src, dst netip.AddrPort) Key {
	from, to := src.Addr().As16(), dst.Addr().As16()
	k := Key{Src: addressOf(from[:]), Dst: addressOf(to[:]), Proto: proto, Version: 6}
	if src.Addr().Is4() {
		k.Src, k.Dst, k.Version = addressOf(from[12:]), addressOf(to[12:]), 4
	}
	if proto == TCP || proto == UDP {
		k.Sport, k.Dport = src.Port(), dst.Port()
	}
	return k
}

// Reverse returns the key of the other direction.
func (k Key) Reverse() Key {
	k.Src, k.Dst, k.Sport, k.Dport = k.Dst, k.Src, k.Dport, k.Sport
	return k
}

// A MAC is a hardware address. The zero MAC stands for none.
type MAC [6]byte

// A Frame is what a decoder found. Its slices point into the captured bytes.
type Frame struct {
	Key
	Kind      Kind
	TTL, TOS  uint8
	Flags     uint8 // of TCP
	Window    uint16
	Sender    MAC
	Seq, Ack  uint32
	EtherType uint16 // of an UnknownProtocol; 0 under PPP
	Length    int    // of the datagram, however much of it was captured

	// Payload is what was captured of the bytes after the last header that was
	// decoded, and PayloadLength is how many there were.
	Payload       []byte
	PayloadLength int

	Fragment Fragment
	Radio    Radio
}

// A Fragment is a piece of a datagram.
type Fragment struct {
	Data   []byte // what was captured of it
	Length uint16
	Offset uint16
	ID     uint32
	Proto  uint8 // of the header that starts the first piece
	More   bool
}

// IsFragment reports whether the frame holds only a piece of its datagram.
func (f *Frame) IsFragment() bool { return f.Fragment.More || f.Fragment.Offset != 0 }

// Radio describes how an 802.11 frame was received.
type Radio struct {
	Length         int32 // of the 802.11 frame, without its checksum
	Transmitter    MAC
	Signal         int8 // in dBm
	HasTransmitter bool
	HasSignal      bool
	Retry          bool
}
