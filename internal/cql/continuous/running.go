package continuous

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// Start is what a continuous query needs from its host.
type Start struct {
	Context context.Context // may be nil; once it ends, so does any long evaluation
	Now     tuple.Time
	Params  []tuple.Value
	MaxGap  time.Duration // the longest silence through which every slide runs; 0 for any

	// Tables returns the persistent tables as they are now. The query indexes them again
	// whenever it gets another snapshot, so return the same one while they have not changed.
	Tables func() exec.Snapshot

	// Finder, if set, returns the way to read one row of a persistent table by its key. With it, a
	// query that joins each arriving row to that key does no work for the table's other rows.
	Finder func(table string) Finder

	// Emit takes rows that carry their window's last instant, or their input's time. They are valid during the call.
	Emit func(*tuple.Batch) error
}

// Running is a query that has started. One goroutine at a time may call it, and none after an error.
type Running struct {
	plan   *Plan
	c      *exec.Context
	output *exec.Output
	taps   []*tap
	driver driver

	begin  tuple.Time           // START AT: earlier rows are not seen
	tables func() exec.Snapshot // nil if it reads none
}

// A driver decides when a query runs.
type driver interface {
	push(input int, rows *tuple.Batch, from, to int) error
	due() (tuple.Time, bool)
	advance(watermark tuple.Time) error
	rewind(now tuple.Time)
	finish() error
}

// Start sets a query running.
func (p *Plan) Start(settings exec.Settings, start Start) (*Running, error) {
	if start.Context == nil {
		start.Context = context.Background()
	}
	c := exec.NewContext(start.Context, p.query, settings, start.Params)
	c.At(start.Now)
	r := &Running{plan: p, c: c, output: c.NewOutput(start.Emit)}
	for _, at := range c.CompileEach(p.starts) {
		v, err := at()
		if err != nil {
			return nil, err
		}
		r.begin = max(r.begin, v.Tstamp())
	}
	sources := held{taps: map[plan.Node]*tap{}, plain: p.plain}
	for _, t := range p.taps {
		input := slices.IndexFunc(p.inputs, func(table tuple.Table) bool { return strings.EqualFold(table.Name, t.scan.Table.Name) })
		r.taps = append(r.taps, newTap(c, t, input))
		sources.taps[t.top()] = r.taps[len(r.taps)-1]
	}
	if p.mode == byMatch && start.Finder != nil && !p.plain {
		sources.lookups = &lookups{c, start.Finder}
	}
	if c.Sources = sources; p.mode == bySlide {
		r.driver = newSlides(r, start)
	} else {
		r.driver = newArrivals(r, sources)
	}
	for _, t := range r.taps {
		t.connect(c, p.mode == bySlide)
	}
	if c.ScansTables() {
		r.tables = start.Tables
	}
	return r, nil
}

// Inputs returns the distinct streams to subscribe to.
func (r *Running) Inputs() []tuple.Table { return r.plan.inputs }

// A Window is how much of an input bears on one result.
type Window struct {
	Input       string
	Range       time.Duration
	Rows        int64
	Partitioned bool
	Unbounded   bool
}

// Windows returns a window for each scan of a stream, and the slide, which is 0 if there is none.
func (r *Running) Windows() (windows []Window, slide time.Duration) {
	for _, t := range r.plan.taps {
		w, window := t.scan.Window, Window{Input: t.scan.Table.Name}
		if r.plan.mode != byMatch || t.keeps {
			window.Range, window.Rows = w.Range, w.Rows
			window.Partitioned, window.Unbounded = len(w.Partition) > 0, w.Kind == ast.UnboundedWindow
		}
		windows = append(windows, window)
	}
	return windows, r.plan.slide
}

// Guard reports whether the query has one input, of which only those rows matter whose integer or string column equals value.
func (r *Running) Guard() (column int, value tuple.Value, ok bool) {
	if len(r.plan.inputs) != 1 || r.plan.mode != bySlide && r.plan.mode != byMatch {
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
	// An address or a name tells rows apart better than a protocol's number.
	best := common[max(slices.IndexFunc(common, func(g guard) bool { return g.value.Type() == tuple.String }), 0)]
	return best.column, best.value, true
}

type guard struct {
	column int
	value  tuple.Value
}

func (r *Running) guards(scan *plan.Scan) (guards []guard) {
	if scan.Window.Kind == ast.RowsWindow {
		return nil // the other rows take places in it
	}
	for _, e := range scan.Filter {
		if e.Op != expr.Eq {
			continue
		}
		for side, column := range e.Args {
			value := e.Args[1-side].Value
			if other := e.Args[1-side]; other.Op == expr.Param {
				value = r.c.Frame[other.Slot]
			}
			if t := column.Type; column.Op == expr.Column && t == value.Type() && (t == tuple.Int || t == tuple.String) {
				guards = append(guards, guard{column.Slot - scan.Slot - 1, value})
			}
		}
	}
	return guards
}

// Push gives the query the rows from up to to of one input. The batch must never change, as it may be kept.
// Rows may be ahead of the watermark by any amount; one behind it counts in the oldest window still open.
func (r *Running) Push(input int, rows *tuple.Batch, from, to int) error {
	return r.driver.push(input, rows, firstAt(rows, from, to, r.begin), to)
}

// Due returns the time of the next slide, or false if the query has none.
func (r *Running) Due() (tuple.Time, bool) { return r.driver.due() }

// Advance says that every row before the watermark has been pushed, and runs each slide up to it.
func (r *Running) Advance(watermark tuple.Time) error { return r.driver.advance(watermark) }

// Rewind says that the clock has stepped back to now. Later rows count as having come just before it.
func (r *Running) Rewind(now tuple.Time) { r.driver.rewind(now) }

// Finish says that the input is closed, and runs the next slide.
func (r *Running) Finish() error { return r.driver.finish() }

// Bytes returns the memory that the query holds.
func (r *Running) Bytes() int64 { return r.c.Bytes() }

func (r *Running) readTables() {
	if r.tables != nil {
		r.c.Use(r.tables())
	}
}

// firstAt returns the first of the rows from up to to whose time is t or later, or to.
func firstAt(rows *tuple.Batch, from, to int, t tuple.Time) int {
	switch {
	case from == to || rows.Time(from) >= t:
		return from
	case rows.Time(to-1) < t:
		return to
	default:
		return from + sort.Search(to-from, func(i int) bool { return rows.Time(from+i) >= t })
	}
}

// moveTo evicts from every window what is too old at the given time.
func (r *Running) moveTo(now tuple.Time) error {
	for _, t := range r.taps {
		if err := cmp.Or(t.moveTo(now), t.charge()); err != nil {
			return err
		}
	}
	return nil
}
