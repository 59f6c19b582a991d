package offload

import "testing"

func TestWireCounts(t *testing.T) {
	for _, c := range []struct {
		name           string
		proto          uint8
		ipv6           bool
		counted, wired [2]int64
	}{
		{"full packets that were not merged", 6, false, [2]int64{10, 15_000}, [2]int64{10, 15_000}},
		{"40 segments of TCP as one", 6, false, [2]int64{1, 52 + 40*1448}, [2]int64{40, 60_000}},
		{"the same on IPv6, as two", 6, true, [2]int64{2, 2*72 + 40*1428}, [2]int64{40, 60_000}},
		{"UDP, with a short last datagram", 17, false, [2]int64{1, 28 + 1472 + 100}, [2]int64{2, 1500 + 128}},
		{"a large ping", 1, false, [2]int64{1, 9000}, [2]int64{1, 9000}},
	} {
		if packets, bytes := WireCounts(c.proto, c.ipv6, c.counted[0], c.counted[1]); [2]int64{packets, bytes} != c.wired {
			t.Errorf("%s: %d packets and %d bytes, want %v", c.name, packets, bytes, c.wired)
		}
	}
}
