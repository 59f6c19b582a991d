package schedule

import (
	"iter"
	"sync"

	"github.com/hwcache/hwcache/tuple"
)

// A match is a noted row, and the number of its value.
type match struct {
	number     int32
	batch, row uint16
}

// note remembers which of a batch's rows some member wants. batch is its index in the caller's
// list. No member may be added or removed until sorted has been called.
func (x *guardIndex[T]) note(batch int, rows *tuple.Batch) {
	for row := range rows.Len() {
		if number := x.number(rows, row); number >= 0 {
			x.matches = append(x.matches, match{int32(number), uint16(batch), uint16(row)})
		}
	}
}

// sorted yields each member that wants some of the noted rows, with their places in order, and forgets the rows.
func (x *guardIndex[T]) sorted() iter.Seq2[T, []tuple.Place] {
	places, ends := sortMatches(x.matches, len(x.members))
	x.matches = x.matches[:0]
	return func(yield func(T, []tuple.Place) bool) {
		start := int32(0)
		for number, end := range ends {
			for _, member := range x.members[number] {
				if end > start && !yield(member, places[start:end:end]) {
					return
				}
			}
			start = end
		}
	}
}

// sortMatches is a counting sort. It returns the places by number and then in order, and where those of each number end.
func sortMatches(matches []match, numbers int) (places []tuple.Place, ends []int32) {
	next := make([]int32, numbers+1)
	for _, m := range matches {
		next[m.number+1]++
	}
	for number := range numbers {
		next[number+1] += next[number]
	}
	places = make([]tuple.Place, len(matches))
	for _, m := range matches {
		places[next[m.number]] = tuple.Place{Batch: uint32(m.batch), Row: uint32(m.row)}
		next[m.number]++
	}
	return places, next[:numbers]
}

// borrowed is the memory of the rows that are gathered for workers that only borrow them. It stays in the processor's cache.
var borrowed sync.Pool

// gather copies scattered rows into one batch for the worker. Only its task may call it.
func (w *Worker) gather(batches []*tuple.Batch, places []tuple.Place) *tuple.Batch {
	rows := tuple.NewBatch(batches[0].Schema())
	gather := rows.Gather
	if w.spec.Borrows {
		if spare, ok := borrowed.Get().(*tuple.Batch); ok {
			rows.TakeCells(spare)
		}
		gather, w.gathered = rows.GatherShared, append(w.gathered, rows)
	}
	tuple.Prefetch(batches, places)
	if err := gather(batches, places); err != nil {
		panic(err) // The schemas are the same.
	}
	return rows
}

// returnGathered ends a turn in which the worker may have borrowed rows.
func (w *Worker) returnGathered() {
	for _, rows := range w.gathered {
		borrowed.Put(rows)
	}
	clear(w.gathered)
	w.gathered = w.gathered[:0]
}
