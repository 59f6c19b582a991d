package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// decorrelate turns the usual subqueries of a query into joins, which can follow changes.
// It leaves those of a query that gains nothing by that.
func decorrelate(query *plan.Query, root *plan.Node) {
	slide := plan.Slide(*root)
	wanted := (slide > 0 || !monotonic(*root)) && overlaps(*root, slide)
	var visit func(place *plan.Node)
	visit = func(place *plan.Node) {
		if scan, ok := (*place).(*plan.Scan); ok && scan.Derived != nil {
			decorrelate(query, &scan.Derived.Root)
			return
		}
		for _, below := range plan.Below(*place) {
			visit(below)
		}
		if !wanted || len(plan.Subqueries(*place)) == 0 || len(plan.Free(*place)) > 0 || !plan.ReadsStream(*place) {
			return
		}
		switch n := (*place).(type) {
		case *plan.Filter:
			*place = joinFilter(query, n)
		case *plan.Project:
			for i := range n.Columns {
				n.Columns[i].Expr = joinScalars(query, n.Columns[i].Expr, &n.Input)
			}
		}
	}
	visit(root)
}

func joinFilter(query *plan.Query, n *plan.Filter) plan.Node {
	rows, rest := n.Input, []*expr.Expr(nil)
	for _, condition := range n.Conditions {
		if join := joinTest(rows, withoutUnknown(condition)); join != nil {
			rows = join
			continue
		}
		before := rows
		condition = joinScalars(query, condition, &rows)
		// A comparison with one value, as in price = (SELECT max(price) ...), becomes the key of the join.
		if join, ok := rows.(*plan.Join); ok && rows != before && join.Kind == ast.Inner && condition.Timeless() {
			rows = plan.JoinAll([]plan.Node{join.Left, join.Right}, []*expr.Expr{condition})
		} else {
			rest = append(rest, condition)
		}
	}
	if len(rest) == 0 {
		return rows
	}
	return &plan.Filter{Input: rows, Conditions: rest}
}

// withoutUnknown returns a for "a OR b AND NULL", which a row value's IN becomes. They are true of the same rows.
func withoutUnknown(condition *expr.Expr) *expr.Expr {
	isNull := func(e *expr.Expr) bool { return e.Op == expr.Const && e.Value.IsNull() }
	if condition.Op == expr.Or && condition.Args[1].Op == expr.And && slices.ContainsFunc(condition.Args[1].Args, isNull) {
		return condition.Args[0]
	}
	return condition
}

// joinTest returns the join that yields the rows which meet [NOT] EXISTS or [NOT] IN, or nil.
func joinTest(rows plan.Node, condition *expr.Expr) *plan.Join {
	test := plan.Matched
	if condition.Op == expr.Not {
		test, condition = plan.Unmatched, condition.Args[0]
	}
	if condition.Op != expr.Subquery || condition.Volatile() {
		return nil
	}
	subquery := condition.Query.(*plan.Subquery)
	root, on := subquery.Root, []*expr.Expr(nil)
	switch subquery.Kind {
	case plan.Exists:
		if project, ok := root.(*plan.Project); ok {
			root = project.Input
		}
	case plan.In:
		needle, column := condition.Args[0], subquery.Columns[0]
		if !needle.Timeless() || test == plan.Unmatched && (needle.Nullable || column.Nullable) { // one NULL would fail every row
			return nil
		}
		on = append(on, &expr.Expr{Op: expr.Eq, Type: tuple.Bool, Nullable: true, Pos: condition.Pos, Args: []*expr.Expr{needle, column}})
	default:
		return nil
	}
	inner, correlations := uncorrelated(root)
	if inner == nil {
		return nil
	}
	join := plan.OuterJoin(ast.LeftOuter, rows, inner, append(on, correlations...)).(*plan.Join)
	join.Test = test
	return join
}

