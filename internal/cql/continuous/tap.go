package continuous

import (
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A tap takes the rows of one scan as they arrive.
type tap struct {
	*tapPlan
	input   int
	account *exec.Account

	selector *exec.Selector
	selected []int32 // the rows of this chunk that pass the scan's filter and are still to come
	loader   *exec.Loader
	arrive   exec.Step // takes the loaded row through tapPlan.rows and into the store
	item     int32     // what the buffer made of it

	// A tap has a slider, a buffer or, if it keeps nothing, no store.
	store  store
	slider *slider
	buffer *buffer

	timed    timeWindow
	counted  *rowWindow // nil unless the window is of rows
	pane     tuple.Time // what the slider's open cells will be stamped with
	columnar bool       // the slider takes whole batches

	matches   exec.Step  // byMatch: yields the results of the row that has just arrived
	matchNeed expr.Slots // and reads these slots of it
}

func newTap(c *exec.Context, p *tapPlan, input int) *tap {
	t := &tap{tapPlan: p, input: input, account: c.NewAccount(), selector: c.NewSelector(p.scan)}
	if p.aggregate != nil {
		t.slider = newSlider(c, p)
		t.store = t.slider
	} else if p.keeps {
		t.buffer = &buffer{c: c}
		t.store = t.buffer
	}
	if w := p.scan.Window; w.Kind == ast.RowsWindow && t.store != nil {
		t.counted = &rowWindow{c: c, size: w.Rows, loader: c.NewLoader(p.scan, expr.Reads(w.Partition...)), keys: c.NewKeys(w.Partition)}
	}
	return t
}

// connect builds the way into the store. It comes after all that reads the store is built.
func (t *tap) connect(c *exec.Context, slid bool) {
	need, keep := t.matchNeed, t.matches
	switch {
	case t.slider != nil:
		need, keep = expr.Reads(t.aggregate.Exprs()...), t.slider.add
		if t.columnar = slid && t.counted == nil && t.rows == plan.Node(t.scan); t.columnar {
			t.slider.Vectorise(t.scan, t.slider.place)
		}
	case t.buffer != nil:
		need, keep = need.With(t.buffer.open()), t.keepRow
	}
	c.Sources = entrance{t.scan, func(need expr.Slots) { t.loader = c.NewLoader(t.scan, need) }}
	t.arrive = c.Build(t.rows, need, keep)
	c.Watch(t.charge)
}

func (t *tap) keepRow() (err error) {
	if t.item, err = t.buffer.add(); err != nil || t.matches == nil {
		return err
	}
	return t.matches()
}

// shut reports whether the window lets no row in.
func (t *tap) shut() bool { return t.scan.Window.Kind == ast.RowsWindow && t.scan.Window.Rows == 0 }

// filter begins a chunk of rows.
func (t *tap) filter(rows *tuple.Batch, from, to int) (err error) {
	if !t.shut() {
		t.selected, err = t.selector.Select(rows, from, to)
	}
	return err
}

// makeRoom comes before take, for every row of a chunk if the window is of rows.
func (t *tap) makeRoom(rows *tuple.Batch, row int) error {
	if t.counted == nil || t.shut() {
		return nil
	}
	return t.counted.makeRoom(rows, row, t.store)
}

// take puts a row of the chunk in the window. A slider's cell stays open if other rows may join it.
func (t *tap) take(rows *tuple.Batch, row int, stamp tuple.Time, alone bool) error {
	if t.item = none; len(t.selected) > 0 && int(t.selected[0]) == row {
		t.selected = t.selected[1:]
		t.loader.Load(rows, row)
		if err := t.arrive(); err != nil {
			return err
		}
	}
	if t.slider != nil && (alone || t.counted != nil) {
		for _, cell := range t.slider.admit() {
			t.item = cell
		}
	}
	switch {
	case t.counted != nil && !t.shut():
		t.counted.put(t.item)
	case t.item != none && t.scan.Window.Timed():
		t.timed.put(t.item, stamp)
	}
	return nil
}

// takePane puts in the window some rows that, if it is of time, will leave it together.
func (t *tap) takePane(rows *tuple.Batch, from, to int, stamp tuple.Time) error {
	if from == to {
		return nil
	}
	if stamp > t.pane {
		t.closePane()
		t.pane = stamp
	}
	if t.columnar {
		return t.slider.AddBatch(t.slider.cells, rows, from, to, t.charge)
	}
	for ; from < to; from += exec.ChunkRows {
		if err := t.takeChunk(rows, from, min(from+exec.ChunkRows, to)); err != nil {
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
	return t.charge()
}

// nextRow returns the first row of the chunk, from from on, that the window must see, or to.
func (t *tap) nextRow(from, to int) int {
	switch {
	case t.counted != nil:
		return from
	case len(t.selected) > 0:
		return int(t.selected[0])
	default:
		return to
	}
}

func (t *tap) closePane() {
	if t.slider != nil {
		for _, cell := range t.slider.admit() {
			t.timed.put(cell, t.pane)
		}
	}
}

// oldest returns the time of the oldest row that a window of time holds at the given time.
func (t *tap) oldest(now tuple.Time) tuple.Time { return now.Add(-t.scan.Window.Range) }

// moveTo evicts what is too old at the given time.
func (t *tap) moveTo(now tuple.Time) error {
	t.closePane()
	return t.timed.evictBefore(t.oldest(now), t.store)
}

// clamp makes every later row count as having come at the given time.
func (t *tap) clamp(time tuple.Time) {
	t.closePane()
	t.timed.clamp(time)
	t.pane = min(t.pane, time)
}

func (t *tap) charge() error {
	if t.store == nil {
		return nil
	}
	bytes := t.store.bytes() + t.timed.bytes()
	if t.counted != nil {
		bytes += t.counted.bytes()
	}
	return t.account.Set(bytes)
}
