package continuous

import (
	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/exec"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A slider keeps an aggregate up to date as its window moves, in constant time for each cell.
//
// A cell is the partial result of some rows of one group that will leave the window together:
// those of one slide, or just one row. It is merged into its group's total when it is admitted.
// If the aggregate is invertible, it is subtracted again when it is evicted.
//
// Any other aggregate treats a group's cells as two stacks. The total covers only the newer
// ones. Each older cell has been merged with all the older cells after it, so the oldest covers
// them all, and the result is that merged with the total. When the older cells have run out,
// the newer ones become the older.
type slider struct {
	*exec.Grouper
	c    *exec.Context
	node *plan.Aggregate

	cells, totals, scratch exec.States
	invertible             []aggregate.Invertible // the totals of each call, or nil
	stacked                bool                   // some call needs the two stacks
	endless                bool                   // nothing is evicted

	items     pool
	groupOf   []int32 // by cell
	cellLinks links
	opened    []int32 // the cells that still take rows

	groups     []group
	open       []int32 // by group: its cell that still takes rows, or none
	live       list    // the groups that have been admitted to
	groupLinks links

	// beforeChange, if set, is told of a group before its result changes.
	beforeChange func(group int32)
}

type group struct {
	count, older int32 // of its cells
	cells        list  // oldest first; kept only if stacked
}

func newSlider(c *exec.Context, t *tapPlan) *slider {
	g := c.NewGrouper(t.aggregate)
	g.Keys.Own = true
	s := &slider{
		Grouper: g, c: c, node: t.aggregate, cells: g.NewStates(), totals: g.NewStates(), scratch: g.NewStates(),
		endless: t.scan.Window.Kind == ast.UnboundedWindow, live: emptyList(),
	}
	s.scratch.Grow(1)
	for _, totals := range s.totals {
		invertible, ok := totals.(aggregate.Invertible)
		s.invertible, s.stacked = append(s.invertible, invertible), s.stacked || !ok && !s.endless
	}
	return s
}

// place replaces the number of each group by that of its open cell.
func (s *slider) place(groups []int32) {
	if len(s.groups) < s.Keys.Len() {
		for len(s.groups) < s.Keys.Len() {
			s.groups, s.open = append(s.groups, group{cells: emptyList()}), append(s.open, none)
		}
		s.totals.Grow(len(s.groups))
	}
	open := s.open
	for k, g := range groups {
		if open[g] == none {
			open[g] = s.newCell(g)
		}
		groups[k] = open[g]
	}
}

func (s *slider) newCell(g int32) int32 {
	cell := s.items.take()
	if int(cell) == len(s.groupOf) {
		s.groupOf = append(s.groupOf, g)
		s.cells.Grow(len(s.groupOf))
	}
	s.groupOf[cell] = g
	s.opened = append(s.opened, cell)
	return cell
}

// add counts the row in the frame in its group's open cell.
func (s *slider) add() error {
	g, err := s.Group()
	if err != nil {
		return err
	}
	cell := [1]int32{int32(g)}
	s.place(cell[:])
	return s.Add(s.cells, int(cell[0]))
}

// admit closes the open cells and counts them in the results. It returns
// those that must later be evicted, in a slice that is valid until the next row.
func (s *slider) admit() []int32 {
	opened := s.opened
	s.opened = opened[:0]
	for _, cell := range opened {
		number := s.groupOf[cell]
		if s.beforeChange != nil {
			s.beforeChange(number)
		}
		g := &s.groups[number]
		if s.open[number] = none; g.count == 0 {
			s.groupLinks.push(&s.live, number)
		}
		for call, totals := range s.totals {
			totals.Merge(int(number), s.cells[call], int(cell))
		}
		if s.endless {
			g.count = 1
			s.release(cell)
		} else if g.count++; s.stacked {
			s.cellLinks.push(&g.cells, cell)
		}
	}
	if s.endless {
		return nil
	}
	return opened
}

func (s *slider) release(cell int32) {
	s.cells.Reset(int(cell))
	s.items.give(cell)
}

// evict must not be called while a cell is open.
func (s *slider) evict(cell int32) error {
	number := s.groupOf[cell]
	if s.beforeChange != nil {
		s.beforeChange(number)
	}
	g := &s.groups[number]
	if s.stacked {
		if g.older == 0 {
			s.flip(number)
		}
		s.cellLinks.remove(&g.cells, cell)
		g.older--
	}
	if g.count--; g.count == 0 {
		s.totals.Reset(int(number))
		s.groupLinks.remove(&s.live, number)
		s.Remove(int(number))
	} else {
		for call, totals := range s.invertible {
			if totals != nil {
				totals.Subtract(int(number), s.cells[call], int(cell))
			}
		}
	}
	s.release(cell)
	return nil
}

// flip makes a group's newer cells the older ones.
func (s *slider) flip(number int32) {
	g := &s.groups[number]
	for call, cells := range s.cells {
		if s.invertible[call] != nil {
			continue
		}
		for later := g.cells.last; later != g.cells.first; later = s.cellLinks[later].previous {
			cells.Merge(int(s.cellLinks[later].previous), cells, int(later))
		}
		s.totals[call].Reset(int(number))
	}
	g.older = g.count
}

// MergeInto implements [exec.Partials].
func (s *slider) MergeInto(to aggregate.States, cell, call, number int) {
	if g := s.groups[number]; g.older > 0 && s.invertible[call] == nil {
		to.Merge(cell, s.cells[call], int(g.cells.first))
	}
	to.Merge(cell, s.totals[call], number)
}

// scan returns the step that yields every group.
func (s *slider) scan(next exec.Step) exec.Step {
	return func() error {
		if s.live.first == none {
			return s.yield(none, next)
		}
		for number := s.live.first; number != none; number = s.groupLinks[number].next {
			if err := s.yield(number, next); err != nil {
				return err
			}
		}
		return nil
	}
}

// yield puts the row of a group in the frame and calls next, if the group has a row.
func (s *slider) yield(number int32, next exec.Step) error {
	empty := number == none || s.groups[number].count == 0
	if err := s.c.Tick(1); err != nil || empty && s.node.Grouped {
		return err
	}
	if !empty {
		s.Keys.Load(int(number))
	}
	if s.node.GroupSlot != 0 {
		s.c.Frame[s.node.GroupSlot] = tuple.IntValue(int64(number))
		return next()
	}
	for call, states := range s.totals {
		cell := int(number)
		if empty || s.groups[number].older > 0 && s.invertible[call] == nil {
			states, cell = s.scratch[call], 0
			if states.Reset(0); !empty {
				s.MergeInto(states, 0, call, int(number))
			}
		}
		if err := s.Result(call, states, cell); err != nil {
			return err
		}
	}
	return next()
}

func (s *slider) bytes() int64 {
	return s.Bytes() + s.cells.Bytes() + s.totals.Bytes() + s.cellLinks.bytes() + s.groupLinks.bytes() +
		12*int64(cap(s.groupOf)) + 20*int64(cap(s.groups))
}
