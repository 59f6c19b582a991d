package continuous

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/tuple"
)

// arrivals drives a query that has no slide: it runs after each row.
type arrivals struct {
	*Running
	byInput [][]*tap
	clock   tuple.Time // the latest time that a row has had

	result  *result  // byResult
	primed  bool     // it has the result over empty windows
	changes *changes // byGroup
}

func newArrivals(r *Running, sources held) *arrivals {
	a := &arrivals{Running: r, byInput: make([][]*tap, len(r.plan.inputs))}
	for _, t := range r.taps {
		a.byInput[t.input] = append(a.byInput[t.input], t)
	}
	switch r.plan.mode {
	case byResult:
		a.result = newResult(r)
	case byGroup:
		a.changes = newChanges(r)
	default:
		for _, t := range r.taps {
			sources.entrance = entrance{t.rows, func(need expr.Slots) { t.matchNeed = need }}
			r.c.Sources = sources
			t.matches = r.c.Build(t.delta, r.c.Result(), r.output.Add)
		}
	}
	return a
}

func (a *arrivals) push(input int, rows *tuple.Batch, from, to int) (err error) {
	a.readTables()
	if a.result != nil && !a.primed {
		a.result.prime()
		a.primed = true
	}
	for ; from < to && err == nil; from += exec.ChunkRows {
		err = a.pushChunk(a.byInput[input], rows, from, min(from+exec.ChunkRows, to))
	}
	return cmp.Or(err, a.output.Flush()) // what came before an error stands
}

func (a *arrivals) pushChunk(taps []*tap, rows *tuple.Batch, from, to int) error {
	for _, t := range taps {
		if err := t.filter(rows, from, to); err != nil {
			return err
		}
	}
	for row := a.nextRow(taps, from, to); row < to; row = a.nextRow(taps, row+1, to) {
		if err := a.arrive(taps, rows, row); err != nil {
			return err
		}
	}
	a.clock = max(a.clock, rows.Time(to-1))
	for _, t := range taps {
		if err := t.charge(); err != nil {
			return err
		}
	}
	return nil
}

// nextRow skips the rows that can have no effect. Where results depend on what has left a window, any row can have one.
func (a *arrivals) nextRow(taps []*tap, from, to int) int {
	if a.plan.mode != byMatch {
		return from
	}
	next := to
	for _, t := range taps {
		next = min(next, t.nextRow(from, to))
	}
	return next
}

func (a *arrivals) arrive(taps []*tap, rows *tuple.Batch, row int) error {
	a.clock = max(a.clock, rows.Time(row))
	a.output.Time = a.clock
	if err := a.age(); err != nil {
		return err
	}
	for _, t := range taps {
		if err := t.makeRoom(rows, row); err != nil {
			return err
		}
	}
	// In a join of a stream with itself, each tap meets the row in those before it, so no pair comes twice.
	for _, t := range taps {
		a.c.At(a.clock)
		if err := t.take(rows, row, rows.Time(row), true); err != nil {
			return err
		}
	}
	switch a.plan.mode {
	case byResult:
		return a.result.evaluate()
	case byGroup:
		return a.changes.emit()
	default:
		return nil
	}
}

// age evicts what has grown too old since the last row.
func (a *arrivals) age() error {
	if !slices.ContainsFunc(a.taps, func(t *tap) bool { return t.timed.holdsBefore(t.oldest(a.clock)) }) {
		return nil
	}
	if a.plan.mode == byGroup {
		return a.changes.age(a.move)
	}
	if err := a.move(); err != nil || a.plan.mode == byMatch {
		return err
	}
	a.c.At(a.clock)
	return a.result.forgetLeavers()
}

func (a *arrivals) move() error { return a.moveTo(a.clock) }

func (a *arrivals) due() (tuple.Time, bool) { return 0, false }
func (a *arrivals) finish() error           { return nil }

// advance lets go of rows that nothing can match any more.
func (a *arrivals) advance(watermark tuple.Time) error {
	if a.plan.mode != byMatch {
		return nil
	}
	return a.moveTo(watermark)
}

func (a *arrivals) rewind(now tuple.Time) {
	a.clock = min(a.clock, now.Add(-1))
	for _, t := range a.taps {
		t.clamp(now.Add(-1))
	}
}
