package schedule

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/tuple"
)

// The twin of an index is a map of what each member wants.
func TestAnIndexFindsWhatAMapDoes(t *testing.T) {
	const values = 5
	rapid.Check(t, func(t *rapid.T) {
		typ := rapid.SampledFrom([]tuple.Type{tuple.Int, tuple.String}).Draw(t, "type")
		rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Name: "v", Type: typ}))
		rows.Extend(2 * values)
		for row := range rows.Len() {
			value, _ := tuple.IntValue(int64(row % values)).Convert(typ)
			rows.Set(row, 0, value)
		}
		index, wants := newGuardIndex[int](0, typ), map[int]tuple.Value{}
		for _, member := range rapid.SliceOfN(rapid.IntRange(0, 6), 1, 60).Draw(t, "members to add or remove") {
			if value, ok := wants[member]; ok {
				index.remove(member, value)
				delete(wants, member)
			} else {
				wants[member] = rows.Value(rapid.IntRange(0, values-1).Draw(t, "wanted"), 0)
				index.add(member, wants[member])
			}

			places := map[int][]tuple.Place{}
			for row := range rows.Len() {
				want := slices.DeleteFunc(slices.Sorted(maps.Keys(wants)), func(m int) bool { return wants[m] != rows.Value(row, 0) })
				if got := slices.Sorted(slices.Values(index.find(rows, row))); !slices.Equal(got, want) {
					t.Fatalf("row %d is for %v, want %v", row, got, want)
				}
				for _, m := range want {
					places[m] = append(places[m], tuple.Place{Batch: 1, Row: uint32(row)})
				}
			}
			index.note(1, rows)
			if got := maps.Collect(index.sorted()); fmt.Sprint(got) != fmt.Sprint(places) {
				t.Fatalf("sorted: got %v, want %v", got, places)
			}
			if index.empty() != (len(wants) == 0) || len(index.members) > values {
				t.Fatalf("with %d members it is empty: %v, and has %d numbers", len(wants), index.empty(), len(index.members))
			}
		}
	})
}
