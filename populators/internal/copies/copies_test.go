package copies

import (
	"bytes"
	"net/netip"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators/internal/capfile"
	"github.com/hwcache/hwcache/populators/internal/decode"
)

// FuzzFilter requires that the first of two frames is kept, that the second is kept or counted, and that neither is changed in place.
func FuzzFilter(f *testing.F) {
	arrived := craft.Ends{Src: netip.MustParseAddrPort("203.0.113.9:443"), Dst: netip.MustParseAddrPort("198.51.100.1:61000")}
	delivered := craft.Ends{Src: arrived.Src, Dst: netip.MustParseAddrPort("192.168.1.2:40000"), Hops: 1}
	segment := craft.Segment{Seq: 9, Payload: []byte("data")}
	f.Add(uint16(decode.LinkEthernet), arrived.TCP(segment), delivered.TCP(segment))
	f.Add(uint16(decode.LinkCooked), slices.Concat([]byte{0, 0}, arrived.UDP(nil, 9)), slices.Concat([]byte{0, 4}, delivered.UDP(nil, 9)))
	f.Fuzz(func(t *testing.T, link uint16, first, second []byte) {
		filter, before := NewFilter(), slices.Concat(first, second)
		filter.Put(&capfile.Packet{LinkType: int(link), Data: first}, 0)
		filter.Put(&capfile.Packet{LinkType: int(link), Data: second}, 1)
		var kept int64
		for p := new(capfile.Packet); filter.Take(p, true); {
			kept++
		}
		if kept == 0 || kept+filter.Stats.Copies != 2 || !bytes.Equal(before, slices.Concat(first, second)) {
			t.Errorf("%d frames were kept, with %+v", kept, filter.Stats)
		}
	})
}