// uncorrelated returns the rows of a subquery without the conditions that name outer
// columns, and those conditions. It returns nil if it uses those columns in some other way.
func uncorrelated(n plan.Node) (_ plan.Node, correlations []*expr.Expr) {
	if len(plan.Free(n)) == 0 {
		return n, nil
	}
	// The columns are then computed before the correlations are tested, and so also for rows that those would reject.
	if project, ok := n.(*plan.Project); ok && timeless(project.Exprs()) && !slices.ContainsFunc(project.Exprs(), mayFail) &&
		expr.Reads(project.Exprs()...).Within(plan.Written(project.Input)) {
		if inner, correlations := uncorrelated(project.Input); inner != nil {
			return &plan.Project{Input: inner, Columns: project.Columns}, correlations
		}
	}
	join, ok := n.(*plan.Join)
	if !ok || join.Kind != ast.Inner {
		return nil, nil
	}
	places, conditions := flatten(join, func(plan.Node) bool { return true })
	inputs := slices.DeleteFunc(nodesAt(places), func(n plan.Node) bool {
		_, isOuterRow := n.(*plan.Unit)
		return isOuterRow
	})
	if len(inputs) == 0 || !timeless(conditions) || slices.ContainsFunc(inputs, func(n plan.Node) bool { return len(plan.Free(n)) > 0 }) {
		return nil, nil
	}
	var own []*expr.Expr
	for _, condition := range conditions {
		if expr.Reads(condition).Within(plan.Written(join)) {
			own = append(own, condition)
		} else {
			correlations = append(correlations, condition)
		}
	}
	return plan.JoinFrom(0, inputs, own), correlations
}

// joinScalars returns e with a column in place of each subquery that is one aggregate, and joins that column to the rows.
func joinScalars(query *plan.Query, e *expr.Expr, rows *plan.Node) *expr.Expr {
	if !e.Uses(expr.Subquery) {
		return e
	}
	if subquery, ok := e.Query.(*plan.Subquery); ok && subquery.Kind == plan.Scalar {
		if column := joinScalar(query, subquery, rows); column != nil {
			return column
		}
	}
	changed := *e
	changed.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		changed.Args[i] = joinScalars(query, arg, rows)
	}
	return &changed
}

func joinScalar(query *plan.Query, subquery *plan.Subquery, rows *plan.Node) *expr.Expr {
	top, column := subquery.Root, *subquery.Columns[0]
	column.Nullable = true
	if project, ok := top.(*plan.Project); ok && len(subquery.Outer) == 0 {
		top = project.Input
	}
	a, ok := top.(*plan.Aggregate)
	if !ok || a.Grouped || a.Repeat {
		return nil
	}
	if len(subquery.Outer) == 0 {
		*rows = plan.OuterJoin(ast.Inner, *rows, subquery.Root, nil)
		return &column
	}
	inner, correlations := uncorrelated(a.Input)
	if inner == nil || len(a.Calls) != 1 || a.Calls[0].NeverNull && column.Type != tuple.Int || !expr.Reads(a.Exprs()...).Within(plan.Written(inner)) {
		return nil
	}
	keyed := plan.OuterJoin(ast.Inner, *rows, inner, correlations).(*plan.Join)
	if keyed.ByPrefix || len(keyed.Rest) > 0 {
		return nil
	}
	grouped, on := &plan.Aggregate{Input: inner, Calls: a.Calls, Grouped: true}, []*expr.Expr(nil)
	for i, key := range keyed.Build {
		own := &expr.Expr{Op: expr.Column, Type: key.Type, Nullable: true, Pos: key.Pos, Slot: query.NewSlot(), Name: key.String()}
		grouped.Keys = append(grouped.Keys, plan.Assignment{Slot: own.Slot, Expr: key})
		on = append(on, &expr.Expr{Op: expr.Eq, Type: tuple.Bool, Nullable: true, Pos: key.Pos, Args: []*expr.Expr{keyed.Probe[i], own}})
	}
	*rows = plan.OuterJoin(ast.LeftOuter, *rows, grouped, on)
	if a.Calls[0].NeverNull { // a count of no rows
		return &expr.Expr{Op: expr.Coalesce, Type: tuple.Int, Pos: column.Pos, Args: []*expr.Expr{&column, expr.Constant(column.Pos, tuple.IntValue(0))}}
	}
	return &column
}
