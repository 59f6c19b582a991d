package cache

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// A lot is the rows of one commit, in place in their ring. Subscribers share it.
type lot struct {
	rows     tuple.Batch
	seq      uint64     // of the first row, in its ring
	order    uint64     // of the first row, among the events of all topics
	cause    uint64     // the order of the earliest outside event that led to it
	lineages []*lineage // for each row, within a circle of automata

	rewindTo tuple.Time          // set in place of rows when the clock has stepped back
	fetch    func() *tuple.Batch // set in place of rows that its one worker must first unpack or gather
}

// batch returns the lot's rows.
func (l *lot) batch() *tuple.Batch {
	if l.fetch != nil {
		l.rows, l.fetch = *l.fetch(), nil
	}
	return &l.rows
}

// A lineage counts the descendants of one outside event.
type lineage struct{ descendants atomic.Int64 }

// A delivery is the rows of a lot, from up to to, that one worker has yet to handle.
type delivery struct {
	*lot
	from, to int32
	input    int32
	bytes    int32 // its share of the backlog
}

// An inbox is the deliveries that wait for a worker, in order. Cache.mu guards it.
type inbox struct {
	past     [][]delivery // for each stream, the rows from before the worker started
	waiting  []delivery
	backlog  int64  // the bytes that they keep in memory
	promised int64  // of those, from writers that wait rather than overwrite
	oldest   uint64 // the earliest cause among them; 0 if there are none
	lagging  bool

	delivered int64 // events ever
	lost      int64 // of those, overwritten before the worker took them
}

// receive adds rows of a lot to the inbox of the input's worker.
func (in *input) receive(l *lot, from, to int, added *ring.Added, overwrites bool) {
	w := in.worker
	w.delivered += int64(to - from)
	if last := len(w.waiting) - 1; last >= 0 && w.waiting[last].lot == l && int(w.waiting[last].to) == from {
		w.waiting[last].to = int32(to)
		return
	}
	// A delivery keeps its whole block in memory, so the first from each block pays for it.
	bytes := int64(unsafe.Sizeof(delivery{}))
	if from == 0 {
		bytes += int64(unsafe.Sizeof(lot{}))
	}
	if in.block != added.BlockSeq {
		in.block, bytes = added.BlockSeq, min(bytes+added.Pinned, maxBacklogBytes)
	}
	w.enqueue(delivery{l, int32(from), int32(to), in.index, int32(bytes)}, overwrites)
}

func (w *worker) enqueue(d delivery, overwrites bool) {
	w.waiting = append(w.waiting, d)
	w.wakeFor(d.cause)
	if !overwrites {
		w.promised += int64(d.bytes)
	}
	switch w.backlog += int64(d.bytes); {
	case w.patience > 0 && w.backlog > w.patience:
		w.end(fmt.Errorf("it fell more than %d bytes of rows behind, and writers do not wait for it", w.patience))
		w.overwrite(0)
	case w.patience == 0 && w.backlog >= lagBytes:
		w.setLagging(true)
		if overwrites {
			w.overwrite(max(maxBacklogBytes, w.promised+lagBytes)) // else a tick would cut into one huge insert
		}
	}
}

// overwrite drops the oldest deliveries until the backlog is within a limit.
func (b *inbox) overwrite(limit int64) {
	for b.backlog > limit && len(b.waiting) > 1 {
		// A query that missed the latest step of the clock would wait for a time that is far off.
		if b.waiting[0].input == rewindMark && b.waiting[1].input != rewindMark {
			if len(b.waiting) == 2 {
				return
			}
			b.waiting[0], b.waiting[1] = b.waiting[1], b.waiting[0]
		}
		oldest := b.waiting[0]
		b.waiting[0] = delivery{}
		b.waiting = b.waiting[1:]
		b.backlog -= int64(oldest.bytes)
		b.lost += int64(oldest.to - oldest.from)
	}
}

func (w *worker) setLagging(lagging bool) {
	if w.lagging == lagging {
		return
	}
	w.lagging = lagging
	for _, in := range w.inputs {
		if lagging {
			in.table.laggards++
		} else {
			in.table.laggards--
		}
	}
}

// wakeFor notes work that the outside event cause led to. It needs Cache.mu.
func (w *worker) wakeFor(cause uint64) {
	if w.oldest == 0 {
		w.signal()
	}
	if w.oldest == 0 || cause < w.oldest {
		w.oldest = cause
	}
}

func (w *worker) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
