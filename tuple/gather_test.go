package tuple_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

func TestGatherAgreesWithAppendingEachRow(t *testing.T) {
	columns := []tuple.Column{{Type: tuple.String}, {Type: tuple.Int}, {Type: tuple.String, Nullable: true}}
	schema, random := tuple.NewSchema(columns...), rand.New(rand.NewPCG(1, 1))
	text := func() tuple.Value {
		return tuple.StringValue(strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(40)))
	}
	sources := []*tuple.Batch{tuple.NewBatch(schema), tuple.NewBatch(schema), tuple.NewBatch(tuple.NewSchema(columns[:2]...))}
	for _, rows := range sources {
		for n := range 20 {
			values := []tuple.Value{text(), tuple.IntValue(int64(n)), []tuple.Value{text(), {}}[n%2]}
			if err := rows.Append(tuple.Time(n), values[:rows.Schema().Len()]...); err != nil {
				t.Fatal(err)
			}
		}
	}
	got, want := tuple.NewBatch(schema), tuple.NewBatch(schema)
	for range 50 {
		var places []tuple.Place
		for range random.IntN(8) {
			source, first := random.IntN(len(sources)), random.IntN(20)
			for row := first; row < min(first+1+random.IntN(5), 20); row++ {
				places = append(places, tuple.Place{Batch: uint32(source), Row: uint32(row)})
				if err := want.AppendRows(sources[source], row, row+1); err != nil {
					t.Fatal(err)
				}
			}
		}
		if err := got.Gather(sources, places); err != nil {
			t.Fatal(err)
		}
	}
	for row := range max(got.Len(), want.Len()) {
		if got.Time(row) != want.Time(row) || !slices.Equal(got.Values(row, nil), want.Values(row, nil)) {
			t.Fatalf("row %d is %v, want %v", row, got.Values(row, nil), want.Values(row, nil))
		}
	}
}
