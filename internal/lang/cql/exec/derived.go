package exec

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// derived returns a function that runs the query of a [plan.Derived] stream, and visits those of its rows that a span selects.
func (c *Context) derived(n *plan.Scan) func(span Span, visit func(columnar.Run) error) error {
	var span Span
	d, rows, account := n.Derived, tuple.NewBatch(n.Table.Schema), c.NewAccount()
	timeOf := c.Compile(d.Time)
	collect := c.Build(d.Root, expr.SetOf(d.Columns...).With(expr.Reads(d.Time)), func() error {
		t, err := timeOf()
		if err != nil || t.Tstamp() < span.From || t.Tstamp() > span.To {
			return err
		}
		if err := c.appendRow(rows, t.Tstamp(), d.Columns); err != nil {
			return err
		}
		return account.Set(2 * int64(rows.Size())) // they are copied once more, into order
	})
	return func(wanted Span, visit func(columnar.Run) error) error {
		span = wanted
		rows.Reset()
		if err := collect(); err != nil {
			return err
		}
		order := make([]int, rows.Len())
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rows.Time(a), rows.Time(b)) })
		sorted := tuple.NewBatch(n.Table.Schema)
		for _, row := range order[len(order)-int(min(int64(len(order)), span.Last)):] {
			if err := sorted.AppendRows(rows, row, row+1); err != nil {
				return err
			}
		}
		return visit(columnar.Rows{Batch: sorted})
	}
}
