package continuous

import (
	"cmp"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/tuple"
)

// arrivals drives a query that has no slide: it runs after each row, and at each deadline.
type arrivals struct {
	*Running
	byInput [][]*tap
	timed   []*tap // those whose rows leave as time passes
	// showsExpiry says that a row's leaving its window is an evaluation of its own.
	showsExpiry bool

	watermark    tuple.Time
	primed       bool // the result has been made over the empty windows
	tablesAreNew bool
}

func newArrivals(r *Running) *arrivals {
	a := &arrivals{Running: r, byInput: make([][]*tap, len(r.plan.inputs)+len(r.plan.inner))}
	for _, t := range r.taps {
		a.byInput[t.input] = append(a.byInput[t.input], t)
		if t.scan.Window.Timed() && t.store != nil {
			a.timed = append(a.timed, t)
		}
	}
	a.showsExpiry = len(a.timed) > 0 && (r.plan.op == ast.DStream || r.plan.op == ast.Changes)
	return a
}

func (a *arrivals) push(input int, p piece) error {
	return cmp.Or(a.run(input, p.rows, p.from, p.to), a.flush()) // rows produced before an error are still emitted
}

func (a *arrivals) flush() error { return cmp.Or(a.output.Flush(), a.charge()) }

// run is push, but may leave rows in the output.
func (a *arrivals) run(input int, rows *tuple.Batch, from, to int) (err error) {
	if from == to {
		return nil
	}
	if a.result != nil { // A change to a table shows with the next row, and not at a deadline before that.
		if err := a.passTo(rows.Time(from)); err != nil {
			return err
		}
	}
	a.tablesAreNew = a.readTables() && a.result != nil
	if !a.primed {
		err = a.prime()
	}
	taps := a.byInput[input]
	if len(taps) == 1 && taps[0].batches != nil && err == nil {
		return a.pushBatches(taps[0], rows, from, to)
	}
	for ; from < to && err == nil; from += exec.ChunkRows {
		err = a.pushChunk(taps, rows, from, min(from+exec.ChunkRows, to))
	}
	return err
}

// prime makes the result over empty windows, with which the first real one is compared.
func (a *arrivals) prime() error {
	a.primed, a.tablesAreNew = true, false
	if err := a.syncTables(); err != nil {
		return err
	}
	a.priming = true
	defer func() { a.priming = false }()
	if err := a.settle(); err != nil || a.result == nil || a.plan.op == ast.Changes { // the reader of CHANGES starts from nothing
		return err
	}
	return a.result.prime()
}

// pushBatches gives a tap as many rows at a time as come before the next deadline.
func (a *arrivals) pushBatches(t *tap, rows *tuple.Batch, from, to int) (err error) {
	for from < to && err == nil {
		if err := a.passTo(rows.Time(from)); err != nil {
			return err
		}
		a.clock = max(a.clock, rows.Time(from))
		from, err = t.batches(rows, from, columnar.FirstAt(rows, from+1, to, a.due()))
		a.clock = max(a.clock, rows.Time(from-1))
	}
	return err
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
	last := rows.Time(to - 1)
	err := a.passTo(last)
	a.clock = max(a.clock, last)
	return err
}

// nextRow skips the rows that can have no effect. That is possible only in mode
// byMatch, since elsewhere any row can push others out of a window.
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
	time := rows.Time(row)
	if err := a.passTo(time); err != nil {
		return err
	}
	a.clock = max(a.clock, time)
	a.output.Time = a.clock
	a.c.At(a.clock)
	if err := a.age(); err != nil {
		return err
	}
	for _, t := range taps {
		if err := t.makeRoom(rows, row); err != nil {
			return err
		}
	}
	// In a self-join, each tap sees the new row only in the taps before it, so no pair is produced twice.
	for _, t := range taps {
		if err := t.take(rows, row, time, true); err != nil {
			return err
		}
	}
	return a.emit()
}

// expiry returns when the next row leaves a window of time, or never.
func (a *arrivals) expiry() tuple.Time {
	expiry := never
	for _, t := range a.timed {
		expiry = min(expiry, t.expiry())
	}
	return expiry
}

// age evicts what has grown too old since the last evaluation, and takes in any changes to the tables.
// That emits nothing by itself.
func (a *arrivals) age() (err error) {
	if a.expiry() > a.clock && !a.tablesAreNew {
		return nil
	}
	if err = a.moveTo(a.clock); err != nil || a.result == nil {
		return err
	}
	if a.tablesAreNew {
		a.tablesAreNew, err = false, a.syncTables()
	}
	a.unseen = true
	if err == nil {
		err = a.settle()
	}
	if err == nil && a.plan.op == ast.IStream {
		err = a.result.forgetDeparted()
	}
	a.unseen = false
	return err
}

func (a *arrivals) due() tuple.Time {
	if a.showsExpiry {
		return min(a.flow.due(), a.expiry())
	}
	return a.flow.due()
}

// passTo runs each deadline up to a watermark.
func (a *arrivals) passTo(watermark tuple.Time) error {
	for due := a.due(); due <= watermark && due != never; due = a.due() {
		if err := a.fire(due); err != nil {
			return err
		}
	}
	return nil
}

// fire runs one deadline. As at a slide, its rows carry the instant before it.
func (a *arrivals) fire(deadline tuple.Time) (err error) {
	a.clock = max(a.clock, deadline.Add(-1))
	a.output.Time = a.clock
	a.c.At(max(a.clock, deadline))
	if a.showsExpiry {
		err = a.moveTo(deadline)
	}
	if err == nil {
		err = a.age()
	}
	if err == nil {
		a.deadline = deadline
		err = a.emit()
		a.deadline = 0
	}
	return cmp.Or(err, a.c.Tick(1))
}

func (a *arrivals) advance(watermark tuple.Time) error {
	a.watermark = watermark
	if a.due() <= watermark && a.plan.mode == byMatch {
		a.readTables()
	}
	err := a.passTo(watermark)
	if err == nil && a.plan.mode == byMatch {
		err = a.moveTo(watermark) // nothing can match those rows any more
	}
	return cmp.Or(err, a.flush())
}

// finish lets each timer in turn run out, so that those above it get its last rows before they do.
func (a *arrivals) finish() (err error) {
	if !a.primed {
		return nil
	}
	for _, t := range a.timers {
		for err == nil && t.due() != never {
			err = a.passTo(t.due())
		}
		if err == nil {
			a.clock = max(a.clock, a.watermark)
			a.output.Time = a.clock
			err = t.finish()
		}
		if err == nil && a.plan.op != ast.RStream {
			err = a.emit()
		}
	}
	return cmp.Or(err, a.flush())
}

func (a *arrivals) rewind(now tuple.Time) {
	a.clock, a.watermark = min(a.clock, now.Add(-1)), min(a.watermark, now)
	for _, t := range a.taps {
		t.clamp(now.Add(-1))
	}
	for _, t := range a.timers {
		t.rewind(now)
	}
}
