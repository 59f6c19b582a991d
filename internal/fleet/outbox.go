package fleet

import (
	"errors"
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// An outbox holds a partition's results until the broker has them.
//
// A step is the handling of one input message. Each result is identified by its step and its number within that
// step, whichever worker computes it, so results that the broker already has can be dropped.
type outbox struct {
	appender
	entries []entry
	sealed  int // the entries from here on belong to the step in progress
	bytes   int

	step           uint64     // the last finished step
	clock          tuple.Time // the clock after that step
	publishedClock tuple.Time // the clock, as last published
}

type entry struct {
	part
	removes bool       // Its rows are the keys of those that have been deleted.
	first   mark       // the mark just before its first row
	before  tuple.Time // the clock before its step
}

// add copies rows into the step in progress.
func (o *outbox) add(p part, removes bool) error {
	rows := p.rows
	if rows.Len() == 0 {
		return nil
	}
	if last := len(o.entries) - 1; last < o.sealed || o.entries[last].name != p.name || o.entries[last].removes != removes {
		o.entries = append(o.entries, entry{part: part{p.name, p.keyLen, tuple.NewBatch(rows.Schema())}, removes: removes})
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

// flush publishes the results of all finished steps. If clockIsDue is set, it
// publishes the clock even when there are no results.
func (o *outbox) flush(s *session, clockIsDue bool) error {
	for end := (mark{step: o.step, row: math.MaxInt64}); o.sealed > 0 || clockIsDue; {
		if err := o.refresh(s); err != nil {
			return err
		}
		o.forget()
		if o.last.covers(end) || o.sealed == 0 && !clockIsDue {
			break
		}
		_, targetBytes := s.messageLimits()
		if err := o.append(s, o.pack(targetBytes, end)); err != nil && !errors.Is(err, errOvertaken) {
			return err
		}
	}
	o.bytes = 0
	if clockIsDue {
		o.publishedClock = o.clock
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

// pack makes a message of as many of the first results as fit, and always at least one.
func (o *outbox) pack(room int, end mark) *message {
	m := new(message)
	for _, e := range o.entries[:o.sealed] {
		n, size := fit(e.rows, 0, room)
		room -= size
		named := func(p part) bool { return p.name == e.name }
		// Removals take effect first, so one cannot join a message that writes to its table.
		if n == 0 && m.rows() > 0 || e.removes && slices.ContainsFunc(m.parts, named) {
			return m
		} else if n == 0 {
			n, room = 1, 0
		}
		parts := &m.parts
		if e.removes {
			parts = &m.removed
		}
		i := slices.IndexFunc(*parts, named)
		if i < 0 {
			i, *parts = len(*parts), append(*parts, part{e.name, e.keyLen, tuple.NewBatch(e.rows.Schema())})
		}
		_ = (*parts)[i].rows.AppendRows(e.rows, 0, n) // they have the same columns
		m.mark, m.clock = (mark{step: e.first.step, row: e.first.row + int64(n)}), e.before
		if n < e.rows.Len() {
			return m
		}
	}
	m.mark, m.clock = end, o.clock
	return m
}
