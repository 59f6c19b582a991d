package continuous

import (
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// maintains reports whether a node's result can be kept up to date by changes, and is not cheaper to compute again.
func (p *Plan) maintains(n plan.Node) bool {
	return !p.plain && len(plan.Free(n)) == 0 && overlaps(n, p.slide) && p.incremental(n)
}

// overlaps reports whether most rows under a node are still in their windows at the next slide.
func overlaps(n plan.Node, slide time.Duration) bool {
	return slide == 0 || !slices.ContainsFunc(streams(n), func(s *plan.Scan) bool {
		return !s.Window.KeepsAll() && s.Window.Range/minOverlap < slide
	})
}

// incremental reports whether every row that a node gives can be given again, alike, in order to remove it.
func (p *Plan) incremental(n plan.Node) bool {
	switch {
	case !plan.ReadsStream(n):
		return !plan.ReadsClock(n)
	case streamUnder(n) != nil || plan.FollowsTime(n):
		return true
	case !timeless(n.Exprs()):
		return false
	}
	switch n := n.(type) {
	case *plan.Aggregate:
		if canSlide(n) {
			return n.GroupSlot == 0 // the handles of a split aggregate are for its upper part alone
		}
		// With a slide, partial results are joined with tables more cheaply than rows are.
		withTables := p.slide > 0 && len(streams(n)) == 1 && readsTables(n)
		if n.Repeat || withTables || slices.ContainsFunc(n.Calls, func(call plan.Call) bool { return call.Ordered }) && hasSort(n) {
			return false
		}
	case *plan.Over:
		if n.InputAppends {
			return true
		}
	case *plan.Join:
		if n.ByPrefix && n.Kind != ast.Inner {
			return false
		}
	case *plan.Limit:
		if _, sorted := n.Input.(*plan.Sort); !sorted || n.Count == nil {
			return false
		}
	}
	return !slices.ContainsFunc(n.Exprs(), (*expr.Expr).Volatile) &&
		!slices.ContainsFunc(n.Inputs(), func(input *plan.Node) bool { return !p.incremental(*input) })
}

func has[T plan.Node](root plan.Node) bool {
	for n := range plan.All(root) {
		if _, ok := n.(T); ok {
			return true
		}
	}
	return false
}

func hasSort(n plan.Node) bool { return has[*plan.Sort](n) }
func hasJoin(n plan.Node) bool { return has[*plan.Join](n) }

func readsTables(n plan.Node) bool {
	return slices.ContainsFunc(plan.Scans(n), func(s *plan.Scan) bool { return s.Table.Persistent })
}

// planViews finds the sources of a plan that runs again: the largest parts that are worth keeping up to
// date. If shown is set, the node's rows are those of the result, so to keep them costs no more than to emit them.
func (p *Plan) planViews(place *plan.Node, shown bool) {
	n := *place
	if !plan.ReadsStream(n) {
		return
	}
	if limit, ok := n.(*plan.Limit); ok && p.maintains(n) {
		*place = rankedLimit(limit)
		n = *place
	}
	a, aggregates := n.(*plan.Aggregate)
	over, ranks := n.(*plan.Over)
	switch {
	case streamUnder(n) != nil, aggregates && !p.plain && a.Closing == nil && canSlide(a),
		plan.FollowsTime(n), ranks && over.InputAppends, reduces(n) && p.maintains(n):
		p.add(p.top, p.planSource(place), true)
		return
	case shown && hasJoin(n) && !hasSort(n) && len(streams(n)) > 1 && p.maintains(n):
		p.add(p.top, p.planCopy(place), true)
		return
	}
	if aggregates && !p.plain {
		p.split(a, &a.Input, false)
	}
	if !p.plain {
		p.deduplicate(n)
	}
	switch n.(type) {
	case *plan.Project, *plan.Sort:
	default:
		shown = false
	}
	for _, input := range n.Inputs() {
		p.planViews(input, shown)
	}
	for _, subquery := range plan.Subqueries(n) {
		p.planViews(&subquery.Root, false)
	}
}

// reduces reports whether a node gives no more rows than one of its inputs has.
func reduces(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Aggregate:
		return true
	case *plan.Over:
		return n.OnlyCounts()
	case *plan.Combine:
		return n.Op != ast.Union
	case *plan.Join:
		return n.Test != plan.NoTest
	default:
		return false
	}
}

// rankedLimit returns ORDER BY with LIMIT as a ranking that keeps the top rows, and a sort of those.
func rankedLimit(limit *plan.Limit) plan.Node {
	sort := limit.Input.(*plan.Sort)
	top := &plan.Over{Input: sort.Input, Order: sort.Keys, Limit: &plan.Limit{Count: limit.Count, Offset: limit.Offset}}
	return &plan.Sort{Input: top, Keys: sort.Keys}
}
