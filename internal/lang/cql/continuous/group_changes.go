package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// groupChanges sends the changes of an aggregate's result: for each group that was touched, its new row and the removal of its old one.
type groupChanges struct {
	out  *outlet
	load func(group int32) (bool, error) // puts a group's row in the frame, if it has one
	// partial says that a row is a handle to the group's states, and so stands for something new although it looks the same.
	partial bool

	sent    *exec.Rows // by group
	states  []groupState
	touched []int32
}

type groupState struct{ isSent, isTouched bool }

func newGroupChanges(n *plan.Aggregate, out *outlet, load func(int32) (bool, error)) *groupChanges {
	g := &groupChanges{out: out, load: load, partial: n.GroupSlot != 0 && len(n.Calls) > 0, sent: out.c.NewRows(out.need.Among(expr.SetOf(n.Results()...)))}
	if !n.Grouped {
		g.touch(0) // it has a row from the start
	}
	return g
}

func (g *groupChanges) touch(group int32) {
	if state := lists.Reach(&g.states, group, groupState{}); !state.isTouched {
		state.isTouched, g.touched = true, append(g.touched, group)
	}
}

func (g *groupChanges) settle() error {
	for _, group := range g.touched {
		if err := g.send(group); err != nil {
			return err
		}
	}
	g.touched = g.touched[:0]
	return nil
}

func (g *groupChanges) send(group int32) error {
	row, wasSent := int(group), g.states[group].isSent
	exists, err := g.load(group)
	g.states[group] = groupState{isSent: exists}
	if err != nil || !exists && !wasSent || exists && wasSent && !g.partial && g.sent.InFrame(row) {
		return err
	}
	// The new row goes first, so that a group above this one is not emptied only to be made again.
	if exists {
		if err := g.out.send(1); err != nil {
			return err
		}
	}
	g.sent.Grow(row + 1)
	g.sent.Swap(row)
	if !exists {
		g.sent.Clear(row)
	}
	if !wasSent {
		return nil
	}
	return g.out.send(-1)
}

func (g *groupChanges) bytes() int64 {
	return g.sent.Bytes() + 2*int64(cap(g.states)) + 4*int64(cap(g.touched))
}
