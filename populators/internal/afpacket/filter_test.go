package afpacket

import (
	"slices"
	"testing"

	"golang.org/x/net/bpf"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

func TestFilterCutsOnlyWhatComesFromHTTPS(t *testing.T) {
	ipv4 := func(proto, words, fragment byte, ports ...byte) []byte {
		header := make([]byte, 4*words)
		header[0], header[7], header[9] = 0x40|words, fragment, proto
		return append(header, ports...)
	}
	ipv6 := func(proto byte, ports ...byte) []byte {
		header := make([]byte, 40)
		header[0], header[6] = 0x60, proto
		return append(header, ports...)
	}
	for _, c := range []struct {
		name   string
		packet []byte
		want   int
	}{
		{"TCP from 443", ipv4(6, 5, 0, 1, 187, 9, 9), 160},
		{"UDP from 443, after IP options", ipv4(17, 15, 0, 1, 187, 9, 9), 160},
		{"IPv6 from 443", ipv6(6, 1, 187, 9, 9), 160},
		{"a QUIC handshake", ipv4(17, 5, 0, 1, 187, 9, 9, 0, 0, 0, 0, 0xc0), wholePacket},
		{"to 443", ipv4(6, 5, 0, 9, 9, 1, 187), wholePacket},
		{"IPv6 to 443", ipv6(17, 9, 9, 1, 187), wholePacket},
		{"a fragment", ipv4(17, 5, 1, 1, 187), wholePacket},
		{"ICMP", ipv4(1, 5, 0, 1, 187), wholePacket},
		{"an extension header", ipv6(44, 1, 187), wholePacket},
		{"not IP", []byte{0}, wholePacket},
	} {
		etherType := map[byte][]byte{4: {8, 0}, 6: {0x86, 0xdd}, 0: {8, 6}}[c.packet[0]>>4]
		for link, header := range map[int][]byte{decode.LinkRaw: nil, decode.LinkEthernet: append(make([]byte, 12), etherType...)} {
			machine, err := bpf.NewVM(filter(link))
			if err != nil {
				t.Fatal(err)
			}
			frame := slices.Concat(header, c.packet, make([]byte, 1000))
			if got, err := machine.Run(frame); got != c.want || err != nil {
				t.Errorf("%s on link %d: keeps %d bytes, want %d (%v)", c.name, link, got, c.want, err)
			}
			for length := range 160 {
				if got, _ := machine.Run(frame[:length]); got != wholePacket {
					t.Fatalf("%s on link %d: keeps %d of %d bytes", c.name, link, got, length)
				}
			}
		}
	}
}
