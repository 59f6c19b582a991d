package continuous

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// Start is what a continuous query needs from its host.
type Start struct {
	Context context.Context // may be nil; its cancellation interrupts a long evaluation
	Now     tuple.Time
	Created tuple.Time // what now() is in START AT, if the query is run from earlier to fill its windows; otherwise zero
	Params  []tuple.Value
	MaxGap  time.Duration // the longest idle period in which every slide still runs; 0 for no limit

	// Account is charged for the query's memory, and the host closes it. It may be nil if the query has no budget.
	Account *accountant.Account

	// Tables returns the persistent tables as they are now. The query rebuilds its indexes whenever it
	// gets a different snapshot, so return the same one while they have not changed.
	Tables func() exec.Snapshot

	// Finder, if set, returns a function that reads one row of a persistent table by its key. With it, a
	// query that joins each arriving row on that key does no work for the table's other rows.
	Finder func(table string) Finder

	// OnBadRow, if set, is given the error of each row whose expressions fail, such as by a bad
	// cast. That row, or that row of the result, is left out, and the query goes on.
	OnBadRow func(error)

	// Emit receives result rows, stamped with their window's last instant or their
	// input's time. They are valid only during the call.
	Emit func(*tuple.Batch) error
}

// Running is a query that has started. One goroutine at a time may call it, and none after an error.
type Running struct {
	flow
	output *exec.Output
	result result // nil in mode byMatch
	driver driver

	inner     []*Running
	lastInner tuple.Time // the latest time of any row of theirs

	begin       tuple.Time // START AT: earlier rows are not seen
	scansTables bool
	snapshot    exec.Snapshot // the tables as it last read them
	hasRead     bool
}

// A driver decides when a query runs.
type driver interface {
	push(input int, p piece) error
	due() tuple.Time // the watermark at which it next has work, or never
	advance(watermark tuple.Time) error
	rewind(now tuple.Time)
	finish() error
}

// Start sets a query running.
func (p *Plan) Start(settings exec.Settings, start Start) (*Running, error) {
	if start.Context == nil {
		start.Context = context.Background()
	}
	s := &shared{c: exec.NewContext(start.Context, p.query, settings, start.Params), settings: settings, start: start, weight: 1}
	s.c.Shared = start.Account
	s.c.At(cmp.Or(start.Created, start.Now))
	s.c.BadRow = s.badRow
	s.c.Adapts = !settings.Plain
	defer func() { s.c.Adapts = false }() // The list of orders must not change once EXPLAIN can read it.
	return p.run(s, start.Emit)
}

func (p *Plan) run(s *shared, emit func(*tuple.Batch) error) (*Running, error) {
	c := s.c
	r := &Running{output: c.NewOutput(p.query, emit)}
	r.flow = flow{shared: s, plan: p, account: c.NewAccount(), slidingAggregates: map[*plan.Aggregate]*slidingAggregate{}}
	for _, at := range c.CompileEach(p.starts) {
		v, err := at()
		if err != nil {
			return nil, err
		}
		r.begin = max(r.begin, v.Tstamp())
	}
	if err := r.build(); err != nil {
		return nil, err
	}
	for i, inner := range p.inner {
		running, err := inner.run(s, func(rows *tuple.Batch) error { return r.takeInner(i, rows) })
		if err != nil {
			return nil, err
		}
		r.inner = append(r.inner, running)
	}
	return r, nil
}

func (r *Running) build() error {
	p, need := r.plan, expr.SetOf(r.plan.columns()...)
	switch p.mode {
	case byMatch:
		r.setChange(1)
		r.feed(p.top, need, r.output.Add)
		r.copyInBatches()
	case byChange:
		changes := newChanges(r)
		r.result = changes
		r.feed(p.top, need, changes.add)
	case byResult:
		sources := r.open(p.top)
		r.c.Sources = sources
		r.result = newRerun(r)
		r.connect(p.top, sources)
	}
	r.scansTables = r.c.ScansTables()
	r.c.Watch(r.charge)
	switch several := slices.ContainsFunc(r.taps, func(t *tap) bool { return t.input != r.taps[0].input }); {
	case p.slide > 0:
		r.driver = newSlides(r)
	case several && (len(r.timers) > 0 || len(p.inner) > 0):
		r.driver = &merger{arrivals: newArrivals(r), waiting: newBacklog(r)}
	default:
		r.driver = newArrivals(r)
	}
	return r.err
}

// takeInner takes the rows that an inner query emits, which is in the middle of an evaluation.
func (r *Running) takeInner(number int, emitted *tuple.Batch) error {
	rows, now := tuple.NewBatch(emitted.Schema()), r.c.Frame[expr.NowSlot].Tstamp()
	defer r.c.At(now)
	if err := rows.AppendRows(emitted, 0, emitted.Len()); err != nil {
		return err
	}
	r.lastInner = max(r.lastInner, rows.Time(rows.Len()-1))
	return r.take(len(r.plan.inputs)+number, piece{rows: rows, to: rows.Len()})
}

// Inputs returns the distinct streams to subscribe to.
func (r *Running) Inputs() []tuple.Table { return r.plan.inputs }

// History returns how far back the input decides the results: those from a time T on depend only on rows from T-d on.
// It returns false if no length of time is enough.
func (r *Running) History() (d time.Duration, bounded bool) {
	return r.plan.reach, r.plan.reach != plan.Forever
}

