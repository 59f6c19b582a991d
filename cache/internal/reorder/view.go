package reorder

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A View is the rows that a buffer held at one moment. It shares their memory, and needs no lock.
type View struct {
	schema   *tuple.Schema
	chunks   []*tuple.Batch
	released tuple.Time
}

// View returns the rows held now. It takes time for each chunk, and none for each row.
func (b *Buffer) View() View {
	v := View{schema: b.schema, released: b.released}
	b.viewed = len(b.log)
	for i, rows := range b.log {
		first := 0
		if i == 0 {
			first = b.next
		}
		v.chunks = append(v.chunks, rows.Slice(first, rows.Len()))
	}
	return v
}

// Sorted returns the rows whose times are from first to last, in the order of their release.
func (v View) Sorted(first, last tuple.Time) Sorted {
	s := Sorted{schema: v.schema, chunks: v.chunks}
	for i, rows := range v.chunks {
		for row := range rows.Len() {
			if t := rows.Time(row); t > v.released && first <= t && t <= last {
				s.order = append(s.order, straggler{t, uint32(i), uint32(row)})
			}
		}
	}
	slices.SortFunc(s.order, func(a, b straggler) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.chunk, b.chunk), cmp.Compare(a.row, b.row))
	})
	return s
}

// Sorted is some rows of a [View], in order.
type Sorted struct {
	schema *tuple.Schema
	chunks []*tuple.Batch
	order  []straggler
}

// Len returns the number of rows.
func (s Sorted) Len() int { return len(s.order) }

// Scan visits the rows, after skipping some.
func (s Sorted) Scan(skip int, visit func(*tuple.Batch) error) error {
	var places []tuple.Place
	for some := range slices.Chunk(s.order[skip:], maxChunkRows) {
		rows := tuple.NewBatch(s.schema)
		places = places[:0]
		for _, p := range some {
			places = append(places, tuple.Place{Batch: p.chunk, Row: p.row})
		}
		mustFit(rows.Gather(s.chunks, places))
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}
