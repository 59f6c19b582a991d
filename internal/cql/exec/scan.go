package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

func (c *Context) scan(n *plan.Scan, need expr.Slots, next Step) Step {
	if len(n.Window.Partition) > 0 {
		return c.scanPartitions(n, need, next)
	}
	selector, loader := c.NewSelector(n), c.NewLoader(n, need)
	return c.batches(n, need, selector, func(rows *tuple.Batch) error {
		for from := 0; from < rows.Len(); from += ChunkRows {
			selected, err := selector.Select(rows, from, min(from+ChunkRows, rows.Len()))
			if err != nil {
				return err
			}
			for _, row := range selected {
				loader.Load(rows, int(row))
				if err := next(); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// batches returns the step that visits the batches of a scan's window. Filtering them is left to the visitor.
func (c *Context) batches(n *plan.Scan, need expr.Slots, selector *Selector, visit func(*tuple.Batch) error) Step {
	c.scans = true
	need = need.With(expr.Reads(n.Filter...))
	wanted := make([]bool, n.Table.Schema.Len())
	for i := range wanted {
		wanted[i] = need.Has(n.Slot + 1 + i)
	}
	spanOf := c.span(n.Window)
	counted := func(rows *tuple.Batch) error {
		if err := c.Tick(rows.Len()); err != nil {
			return err
		}
		return visit(rows)
	}
	return func() error {
		span, err := spanOf()
		if err == nil && !span.Poll && span.Last == math.MaxInt64 {
			span, err = selector.narrow(span)
		}
		if err != nil || span.From > span.To {
			return err
		}
		return c.snapshot.Scan(n.Table.Name, span, wanted, counted)
	}
}

func (c *Context) span(w plan.Window) func() (Span, error) {
	span := Everything()
	switch w.Kind {
	case ast.RangeWindow, ast.NowWindow:
		return func() (Span, error) {
			span.From = c.Frame[expr.NowSlot].Tstamp().Add(-w.Range)
			return span, nil
		}
	case ast.SinceWindow, ast.IntervalWindow:
		return c.between(w)
	case ast.RowsWindow:
		span.Last = w.Rows
	}
	return func() (Span, error) { return span, nil }
}

func (c *Context) between(w plan.Window) func() (Span, error) {
	poll := w.Kind == ast.SinceWindow
	if poll {
		w.To, w.KeepsFrom, w.KeepsTo = expr.Constant(w.Pos, tuple.TstampValue(math.MaxUint64)), false, true
	}
	evals, ends := c.CompileEach([]*expr.Expr{w.From, w.To}), make([]tuple.Value, 2)
	return func() (Span, error) {
		err := expr.Fill(ends, evals)
		span := Span{From: ends[0].Tstamp(), To: ends[1].Tstamp(), Last: math.MaxInt64, Poll: poll}
		if ends[0].IsNull() || ends[1].IsNull() || span.From == span.To && (!w.KeepsFrom || !w.KeepsTo) || span.From > span.To {
			return Span{From: 1}, err
		}
		if !w.KeepsFrom {
			span.From++
		}
		if !w.KeepsTo {
			span.To--
		}
		return span, err
	}
}

// scanPartitions reads a whole table to find the newest rows of each partition.
func (c *Context) scanPartitions(n *plan.Scan, need expr.Slots, next Step) Step {
	type place struct {
		row     int
		arrival int64
	}
	var (
		partitions [][]place // each is a queue, oldest first
		numbers    Numbers
		arrivals   int64
	)
	need = need.With(expr.Reads(n.Exprs()...))
	whole := &plan.Scan{Table: n.Table, Slot: n.Slot}
	kept, keys, account := c.NewRows(need.Among(plan.Written(n))), c.NewKeys(n.Window.Partition), c.NewAccount()
	collect := c.scan(whole, need, func() error {
		key, err := keys.Encode()
		if err != nil || n.Window.Rows == 0 {
			return err
		}
		p, added := numbers.Add(key)
		if added {
			partitions = append(partitions, nil)
		}
		row := kept.Len()
		if queue := partitions[p]; int64(len(queue)) == n.Window.Rows {
			row, partitions[p] = queue[0].row, queue[1:]
		}
		kept.Store(row)
		arrivals++
		partitions[p] = append(partitions[p], place{row, arrivals})
		return account.Set(kept.Bytes() + numbers.Bytes() + 64*int64(kept.Len()))
	})
	filtered := c.when(n.Filter, next)
	return func() error {
		partitions = nil
		numbers.Reset()
		kept.Reset()
		if err := collect(); err != nil {
			return err
		}
		places := slices.Concat(partitions...)
		slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.arrival, b.arrival) })
		for _, p := range places {
			if err := kept.yield(p.row, filtered); err != nil {
				return err
			}
		}
		return nil
	}
}
