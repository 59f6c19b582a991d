package strindex

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

func TestDictionaryAgreesWithAnIndex(t *testing.T) {
	random, dictionary := rand.New(rand.NewPCG(1, 2)), new(Dictionary)
	for round := range 60 {
		rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.String}))
		for range []int{MaxRows, random.IntN(MaxRows)}[round%2] {
			key := []byte(strings.Repeat("k", random.IntN(22)))
			if len(key) > 0 {
				key[random.IntN(len(key))] = byte(random.IntN(1 + round*round/15))
			}
			rows.SetText(rows.Extend(1), 0, string(key))
		}
		var index Index
		codes := make([]uint64, rows.Len())
		count := dictionary.Encode(rows, 0, codes)
		for row, code := range codes {
			want, first := index.Add(rows.Text(row, 0))
			if code != uint64(want) || first && dictionary.FirstRow(want) != row {
				t.Fatalf("round %d, row %d: %q has the number %d, want %d", round, row, rows.Text(row, 0), code, want)
			}
		}
		if count != index.Len() {
			t.Fatalf("round %d: %d numbers, want %d", round, count, index.Len())
		}
	}
}
