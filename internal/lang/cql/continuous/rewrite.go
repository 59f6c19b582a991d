package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// hoistClockTests moves out of each stream's scan the conditions that cannot be decided when a row arrives.
func hoistClockTests(place *plan.Node) {
	for _, below := range plan.Below(*place) {
		hoistClockTests(below)
	}
	scan, ok := (*place).(*plan.Scan)
	if !ok || scan.Table.Persistent {
		return
	}
	if later := slices.DeleteFunc(slices.Clone(scan.Filter), (*expr.Expr).Timeless); len(later) > 0 {
		scan.Filter = slices.DeleteFunc(scan.Filter, func(e *expr.Expr) bool { return !e.Timeless() })
		*place = &plan.Filter{Input: scan, Conditions: later}
	}
}

func timeless(list []*expr.Expr) bool {
	return !slices.ContainsFunc(list, func(e *expr.Expr) bool { return !e.Timeless() })
}

// skipRowByRow descends from n through the filters and projections that do not depend on the time, and returns
// the first other node, which may be n. It returns nil if the skipped nodes read an outer query's row.
func skipRowByRow(n plan.Node) plan.Node {
	under := n
	for isRowByRow(under) {
		under = *under.Inputs()[0]
	}
	if under != n && len(plan.Free(n)) > 0 {
		return nil
	}
	return under
}

func isRowByRow(n plan.Node) bool {
	switch n.(type) {
	case *plan.Filter, *plan.Project:
		return timeless(n.Exprs())
	default:
		return false
	}
}

// streamUnder returns the scan of a stream that [skipRowByRow] finds under n, or nil.
func streamUnder(n plan.Node) *plan.Scan {
	if scan, ok := skipRowByRow(n).(*plan.Scan); ok && !scan.Table.Persistent {
		return scan
	}
	return nil
}

// deduplicate makes the streams under n keep only distinct rows, where duplicates cannot affect n.
func (p *Plan) deduplicate(n plan.Node) {
	for _, subquery := range plan.Subqueries(n) {
		if subquery.Kind != plan.Scalar {
			p.keepDistinct(&subquery.Root, subquery.Columns)
		}
	}
	if join, ok := n.(*plan.Join); ok {
		keepDistinctMatches(join)
	}
	combine, ok := n.(*plan.Combine)
	if a, distinct := n.(*plan.Aggregate); distinct && len(a.Calls) == 0 {
		combine, ok = a.Input.(*plan.Combine)
		ok = ok && combine.Op == ast.Union && !slices.ContainsFunc(a.Exprs(), (*expr.Expr).Volatile)
	} else {
		ok = ok && !combine.All
	}
	if ok {
		p.keepDistinct(&combine.Left, combine.LeftColumns)
		p.keepDistinct(&combine.Right, combine.RightColumns)
	}
}

func (p *Plan) keepDistinct(place *plan.Node, columns []*expr.Expr) {
	// Rows that are looked up individually are faster in a buffer's index, provided that the window is bounded.
	lookedUp := p.slide == 0 || len(plan.Free(*place)) > 0
	if lookedUp && !readsEndless(*place) {
		return
	}
	reader := &plan.Aggregate{Input: *place}
	for _, column := range columns {
		reader.Keys = append(reader.Keys, plan.Assignment{Expr: column})
	}
	p.split(reader, place, false)
}

// keepDistinctMatches makes the join of an EXISTS keep each distinct row of a stream with no window once.
func keepDistinctMatches(join *plan.Join) {
	keys := columnsRead(join.On, plan.Written(join.Right))
	timed := slices.ContainsFunc(keys, func(key plan.Assignment) bool { return plan.IsRowTime(join.Right, key.Slot) })
	if join.Test != plan.NoTest && join.Band == nil && readsEndless(join.Right) && !timed {
		join.Right = &plan.Aggregate{Input: join.Right, Keys: keys, Grouped: true}
	}
}

// readsEndless reports whether a node reads a stream whose rows never leave their window.
func readsEndless(n plan.Node) bool {
	return slices.ContainsFunc(streams(n), func(s *plan.Scan) bool { return s.Window.KeepsAll() })
}

