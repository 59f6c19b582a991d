package decode

import (
	"encoding/binary"

	"github.com/google/gopacket/layers"
)

// gopacket rejects a whole header for one odd option, and cuts lengths to what was
// captured. So it is shown the fixed part of each header alone, and lengths are
// worked out here.

func (d *Decoder) ip(data []byte) Kind {
	switch {
	case len(data) >= 20 && data[0]>>4 == 4:
		return d.version4(data)
	case len(data) >= 40 && data[0]>>4 == 6:
		return d.version6(data)
	default:
		return Malformed
	}
}

func (d *Decoder) version4(data []byte) Kind {
	f, ip := d.frame, &d.ipv4
	size, length := int(data[0]&0x0f)*4, int(binary.BigEndian.Uint16(data[2:]))
	if length == 0 { // segmentation offload
		length = len(data) + d.missing
	}
	header := append(d.header[:0], data[:20]...)
	header[0] = 0x45
	if size < 20 || length < size || !decodes(ip, header) {
		return Malformed
	}
	f.Key = Key{Src: addressOf(ip.SrcIP), Dst: addressOf(ip.DstIP), Proto: uint8(ip.Protocol), Version: 4}
	f.Length, f.TTL, f.TOS = length, ip.TTL, ip.TOS

	body := data[min(size, len(data)):min(length, len(data))]
	if more := ip.Flags&layers.IPv4MoreFragments != 0; more || ip.FragOffset != 0 {
		f.Fragment = Fragment{Data: body, Length: uint16(length - size), Offset: ip.FragOffset * 8, ID: uint32(ip.Id), Proto: f.Proto, More: more}
	}
	d.transport(body, length-size)
	return IP
}

func (d *Decoder) version6(data []byte) Kind {
	f, ip := d.frame, &d.ipv6
	next, length := data[6], int(binary.BigEndian.Uint16(data[4:]))
	const ethernetPadding = 6
	if rest := len(data) + d.missing - 40; length == 0 && rest > ethernetPadding && next != uint8(layers.IPProtocolNoNextHeader) {
		length = rest // segmentation offload, or a jumbogram
	}
	header := append(d.header[:0], data[:40]...)
	header[4], header[6] = 1, uint8(layers.IPProtocolNoNextHeader)
	if !decodes(ip, header) {
		return Malformed
	}
	f.Key = Key{Src: addressOf(ip.SrcIP), Dst: addressOf(ip.DstIP), Proto: next, Version: 6}
	f.Length, f.TTL, f.TOS = 40+length, ip.HopLimit, ip.TrafficClass
	d.extensions(data[40:min(f.Length, len(data))], length)
	return IP
}

// extensions follows IPv6's chain of headers, from the one that the frame's Proto names.
func (d *Decoder) extensions(body []byte, length int) {
	f := d.frame
	for f.Fragment.Offset == 0 && len(body) > 0 {
		switch layers.IPProtocol(f.Proto) {
		case layers.IPProtocolIPv6HopByHop, layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Destination:
			f.Proto = body[0]
			if !decodes(&d.extension, body) {
				return
			}
			body, length = d.extension.Payload, length-len(d.extension.Contents)
		case layers.IPProtocolIPv6Fragment:
			f.Proto = body[0]
			if len(body) < 8 {
				return
			}
			place, id := binary.BigEndian.Uint16(body[2:]), binary.BigEndian.Uint32(body[4:])
			body, length = body[8:], length-8
			f.Fragment = Fragment{Data: body, Length: uint16(length), Offset: place &^ 7, ID: id, Proto: f.Proto, More: place&1 != 0}
		default:
			d.transport(body, length)
			return
		}
	}
	d.transport(body, length)
}

// transport decodes what follows the IP headers. length includes what was not captured.
func (d *Decoder) transport(body []byte, length int) {
	f := d.frame
	if f.Fragment.Offset != 0 || f.Proto != TCP && f.Proto != UDP {
		f.Payload, f.PayloadLength = body, length
		return
	}
	if len(body) < 4 {
		return
	}
	// A header that was cut short still has its ports.
	clear(d.header[:20])
	copy(d.header[:20], body)
	if f.Proto == TCP {
		d.segment(body, length)
	} else {
		d.datagram(body, length)
	}
}

func (d *Decoder) segment(body []byte, length int) {
	f, tcp := d.frame, &d.tcp
	size := int(d.header[12]>>4) * 4
	d.header[12] = 5 << 4
	if !decodes(tcp, d.header[:20]) {
		return
	}
	f.Sport, f.Dport, f.Seq, f.Ack, f.Window = uint16(tcp.SrcPort), uint16(tcp.DstPort), tcp.Seq, tcp.Ack, tcp.Window
	for bit, set := range [...]bool{tcp.FIN, tcp.SYN, tcp.RST, tcp.PSH, tcp.ACK, tcp.URG} {
		if set {
			f.Flags |= 1 << bit
		}
	}
	if size >= 20 && size <= length {
		f.Payload, f.PayloadLength = body[min(size, len(body)):], length-size
	}
}

func (d *Decoder) datagram(body []byte, length int) {
	f, udp := d.frame, &d.udp
	sound := decodes(udp, d.header[:8])
	f.Sport, f.Dport = uint16(udp.SrcPort), uint16(udp.DstPort)
	if udp.Length != 0 {
		length = min(length, int(udp.Length))
	}
	if sound && len(body) >= 8 {
		f.Payload, f.PayloadLength = body[8:min(length, len(body))], length-8
	}
}

// Reassembled turns f, a fragment, into the whole datagram, given the joined pieces.
func (d *Decoder) Reassembled(f *Frame, body []byte) {
	*f = Frame{Kind: IP, Key: Key{Src: f.Src, Dst: f.Dst, Proto: f.Fragment.Proto, Version: f.Version}}
	d.frame = f
	if f.Version == 6 {
		d.extensions(body, len(body))
	} else {
		d.transport(body, len(body))
	}
}
