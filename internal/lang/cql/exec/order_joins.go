package exec

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A star is some inner joins, one over another, whose keys all come from the rows beneath the lowest.
//
// For each such row it first looks up every join's key, following an [Order], and drops the row at the first that
// has no match. The joins then pair their rows in the planned order, so the result comes in the same order as ever.
type star struct {
	joins []*join // from the bottom up
}

// canProbeEarly reports whether it is the same to look a join's key up sooner, or not at all for a row that is dropped.
func canProbeEarly(n *plan.Join) bool {
	evaluated := n.On
	if scan, ok := n.Right.(*plan.Scan); ok {
		evaluated = slices.Concat(evaluated, scan.Filter)
	}
	return n.Kind == ast.Inner && !n.ByPrefix && len(n.Probe) > 0 && !slices.ContainsFunc(evaluated, (*expr.Expr).CanFail)
}

// admits reports whether a join beneath those of the star can be one of them.
func (s *star) admits(below *plan.Join) bool {
	written := plan.Written(below.Right)
	return canProbeEarly(below) && !slices.ContainsFunc(s.joins, func(j *join) bool {
		return !canProbeEarly(j.Join) || expr.Reads(j.Probe...).Meets(written)
	})
}

// buildLeft returns the step that gives the lowest join of a star its left rows. That side may turn out to have more of the star.
func (c *Context) buildLeft(s *star, need expr.Slots) Step {
	lowest := s.joins[0]
	if below, ok := lowest.Left.(*plan.Join); ok && c.Adapts && s.admits(below) {
		if supplied := c.supplied(below, need, lowest.match); supplied != nil {
			return supplied
		}
		return c.join(below, need, lowest.match, s)
	}
	if len(s.joins) == 1 {
		return c.Build(lowest.Left, need, lowest.match)
	}
	var names []string
	for _, j := range s.joins {
		names = append(names, j.Equalities())
	}
	order, probe := c.newOrder("the join looks up", names), s.probe
	return c.Build(lowest.Left, need, func() error {
		matches, err := order.try(1, probe)
		// After an error, the joins find out for themselves whether the row gets as far as that.
		for _, j := range s.joins {
			j.probed = err == nil
		}
		if !matches && err == nil {
			return nil
		}
		return lowest.match()
	})
}

func (s *star) probe(number int, _ bool) (passed int, err error) {
	j := s.joins[number]
	key, err := j.probe.Encode()
	if err != nil || j.probe.HasNull() {
		return 0, err
	}
	if j.first, err = j.index.First(key, j.probe.Values); j.first == None {
		return 0, err
	}
	return 1, err
}
