package continuous

import (
	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/tuple"
)

// A store holds the items that a window lets in: a buffer's rows, or a slider's cells.
type store interface {
	evict(item int32) error
	bytes() int64
}

// A timeWindow holds items until they are too old.
type timeWindow struct {
	items  queue[stamped]
	latest tuple.Time
}

type stamped struct {
	time tuple.Time
	item int32
}

func (w *timeWindow) put(item int32, time tuple.Time) {
	w.latest = max(w.latest, time)
	w.items.push(stamped{w.latest, item})
}

func (w *timeWindow) holdsBefore(time tuple.Time) bool {
	return w.items.count > 0 && w.items.at(0).time < time
}

func (w *timeWindow) evictBefore(time tuple.Time, from store) error {
	for w.holdsBefore(time) {
		if err := from.evict(w.items.pop().item); err != nil {
			return err
		}
	}
	return nil
}

// clamp makes every later item count as having come at the given time.
func (w *timeWindow) clamp(time tuple.Time) {
	w.latest = min(w.latest, time)
	for i := w.items.count - 1; i >= 0 && w.items.at(i).time > time; i-- {
		w.items.at(i).time = time
	}
}

func (w *timeWindow) bytes() int64 { return 16 * int64(len(w.items.ring)) }

// A rowWindow holds the newest items of each partition. A row that the filter rejects still takes a place.
type rowWindow struct {
	c      *exec.Context
	size   int64
	loader *exec.Loader
	keys   *exec.Keys

	numbers    exec.Numbers
	partitions []queue[int32]
	current    *queue[int32]
	places     int64
}

// makeRoom finds the partition of a row, and evicts its oldest item if it is full. It writes to the frame.
func (w *rowWindow) makeRoom(rows *tuple.Batch, row int, from store) error {
	w.loader.Load(rows, row)
	key, err := w.keys.Encode()
	if err != nil {
		return err
	}
	number, added := w.numbers.Add(key)
	if added {
		w.partitions = append(w.partitions, queue[int32]{})
		if err := w.c.Spend(int64(len(key))); err != nil {
			return err
		}
	}
	if w.current = &w.partitions[number]; int64(w.current.count) < w.size {
		w.places++
	} else if item := w.current.pop(); item != none {
		return from.evict(item)
	}
	return nil
}

// put takes the item of the row that room was last made for.
func (w *rowWindow) put(item int32) { w.current.push(item) }

func (w *rowWindow) bytes() int64 {
	return w.numbers.Bytes() + 40*int64(cap(w.partitions)) + 8*w.places
}
