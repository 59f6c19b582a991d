package exec

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

func (c *Context) combine(n *plan.Combine, next Step) Step {
	side := func(input plan.Node, columns []*expr.Expr, next Step) Step {
		return c.Build(input, expr.Reads(columns...), c.Assign(n.Slots, columns, next))
	}
	if n.Op == ast.Union {
		return sequence(side(n.Left, n.LeftColumns, next), side(n.Right, n.RightColumns, next))
	}
	right := c.NewBag(n.Slots)
	count := side(n.Right, n.RightColumns, func() error {
		_, err := right.Add(1)
		return err
	})
	var filter Step
	if n.All {
		// Each left row consumes one equal right row, while any remain.
		filter = func() error {
			left, err := right.Add(-1)
			if err != nil || (left >= 0) != (n.Op == ast.Intersect) {
				return err
			}
			return next()
		}
	} else {
		filter = func() error {
			wanted := (right.Count() > 0) == (n.Op == ast.Intersect)
			if !wanted {
				return nil
			}
			// Change the row's count so that its duplicates are rejected.
			change := int64(1)
			if n.Op == ast.Intersect {
				change = -right.Count()
			}
			if _, err := right.Add(change); err != nil {
				return err
			}
			return next()
		}
	}
	reset := func() error {
		right.Reset()
		return nil
	}
	return sequence(reset, count, side(n.Left, n.LeftColumns, filter))
}

func sequence(steps ...Step) Step {
	return func() error {
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	}
}
