package copies

import (
	"encoding/binary"

	"github.com/hwcache/hwcache/populators/internal/capfile"
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/tuple"
)

// A sighting is one record of an IP packet in a capture.
type sighting struct {
	fingerprint
	key    decode.Key
	time   tuple.Time
	place  place
	length int    // of the payload
	seq    uint32 // of TCP
	id     uint16 // of IPv4
	ttl    uint8
}

// A fingerprint holds what neither forwarding, NAT nor cutting a TCP segment into smaller ones changes.
type fingerprint struct {
	position uint32 // TCP's sequence number, rounded down to a sequenceBlock; otherwise the payload's length
	ack      uint32
	window   uint16
	offset   uint16 // of a fragment
	version  uint8
	proto    uint8

	// content is the start of any payload but TCP's. It is short enough
	// for a snap length of 96 to keep it, with or without a VLAN tag.
	content [24]byte
}

// sequenceBlock is as much as the kernel merges into one packet, by default.
const sequenceBlock = 1 << 16

// A place is where a packet was seen. The sender and direction are part of it because
// a router may forward a packet by the interface that it came in by.
type place struct {
	fileInterface   uint32
	kernelInterface uint32 // from a Linux cooked v2 header
	sender          decode.MAC
	outgoing        bool
	ambiguous       bool // a Linux cooked v1 header does not name the interface
}

// sight describes a packet, unless it is not IP. Frames from a Wi-Fi monitor are left out too, since Links needs each.
func sight(decoder *decode.Decoder, p *capfile.Packet, fileInterface uint32) (s sighting, ok bool) {
	var f decode.Frame
	decoder.General(p.LinkType, p.Data, p.Length, &f)
	if f.Kind != decode.IP || f.Radio.HasTransmitter {
		return s, false
	}
	s = sighting{key: f.Key, time: p.Time, length: f.PayloadLength, seq: f.Seq, id: decoder.IPv4ID(), ttl: f.TTL}
	s.fingerprint = fingerprintOf(&f)
	s.place = place{fileInterface: fileInterface, sender: f.Sender}
	const packetOutgoing = 4
	switch p.LinkType {
	case decode.LinkCooked:
		s.place.outgoing, s.place.ambiguous = p.Data[1] == packetOutgoing, true
	case decode.LinkCooked2:
		s.place.outgoing, s.place.kernelInterface = p.Data[10] == packetOutgoing, binary.BigEndian.Uint32(p.Data[4:])
	}
	return s, true
}

func fingerprintOf(f *decode.Frame) fingerprint {
	const icmp = 1
	p := fingerprint{position: uint32(f.PayloadLength), offset: f.Fragment.Offset, version: f.Version, proto: f.Proto}
	if f.Proto == decode.TCP && p.offset == 0 {
		p.position, p.ack, p.window = f.Seq&^(sequenceBlock-1), f.Ack, f.Window
		return p
	}
	copy(p.content[:], f.Payload)
	if (f.Proto == icmp || f.Proto == decode.ICMPv6) && p.offset == 0 {
		// NAT changes the checksum, an echo's identifier, and the packet that an error quotes.
		clear(p.content[2:6])
		clear(p.content[8:])
	}
	return p
}

// isData reports whether the sighting is of a TCP segment that has a payload.
func (s *sighting) isData() bool { return s.proto == decode.TCP && s.offset == 0 && s.length > 0 }

// contains reports whether a TCP segment has all the bytes of a smaller one.
func (s *sighting) contains(part *sighting) bool {
	return s.isData() && part.isData() && part.length < s.length && part.seq-s.seq <= uint32(s.length-part.length)
}
