package machine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// A ring starts with minRing elements, and one of minShrunk or more shrinks when it is mostly empty.
const (
	minRing   = 4
	minShrunk = 256
)

// A window is a ring of values, whose capacity is a power of two. Every element ever
// appended has a position; those from oldest up to end are still there.
type window struct {
	values      column
	times       []tuple.Time // if timed
	capacity    int
	oldest, end int64

	timed     bool
	limit     int64        // rows, or seconds if timed
	shape     []tuple.Type // of the sequences that it holds
	folds     [statisticCount]*fold
	lastAudit mark
}

func (w *window) len() int { return int(w.end - w.oldest) }

// at returns the index in the ring of a position.
func (w *window) at(position int64) int { return int(position) & (w.capacity - 1) }

// width is the bytes that one place in the ring takes.
func (w *window) width() int64 {
	if w.timed {
		return w.values.width() + wordBytes
	}
	return w.values.width()
}

// resize moves the elements to a new ring, in which positions start again from 0.
func (w *window) resize(capacity int) {
	index := func(i int) int { return w.at(w.oldest + int64(i)) }
	if w.timed {
		times := make([]tuple.Time, capacity)
		for i := range w.len() {
			times[i] = w.times[index(i)]
		}
		w.times = times
	}
	w.values = w.values.pick(capacity, w.len(), index)
	w.capacity, w.oldest, w.end = capacity, 0, w.end-w.oldest
	clear(w.folds[:])
}

func (m *Machine) newWindow(in *instruction) error {
	limit := in.c.int()
	if limit < 0 {
		return fmt.Errorf("a window cannot have the size %d", limit)
	}
	m.charged += windowBytes
	m.noteFreedMemory()
	in.a.ref = &window{values: column{kind: bytecode.Kind(in.number)}, timed: in.op == bytecode.NewSecsWindow, limit: limit}
	return nil
}

func (m *Machine) queryWindow(in *instruction) error {
	w, ok := in.b.ref.(*window)
	if !ok {
		return nullError(bytecode.Window)
	}
	if in.op == bytecode.WinSize {
		in.a.setInt(int64(w.len()))
		return nil
	}
	i := in.c.int()
	if i < 0 || i >= int64(w.len()) {
		return rangeError(i, bytecode.Window, w.len())
	}
	return m.load(in.a, in.want, &w.values, w.at(w.oldest+i))
}

// appendToWindow changes nothing if it faults.
func (m *Machine) appendToWindow(w *window, list []*slot) error {
	var now tuple.Time
	switch {
	case !w.timed && len(list) != 1:
		return errors.New("append to a ROWS window takes one value and no time")
	case w.timed && (len(list) != 2 || list[1].kind != bytecode.Tstamp):
		return errors.New("append to a SECS window takes one value and its tstamp")
	case w.timed:
		now = list[1].time()
	}
	value, expired := m.promoteFor(&w.values, list[0]), w.expiredBy(now)
	capacity := w.capacityFor(w.len() - expired + 1)
	extra := int64(max(capacity-w.capacity, 0)) * w.width()
	q, isSequence := value.ref.(*sequence)
	isSequence = isSequence && value.kind == bytecode.Sequence && w.values.kind == bytecode.Sequence
	if isSequence {
		if err := w.checkShape(q.values); err != nil {
			return err
		}
		extra += textBytes(q.values)
	}
	if err := m.reserveElement(&w.values, value, extra); err != nil || w.limit == 0 {
		return err
	}

	for range expired {
		m.erase(&w.values, w.at(w.oldest))
		w.oldest++
	}
	if capacity != w.capacity {
		w.resize(capacity)
	}
	at := w.at(w.end)
	w.end++
	if w.timed {
		w.times[at] = now
	}
	if isSequence {
		m.storeCopy(&w.values.refs[at], q)
	} else {
		m.store(&w.values, at, value)
	}
	return nil
}

// expiredBy returns how many elements go when one with the given time arrives.
func (w *window) expiredBy(now tuple.Time) int {
	if !w.timed {
		if w.limit > 0 && int64(w.len()) == w.limit {
			return 1
		}
		return 0
	}
	const second = tuple.Time(time.Second)
	if tuple.Time(w.limit) > math.MaxUint64/second || now < tuple.Time(w.limit)*second {
		return 0
	}
	position, cutoff := w.oldest, now-tuple.Time(w.limit)*second
	for position < w.end && w.times[w.at(position)] <= cutoff {
		position++
	}
	return int(position - w.oldest)
}

func (w *window) capacityFor(size int) int {
	capacity := w.capacity
	if size > capacity {
		return max(2*capacity, minRing)
	}
	for capacity >= minShrunk && size < capacity/8 {
		capacity /= 2
	}
	return capacity
}

func (w *window) checkShape(values []tuple.Value) error {
	if w.len() == 0 {
		w.shape = typesOf(values)
	}
	if !slices.EqualFunc(values, w.shape, func(v tuple.Value, t tuple.Type) bool { return v.Type() == t }) {
		return fmt.Errorf("the window holds sequences of (%s), and this is one of (%s)", typeList(w.shape), typeList(typesOf(values)))
	}
	return nil
}

func (m *Machine) storeCopy(place *any, q *sequence) {
	stored := m.newSequence(place, len(q.values))
	copy(stored.values, q.values)
	stored.copyNulls(q)
	stored.own(strings.Clone)
	stored.inContainer = true
}

func typesOf(values []tuple.Value) []tuple.Type {
	types := make([]tuple.Type, len(values))
	for i, v := range values {
		types[i] = v.Type()
	}
	return types
}

func typeList(types []tuple.Type) string {
	const shown = 20
	var names []string
	for _, t := range types[:min(len(types), shown)] {
		names = append(names, bytecode.Kind(t).String())
	}
	if len(types) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(types)-shown))
	}
	return strings.Join(names, ", ")
}
