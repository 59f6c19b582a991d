package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A machine runs the operator of a [plan.Ordered], such as a pattern. That has an account of its own.
type machine struct {
	exec.Machine
	out *outlet
}

func newMachine(n *plan.Ordered, input *region, out *outlet) machine {
	m := machine{n.Operator.(exec.Starter).Start(out.c, out.need, func() error { return out.send(1) }), out}
	need := expr.Reads(n.Exprs()...).Among(plan.Written(n.Input))
	add := func() error { return m.Add(out.clock) }
	if hasJoin(n.Input) {
		// The machine may overwrite a row that the join has yet to pair with others.
		row := out.c.NewRows(need)
		add = func() error {
			row.Store(0)
			defer row.Load(0)
			return m.Add(out.clock)
		}
	}
	out.feed(input, need, add)
	return m
}

func (m machine) settle() error {
	if m.out.deadline == 0 || !m.out.passed(m.due()) {
		return nil
	}
	return m.Advance(m.out.deadline)
}

func (m machine) due() tuple.Time {
	if due, ok := m.Due(); ok {
		return due
	}
	return never
}

func (m machine) finish() error     { return m.Finish() }
func (m machine) rewind(tuple.Time) {}
func (m machine) bytes() int64      { return 0 }
