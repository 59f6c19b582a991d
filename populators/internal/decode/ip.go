package decode

import "encoding/binary"

// The kinds of IPv6's extension headers.
const (
	hopByHop           = 0
	routing            = 43
	fragmentHeader     = 44
	noNextHeader       = 59
	destinationOptions = 60
)

// ip skips options unread, so that an odd one loses no packet. Lengths are those on the wire, however little was captured.
func (d *Decoder) ip(data []byte) Kind {
	d.ipHeader, d.ports = data, nil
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
	f := d.frame
	size, length := int(data[0]&0x0f)*4, int(binary.BigEndian.Uint16(data[2:]))
	if length == 0 { // segmentation offload
		length = len(data) + d.missing
	}
	if size < 20 || length < size {
		return Malformed
	}
	f.Key = Key{Src: addressOf(data[12:16]), Dst: addressOf(data[16:20]), Proto: data[9], Version: 4}
	f.Length, f.TTL, f.TOS = length, data[8], data[1]

	body := data[min(size, len(data)):min(length, len(data))]
	const moreFragments, offsetBits = 0x2000, 0x1fff
	if place := binary.BigEndian.Uint16(data[6:]); place&(moreFragments|offsetBits) != 0 {
		f.Fragment = Fragment{
			Data: body, Length: uint16(length - size), Offset: place & offsetBits * 8,
			ID: uint32(d.IPv4ID()), Proto: f.Proto, More: place&moreFragments != 0,
		}
	}
	d.transport(body, length-size)
	return IP
}

func (d *Decoder) version6(data []byte) Kind {
	f := d.frame
	next, length := data[6], int(binary.BigEndian.Uint16(data[4:]))
	const ethernetPadding = 6
	if rest := len(data) + d.missing - 40; length == 0 && rest > ethernetPadding && next != noNextHeader {
		length = rest // segmentation offload, or a jumbogram
	}
	f.Key = Key{Src: addressOf(data[8:24]), Dst: addressOf(data[24:40]), Proto: next, Version: 6}
	f.Length, f.TTL, f.TOS = 40+length, data[7], data[0]<<4|data[1]>>4
	d.extensions(data[40:min(f.Length, len(data))], length)
	return IP
}

// extensions follows IPv6's chain of headers, from the one that the frame's Proto names.
func (d *Decoder) extensions(body []byte, length int) {
	f := d.frame
	for f.Fragment.Offset == 0 && len(body) > 0 {
		switch f.Proto {
		case hopByHop, routing, destinationOptions:
			f.Proto = body[0]
			if len(body) < 2 {
				return
			}
			size := 8 + 8*int(body[1])
			if len(body) < size {
				return
			}
			body, length = body[size:], length-size
		case fragmentHeader:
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
	d.ports = body
	f.Sport, f.Dport = binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])
	if f.Proto == TCP {
		d.segment(body, length)
	} else {
		d.datagram(body, length)
	}
}

func (d *Decoder) segment(body []byte, length int) {
	f := d.frame
	var header [20]byte // what was cut from it reads as zeros
	copy(header[:], body)
	f.Seq, f.Ack = binary.BigEndian.Uint32(header[4:]), binary.BigEndian.Uint32(header[8:])
	f.Flags, f.Window = header[13]&(FIN|SYN|RST|PSH|ACK|URG), binary.BigEndian.Uint16(header[14:])
	if size := int(header[12]>>4) * 4; size >= len(header) && size <= length {
		f.Payload, f.PayloadLength = body[min(size, len(body)):], length-size
	}
}

func (d *Decoder) datagram(body []byte, length int) {
	if len(body) < 8 {
		return
	}
	if stated := int(binary.BigEndian.Uint16(body[4:])); stated != 0 { // a jumbogram states none
		length = min(length, stated)
	}
	if length >= 8 {
		d.frame.Payload, d.frame.PayloadLength = body[8:min(length, len(body))], length-8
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

// IPv4ID returns the identification of the datagram that [Decoder.General] has just found. It is 0 for IPv6.
func (d *Decoder) IPv4ID() uint16 {
	if d.frame.Version != 4 {
		return 0
	}
	return binary.BigEndian.Uint16(d.ipHeader[4:])
}

// SetEnds overwrites the addresses and ports in a frame, which must hold a datagram
// of the same IP version as ends. It leaves the checksums, which no decoder reads.
func (d *Decoder) SetEnds(link int, data []byte, length int, ends Key) {
	var f Frame
	d.General(link, data, length, &f)
	addresses := d.ipHeader[8:]
	if f.Version == 4 {
		addresses = d.ipHeader[12:]
	}
	n := copy(addresses, ends.Src.IP(f.Version).AsSlice())
	copy(addresses[n:], ends.Dst.IP(f.Version).AsSlice())
	if d.ports != nil {
		binary.BigEndian.PutUint16(d.ports, ends.Sport)
		binary.BigEndian.PutUint16(d.ports[2:], ends.Dport)
	}
}
