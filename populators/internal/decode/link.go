package decode

import (
	"encoding/binary"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

// EtherTypes. Smaller values than etherFirst are the lengths of 802.3 frames.
const (
	etherFirst   = 0x0600
	etherIPv4    = 0x0800
	etherARP     = 0x0806
	etherVLAN    = 0x8100
	etherIPv6    = 0x86dd
	etherMPLS    = 0x8847
	etherPPPoE   = 0x8864
	etherQinQ    = 0x88a8
	etherOldQinQ = 0x9100
)

// A Decoder holds gopacket's layers, so that decoding a sound frame allocates
// nothing. The zero Decoder is ready, for one goroutine at a time.
type Decoder struct {
	frame   *Frame
	missing int // bytes of the frame that were not captured

	ethernet  layers.Ethernet
	vlan      layers.Dot1Q
	loopback  layers.Loopback
	llc       layers.LLC
	snap      layers.SNAP
	ipv4      layers.IPv4
	ipv6      layers.IPv6
	extension layers.IPv6ExtensionSkipper
	tcp       layers.TCP
	udp       layers.UDP
	header    [40]byte
}

// General decodes a frame of any link type. length is what it had before a snap length cut it.
func (d *Decoder) General(link int, data []byte, length int, f *Frame) {
	*f = Frame{}
	d.frame, d.missing = f, max(length-len(data), 0)
	f.Kind = d.link(link, data[:len(data):len(data)])
}

func decodes(layer gopacket.DecodingLayer, data []byte) bool {
	return layer.DecodeFromBytes(data, gopacket.NilDecodeFeedback) == nil
}

func (d *Decoder) link(link int, data []byte) Kind {
	switch link {
	case LinkEthernet:
		if !decodes(&d.ethernet, data) {
			return Malformed
		}
		d.frame.Sender = MAC(d.ethernet.SrcMAC)
		return d.etherType(uint16(d.ethernet.EthernetType), d.ethernet.Payload)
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

func (d *Decoder) etherType(etherType uint16, data []byte) Kind {
	for {
		switch etherType {
		case etherIPv4, etherIPv6:
			return d.ip(data)
		case etherARP:
			d.frame.Payload = data
			return ARP
		case etherVLAN, etherQinQ, etherOldQinQ:
			if !decodes(&d.vlan, data) {
				return Malformed
			}
			etherType, data = uint16(d.vlan.Type), d.vlan.Payload
		case etherPPPoE:
			// gopacket's PPPoE layer panics on a frame that a snap length cut.
			if len(data) < 6 {
				return Malformed
			}
			return d.ppp(data[6:])
		case etherMPLS:
			return d.mpls(data)
		default:
			if etherType >= etherFirst || !d.isSNAP(data) {
				return Other
			}
			etherType, data = uint16(d.snap.Type), d.snap.Payload
		}
	}
}

// isSNAP reports whether data starts with LLC and SNAP headers that give an EtherType.
func (d *Decoder) isSNAP(data []byte) bool {
	if len(data) < 8 || !decodes(&d.llc, data) || d.llc.NextLayerType() != layers.LayerTypeSNAP || !decodes(&d.snap, d.llc.Payload) {
		return false
	}
	organization := string(d.snap.OrganizationalCode)
	return organization == "\x00\x00\x00" || organization == "\x00\x00\xf8"
}

func (d *Decoder) bsdLoopback(data []byte) Kind {
	if !decodes(&d.loopback, data) {
		return Malformed
	}
	switch d.loopback.Family {
	case layers.ProtocolFamilyIPv4, layers.ProtocolFamilyIPv6BSD, layers.ProtocolFamilyIPv6FreeBSD,
		layers.ProtocolFamilyIPv6Darwin, layers.ProtocolFamilyIPv6Linux:
		return d.ip(d.loopback.Payload)
	default:
		return Other
	}
}

// cooked decodes both of Linux's headers: gopacket lacks the second, and trusts the first's address length.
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
	if protocol := layers.PPPType(data[0]); protocol != layers.PPPTypeIPv4 && protocol != layers.PPPTypeIPv6 {
		return Other
	}
	return d.ip(data[1:])
}

func (d *Decoder) mpls(data []byte) Kind {
	for ; len(data) > 4; data = data[4:] {
		if last := data[2]&1 != 0; !last {
			continue
		}
		if version := data[4] >> 4; version != 4 && version != 6 {
			return Other
		}
		return d.ip(data[4:])
	}
	return Malformed
}
