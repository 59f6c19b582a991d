package continuous

import (
	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
)

// An entrance is the [exec.Sources] of steps that start with the row of a node already in the frame.
type entrance struct {
	node  plan.Node
	needs func(expr.Slots) // is told which slots that row must have
}

func (e entrance) Rows(n plan.Node, need expr.Slots, next exec.Step) exec.Step {
	if n != e.node {
		return nil
	}
	e.needs(need)
	return next
}

func (entrance) Index(plan.Node, []*expr.Expr, expr.Slots) exec.Index { return nil }
func (entrance) Partials(*plan.Aggregate) exec.Partials               { return nil }

// held is the [exec.Sources] of steps that read what the taps hold, after any entrance.
type held struct {
	entrance
	taps    map[plan.Node]*tap // by their top nodes
	plain   bool
	lookups *lookups // may be nil
}

func (h held) Rows(n plan.Node, need expr.Slots, next exec.Step) exec.Step {
	switch t := h.taps[n]; {
	case t == nil || n == h.node:
		return h.entrance.Rows(n, need, next)
	case t.slider != nil:
		return t.slider.scan(next)
	default:
		return t.buffer.scan(need.Among(plan.Written(n)), next)
	}
}

func (h held) Index(n plan.Node, keys []*expr.Expr, need expr.Slots) exec.Index {
	if t := h.taps[n]; t != nil && t.buffer != nil && !h.plain {
		return t.buffer.index(keys, need)
	}
	if scan, ok := n.(*plan.Scan); ok && h.lookups != nil {
		return h.lookups.index(scan, keys, need)
	}
	return nil
}

func (h held) Partials(lower *plan.Aggregate) exec.Partials { return h.taps[lower].slider }
