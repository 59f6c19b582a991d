package decode

import "encoding/binary"

// EtherTypes. Smaller values than etherFirst are the lengths of 802.3 frames.
const (
	etherFirst         = 0x0600
	etherIPv4          = 0x0800
	etherARP           = 0x0806
	etherVLAN          = 0x8100
	etherIPv6          = 0x86dd
	etherMPLS          = 0x8847
	etherMPLSMulticast = 0x8848
	etherPPPoE         = 0x8864
	etherQinQ          = 0x88a8
	etherPBB           = 0x88e7 // 802.1ah
	etherFabricPath    = 0x8903
	etherVNTag         = 0x8926
	etherOldQinQ       = 0x9100
)

// etherType decodes what follows an EtherType, through any number of tags and inner Ethernet headers.
func (d *Decoder) etherType(etherType uint16, data []byte) Kind {
	const macBytes = len(MAC{})
	for {
		var tagBytes int // before the next EtherType
		switch etherType {
		case etherIPv4, etherIPv6:
			return d.ip(data)
		case etherARP:
			d.frame.Payload = data
			return ARP
		case etherPPPoE:
			if len(data) < 6 {
				return Malformed
			}
			return d.ppp(data[6:])
		case etherMPLS, etherMPLSMulticast:
			return d.mpls(etherType, data)
		case etherVLAN, etherQinQ, etherOldQinQ:
			tagBytes = 2
		case etherVNTag:
			tagBytes = 4
		case etherFabricPath:
			tagBytes = 2 + 2*macBytes
		case etherPBB:
			tagBytes = 4 + 2*macBytes
		default:
			if etherType >= etherFirst && !carriesNoIP(etherType) {
				return d.unknown(etherType)
			}
			if etherType >= etherFirst || !isSNAP(data) {
				return Other
			}
			tagBytes = snapBytes
		}
		if len(data) < tagBytes+2 {
			return Malformed
		}
		if tagBytes > 2*macBytes { // the outer addresses were those of switches
			d.frame.Sender = MAC(data[tagBytes-macBytes:])
		}
		etherType, data = binary.BigEndian.Uint16(data[tagBytes:]), data[tagBytes+2:]
	}
}

// unknown gives up on a frame that may hold IP. etherType is 0 if the frame has none.
func (d *Decoder) unknown(etherType uint16) Kind {
	d.frame.EtherType = etherType
	return UnknownProtocol
}

// carriesNoIP reports whether an EtherType is known to hide no IP traffic, so that skipping its frames loses nothing.
func carriesNoIP(etherType uint16) bool {
	switch etherType {
	case 0x0842, // Wake-on-LAN
		0x22ea, 0x22f0, // stream reservation, and the audio and video that use it
		0x6001, 0x6002, 0x6003, 0x6004, // DEC's protocols
		0x8035,         // RARP
		0x809b, 0x80f3, // AppleTalk and its ARP
		0x8137,         // IPX
		0x8808, 0x8809, // flow control; LACP and the other slow protocols
		0x8863,                 // PPPoE discovery
		0x886c,                 // Broadcom's Wi-Fi events
		0x887b, 0x88e1, 0x8912, // powerline adapters
		0x888e, 0x88c7, // EAPOL and its pre-authentication
		0x8892, 0x88a4, 0x88b8, 0x88ba, // PROFINET, EtherCAT, GOOSE and sampled values
		0x8899,                 // Realtek's loop detection
		0x88a2, 0x8906, 0x8914, // disks: AoE, FCoE and its discovery
		0x88b7,                 // OUI-extended, by which access points prepare for roaming
		0x88cc, 0x88d9, 0x893a, // topology: LLDP, LLTD and IEEE 1905
		0x88e3, 0x88f5, 0x88f6, // ring redundancy; VLAN and multicast registration
		0x88f7, // PTP
		0x8902, // connectivity fault management
		0x890d, // 802.11 management in data frames
		0x9000: // loopback tests
		return true
	default:
		return false
	}
}
