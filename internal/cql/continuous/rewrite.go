package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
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

// underRowByRow returns the node that n works on row by row, and alike at any time. That may be n itself.
// It returns nil if n reads the row of an outer query.
func underRowByRow(n plan.Node) plan.Node {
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

// streamUnder returns the scan of a stream if n is that, or works on it row by row. Otherwise it returns nil.
func streamUnder(n plan.Node) *plan.Scan {
	if scan, ok := underRowByRow(n).(*plan.Scan); ok && !scan.Table.Persistent {
		return scan
	}
	return nil
}

// overAggregate reports whether n is the given aggregate, or works on it row by row.
func overAggregate(n plan.Node, a *plan.Aggregate) bool { return a != nil && underRowByRow(n) == a }

func (p *Plan) placeTaps(place *plan.Node) {
	if a, ok := (*place).(*plan.Aggregate); ok && !p.plain {
		if canSlide(a) {
			p.taps = append(p.taps, &tapPlan{scan: streamUnder(a.Input), rows: a.Input, aggregate: a})
			return
		}
		p.split(a, &a.Input)
	}
	if !p.plain {
		p.dropRepeats(*place)
	}
	if scan := streamUnder(*place); scan != nil {
		p.taps = append(p.taps, &tapPlan{scan: scan, rows: *place, keeps: p.mode != byMatch})
		return
	}
	for _, below := range plan.Below(*place) {
		p.placeTaps(below)
	}
}

// dropRepeats makes the streams under n keep each row once, where n does not care how often one comes.
func (p *Plan) dropRepeats(n plan.Node) {
	for _, subquery := range plan.Subqueries(n) {
		if subquery.Kind != plan.Scalar {
			p.keepDistinct(&subquery.Root, subquery.Columns)
		}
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
	// Rows that are looked up one by one are better off in a buffer's index, if they can be kept.
	lookedUp := p.mode != bySlide || len(plan.Free(*place)) > 0
	if lookedUp && !slices.ContainsFunc(streams(*place), func(s *plan.Scan) bool { return s.Window.Kind == ast.UnboundedWindow }) {
		return
	}
	reader := &plan.Aggregate{Input: *place}
	for _, column := range columns {
		reader.Keys = append(reader.Keys, plan.Assignment{Expr: column})
	}
	p.split(reader, place)
}

// canSlide reports whether an aggregate can take each row once, as it arrives.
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
	return !straddles || !slices.ContainsFunc(a.Calls, func(call plan.Call) bool {
		_, invertible := call.New().(aggregate.Invertible)
		return !invertible
	})
}

// split looks under an aggregate, from place down, for a stream that has all its arguments. It
// then aggregates that stream first, by the columns that the joins and filters above it read.
// Those run once for each group, and against the tables as they are at the evaluation.
func (p *Plan) split(upper *plan.Aggregate, place *plan.Node) bool {
	if scan := streamUnder(*place); scan != nil {
		lower := lowerPart(upper, *place)
		if lower == nil || !canSlide(lower) || slices.Contains(plan.Targets(lower.Keys), scan.Slot) {
			return false
		}
		lower.GroupSlot = p.query.NewSlot()
		*place, upper.Merges = lower, lower
		return true
	}
	if slices.ContainsFunc((*place).Exprs(), (*expr.Expr).Volatile) {
		return false
	}
	switch n := (*place).(type) {
	case *plan.Filter:
		return p.split(upper, &n.Input)
	case *plan.Project:
		return p.split(upper, &n.Input)
	case *plan.Join:
		return n.Kind != ast.FullOuter && p.split(upper, &n.Left) || n.Kind == ast.Inner && p.split(upper, &n.Right)
	default:
		return false
	}
}

// lowerPart returns the aggregate of rows that upper could merge, or nil.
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
	lower := &plan.Aggregate{Input: rows, Calls: upper.Calls, Grouped: true}
	below, keyed := slices.Collect(plan.All(rows)), map[int]bool{}
	for n := range plan.All(&plan.Project{Input: upper.Input, Columns: upper.Keys}) {
		if slices.Contains(below, n) {
			continue
		}
		for _, e := range n.Exprs() {
			e.Walk(func(e *expr.Expr) {
				if e.Op == expr.Column && written.Has(e.Slot) && !keyed[e.Slot] {
					lower.Keys, keyed[e.Slot] = append(lower.Keys, plan.Assignment{Slot: e.Slot, Expr: e}), true
				}
			})
		}
	}
	return lower
}

