package schedule

import (
	"fmt"
	"unsafe"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// A Batch is the rows of one commit, in place in their ring. Its subscribers share it, and do not change it.
type Batch struct {
	Seq      uint64     // the number of the first row in its ring
	Order    uint64     // the number of the first row among the events of all topics
	Cause    uint64     // the order of the earliest outside event that led to it
	Lineages []*Lineage // one for each row, if they come from a cycle

	rows  tuple.Batch
	fetch func() *tuple.Batch // stands in for rows that the batch's only worker must first unpack or gather
	step  *Step               // stands in for rows when the clock has been set
}

// Rows returns the batch's rows.
func (b *Batch) Rows() *tuple.Batch {
	if b.fetch != nil {
		b.rows, b.fetch = *b.fetch(), nil
	}
	return &b.rows
}

// A Delivery is some rows of a batch that one worker has yet to handle.
type Delivery struct {
	*Batch
	From, To int32 // The rows are those from From up to To.
	Input    int32 // an index into [Spec.Inputs]
	bytes    int32 // its share of the backlog
}

// DeliveryOf returns a delivery of rows that come from no commit.
func DeliveryOf(rows *tuple.Batch, input int) Delivery {
	return Delivery{Batch: &Batch{rows: *rows}, To: int32(rows.Len()), Input: int32(input)}
}

// stepInput is the Input of a delivery that stands for a step of the clock.
const stepInput = -1

// Len returns the number of rows.
func (d *Delivery) Len() int { return int(d.To - d.From) }

// Step is nil unless the delivery has no rows, and says instead that the
// clock has been set. Only a worker that has windows gets such a delivery.
func (d *Delivery) Step() *Step { return d.step }

// An inbox is the work that waits for a worker, in order. The commit lock guards it.
type inbox struct {
	past    backfill
	waiting []Delivery
	cause   uint64 // the earliest cause of that work, or 0 if there is none

	bytes        int64 // the memory that the deliveries pin
	awaitedBytes int64 // the part of that from writers which wait, and do not overwrite

	delivered int64 // counts all the events that it was ever given
	lost      int64 // counts those that were overwritten before the worker took them
}

func (b *inbox) hasRows() bool { return len(b.waiting) > 0 || b.past != nil }

// dropOldest drops deliveries until the backlog is within a limit. It keeps the newest one.
func (b *inbox) dropOldest(limit int64) {
	for b.bytes > limit && len(b.waiting) > 1 {
		// The latest step of the clock must stay, or a query would wait for a time that is far off.
		if b.waiting[0].Input == stepInput && b.waiting[1].Input != stepInput {
			if len(b.waiting) == 2 {
				return
			}
			b.waiting[0], b.waiting[1] = b.waiting[1], b.waiting[0]
		}
		oldest := b.waiting[0]
		b.waiting[0] = Delivery{}
		b.waiting = b.waiting[1:]
		b.bytes -= int64(oldest.bytes)
		b.lost += int64(oldest.Len())
	}
}

// receive adds some rows of a batch to the inbox of the input's worker.
func (in *input) receive(b *Batch, from, to int, added *ring.Added, overwrites bool) {
	box := &in.worker.inbox
	box.delivered += int64(to - from)
	if last := len(box.waiting) - 1; last >= 0 && box.waiting[last].Batch == b && int(box.waiting[last].To) == from {
		box.waiting[last].To = int32(to)
		return
	}
	bytes := int64(unsafe.Sizeof(Delivery{}))
	if from == 0 {
		bytes += int64(unsafe.Sizeof(Batch{}))
	}
	// A delivery pins its whole block, so the first from each block is charged for that.
	if in.block != added.BlockSeq {
		in.block, bytes = added.BlockSeq, min(bytes+added.Pinned, MaxBacklogBytes)
	}
	in.worker.enqueue(Delivery{b, int32(from), int32(to), in.index, int32(bytes)}, overwrites)
}

// enqueue adds a delivery to the inbox, wakes the worker, and applies the limits on its backlog.
func (w *Worker) enqueue(d Delivery, overwrites bool) {
	box := &w.inbox
	box.waiting = append(box.waiting, d)
	box.bytes += int64(d.bytes)
	if !overwrites {
		box.awaitedBytes += int64(d.bytes)
	}
	w.wakeFor(d.Cause)
	switch limit := w.spec.MaxBacklogBytes; {
	case limit > 0 && box.bytes > limit:
		w.end(fmt.Errorf("it fell more than %d bytes of rows behind, and writers do not wait for it", limit))
		box.dropOldest(0)
	case limit == 0 && box.bytes >= w.d.lagBytes:
		w.setLagging(true)
		if overwrites {
			// One huge insert may pass the limit alone, and the next tick must not cut into it.
			box.dropOldest(max(w.d.maxBacklogBytes, box.awaitedBytes+w.d.lagBytes))
		}
	}
}

func (w *Worker) setLagging(lagging bool) {
	if w.lagging == lagging {
		return
	}
	w.lagging = lagging
	for _, in := range w.inputs {
		if lagging {
			in.topic.laggards++
		} else {
			in.topic.laggards--
		}
		if in.topic.laggards == 0 {
			in.topic.room.Fire()
		}
	}
}

// wakeFor notes that the worker has work with a cause. The caller holds the commit lock.
func (w *Worker) wakeFor(cause uint64) {
	if w.inbox.cause == 0 {
		w.signal()
	}
	if w.inbox.cause == 0 || cause < w.inbox.cause {
		w.inbox.cause = cause
	}
}

// signal wakes the worker's goroutine, if it has one.
func (w *Worker) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
