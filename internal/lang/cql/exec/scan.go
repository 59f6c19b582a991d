package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

func (c *Context) scan(n *plan.Scan, need expr.Slots, next Step) Step {
	if len(n.Window.Partition) > 0 {
		return c.scanPartitions(n, need, next)
	}
	return c.newScanner(n, c.NewLoader(n, need).each(next)).step(need)
}

// A scanner filters the chunks of a scan, and passes on their selected rows.
type scanner struct {
	c        *Context
	node     *plan.Scan
	selector *Selector
	take     func(chunk columnar.Chunk, selected []int32) error // is given at least one row
	fork     fork                                               // nil if take must see all the rows in turn
	at       int                                                // the number of the present chunk in its run
	account  Account                                            // for that chunk

	// It and its steps have about so many buffers, each with a word for every row of the longest chunk so far.
	buffers, longest int
}

func (c *Context) newScanner(n *plan.Scan, take func(columnar.Chunk, []int32) error) *scanner {
	selector := c.newSelector(n)
	return &scanner{c: c, node: n, selector: selector, take: take, account: Account{c: c}, buffers: selector.buffers()}
}

// directScan returns n if it is a scan that the step above it can take a column at a time.
func (c *Context) directScan(n plan.Node) (_ *plan.Scan, ok bool) {
	scan, ok := n.(*plan.Scan)
	return scan, ok && !c.Plain && len(scan.Window.Partition) == 0 && (c.Sources == nil || scan.Table.Persistent)
}

// step returns the step that scans the window. Only the slots in need are sure to have their columns in the chunks.
func (s *scanner) step(need expr.Slots) Step {
	c, n := s.c, s.node
	need = need.With(expr.Reads(n.Filter...))
	wanted := make([]bool, n.Table.Schema.Len())
	for i := range wanted {
		wanted[i] = need.Has(n.Slot + 1 + i)
	}
	spanOf, visit := c.span(n.Window), s.visit
	read := func(span Span, visit func(columnar.Run) error) error {
		return c.snapshot.Scan(n.Table.Name, span, wanted, visit)
	}
	if n.Derived != nil {
		read = c.derived(n)
	} else {
		c.scans = true
	}
	return func() error {
		span, err := spanOf()
		if err == nil && !span.Poll && span.Last == math.MaxInt64 {
			s.selector.narrow(&span)
		}
		if err != nil || span.From > span.To {
			return err
		}
		c.scanDepth++
		err = read(span, visit)
		c.scanDepth--
		return cmp.Or(err, s.account.Set(0))
	}
}

func (s *scanner) visit(run columnar.Run) error {
	if parts := partsFor(run.Len()); parts > 1 && !s.c.Plain && s.c.BadRow == nil && repeatable(s.node.Filter) {
		return s.scanInParallel(run, parts)
	}
	return s.scan(run, 0, run.Len())
}

// scan takes the chunks in [from, to).
func (s *scanner) scan(run columnar.Run, from, to int) error {
	for s.at = from; s.at < to; s.at++ {
		chunk := run.Chunk(s.at)
		if err := s.admit(&chunk); err != nil {
			return err
		}
		selected, err := s.selector.selectFrom(&chunk)
		if len(selected) > 0 {
			err = cmp.Or(s.take(chunk, selected), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admit checks for cancellation, and charges for a chunk. A scan holds one at a
// time. That and its buffers are not worth counting, unless a query has many scans.
func (s *scanner) admit(chunk *columnar.Chunk) error {
	if more := chunk.Len() - s.longest; more > 0 {
		s.longest, s.c.bufferBytes = chunk.Len(), s.c.bufferBytes+8*int64(more*s.buffers)
		if err := s.c.buffers.Set(max(s.c.bufferBytes-uncountedBufferBytes, 0)); err != nil {
			return err
		}
	}
	if s.c.scanDepth > uncountedScans {
		if err := s.account.Set(int64(chunk.Size())); err != nil {
			return err
		}
	}
	return s.c.Tick(chunk.Len())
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
	whole := &plan.Scan{Table: n.Table, Slot: n.Slot, Derived: n.Derived}
	kept, keys, account := c.NewRows(need.Among(plan.Written(n))), c.NewKeys(n.Window.Partition), c.NewAccount()
	collect := c.scan(whole, need, func() error {
		key, err := keys.Encode()
		if err != nil || n.Window.Rows == 0 {
			return c.Skip(err)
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