// mayFail reports whether e could fail, short of overflow, on a row that a join would have left out.
func mayFail(e *expr.Expr) bool {
	return e.Has(func(e *expr.Expr) bool {
		if e.Op != expr.Call {
			return false
		}
		widens := e.Func.Name == "::real" && e.Args[0].Type == tuple.Int
		return !widens && e.Func.Name != "||"
	})
}

// monotonic reports whether a row that arrives can only add rows to n, each of which comes from it.
func monotonic(n plan.Node) bool {
	if !plan.ReadsStream(n) {
		return true
	}
	if slices.ContainsFunc(plan.Subqueries(n), func(s *plan.Subquery) bool { return plan.ReadsStream(s.Root) }) {
		return false
	}
	switch n := n.(type) {
	case *plan.Scan, *plan.Filter, *plan.Project:
	case *plan.Join:
		if n.Kind == ast.FullOuter || n.Kind == ast.LeftOuter && plan.ReadsStream(n.Right) {
			return false
		}
	case *plan.Combine:
		if n.Op != ast.Union {
			return false
		}
	default:
		return false
	}
	return !slices.ContainsFunc(n.Inputs(), func(input *plan.Node) bool { return !monotonic(*input) })
}

func (p *Plan) planDeltas() {
	for _, t := range p.taps {
		t.delta = delta(p.query.Root, t.rows)
		for _, other := range p.taps {
			other.keeps = other.keeps || other != t && contains(t.delta, other.rows)
		}
	}
}

// contains does not look into subqueries, as those of a monotonic plan read no stream.
func contains(root, part plan.Node) bool {
	return root == part || slices.ContainsFunc(root.Inputs(), func(input *plan.Node) bool { return contains(*input, part) })
}

// delta returns the plan of those rows of n that come from a part of it, with joins that start at that part.
func delta(n, part plan.Node) plan.Node {
	if n == part {
		return n
	}
	switch n := n.(type) {
	case *plan.Filter:
		return &plan.Filter{Input: delta(n.Input, part), Conditions: n.Conditions}
	case *plan.Project:
		return &plan.Project{Input: delta(n.Input, part), Columns: n.Columns}
	case *plan.Combine:
		side, columns := n.Left, n.LeftColumns
		if contains(n.Right, part) {
			side, columns = n.Right, n.RightColumns
		}
		project := &plan.Project{Input: delta(side, part)}
		for i, slot := range n.Slots {
			project.Columns = append(project.Columns, plan.Assignment{Slot: slot, Expr: columns[i]})
		}
		return project
	default:
		return joinDelta(n.(*plan.Join), part)
	}
}

func joinDelta(n *plan.Join, part plan.Node) plan.Node {
	if n.Kind != ast.Inner {
		outer := *n
		outer.Left = delta(n.Left, part)
		return &outer
	}
	inputs, conditions := flatten(n)
	first := slices.IndexFunc(inputs, func(input plan.Node) bool { return contains(input, part) })
	inputs[first] = delta(inputs[first], part)
	return plan.JoinFrom(first, inputs, conditions)
}

func flatten(n plan.Node) (inputs []plan.Node, conditions []*expr.Expr) {
	join, ok := n.(*plan.Join)
	if !ok || join.Kind != ast.Inner {
		return []plan.Node{n}, nil
	}
	left, leftConditions := flatten(join.Left)
	right, rightConditions := flatten(join.Right)
	return append(left, right...), slices.Concat(leftConditions, rightConditions, join.On)
}
