package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A mirror finds the changes of a node that reads only persistent tables. It runs the node again, and compares that with its buffer.
type mirror struct {
	out  *outlet
	run  exec.Step
	seen []uint32 // by row: the last run that gave it, or 0 if the row is free
	runs uint32
}

func (f *flow) newMirror(n plan.Node, out *outlet) *mirror {
	m := &mirror{out: out}
	f.c.Sources = nil
	m.run = f.c.Build(n, out.need, m.match)
	return m
}

// match pairs the row in the frame with an equal one of the buffer that has no partner yet, or else adds it.
func (m *mirror) match() error {
	buffer := m.out.buffer
	row, err := buffer.find()
	if err != nil {
		return err
	}
	if row != none && m.seen[row] != m.runs {
		buffer.values.moveToBack(row) // so that the first of equal rows is always one with no partner
		m.seen[row] = m.runs
		return nil
	}
	if row, err = buffer.add(); err != nil {
		return err
	}
	*lists.Reach(&m.seen, row, 0) = m.runs
	return m.out.pass(1)
}

func (m *mirror) sync() error {
	defer m.out.c.TablesChanged()
	m.runs = max(m.runs+1, 1)
	if err := m.run(); err != nil {
		return err
	}
	for row, seen := range m.seen {
		if seen == 0 || seen == m.runs {
			continue
		}
		m.seen[row] = 0
		if err := m.out.withdraw(int32(row)); err != nil {
			return err
		}
	}
	return nil
}
