package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A tap takes the rows of one scan as they arrive.
type tap struct {
	*tapPlan
	input int
	out   *outlet

	selector *exec.Selector
	selected []int32 // the remaining rows of this chunk that pass the scan's filter
	loader   *exec.Loader
	arrive   exec.Step // takes the loaded row through tapPlan.rows and into the store
	item     int32     // the row's number in the store, or none

	// The store is the sliding aggregate, or the tap itself if the outlet has a buffer of its rows. It is nil if the tap keeps nothing.
	store   store
	sliding *slidingAggregate
	// observe, if set, is shown every row, even one that the filter rejects.
	observe func(rows *tuple.Batch, row int) error
	// batches, if set, takes the rows in the tap's place. It may take only the first few, and returns where it stopped.
	batches func(rows *tuple.Batch, from, to int) (int, error)

	timed    timeWindow
	counted  *rowWindow // nil unless the window is of rows
	pane     tuple.Time // the time to give the open cells
	columnar bool       // the sliding aggregate takes whole batches
	member   *member    // nil unless it may share that work
}

func (f *flow) newTap(p *tapPlan, out *outlet) *tap {
	c := f.c
	t := &tap{tapPlan: p, input: f.plan.inputOf(p.scan), out: out, selector: c.NewSelector(p.scan)}
	need, keep := out.need, func() error { return out.pass(1) }
	switch {
	case p.aggregate != nil:
		t.sliding = f.slidingAggregates[p.aggregate]
		t.store, need, keep = t.sliding, expr.Reads(p.aggregate.Exprs()...), t.sliding.add
		if out.delta != nil {
			f.add(t.sliding.sendTo(out))
		}
	case p.keeps:
		t.store, keep = t, t.keepRow
	}
	if w := p.scan.Window; w.Kind == ast.RowsWindow && t.store != nil {
		t.counted = &rowWindow{c: c, size: w.Rows, loader: c.NewLoader(p.scan, expr.Reads(w.Partition...)), keys: c.NewKeys(w.Partition)}
	}
	if t.columnar = t.sliding != nil && f.plan.slide > 0 && t.counted == nil && t.rows == plan.Node(t.scan); t.columnar {
		t.sliding.Vectorise(t.selector, t.sliding.place)
	}
	c.Sources = currentRow{t.scan, func(need expr.Slots) { t.loader = c.NewLoader(t.scan, need) }}
	t.arrive = c.Build(t.rows, need, keep)
	return t
}

func (t *tap) keepRow() (err error) {
	if t.item, err = t.out.buffer.add(); err != nil {
		return err
	}
	return t.out.pass(1)
}

// evict removes a row from the buffer, and from the result.
func (t *tap) evict(row int32) error { return t.out.withdraw(row) }

// admitsNothing reports whether the window is [ROWS 0].
func (t *tap) admitsNothing() bool {
	return t.scan.Window.Kind == ast.RowsWindow && t.scan.Window.Rows == 0
}

// filter selects the rows of a new chunk that pass the scan's filter.
func (t *tap) filter(rows *tuple.Batch, from, to int) (err error) {
	if !t.admitsNothing() {
		t.selected, err = t.selector.Select(rows, from, to)
	}
	return err
}

// makeRoom evicts a row from a full ROWS window. It must precede take, for every row of the chunk.
func (t *tap) makeRoom(rows *tuple.Batch, row int) error {
	if t.observe != nil {
		return t.observe(rows, row)
	}
	if t.counted == nil || t.admitsNothing() {
		return nil
	}
	return t.counted.makeRoom(rows, row, t.store)
}

// take puts a row of the chunk in the window. Unless alone is set, its cell stays open for other rows to join.
func (t *tap) take(rows *tuple.Batch, row int, stamp tuple.Time, alone bool) error {
	t.item = none
	lost := t.counted != nil && t.counted.current == nil
	if len(t.selected) > 0 && int(t.selected[0]) == row {
		t.selected = t.selected[1:]
		if !lost {
			t.loader.Load(rows, row)
			if err := t.arrive(); err != nil {
				return err
			}
		}
	}
	if t.sliding != nil && (alone || t.counted != nil) {
		for _, cell := range t.sliding.admit() {
			t.item = cell
		}
	}
	switch {
	case t.counted != nil && !lost:
		t.counted.put(t.item)
	case t.item != none && t.scan.Window.Timed():
		t.timed.put(t.item, stamp)
	}
	return nil
}

// takePane puts rows in the window. In a time window they will all leave together.
func (t *tap) takePane(p piece, stamp tuple.Time) error {
	if p.from == p.to {
		return nil
	}
	if stamp > t.pane {
		if err := t.member.flush(); err != nil {
			return err
		}
		t.closePane()
		t.pane = stamp
	}
	if t.member != nil {
		return t.member.take(p)
	}
	return t.addRows(p)
}

func (t *tap) addRows(p piece) error {
	if t.columnar {
		return t.sliding.AddBatch(t.sliding.queues.Cells, p.rows, p.from, p.to, t.out.charge)
	}
	for from := p.from; from < p.to; from += exec.ChunkRows {
		if err := t.takeChunk(p.rows, from, min(from+exec.ChunkRows, p.to)); err != nil {
			return err
		}
	}
	return nil
}

func (t *tap) takeChunk(rows *tuple.Batch, from, to int) error {
	if err := t.filter(rows, from, to); err != nil {
		return err
	}
	for row := t.nextRow(from, to); row < to; row = t.nextRow(row+1, to) {
		if err := t.makeRoom(rows, row); err != nil {
			return err
		}
		if err := t.take(rows, row, t.pane, false); err != nil {
			return err
		}
	}
	return t.out.charge()
}

// nextRow returns the first row in [from, to) that the window must see, or to if there is none.
func (t *tap) nextRow(from, to int) int {
	switch {
	case t.counted != nil || t.observe != nil:
		return from
	case len(t.selected) > 0:
		return int(t.selected[0])
	default:
		return to
	}
}

func (t *tap) closePane() {
	if t.sliding != nil {
		for _, cell := range t.sliding.admit() {
			t.timed.put(cell, t.pane)
		}
	}
}

// oldest returns the time of the oldest row that a window of time holds at the given time.
func (t *tap) oldest(now tuple.Time) tuple.Time { return now.Add(-t.scan.Window.Range) }

// moveTo evicts what is too old at the given time.
func (t *tap) moveTo(now tuple.Time) error {
	if err := t.member.flush(); err != nil {
		return err
	}
	t.closePane()
	return t.timed.evictBefore(t.oldest(now), t.store)
}

// clamp treats every row with a later time as having arrived at the given time.
func (t *tap) clamp(time tuple.Time) {
	t.closePane()
	t.timed.clamp(time)
	t.pane = min(t.pane, time)
}

// expiry returns the first time at which a window of time lacks a row that it now holds, or never.
func (t *tap) expiry() tuple.Time {
	if t.timed.items.Len() == 0 {
		return never
	}
	return t.timed.items.At(0).time.Add(t.scan.Window.Range).Add(1)
}

func (t *tap) bytes() int64 {
	bytes := t.timed.bytes()
	if t.sliding != nil {
		bytes += t.sliding.bytes()
	}
	if t.counted != nil {
		bytes += t.counted.bytes()
	}
	return bytes
}