// Guard reports whether the query has one input, and cares only about its rows in
// which an integer or string column equals value.
func (r *Running) Guard() (column int, value tuple.Value, ok bool) {
	if len(r.plan.inputs) != 1 || len(r.inner) > 0 || r.plan.slide == 0 && r.plan.mode != byMatch {
		return 0, value, false
	}
	common := r.guards(r.taps[0].scan)
	for _, t := range r.taps[1:] {
		guards := r.guards(t.scan)
		common = slices.DeleteFunc(common, func(g guard) bool { return !slices.Contains(guards, g) })
	}
	if len(common) == 0 {
		return 0, value, false
	}
	// Prefer a string, since an address or a name is more selective than a protocol number.
	best := common[max(slices.IndexFunc(common, func(g guard) bool { return g.value.Type() == tuple.String }), 0)]
	return best.column, best.value, true
}

type guard struct {
	column int
	value  tuple.Value
}

func (r *Running) guards(scan *plan.Scan) (guards []guard) {
	if scan.Window.Kind == ast.RowsWindow || scan.Window.Kind == ast.TumblingRows {
		return nil // rejected rows still occupy the window
	}
	for _, e := range scan.Filter {
		if e.Op != expr.Eq {
			continue
		}
		for side, column := range e.Args {
			value, _ := fixedValue(e.Args[1-side], r.c.Frame)
			if t := column.Type; column.Op == expr.Column && t == value.Type() && (t == tuple.Int || t == tuple.String) {
				guards = append(guards, guard{column.Slot - scan.Slot - 1, value})
			}
		}
	}
	return guards
}

// Push gives the query the rows in [from, to) of one input. The batch must never change, as it may be kept.
// Rows may be any distance ahead of the watermark; a row behind it counts in the oldest open window.
func (r *Running) Push(input int, rows *tuple.Batch, from, to int) error {
	return r.PushNumbered(input, rows, from, to, 0)
}

// PushNumbered is Push with the number of the batch's first row in its stream, which counts from 1. Only such rows are shared.
func (r *Running) PushNumbered(input int, rows *tuple.Batch, from, to int, seq uint64) error {
	for _, inner := range r.inner {
		if own := inner.plan.inputNamed(r.plan.inputs[input].Name); own >= 0 {
			if err := inner.Push(own, rows, from, to); err != nil {
				return err
			}
		}
	}
	if len(r.inner) > 0 && !slices.ContainsFunc(r.taps, func(t *tap) bool { return t.input == input }) {
		return nil
	}
	return r.take(input, piece{rows, from, to, seq})
}

func (r *Running) take(input int, p piece) error {
	return r.driver.push(input, p.part(columnar.FirstAt(p.rows, p.from, p.to, r.begin), p.to))
}

// Due returns the time of the next slide, or false if the query has none.
func (r *Running) Due() (tuple.Time, bool) {
	if r.plan.slide == 0 {
		return 0, false
	}
	return r.driver.due(), true
}

// Deadline returns the watermark at which a query with no slide may next emit rows although
// none arrives, as at the end of a bucket or a session. It returns false if there is none.
func (r *Running) Deadline() (tuple.Time, bool) {
	if due := r.nextWork(); r.plan.slide == 0 && due != never {
		return max(due, due.Add(deadlineGrain-1).Truncate(deadlineGrain)), true
	}
	return 0, false
}

func (r *Running) nextWork() tuple.Time {
	due := r.driver.due()
	for _, inner := range r.inner {
		due = min(due, inner.nextWork())
	}
	return due
}

// Advance says that every row before the watermark has been pushed, and runs each slide and deadline up to it.
func (r *Running) Advance(watermark tuple.Time) error {
	for _, inner := range r.inner {
		if err := inner.Advance(watermark); err != nil {
			return err
		}
	}
	err := r.driver.advance(watermark)
	r.c.Trim()
	return err
}

// Rewind says that the clock has stepped back to now. Rows with later times are
// treated as having arrived just before now.
func (r *Running) Rewind(now tuple.Time) {
	for _, inner := range r.inner {
		inner.Rewind(now)
	}
	r.lastInner = min(r.lastInner, now)
	r.driver.rewind(now)
}

// Finish says that the input is closed. It runs the next slide, or emits the buckets, sessions and matches that are open.
func (r *Running) Finish() error {
	for _, inner := range r.inner {
		if err := inner.Finish(); err != nil {
			return err
		}
	}
	if r.plan.slide > 0 && len(r.inner) > 0 {
		if err := r.driver.advance(r.lastInner); err != nil {
			return err
		}
	}
	return r.driver.finish()
}

// Bytes returns the memory that the query holds.
func (r *Running) Bytes() int64 { return r.c.Bytes() }

// readTables takes the persistent tables as they now are, and reports whether they may have changed.
func (r *Running) readTables() bool {
	changed := !r.hasRead
	r.hasRead = true
	if r.scansTables {
		snapshot := r.start.Tables()
		r.c.Use(snapshot)
		changed, r.snapshot = changed || snapshot != r.snapshot, snapshot
	}
	return changed
}

// syncTables sends the changes that the persistent tables have had.
func (r *Running) syncTables() error {
	for _, m := range r.mirrors {
		if err := m.sync(); err != nil {
			return err
		}
	}
	return nil
}

// emit ends an evaluation.
func (r *Running) emit() error {
	if err := r.settle(); err != nil || r.result == nil {
		return err
	}
	return r.result.emit()
}

// setChange fills the column of CHANGES, if the result has one.
func (r *Running) setChange(weight int64) {
	if r.plan.op == ast.Changes {
		r.c.Frame[r.plan.query.Columns[0]] = tuple.IntValue(weight)
	}
}
