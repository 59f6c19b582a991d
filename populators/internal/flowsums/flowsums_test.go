package flowsums

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

func TestAgainstAMap(t *testing.T) {
	random, table := rand.New(rand.NewPCG(1, 2)), New()
	few := func() uint64 { return random.Uint64N(3) }
	for range 3 {
		var want []Flow
		index := map[decode.Key]int{}
		for range 20_000 {
			key := decode.Key{
				Src: decode.Address{High: few(), Low: few()}, Dst: decode.Address{High: few(), Low: few()},
				Sport: uint16(few()), Dport: uint16(few()), Proto: uint8(few()), Version: uint8(few()),
			}
			if _, known := index[key]; !known {
				index[key], want = len(want), append(want, Flow{Key: key})
			}
			want[index[key]].Packets++
			table.Find(&key).Packets++
		}
		if !slices.Equal(table.Flows(), want) {
			t.Fatalf("the table's %d flows differ from the map's %d", table.Len(), len(want))
		}
		table.Reset()
	}
}
