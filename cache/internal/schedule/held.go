package schedule

import (
	"time"
	"unsafe"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// heldBatches is the batches that a topic's guarded workers have yet to be given. The commit lock guards it.
//
// Handing one row to a worker, and waking it, costs far more than handling the row. So when a busy
// topic has many guarded workers, its batches are held for a moment. Then the rows are sorted by
// guard, and each worker gets all of its own at once.
//
// Whatever depends on those rows having been delivered must release them first: a change of
// subscribers, a step of the clock, a drain. A watermark stops at the earliest of them instead.
type heldBatches struct {
	topic *Topic

	rows       []*tuple.Batch
	orders     []uint64 // the order of the first row of each
	cause      uint64   // the earliest among them
	bytes      int64    // the memory that they pin
	block      uint64   // the last block of the ring that is counted in bytes
	overwrites bool     // One of their writers cannot wait.
	timer      *time.Timer
}

// offer holds a batch if that is worthwhile, and reports whether it did.
// If it did not, it has released the earlier ones, so the caller can deliver this one.
func (h *heldBatches) offer(b *Batch, added *ring.Added, overwrites bool) bool {
	t := h.topic
	busy := b.rows.Len() > holdAboveRows || h.rows != nil
	// Gathered rows lose their lineages, so the rows of a cycle are never held.
	if !busy || len(t.inputs)-len(t.unguarded) <= holdAboveWorkers || b.Lineages != nil || !t.d.policy.holds {
		h.release()
		return false
	}
	if h.rows == nil {
		h.begin(b.Cause)
	}
	for _, index := range t.indexes {
		index.note(len(h.rows), &b.rows)
	}
	h.rows, h.orders = append(h.rows, &b.rows), append(h.orders, b.Order)
	h.cause, h.overwrites = min(h.cause, b.Cause), h.overwrites || overwrites
	// Charging for each batch also keeps their number within the 16 bits of a match.
	h.bytes += int64(unsafe.Sizeof(*b))
	if h.block != added.BlockSeq {
		h.block, h.bytes = added.BlockSeq, h.bytes+added.Pinned
	}
	if h.bytes >= maxHeldBytes {
		h.release()
	}
	return true
}

func (h *heldBatches) begin(cause uint64) {
	d := h.topic.d
	d.holding = append(d.holding, h)
	h.cause = cause
	h.timer = time.AfterFunc(maxHoldTime, func() {
		d.env.Mu.Lock()
		defer d.env.Mu.Unlock()
		h.release()
	})
}

// earliest returns the time of the first row that is held, or Never if there is none.
func (h *heldBatches) earliest() tuple.Time {
	if h.rows == nil {
		return Never
	}
	return h.rows[0].Time(0)
}

// release gives each guarded worker its rows. The worker gathers them itself, outside the lock.
func (h *heldBatches) release() {
	if h.rows == nil {
		return
	}
	t, rows := h.topic, h.rows
	h.timer.Stop()
	Remove(&t.d.holding, h)
	for _, index := range t.indexes {
		for in, places := range index.sorted() {
			own := &Batch{
				Order: h.orders[places[0].Batch] + uint64(places[0].Row), Cause: h.cause,
				fetch: func() *tuple.Batch { return in.worker.gather(rows, places) },
			}
			in.worker.inbox.delivered += int64(len(places))
			in.worker.enqueue(Delivery{Batch: own, To: int32(len(places)), Input: in.index, bytes: int32(min(h.bytes, MaxBacklogBytes))}, h.overwrites)
		}
	}
	*h = heldBatches{topic: t}
}

// releaseHeld releases the held batches of every topic. The caller holds the commit lock.
func (d *Dispatcher) releaseHeld() {
	for len(d.holding) > 0 {
		d.holding[0].release()
	}
}

// ReleaseHeld must precede a change to the topic's columns, since the batches that are held
// together must have one schema. The caller holds the commit lock.
func (t *Topic) ReleaseHeld() { t.held.release() }
