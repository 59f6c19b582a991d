package cache

import (
	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// Every event, whoever writes it, comes into being in this file. The commit lock is held from
// the stamping of rows to their delivery, and that one critical section is what makes these hold:
//
//   - Within a table, times never go back, and sequence numbers have no gaps.
//   - All subscribers see the events of all tables in one order.
//   - A reader that holds the lock sees a row in the ring if and only if it is in every inbox, or held for one.
//   - No row is committed with a time before a watermark that a query has already taken.
//
// A commit copies rows and wakes workers, and never waits or fails. Waiting for laggards, checking
// rows and writing to disk all come before it. Packing full blocks is slow, and comes after the lock is released.

// A write is what a commit needs to know about its writer.
type write struct {
	schedule.Stamps
	schedule.Origin
}

// cannotWait is the origin of rows that the cache makes itself, such as ticks and log lines.
var cannotWait = schedule.Origin{Overwrites: true}

// commit makes the rows of src from up to to events of the table. The caller
// holds the commit lock. Once it has released every lock, it should call pack.
func (t *table) commit(src *tuple.Batch, from, to int, w *write) {
	for from < to {
		added := t.ring.Append(src, from, to)
		t.last = w.Stamp(added.Block, added.From, added.To, t.last)
		t.deliver(&added, &w.Origin, from)
		from += added.To - added.From
	}
	t.arrived.Fire()
}

// commitGathered is commit for rows at some places in several batches. They have their times already, and are in order.
func (t *table) commitGathered(sources []*tuple.Batch, places []tuple.Place, origin *schedule.Origin) {
	for from := 0; from < len(places); {
		added := t.ring.Gather(sources, places[from:])
		t.last = added.Block.Time(added.To - 1)
		t.deliver(&added, origin, from)
		from += added.To - added.From
	}
	t.arrived.Fire()
}

func (t *table) deliver(added *ring.Added, origin *schedule.Origin, first int) {
	if kept := t.topic.Deliver(added, origin, first); kept {
		t.ring.Expose()
	}
}

func (t *table) commitAll(rows *tuple.Batch, w *write) { t.commit(rows, 0, rows.Len(), w) }

// commitNow is commitAll for rows that the cache makes itself, which get the present time.
func (t *table) commitNow(rows *tuple.Batch) {
	t.commitAll(rows, &write{Stamps: t.scheduler.InsertStamps(rows.Len()), Origin: cannotWait})
}

// offer is commit, unless the stream is overloaded and sheds the rows, or must first put them in order of time.
func (t *table) offer(src *tuple.Batch, from, to int, w *write) {
	if t.topic.Overloaded() {
		t.shed += int64(to - from)
		t.shedder.add(src, from, to)
		return
	}
	if t.sorter != nil {
		t.sorter.add(src, from, to, w.Origin)
		return
	}
	t.commit(src, from, to, w)
}

// pack compacts the blocks that commits have filled, and drops the rows that no longer fit.
func (t *table) pack() {
	t.mu.Lock()
	t.unlockAndPack()
}

// unlockAndPack is pack for a caller that holds the commit lock, and is done with it.
func (t *table) unlockAndPack() {
	if t.memory.rings.Overflows() || t.Persistent && t.memory.leases.Any() {
		t.memory.fit()
	}
	blocks := t.ring.Unpacked()
	if t.sorter != nil && t.sorter.takeLateToPack() {
		defer t.sorter.late.pack()
	}
	t.mu.Unlock()
	for _, block := range blocks {
		packed := block.Pack()
		t.mu.Lock()
		t.ring.Replace(packed)
		t.memory.fit()
		t.mu.Unlock()
	}
}
