package decode

import "encoding/binary"

// Direct decodes TCP or UDP, in an unfragmented datagram with no IP options or
// extension headers, on Ethernet with at most one VLAN tag. For any other frame
// it returns false, and leaves rubbish in f.
func Direct(link int, data []byte, f *Frame) bool {
	const shortest = 14 + 20 + 8
	if link != LinkEthernet || len(data) < shortest {
		return false
	}
	*f = Frame{}
	f.Kind, f.Sender = IP, MAC(data[6:12])
	etherType, ip := binary.BigEndian.Uint16(data[12:]), data[14:]
	if etherType == etherVLAN {
		etherType, ip = binary.BigEndian.Uint16(ip[2:]), ip[4:]
	}

	var headers int
	switch {
	case etherType == etherIPv4 && ip[0] == 0x45 && binary.BigEndian.Uint16(ip[6:])&0x3fff == 0:
		headers, f.Length = 20, int(binary.BigEndian.Uint16(ip[2:]))
		f.Version, f.TOS, f.TTL, f.Proto = 4, ip[1], ip[8], ip[9]
		f.Src.Low, f.Dst.Low = uint64(binary.BigEndian.Uint32(ip[12:])), uint64(binary.BigEndian.Uint32(ip[16:]))
	case etherType == etherIPv6 && len(ip) >= 40 && ip[0]>>4 == 6:
		headers, f.Length = 40, 40+int(binary.BigEndian.Uint16(ip[4:]))
		f.Version, f.TOS, f.TTL, f.Proto = 6, ip[0]<<4|ip[1]>>4, ip[7], ip[6]
		f.Src, f.Dst = addressOf(ip[8:24]), addressOf(ip[24:40])
	default:
		return false
	}
	end := min(len(ip), f.Length)
	if end < headers+8 {
		return false
	}
	body := ip[headers:end]
	f.Sport, f.Dport = binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])

	switch {
	case f.Proto == TCP && len(body) >= 20:
		size := int(body[12]>>4) * 4
		if size < 20 || size > len(body) {
			return false
		}
		f.Seq, f.Ack = binary.BigEndian.Uint32(body[4:]), binary.BigEndian.Uint32(body[8:])
		f.Flags, f.Window = body[13]&0x3f, binary.BigEndian.Uint16(body[14:])
		f.Payload, f.PayloadLength = body[size:], f.Length-headers-size
		return true
	case f.Proto == UDP && int(binary.BigEndian.Uint16(body[4:])) == f.Length-headers:
		f.Payload, f.PayloadLength = body[8:], f.Length-headers-8
		return true
	default:
		return false
	}
}
