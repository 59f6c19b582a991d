package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/tuple"
)

// A store holds a window's items: a buffer's rows, or a sliding aggregate's cells.
type store interface {
	evict(item int32) error
}

// A timeWindow holds items until they are too old.
type timeWindow struct {
	items  lists.Queue[stamped]
	latest tuple.Time
}

type stamped struct {
	time tuple.Time
	item int32
}

func (w *timeWindow) put(item int32, time tuple.Time) {
	w.latest = max(w.latest, time)
	w.items.Push(stamped{w.latest, item})
}

func (w *timeWindow) holdsBefore(time tuple.Time) bool {
	return w.items.Len() > 0 && w.items.At(0).time < time
}

func (w *timeWindow) evictBefore(time tuple.Time, from store) error {
	for w.holdsBefore(time) {
		if err := from.evict(w.items.Pop().item); err != nil {
			return err
		}
	}
	return nil
}

// clamp treats every item with a later time as having arrived at the given time.
func (w *timeWindow) clamp(time tuple.Time) {
	w.latest = min(w.latest, time)
	for i := w.items.Len() - 1; i >= 0 && w.items.At(i).time > time; i-- {
		w.items.At(i).time = time
	}
}

func (w *timeWindow) bytes() int64 { return 16 * int64(w.items.Cap()) }

// A rowWindow holds the newest items of each partition. A row that the filter rejects still occupies a place.
type rowWindow struct {
	c      *exec.Context
	size   int64
	loader *exec.Loader
	keys   *exec.Keys

	numbers    exec.Numbers
	partitions []lists.Queue[int32]
	current    *lists.Queue[int32] // nil if the row has no partition, because its key failed
	places     int64
}

// makeRoom finds the partition of a row, and evicts its oldest item if it is full. It writes to the frame.
func (w *rowWindow) makeRoom(rows *tuple.Batch, row int, from store) error {
	w.loader.Load(rows, row)
	key, err := w.keys.Encode()
	if err != nil {
		w.current = nil
		return w.c.Skip(err)
	}
	number, added := w.numbers.Add(key)
	if added {
		w.partitions = append(w.partitions, lists.Queue[int32]{})
		if err := w.c.Spend(int64(len(key))); err != nil {
			return err
		}
	}
	w.current = &w.partitions[number]
	if int64(w.current.Len()) < w.size {
		w.places++
	} else if item := w.current.Pop(); item != none {
		return from.evict(item)
	}
	return nil
}

// put adds an item to the partition that makeRoom last found.
func (w *rowWindow) put(item int32) { w.current.Push(item) }

func (w *rowWindow) bytes() int64 {
	return w.numbers.Bytes() + 40*int64(cap(w.partitions)) + 8*w.places
}
