package pattern

import (
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// Exprs implements [plan.Operator].
func (p *Program) Exprs() []*expr.Expr {
	list := plan.Values(p.Keys)
	for variable := range p.Variables {
		list = append(list, p.exprsOf(variable)...)
	}
	for _, lag := range p.Lags {
		list = append(list, lag.Value)
	}
	return list
}

// Writes implements [plan.Operator].
func (p *Program) Writes() []int {
	slots := plan.Targets(p.Keys)
	for i := range p.Captures {
		slots = append(slots, p.Captures[i].Slot)
	}
	for _, lag := range p.Lags {
		slots = append(slots, lag.Slot)
	}
	return slots
}

// Copies implements [plan.Operator].
func (p *Program) Copies() []plan.Assignment { return slices.Clone(p.Keys) }

// Reach implements [plan.Operator]. Unless matches may overlap, each decides where the next can start, however long ago the first was.
func (p *Program) Reach() time.Duration {
	if p.Within == 0 || !p.Overlap || p.looksBack() {
		return plan.Forever
	}
	return p.Within
}

// Wait implements [plan.Operator].
func (p *Program) Wait() time.Duration { return p.Within }

// Start implements [exec.Starter].
func (p *Program) Start(c *exec.Context, _ expr.Slots, yield exec.Step) exec.Machine {
	return newMatcher(p, c, yield)
}
