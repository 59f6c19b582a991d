package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

const (
	none  = lists.None
	never = lists.Never
)

// shared is what a query has in common with its inner queries.
type shared struct {
	c        *exec.Context
	settings exec.Settings
	start    Start
	weight   int64 // of the change in the frame
	// unseen says that no user will see the result that is being made, unless it lasts until the next row.
	unseen  bool
	priming bool // the result is that over empty windows
}

// badRow decides the fate of a row whose expression has failed.
func (s *shared) badRow(err error) error {
	switch {
	case s.weight < 0: // It failed when it was added too, so there is nothing to remove.
	case s.priming, s.unseen && s.start.OnBadRow == nil:
	case s.start.OnBadRow != nil:
		s.start.OnBadRow(err)
	default:
		return err
	}
	return nil
}

// A flow is the taps and the operators of a running query.
//
// Changes travel depth first, in the one frame. So an operator that would have to load a stored row
// over the one that it was given, which a join beneath it may still be using, waits until it is told to settle.
type flow struct {
	*shared
	plan     *Plan
	clock    tuple.Time // of the row in hand, or the instant before the deadline in hand
	deadline tuple.Time // the one in hand, or 0

	taps      []*tap
	mirrors   []*mirror
	operators []operator // each comes after those beneath it
	timers    []timer    // those of the operators that are timers
	buffers   []*buffer
	account   *exec.Account
	err       error // from making an operator

	slidingAggregates map[*plan.Aggregate]*slidingAggregate
}

// An operator makes the changes of one node.
type operator interface {
	// settle sends the changes that it has held back. Those beneath it have settled.
	settle() error
	bytes() int64
}

// A timer is an operator that has work to do as time passes. It does that as it settles.
type timer interface {
	// due returns the watermark at which it next has work, or never.
	due() tuple.Time
	// finish sends what has no deadline and is still open, since the input has closed.
	finish() error
	// rewind says that the clock has stepped back to now.
	rewind(now tuple.Time)
}

// passed reports whether an operator that is settling should do the work that is due at a deadline.
func (f *flow) passed(deadline tuple.Time) bool { return deadline <= f.deadline }

// An outlet takes the changes of a source into its region.
type outlet struct {
	*flow
	need     expr.Slots // what it reads of each row
	buffer   *buffer    // nil unless the source's rows are kept
	delta    exec.Step  // nil under a plan that runs again
	removals bool       // the delta takes those too
}

// send adds the row in the frame to the source's result, or removes it.
func (o *outlet) send(weight int64) error {
	if o.buffer != nil && weight < 0 {
		row, err := o.buffer.find()
		if row == none {
			return err
		}
		o.buffer.remove(row)
	} else if o.buffer != nil {
		if _, err := o.buffer.add(); err != nil {
			return err
		}
	}
	return o.pass(weight)
}

// withdraw removes one of the buffer's rows from the source's result.
func (o *outlet) withdraw(row int32) error {
	if !o.removals {
		o.buffer.remove(row)
		return nil
	}
	o.buffer.rows.Load(int(row))
	o.buffer.remove(row)
	return o.pass(-1)
}

// pass is send for a source that looks after the buffer itself.
func (o *outlet) pass(weight int64) error {
	if o.delta == nil || weight < 0 && !o.removals {
		return nil
	}
	outer := o.weight
	o.weight = weight
	err := o.delta()
	o.weight = outer
	return err
}

// feed arranges for next to be called with each change of a region, with at least the slots in need filled.
func (f *flow) feed(r *region, need expr.Slots, next exec.Step) {
	sources := f.open(r)
	for _, s := range r.sources {
		out := sources.outlets[s.node]
		sources.currentRow = currentRow{s.node, func(need expr.Slots) { out.need = need.Among(plan.Written(s.node)) }}
		f.c.Sources = sources
		out.delta = f.c.Build(s.delta, need, next)
	}
	f.connect(r, sources)
}

