package decode_test

import (
	"net"
	"net/netip"
	"reflect"
	"testing"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	. "github.com/hwcache/hwcache/populators/internal/decode"
)

// compareWithGopacket holds what was found in a whole Ethernet frame equal to what gopacket finds,
// if that is a TCP or UDP header right inside a datagram that is not cut short.
func compareWithGopacket(t *testing.T, data []byte, got *Frame) {
	var (
		ethernet layers.Ethernet
		vlan     layers.Dot1Q
		ipv4     layers.IPv4
		ipv6     layers.IPv6
		tcp      layers.TCP
		udp      layers.UDP
		found    []gopacket.LayerType
	)
	parser := gopacket.NewDecodingLayerParser(layers.LayerTypeEthernet, &ethernet, &vlan, &ipv4, &ipv6, &tcp, &udp)
	parser.IgnoreUnsupported = true
	if parser.DecodeLayers(data, &found) != nil || parser.Truncated || len(found) < 3 {
		return
	}
	network, transport := found[len(found)-2], found[len(found)-1]
	for _, outer := range found[1 : len(found)-2] {
		if outer != layers.LayerTypeDot1Q {
			return // gopacket has opened a tunnel
		}
	}

	want := Frame{Kind: IP, Sender: MAC(ethernet.SrcMAC)}
	switch {
	case network == layers.LayerTypeIPv4 && ipv4.Version == 4:
		want.Key = keyBetween(ipv4.SrcIP, ipv4.DstIP)
		want.Length, want.TTL, want.TOS = int(ipv4.Length), ipv4.TTL, ipv4.TOS
	case network == layers.LayerTypeIPv6 && ipv6.Version == 6 && ipv6.HopByHop == nil:
		want.Key = keyBetween(ipv6.SrcIP, ipv6.DstIP)
		want.Length, want.TTL, want.TOS = 40+int(ipv6.Length), ipv6.HopLimit, ipv6.TrafficClass
	default:
		return
	}
	switch transport {
	case layers.LayerTypeTCP:
		want.Proto, want.Sport, want.Dport, want.Payload = TCP, uint16(tcp.SrcPort), uint16(tcp.DstPort), tcp.Payload
		want.Seq, want.Ack, want.Window = tcp.Seq, tcp.Ack, tcp.Window
		for bit, set := range []bool{tcp.FIN, tcp.SYN, tcp.RST, tcp.PSH, tcp.ACK, tcp.URG} {
			if set {
				want.Flags |= 1 << bit
			}
		}
	case layers.LayerTypeUDP:
		want.Proto, want.Sport, want.Dport, want.Payload = UDP, uint16(udp.SrcPort), uint16(udp.DstPort), udp.Payload
	default:
		return
	}
	want.PayloadLength = len(want.Payload)
	if !reflect.DeepEqual(*got, want) {
		t.Errorf("%x:\n general %+v\ngopacket %+v", data, *got, want)
	}
}

func keyBetween(src, dst net.IP) Key {
	from, _ := netip.AddrFromSlice(src)
	to, _ := netip.AddrFromSlice(dst)
	return KeyOf(0, netip.AddrPortFrom(from, 0), netip.AddrPortFrom(to, 0))
}
