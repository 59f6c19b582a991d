package guards

import (
	"iter"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A Place is a row in a list of batches.
type Place struct{ Batch, Row uint16 }

// A match is a noted row that the guards with one value pass.
type match struct {
	number int32
	Place
}

// Note remembers which rows pass a guard, of the batch that has the given place in the caller's
// list. No member may be added or removed until [Index.Sorted] has been called.
func (x *Index[T]) Note(batch int, rows *tuple.Batch) {
	for row := range rows.Len() {
		if number := x.number(rows, row); number >= 0 {
			x.matches = append(x.matches, match{int32(number), Place{uint16(batch), uint16(row)}})
		}
	}
}

// Sorted yields each member that wants some of the noted rows, with their places in order, and forgets the rows.
func (x *Index[T]) Sorted() iter.Seq2[T, []Place] {
	sorted := sortMatches(x.matches, len(x.members))
	x.matches = x.matches[:0]
	return func(yield func(T, []Place) bool) {
		for number, places := range sorted {
			if len(places) == 0 {
				continue
			}
			for _, member := range x.members[number] {
				if !yield(member, places) {
					return
				}
			}
		}
	}
}

// sortMatches returns the places of the rows that have each number, in order.
func sortMatches(matches []match, numbers int) [][]Place {
	counts := make([]int32, numbers)
	for _, m := range matches {
		counts[m.number]++
	}
	sorted, rest := make([][]Place, numbers), make([]Place, len(matches))
	for number, count := range counts {
		sorted[number], rest = slices.Clip(rest[:count])[:0], rest[count:]
	}
	for _, m := range matches {
		sorted[m.number] = append(sorted[m.number], m.Place)
	}
	return sorted
}

// Gather copies scattered rows into one batch.
func Gather(batches []*tuple.Batch, places []Place) *tuple.Batch {
	rows := tuple.NewBatch(batches[0].Schema())
	rows.Grow(len(places), prefetch(batches, places))
	for _, p := range places {
		if err := rows.AppendRows(batches[p.Batch], int(p.Row), int(p.Row)+1); err != nil {
			panic(err) // the schemas are the same
		}
	}
	return rows
}

// prefetch returns the size of some rows' text. The rows have left the processor's cache, and
// reading a little of each in a tight loop fetches many at once, where copying waits for each.
func prefetch(batches []*tuple.Batch, places []Place) (size int) {
	schema, seen := batches[0].Schema(), byte(0)
	for column := range schema.Len() {
		if schema.Column(column).Type != tuple.String {
			continue
		}
		for _, p := range places {
			if text := batches[p.Batch].Text(int(p.Row), column); text != "" {
				size, seen = size+len(text), seen|text[len(text)-1]
			}
		}
	}
	return size + int(seen&1) // so that the reads are not optimized away
}