// open makes the outlets of a region's sources.
func (f *flow) open(r *region) regionSources {
	sources := regionSources{outlets: map[plan.Node]*outlet{}, flow: f}
	if r.onArrival && f.start.Finder != nil && !f.plan.plain {
		sources.lookups = &lookups{f.c, f.start.Finder}
	}
	for _, s := range r.sources {
		out := &outlet{flow: f, removals: r.removals}
		switch {
		case s.tap != nil && s.tap.aggregate != nil:
			f.slidingAggregates[s.tap.aggregate] = newSlidingAggregate(f.c, s.tap)
			if s.keeps && s.delta != nil {
				out.buffer = &buffer{c: f.c}
			}
		case s.keeps || s.tap != nil && s.tap.keeps:
			out.buffer = &buffer{c: f.c}
		}
		sources.outlets[s.node] = out
	}
	return sources
}

// connect starts the sources of a region. Call it after building everything that reads their rows.
func (f *flow) connect(r *region, sources regionSources) {
	for _, s := range r.sources {
		out := sources.outlets[s.node]
		if out.buffer != nil {
			// A tap and a mirror remove rows by number, and load them for the delta. Others remove the row that is in the frame.
			byNumber := s.kind == fromTables || s.kind == fromTap && s.tap.aggregate == nil
			if byNumber && out.removals {
				out.buffer.keep(out.need)
			}
			out.need = out.need.With(out.buffer.open(s.kind == fromTables || !byNumber && s.removes))
			f.buffers = append(f.buffers, out.buffer)
		}
		switch s.kind {
		case fromTap:
			f.taps = append(f.taps, f.newTap(s.tap, out))
		case fromTables:
			f.mirrors = append(f.mirrors, f.newMirror(s.node, out))
		case fromRegion:
			f.feed(s.inputs[0], out.need, func() error { return out.send(f.weight) })
		case fromOperator:
			f.add(f.newOperator(s, out))
		}
	}
}

func (f *flow) tapOf(scan *plan.Scan) *tap {
	return f.taps[slices.IndexFunc(f.taps, func(t *tap) bool { return t.scan == scan })]
}

func (f *flow) add(op operator) {
	f.operators = append(f.operators, op)
	if t, ok := op.(timer); ok {
		f.timers = append(f.timers, t)
	}
}

func (f *flow) newOperator(s *source, out *outlet) operator {
	switch n := s.node.(type) {
	case *plan.Aggregate:
		if n.Closing != nil {
			return newClosingAggregate(n, s.inputs[0], out)
		}
		return newChangingAggregate(n, s.inputs[0], out)
	case *plan.Over:
		switch {
		case n.Lookback != nil:
			return newLookback(n, s.inputs[0], out)
		case n.Closing != nil:
			return closingRanking{newRanking(n, s.inputs[0], out)}
		default:
			return newRanking(n, s.inputs[0], out)
		}
	case *plan.Join:
		if n.Band != nil {
			return bandJoin{newPairing(n, s.inputs, out)}
		}
		return newPairing(n, s.inputs, out)
	case *plan.Combine:
		return newTally(n, s.inputs, out)
	case *plan.Sort:
		return newSorting(n, s.inputs[0], out)
	default:
		return newMachine(n.(*plan.Ordered), s.inputs[0], out)
	}
}

func (f *flow) settle() error {
	for _, op := range f.operators {
		if err := op.settle(); err != nil {
			return err
		}
	}
	return nil
}

// due returns the earliest deadline of any timer.
func (f *flow) due() tuple.Time {
	due := never
	for _, t := range f.timers {
		due = min(due, t.due())
	}
	return due
}

// charge brings the query's account up to date.
func (f *flow) charge() error {
	var total int64
	for _, t := range f.taps {
		total += t.bytes()
	}
	for _, b := range f.buffers {
		total += b.bytes()
	}
	for _, op := range f.operators {
		total += op.bytes()
	}
	return f.account.Set(total)
}

// moveTo evicts from every window what is too old at the given time.
func (f *flow) moveTo(now tuple.Time) error {
	for _, t := range f.taps {
		if err := t.moveTo(now); err != nil {
			return err
		}
	}
	return nil
}
