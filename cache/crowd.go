package cache

import (
	"slices"
	"time"
	"unsafe"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// Handing one row to a worker, and waking it, costs far more than handling the row.
// So when a busy table has a crowd of guarded workers, its lots are held for a
// moment. Then the rows are sorted by guard, and each worker gets its own at once.

// held is the lots that a table's guarded workers have yet to be given. Cache.mu guards it.
type held struct {
	lots       []*lot
	cause      uint64 // the earliest among them
	bytes      int64  // that they keep in memory
	block      uint64 // the last one counted in bytes
	overwrites bool
	timer      *time.Timer
}

// A match is a held row that the guards with one value pass.
type match struct {
	number int32
	place
}

type place struct{ lot, row uint16 }

// hold needs c.mu.
func (c *Cache) hold(s *subscribers, l *lot, added ring.Added, overwrites bool) {
	h := &s.held
	if h.lots == nil {
		h.cause, h.timer = l.cause, time.AfterFunc(holdTime, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			s.release()
		})
	}
	for _, index := range s.indexes {
		for row := range l.rows.Len() {
			if number := index.find(&l.rows, row); number >= 0 {
				index.matches = append(index.matches, match{int32(number), place{uint16(len(h.lots)), uint16(row)}})
			}
		}
	}
	h.lots, h.cause, h.overwrites = append(h.lots, l), min(h.cause, l.cause), h.overwrites || overwrites
	if h.bytes += int64(unsafe.Sizeof(*l)); h.block != added.BlockSeq { // which also keeps the lots within 16 bits
		h.block, h.bytes = added.BlockSeq, h.bytes+added.Pinned
	}
	if h.bytes >= holdBytes {
		s.release()
	}
}

// release delivers the lots that are held, if there are any. It needs Cache.mu.
func (s *subscribers) release() {
	h := s.held
	if h.lots == nil {
		return
	}
	s.held = held{}
	h.timer.Stop()
	for _, index := range s.indexes {
		for number, places := range sortMatches(index.matches, len(index.inputs)) {
			if len(places) == 0 {
				continue
			}
			for _, in := range index.inputs[number] {
				first := h.lots[places[0].lot].order + uint64(places[0].row)
				own := &lot{order: first, cause: h.cause, fetch: func() *tuple.Batch { return gather(h.lots, places) }}
				in.worker.delivered += int64(len(places))
				in.worker.enqueue(delivery{lot: own, to: int32(len(places)), input: in.index, bytes: int32(min(h.bytes, maxBacklogBytes))}, h.overwrites)
			}
		}
		index.matches = index.matches[:0]
	}
}

// sortMatches returns the places of the rows that have each number, in order.
func sortMatches(matches []match, numbers int) [][]place {
	counts := make([]int32, numbers)
	for _, m := range matches {
		counts[m.number]++
	}
	sorted, rest := make([][]place, numbers), make([]place, len(matches))
	for number, count := range counts {
		sorted[number], rest = slices.Clip(rest[:count])[:0], rest[count:]
	}
	for _, m := range matches {
		sorted[m.number] = append(sorted[m.number], m.place)
	}
	return sorted
}

// gather copies scattered rows into one batch.
func gather(lots []*lot, places []place) *tuple.Batch {
	rows := tuple.NewBatch(lots[0].rows.Schema())
	rows.Grow(len(places), prefetch(lots, places))
	for _, p := range places {
		if err := rows.AppendRows(&lots[p.lot].rows, int(p.row), int(p.row)+1); err != nil {
			panic(err) // the schemas are the same
		}
	}
	return rows
}

// prefetch returns the size of some rows' text. The rows have left the processor's cache, and
// reading a little of each in a tight loop fetches many at once, where copying waits for each.
func prefetch(lots []*lot, places []place) (size int) {
	schema, seen := lots[0].rows.Schema(), byte(0)
	for column := range schema.Len() {
		if schema.Column(column).Type != tuple.String {
			continue
		}
		for _, p := range places {
			if text := lots[p.lot].rows.Text(int(p.row), column); text != "" {
				size, seen = size+len(text), seen|text[len(text)-1]
			}
		}
	}
	return size + int(seen&1) // so that the reads are not optimized away
}
