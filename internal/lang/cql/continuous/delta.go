package continuous

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// monotonic reports whether an arriving row can only add rows to n's result.
func monotonic(n plan.Node) bool {
	if !plan.ReadsStream(n) || plan.FollowsTime(n) {
		return true
	}
	if slices.ContainsFunc(plan.Subqueries(n), func(s *plan.Subquery) bool { return plan.ReadsStream(s.Root) }) {
		return false
	}
	_, scans := n.(*plan.Scan)
	onArrival := region{reader: reader{onArrival: true}}
	return scans || onArrival.passesChanges(n) && !slices.ContainsFunc(n.Inputs(), func(input *plan.Node) bool { return !monotonic(*input) })
}

func contains(root, part plan.Node) bool {
	return root == part || slices.ContainsFunc(root.Inputs(), func(input *plan.Node) bool { return contains(*input, part) })
}

// delta returns a plan for the rows of n that derive from one of the region's sources, with the joins reordered to start there.
func (r *region) delta(n, source plan.Node) plan.Node {
	if n == source {
		return n
	}
	switch n := n.(type) {
	case *plan.Filter:
		return &plan.Filter{Input: r.delta(n.Input, source), Conditions: n.Conditions}
	case *plan.Project:
		return &plan.Project{Input: r.delta(n.Input, source), Columns: n.Columns}
	case *plan.Combine:
		if contains(n.Right, source) {
			return &plan.Project{Input: r.delta(n.Right, source), Columns: assignments(n.Slots, n.RightColumns)}
		}
		return &plan.Project{Input: r.delta(n.Left, source), Columns: assignments(n.Slots, n.LeftColumns)}
	default:
		return r.joinDelta(n.(*plan.Join), source)
	}
}

func assignments(slots []int, values []*expr.Expr) (list []plan.Assignment) {
	for i, slot := range slots {
		list = append(list, plan.Assignment{Slot: slot, Expr: values[i]})
	}
	return list
}

func (r *region) joinDelta(n *plan.Join, source plan.Node) plan.Node {
	if n.Kind != ast.Inner {
		outer := *n
		outer.Left = r.delta(n.Left, source)
		return &outer
	}
	places, conditions := flatten(n, func(n plan.Node) bool { return !r.has(n) })
	inputs := nodesAt(places)
	first := slices.IndexFunc(inputs, func(input plan.Node) bool { return contains(input, source) })
	inputs[first] = r.delta(inputs[first], source)
	return plan.JoinFrom(first, inputs, conditions)
}

// flatten returns the inputs and the conditions of a join. If it is an inner one, they include those of the inner joins beneath it that opens accepts.
func flatten(join *plan.Join, opens func(plan.Node) bool) (inputs []*plan.Node, conditions []*expr.Expr) {
	for _, input := range join.Inputs() {
		if below, ok := (*input).(*plan.Join); ok && join.Kind == ast.Inner && below.Kind == ast.Inner && opens(below) {
			more, on := flatten(below, opens)
			inputs, conditions = append(inputs, more...), append(conditions, on...)
		} else {
			inputs = append(inputs, input)
		}
	}
	return inputs, append(conditions, join.On...)
}

func nodesAt(places []*plan.Node) (nodes []plan.Node) {
	for _, place := range places {
		nodes = append(nodes, *place)
	}
	return nodes
}
