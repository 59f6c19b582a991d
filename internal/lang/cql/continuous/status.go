package continuous

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A Window is how much of an input contributes to one result.
type Window struct {
	Input       string
	Range       time.Duration
	Rows        int64
	Partitioned bool
	Unbounded   bool
	Wait        time.Duration // how long a result is held back after its last row, other than for the query's own slide
}

// Windows returns a window for each scan of a stream, and the slide, which is 0 if there is none.
func (r *Running) Windows() (windows []Window, slide time.Duration) {
	return r.plan.windows(), r.plan.slide
}

// Explain returns the plan, and then what the run has chosen so far. Any goroutine may call it.
func (r *Running) Explain() []string {
	lines := r.plan.Explain()
	for _, order := range r.c.Orders {
		lines = append(lines, order.String())
	}
	for _, t := range r.taps {
		if t.member != nil {
			lines = append(lines, t.member.describe()...)
		}
	}
	return lines
}

func (p *Plan) windows() []Window { return p.windowsOf(p.top, Window{}, p.mode != byMatch) }

// windowsOf takes what the operators above a region add to its windows, and whether they remember its rows.
func (p *Plan) windowsOf(r *region, above Window, remembered bool) (windows []Window) {
	for _, s := range r.sources {
		if s.tap != nil {
			windows = append(windows, p.tapWindows(s.tap.scan, above, remembered || s.keeps)...)
		}
		below := above
		if plan.FollowsTime(s.node) {
			// A bucket's first row waits one nanosecond less than its width, which is not worth showing.
			below = below.with(Window{Range: plan.OwnReach(s.node).Round(time.Microsecond), Wait: plan.Wait(s.node).Round(time.Microsecond)})
		}
		for _, input := range s.inputs {
			windows = append(windows, p.windowsOf(input, below, remembered || s.keeps || !plan.FollowsTime(s.node))...)
		}
	}
	return windows
}

func (p *Plan) tapWindows(scan *plan.Scan, above Window, remembered bool) (windows []Window) {
	var own Window
	if w := scan.Window; remembered || w.Gathers() {
		own = Window{Range: w.Range, Rows: w.Rows, Partitioned: len(w.Partition) > 0, Unbounded: w.KeepsAll() && w.Kind != ast.TumblingRows}
	}
	own = own.with(above)
	i := p.innerOf(scan)
	if i < 0 {
		own.Input = scan.Table.Name
		return []Window{own}
	}
	inner := p.inner[i]
	for _, w := range inner.windows() {
		w.Wait = plan.AddReach(w.Wait, inner.slide)
		windows = append(windows, w.with(own))
	}
	return windows
}

// with returns the window that results when what comes out of w goes through another.
func (w Window) with(outer Window) Window {
	w.Range, w.Wait = plan.AddReach(w.Range, outer.Range), plan.AddReach(w.Wait, outer.Wait)
	// A number of rows cannot be added to a length of time, or be known in terms of another stream's rows.
	if w.Unbounded || outer.Unbounded || outer.Rows > 0 || w.Range == plan.Forever || w.Rows > 0 && w.Range > 0 {
		return Window{Input: w.Input, Unbounded: true, Wait: w.Wait}
	}
	return w
}
