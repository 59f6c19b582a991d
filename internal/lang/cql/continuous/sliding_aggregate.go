package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A slidingAggregate keeps an aggregate up to date as its window moves. Each group is one of some [exec.Queues],
// and a cell has the rows of a group that will leave the window together: those of one slide, or just one row.
type slidingAggregate struct {
	*exec.Grouper
	c         *exec.Context
	node      *plan.Aggregate
	queues    *exec.Queues
	unbounded bool // nothing is evicted

	groupOf []int32 // by cell
	opened  []int32 // the cells that still take rows

	open       []int32    // by group: its cell that still takes rows, or none
	live       lists.List // the groups that have admitted cells
	groupLinks lists.Links

	changes *groupChanges // nil under a plan that runs again
}

func newSlidingAggregate(c *exec.Context, t *tapPlan) *slidingAggregate {
	g, unbounded := c.NewGrouper(t.aggregate), t.scan.Window.KeepsAll()
	g.Keys.Own = true
	return &slidingAggregate{Grouper: g, c: c, node: t.aggregate, queues: g.NewQueues(!unbounded), unbounded: unbounded, live: lists.Empty()}
}

// place replaces each group number with the number of the group's open cell.
func (s *slidingAggregate) place(groups, _ []int32) {
	if len(s.open) < s.Keys.Len() {
		lists.Reach(&s.open, int32(s.Keys.Len()-1), none)
		s.queues.Grow(len(s.open))
	}
	open := s.open
	for k, g := range groups {
		if open[g] == none {
			open[g] = s.newCell(g)
		}
		groups[k] = open[g]
	}
}

// openCell is place for one group.
func (s *slidingAggregate) openCell(group int32) int32 {
	cell := [1]int32{group}
	s.place(cell[:], nil)
	return cell[0]
}

func (s *slidingAggregate) newCell(g int32) int32 {
	cell := s.queues.NewCell()
	*lists.Reach(&s.groupOf, cell, none) = g
	s.opened = append(s.opened, cell)
	return cell
}

// add counts the row in the frame in its group's open cell.
func (s *slidingAggregate) add() error {
	g, err := s.Group()
	if g == none {
		return err
	}
	return s.Add(s.queues.Cells, int(s.openCell(g)))
}

// admit closes the open cells and counts them in the results. It returns
// those that must later be evicted, in a slice that is valid until the next row.
func (s *slidingAggregate) admit() []int32 {
	opened := s.opened
	s.opened = opened[:0]
	for _, cell := range opened {
		group := s.groupOf[cell]
		if s.changes != nil {
			s.changes.touch(group)
		}
		s.open[group] = none
		if s.queues.Empty(group) {
			s.groupLinks.Push(&s.live, group)
		}
		s.queues.Admit(group, cell)
	}
	if s.unbounded {
		return nil
	}
	return opened
}

// evict removes a cell from its group. It must not be called while any cell is open.
func (s *slidingAggregate) evict(cell int32) error {
	group := s.groupOf[cell]
	if s.changes != nil {
		s.changes.touch(group)
	}
	s.queues.Evict(group, cell)
	if s.queues.Empty(group) {
		s.groupLinks.Remove(&s.live, group)
		s.Remove(int(group))
	}
	return nil
}

// scan returns the step that yields every group.
func (s *slidingAggregate) scan(next exec.Step) exec.Step {
	return func() error {
		if s.live.First == none {
			return s.yield(none, next)
		}
		for group := s.live.First; group != none; group = s.groupLinks[group].Next {
			if err := s.yield(group, next); err != nil {
				return err
			}
		}
		return nil
	}
}

func (s *slidingAggregate) yield(group int32, next exec.Step) error {
	if ok, err := s.load(group); !ok {
		return err
	}
	return next()
}

// load puts the row of a group in the frame, and reports whether it has one.
func (s *slidingAggregate) load(group int32) (bool, error) {
	if group != none && s.queues.Empty(group) {
		group = none
	}
	if err := s.c.Tick(1); err != nil || group == none && s.node.Grouped {
		return false, err
	}
	if group != none {
		s.Keys.Load(int(group))
	}
	if s.node.GroupSlot != 0 {
		s.c.Frame[s.node.GroupSlot] = tuple.IntValue(int64(group))
	} else if err := s.queues.Results(s.Calls, group); err != nil {
		return false, s.c.Skip(err)
	}
	return true, nil
}

// sendTo returns the operator that sends the changes of the groups.
func (s *slidingAggregate) sendTo(out *outlet) operator {
	s.queues.Grow(1)
	s.changes = newGroupChanges(s.node, out, s.load)
	return s.changes
}

func (s *slidingAggregate) bytes() int64 {
	return s.Bytes() + s.queues.Bytes() + s.groupLinks.Bytes() + 8*int64(cap(s.groupOf)) + 4*int64(cap(s.open))
}
