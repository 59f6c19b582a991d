package bind

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// windowed returns the rows of a subquery or a query of WITH. If it is given a window, it is read
// as if CREATE STREAM had named it.
func (b *binder) windowed(r relation, name, alias string, w *ast.Window) product {
	if w == nil || b.err != nil {
		return derived(r, alias)
	}
	r.columns = slices.DeleteFunc(r.columns, isStarTime) // the stream has a time of its own
	stream := &plan.Derived{Root: r.node, Time: b.rowTime(r.node)}
	var schema *tuple.Schema
	schema, stream.Columns = layout(r.columns)
	scan, columns := b.scan(tuple.Table{Name: name, Schema: schema}, alias, w.Pos)
	for i, c := range r.columns {
		columns[1+i].value.FromJSON = c.value.FromJSON
	}
	scan.Derived, scan.Window = stream, b.window(w, columns)
	return single(scan, columns)
}

// rowTime returns the time of a node's rows in a snapshot: that of the row that each was
// made from, or of the later row of a join. It returns nil if they have none, as groups do not.
func (b *binder) rowTime(n plan.Node) *expr.Expr {
	switch n := n.(type) {
	case *plan.Scan:
		return b.columns[n.Slot]
	case *plan.Filter, *plan.Project, *plan.Over, *plan.Sort, *plan.Limit:
		return b.rowTime(*n.Inputs()[0])
	case *plan.Join:
		return b.joinTime(n)
	case *plan.Combine:
		if n.Op != ast.Union {
			return nil
		}
		left, right := b.rowTime(n.Left), b.rowTime(n.Right)
		if left == nil || right == nil {
			return nil
		}
		both := b.newColumn(&expr.Expr{Type: tuple.Tstamp, Nullable: true, Pos: left.Pos}, "timestamp")
		n.Slots, n.LeftColumns, n.RightColumns = append(n.Slots, both.Slot), append(n.LeftColumns, left), append(n.RightColumns, right)
		return both
	default:
		return nil
	}
}

func (b *binder) joinTime(n *plan.Join) *expr.Expr {
	var times []*expr.Expr
	for _, side := range []plan.Node{n.Left, n.Right} {
		if !plan.ReadsStream(side) {
			continue
		}
		own := b.rowTime(side)
		if own == nil {
			return nil
		}
		time := *own
		time.Nullable = true // an outer join may have made it so
		times = append(times, &time)
	}
	switch len(times) {
	case 0:
		return nil
	case 1:
		return times[0]
	default:
		return b.call(times[0].Pos, "greatest", times...)
	}
}
