package cache

import (
	"time"
	"unsafe"

	"github.com/hwcache/hwcache/cache/internal/guards"
	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// Handing one row to a worker, and waking it, costs far more than handling the row.
// So when a busy table has a crowd of guarded workers, its lots are held for a
// moment. Then the rows are sorted by guard, and each worker gets its own at once.

// held is the lots that a table's guarded workers have yet to be given. Cache.mu guards it.
type held struct {
	lots       []*lot
	batches    []*tuple.Batch // their rows
	cause      uint64         // the earliest among them
	bytes      int64          // that they keep in memory
	block      uint64         // the last one counted in bytes
	overwrites bool
	timer      *time.Timer
}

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
		index.Note(len(h.lots), &l.rows)
	}
	h.lots, h.batches = append(h.lots, l), append(h.batches, &l.rows)
	h.cause, h.overwrites = min(h.cause, l.cause), h.overwrites || overwrites
	if h.bytes += int64(unsafe.Sizeof(*l)); h.block != added.BlockSeq { // which also keeps the lots within 16 bits
		h.block, h.bytes = added.BlockSeq, h.bytes+added.Pinned
	}
	if h.bytes >= holdBytes {
		s.release()
	}
}

// release delivers the lots that are held, if there are any. It needs Cache.mu.
func (s *subscribers) release() {
	h, batches := s.held, s.held.batches
	if h.lots == nil {
		return
	}
	s.held = held{}
	h.timer.Stop()
	for _, index := range s.indexes {
		for in, places := range index.Sorted() {
			first := h.lots[places[0].Batch].order + uint64(places[0].Row)
			own := &lot{order: first, cause: h.cause, fetch: func() *tuple.Batch { return guards.Gather(batches, places) }}
			in.worker.delivered += int64(len(places))
			in.worker.enqueue(delivery{lot: own, to: int32(len(places)), input: in.index, bytes: int32(min(h.bytes, maxBacklogBytes))}, h.overwrites)
		}
	}
}