// canSlide reports whether an aggregate can be computed incrementally, seeing each row once.
func canSlide(a *plan.Aggregate) bool {
	scan := streamUnder(a.Input)
	if scan == nil || a.Repeat || !timeless(a.Exprs()) || len(plan.Free(a)) > 0 {
		return false
	}
	// Rows must leave each group in the order in which they came, unless they can be subtracted.
	keys := plan.Values(a.Keys)
	straddles := slices.ContainsFunc(scan.Window.Partition, func(e *expr.Expr) bool {
		return !slices.ContainsFunc(keys, func(key *expr.Expr) bool { return expr.Equal(key, e) })
	})
	return !straddles || invertible(a.Calls)
}

// split pushes part of an aggregate below the joins and filters under it. It searches down from
// place for a stream that supplies all of the aggregate's arguments, and aggregates that stream
// first, grouped by the columns that the joins and filters read. Those then run once for each
// group, against the tables as they are at the evaluation. If endless is set, it takes only a stream with no window.
func (p *Plan) split(upper *plan.Aggregate, place *plan.Node, endless bool) bool {
	if scan := streamUnder(*place); scan != nil {
		lower := lowerPart(upper, *place)
		if lower == nil || endless && !scan.Window.KeepsAll() || !canSlide(lower) || slices.ContainsFunc(plan.Values(lower.Keys), scan.IsTime) {
			return false
		}
		lower.GroupSlot = p.whole.NewSlot()
		*place, upper.Merges = lower, lower
		return true
	}
	if slices.ContainsFunc((*place).Exprs(), (*expr.Expr).Volatile) || plan.FollowsTime(*place) {
		return false
	}
	switch n := (*place).(type) {
	case *plan.Filter:
		return p.split(upper, &n.Input, endless)
	case *plan.Project:
		return p.split(upper, &n.Input, endless)
	case *plan.Join:
		return n.Kind != ast.FullOuter && p.split(upper, &n.Left, endless) || n.Kind == ast.Inner && p.split(upper, &n.Right, endless)
	default:
		return false
	}
}

// lowerPart returns a partial aggregate over rows whose results upper can merge, or nil.
func lowerPart(upper *plan.Aggregate, rows plan.Node) *plan.Aggregate {
	written := plan.Written(rows)
	for _, call := range upper.Calls {
		if call.Ordered || !expr.Reads(call.Args...).Within(written) || slices.ContainsFunc(call.Args, mayFail) {
			return nil
		}
	}
	if upper.Repeat || slices.ContainsFunc(plan.Values(upper.Keys), (*expr.Expr).Volatile) {
		return nil
	}
	var above []*expr.Expr
	below := slices.Collect(plan.All(rows))
	for n := range plan.All(&plan.Project{Input: upper.Input, Columns: upper.Keys}) {
		if !slices.Contains(below, n) {
			above = append(above, n.Exprs()...)
		}
	}
	return &plan.Aggregate{Input: rows, Keys: columnsRead(above, written), Calls: upper.Calls, Grouped: true}
}

// columnsRead returns a key for each of some slots that the expressions read.
func columnsRead(list []*expr.Expr, among expr.Slots) (keys []plan.Assignment) {
	keyed := map[int]bool{}
	for _, e := range list {
		e.Walk(func(e *expr.Expr) {
			if e.Op == expr.Column && among.Has(e.Slot) && !keyed[e.Slot] {
				keys, keyed[e.Slot] = append(keys, plan.Assignment{Slot: e.Slot, Expr: e}), true
			}
		})
	}
	return keys
}

// mayFail reports whether e could fail, other than by overflow, on a row that a join would have discarded.
func mayFail(e *expr.Expr) bool {
	return e.Has(func(e *expr.Expr) bool {
		if e.Op != expr.Call {
			return false
		}
		widens := e.Func.Name == "::real" && e.Args[0].Type == tuple.Int
		return !widens && e.Func.Name != "||"
	})
}
