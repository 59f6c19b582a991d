package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A currentRow is the [exec.Sources] for steps that start with a node's row already in the frame.
// The zero currentRow supplies no node.
type currentRow struct {
	node  plan.Node
	needs func(expr.Slots) // called with the slots that the row must fill
}

func (e currentRow) Rows(n plan.Node, need expr.Slots, next exec.Step) exec.Step {
	if n != e.node {
		return nil
	}
	e.needs(need)
	return next
}

func (currentRow) Index(plan.Node, []*expr.Expr, expr.Slots) exec.Index { return nil }
func (currentRow) Partials(*plan.Aggregate) exec.Partials               { return nil }

// regionSources is the [exec.Sources] for steps that read what a region's sources hold, except for the node of its currentRow.
type regionSources struct {
	currentRow
	flow    *flow
	outlets map[plan.Node]*outlet
	lookups *lookups // may be nil
}

func (h regionSources) Rows(n plan.Node, need expr.Slots, next exec.Step) exec.Step {
	switch out := h.outlets[n]; {
	case out == nil || n == h.node:
		return h.currentRow.Rows(n, need, next)
	case out.buffer == nil:
		return h.flow.slidingAggregates[n.(*plan.Aggregate)].scan(next)
	default:
		return out.buffer.scan(need.Among(plan.Written(n)), next)
	}
}

func (h regionSources) Index(n plan.Node, keys []*expr.Expr, need expr.Slots) exec.Index {
	if out := h.outlets[n]; out != nil && out.buffer != nil && !h.flow.plan.plain {
		return out.buffer.index(keys, need)
	}
	if scan, ok := n.(*plan.Scan); ok && scan.Table.Persistent && h.lookups != nil {
		return h.lookups.index(scan, keys, need)
	}
	return nil
}

func (h regionSources) Partials(lower *plan.Aggregate) exec.Partials {
	return h.flow.slidingAggregates[lower].queues
}
