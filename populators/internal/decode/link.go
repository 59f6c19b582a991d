package decode

import "encoding/binary"

// A Decoder decodes frames without allocating. The zero Decoder is ready, for one goroutine at a time.
type Decoder struct {
	frame   *Frame
	missing int // bytes of the frame that were not captured

	// Where the last datagram's headers begin in its frame. ports is nil if it has none.
	ipHeader, ports []byte
}

// General decodes a frame of any link type. length is what it had before a snap length cut it.
func (d *Decoder) General(link int, data []byte, length int, f *Frame) {
	*f = Frame{}
	d.frame, d.missing = f, max(length-len(data), 0)
	f.Kind = d.link(link, data[:len(data):len(data)])
}

func (d *Decoder) link(link int, data []byte) Kind {
	switch link {
	case LinkEthernet:
		return d.ethernet(data)
	case LinkRaw, LinkRawBSD, LinkRawOpen, LinkIPv4, LinkIPv6:
		return d.ip(data)
	case LinkNull, LinkLoop:
		return d.bsdLoopback(data)
	case LinkCooked, LinkCooked2:
		return d.cooked(link, data)
	case LinkPPP, LinkPPPSerial:
		if len(data) >= 4 && data[0]&0x7f == 0x0f && data[1] == 0 { // Cisco's HDLC shares the link type
			return d.etherType(binary.BigEndian.Uint16(data[2:]), data[4:])
		}
		return d.ppp(data)
	case LinkPPPoE:
		return d.etherType(etherPPPoE, data)
	case LinkRadioTap:
		return d.radioTap(data)
	case LinkWiFi:
		return d.wifi(data, false)
	default:
		return UnknownLink
	}
}

func (d *Decoder) ethernet(data []byte) Kind {
	if len(data) < 14 {
		return Malformed
	}
	d.frame.Sender = MAC(data[6:])
	etherType, payload := binary.BigEndian.Uint16(data[12:]), data[14:]
	if etherType < etherFirst { // it is the payload's length, and the rest is padding
		payload = payload[:min(int(etherType), len(payload))]
	}
	return d.etherType(etherType, payload)
}

// snapBytes is the length of the LLC and SNAP headers that come before an EtherType.
const snapBytes = 6

// isSNAP reports whether data starts with LLC and SNAP headers that give an EtherType.
func isSNAP(data []byte) bool {
	if len(data) < snapBytes+2 {
		return false
	}
	const snapAddress, unnumbered = 0xaa, 0x03 // the lowest bit of an address is a flag
	organization := string(data[3:snapBytes])
	return data[0]&^1 == snapAddress && data[1]&^1 == snapAddress && data[2]&unnumbered == unnumbered &&
		(organization == "\x00\x00\x00" || organization == "\x00\x00\xf8")
}

// bsdLoopback decodes a header that is an address family, in the byte order of the machine that captured it.
func (d *Decoder) bsdLoopback(data []byte) Kind {
	if len(data) < 4 {
		return Malformed
	}
	const ipv4, ipv6Linux, ipv6BSD, ipv6FreeBSD, ipv6Darwin = 2, 10, 24, 28, 30
	switch family := min(binary.BigEndian.Uint32(data), binary.LittleEndian.Uint32(data)); family {
	case ipv4, ipv6Linux, ipv6BSD, ipv6FreeBSD, ipv6Darwin:
		return d.ip(data[4:])
	default:
		if family > 0xff {
			return Malformed
		}
		return Other
	}
}

// cooked decodes both versions of the header that Linux gives a capture on any interface.
func (d *Decoder) cooked(link int, data []byte) Kind {
	size, protocolAt, addressAt := 16, 14, 6
	if link == LinkCooked2 {
		size, protocolAt, addressAt = 20, 0, 12
	}
	if len(data) < size {
		return Malformed
	}
	if addressLength := data[addressAt-1]; addressLength == 6 {
		d.frame.Sender = MAC(data[addressAt:])
	}
	return d.etherType(binary.BigEndian.Uint16(data[protocolAt:]), data[size:])
}

func (d *Decoder) ppp(data []byte) Kind {
	if len(data) >= 2 && data[0] == 0xff && data[1] == 0x03 { // HDLC's address and control
		data = data[2:]
	}
	if len(data) > 0 && data[0] == 0 { // a protocol number that was not compressed to one byte
		data = data[1:]
	}
	if len(data) == 0 {
		return Malformed
	}
	const ipv4, ipv6 = 0x21, 0x57
	switch protocol := data[0]; {
	case protocol == ipv4 || protocol == ipv6:
		return d.ip(data[1:])
	case protocol >= 0x80 && protocol%2 == 0: // the first of the two bytes of a control protocol, such as LCP
		return Other
	default: // compressed, encrypted or multilink
		return d.unknown(0)
	}
}

func (d *Decoder) mpls(etherType uint16, data []byte) Kind {
	for ; len(data) > 4; data = data[4:] {
		if last := data[2]&1 != 0; !last {
			continue
		}
		if version := data[4] >> 4; version != 4 && version != 6 {
			return d.unknown(etherType) // a pseudowire
		}
		return d.ip(data[4:])
	}
	return Malformed
}
