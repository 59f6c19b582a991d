package exec

import (
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Starter is a [plan.Operator] that can run.
type Starter interface {
	// Start returns a machine that calls yield for each row that it makes, with at least the slots in need filled.
	Start(c *Context, need expr.Slots, yield Step) Machine
}

// A Machine takes rows in order of time, and makes others. Any of its methods but Due may yield
// rows, and may overwrite the slots of its input.
type Machine interface {
	// Add takes the row in the frame. Its time is 0 if the rows are ordered by something else.
	Add(at tuple.Time) error
	// Due returns the least watermark at which Advance has work to do, if there is any. It takes constant time.
	Due() (tuple.Time, bool)
	// Advance says that every row before the watermark has been added. It is called once that reaches Due, which must then be later.
	Advance(watermark tuple.Time) error
	// Finish says that there are no more rows, and yields what was waiting for more. What waits for a time needs Advance first.
	Finish() error
	// Reset leaves the machine as it was at its start.
	Reset()
}

func (c *Context) ordered(n *plan.Ordered, need expr.Slots, next Step) Step {
	machine, input := n.Operator.(Starter).Start(c, need, next), n.Input
	if len(n.Order) > 0 && !n.InTimeOrder() {
		input = &plan.Sort{Input: input, Keys: n.Order}
	}
	reset := func() error {
		machine.Reset()
		return nil
	}
	reads := expr.Reads(n.Exprs()...)
	if len(n.Order) == 0 || n.Order[0].Column.Type != tuple.Tstamp || n.Order[0].Desc {
		return sequence(reset, c.Build(input, reads, func() error { return machine.Add(0) }), machine.Finish)
	}
	row := c.NewRows(reads.Among(plan.Written(input)))
	advance := func(to tuple.Time) error {
		for due, ok := machine.Due(); ok && due <= to; due, ok = machine.Due() {
			row.Store(0)
			if err := machine.Advance(due); err != nil {
				return err
			}
			row.Load(0)
		}
		return nil
	}
	add := func() error {
		at := c.Frame[n.Order[0].Column.Slot].Tstamp()
		if err := advance(at); err != nil {
			return err
		}
		return machine.Add(at)
	}
	return sequence(reset, c.Build(input, reads, add), func() error { return advance(c.Frame[expr.NowSlot].Tstamp()) }, machine.Finish)
}
