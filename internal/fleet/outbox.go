package fleet

import (
	"errors"
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// An outbox holds a partition's results until the broker has them.
//
// A step is the handling of one input message. Each result is known by its step and its number within
// that, whichever worker computes it, so those that the broker has already are simply dropped.
type outbox struct {
	appender
	entries []entry
	sealed  int // the entries from here on belong to the step in progress
	bytes   int

	step  uint64     // the last one finished
	clock tuple.Time // after it
	said  tuple.Time // the clock, as last published
}

type entry struct {
	part
	first  mark       // of the row before its first
	before tuple.Time // the clock before its step
}

// add copies rows.
func (o *outbox) add(name string, persistent bool, rows *tuple.Batch) error {
	if rows.Len() == 0 {
		return nil
	}
	if last := len(o.entries) - 1; last < o.sealed || o.entries[last].name != name {
		o.entries = append(o.entries, entry{part: part{name, persistent, tuple.NewBatch(rows.Schema())}})
	}
	held := o.entries[len(o.entries)-1].rows
	before := held.Size()
	err := held.AppendRows(rows, 0, rows.Len())
	o.bytes += held.Size() - before
	return err
}

// seal ends a step.
func (o *outbox) seal(step uint64, clock tuple.Time) {
	next := mark{step: step}
	for ; o.sealed < len(o.entries); o.sealed++ {
		e := &o.entries[o.sealed]
		e.first, e.before = next, o.clock
		next.row += int64(e.rows.Len())
	}
	o.step, o.clock = step, clock
}

// flush publishes the results of all finished steps. If there are none it publishes the clock, when that is news.
func (o *outbox) flush(s *session, news bool) error {
	for end := (mark{step: o.step, row: math.MaxInt64}); o.sealed > 0 || news; {
		if err := o.look(s); err != nil {
			return err
		}
		if o.forget(); o.last.covers(end) || o.sealed == 0 && !news {
			break
		}
		_, aim := s.room()
		if err := o.append(s, o.pack(aim, end)); err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
	if o.bytes = 0; news {
		o.said = o.clock
	}
	return nil
}

// forget drops the rows that the broker has.
func (o *outbox) forget() {
	done := 0
	for ; done < o.sealed && o.last.covers(o.entries[done].first); done++ {
		e := &o.entries[done]
		if out := o.last.row - e.first.row; o.last.step == e.first.step && out < int64(e.rows.Len()) {
			e.rows, e.first = e.rows.Slice(int(out), e.rows.Len()), o.last
			break
		}
	}
	o.entries, o.sealed = slices.Delete(o.entries, 0, done), o.sealed-done
}

// pack makes a message of as many of the first results as fit, or of the very first alone.
func (o *outbox) pack(room int, end mark) *message {
	m := new(message)
	for _, e := range o.entries[:o.sealed] {
		n, size := fit(e.rows, 0, room)
		if room -= size; n == 0 && len(m.parts) > 0 {
			return m
		} else if n == 0 {
			n, room = 1, 0
		}
		i := slices.IndexFunc(m.parts, func(p part) bool { return p.name == e.name })
		if i < 0 {
			i, m.parts = len(m.parts), append(m.parts, part{e.name, e.persistent, tuple.NewBatch(e.rows.Schema())})
		}
		_ = m.parts[i].rows.AppendRows(e.rows, 0, n) // they have the same columns
		if m.mark, m.clock = (mark{step: e.first.step, row: e.first.row + int64(n)}), e.before; n < e.rows.Len() {
			return m
		}
	}
	m.mark, m.clock = end, o.clock
	return m
}
