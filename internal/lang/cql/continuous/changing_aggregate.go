package continuous

import (
	"encoding/binary"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// A changingAggregate is an aggregate whose rows may be removed in any order.
//
// An invertible function subtracts the row. Any other can only merge, so each row is then kept as a
// member, with its own partial result. A group's members form a balanced tree, in the order in which
// they came, and each has the partial result of its subtree. A change merges those of one path again.
type changingAggregate struct {
	*exec.Grouper
	changes  *groupChanges
	flow     *flow
	node     *plan.Aggregate
	partials exec.Partials // of the lower part, if the aggregate is split
	removals bool

	totals     exec.States            // by group
	invertible []aggregate.Invertible // the totals of each call, or nil
	sizes      []int64                // by group: how many rows it has
	cells      exec.States            // by member; without members, a single one for the row in hand

	members *members // nil if none are needed
}

type members struct {
	items    lists.Pool
	byKey    chains
	key      []byte
	trees    lists.Forest
	roots    []int32     // by group
	subtrees exec.States // by member
}

func newChangingAggregate(n *plan.Aggregate, input *region, out *outlet) *changingAggregate {
	f := out.flow
	a := &changingAggregate{Grouper: f.c.NewGrouper(n), flow: f, node: n, removals: input.removes()}
	a.Keys.Own = true
	a.changes, a.totals, a.cells = newGroupChanges(n, out, a.load), a.NewStates(), a.NewStates()
	a.cells.Grow(1)
	a.grow(0)
	for _, totals := range a.totals {
		inverse, _ := totals.(aggregate.Invertible)
		a.invertible = append(a.invertible, inverse)
	}
	if keepsMembers(n, a.removals) {
		a.members = &members{subtrees: a.NewStates()}
	}
	if n.Merges == nil {
		f.feed(input, expr.Reads(n.Exprs()...), a.change)
	} else {
		f.feed(input, expr.Reads(plan.Values(n.Keys)...).With(expr.Slots{n.Merges.GroupSlot}), a.change)
		a.partials = f.slidingAggregates[n.Merges].queues
	}
	return a
}

func (a *changingAggregate) grow(group int32) {
	if int(group) >= len(a.sizes) {
		lists.Reach(&a.sizes, group, 0)
		a.totals.Grow(len(a.sizes))
	}
}

func (a *changingAggregate) change() error {
	group, err := a.Group()
	if group == none {
		return err
	}
	a.grow(group)
	a.changes.touch(group)
	a.sizes[group] += a.flow.weight
	switch {
	case !a.removals:
		err = a.Add(a.totals, int(group))
	case a.members == nil:
		err = a.Add(a.cells, 0)
		a.apply(group, 0)
		a.cells.Reset(0)
	case a.flow.weight > 0:
		err = a.addMember(group)
	default:
		a.removeMember(group)
	}
	if err != nil {
		return err
	}
	return a.flow.c.Spend(rowWork)
}

// apply adds a cell to the totals of the invertible calls, or subtracts it.
func (a *changingAggregate) apply(group, cell int32) {
	for call, inverse := range a.invertible {
		switch {
		case inverse == nil:
		case a.flow.weight > 0:
			a.totals[call].Merge(int(group), a.cells[call], int(cell))
		default:
			inverse.Subtract(int(group), a.cells[call], int(cell))
		}
	}
}

// memberKey returns what tells the row in hand from the other members: its group, and its arguments or its handle.
func (a *changingAggregate) memberKey(group int32) string {
	key := binary.AppendUvarint(a.members.key[:0], uint64(group))
	if a.partials != nil {
		key = function.AppendKey(key, a.flow.c.Frame[a.node.Merges.GroupSlot])
	}
	for call := 0; call < len(a.cells) && a.partials == nil; call++ {
		for _, v := range a.Arguments(call) {
			key = function.AppendKey(key, v)
		}
	}
	a.members.key = key
	return unsafe.String(unsafe.SliceData(key), len(key))
}

func (a *changingAggregate) addMember(group int32) (err error) {
	m := a.members
	member := m.items.Take()
	a.cells.Grow(int(member) + 1)
	m.subtrees.Grow(int(member) + 1)
	if a.partials == nil {
		err = a.Add(a.cells, int(member))
	}
	for call := 0; call < len(a.cells) && a.partials != nil; call++ {
		a.partials.MergeInto(a.cells[call], int(member), call, int(a.flow.c.Frame[a.node.Merges.GroupSlot].Int()))
	}
	m.byKey.add(a.memberKey(group), member)
	m.trees.Insert(lists.Reach(&m.roots, group, none), member, nil)
	a.apply(group, member)
	return err
}

func (a *changingAggregate) removeMember(group int32) {
	m := a.members
	member := m.byKey.first(a.memberKey(group))
	if member == none {
		return
	}
	a.apply(group, member)
	m.byKey.remove(member)
	m.trees.Remove(&m.roots[group], member)
	a.cells.Reset(int(member))
	m.subtrees.Reset(int(member))
	m.items.Release(member)
}

// summarize makes the partial results of a member's subtree.
func (a *changingAggregate) summarize(member, left, right int32) {
	for call, subtrees := range a.members.subtrees {
		if a.invertible[call] != nil {
			continue
		}
		subtrees.Reset(int(member))
		if left != none {
			subtrees.Merge(int(member), subtrees, int(left))
		}
		subtrees.Merge(int(member), a.cells[call], int(member))
		if right != none {
			subtrees.Merge(int(member), subtrees, int(right))
		}
	}
}

// load puts the row of a group in the frame, and reports whether it has one. It frees a group that has become empty.
func (a *changingAggregate) load(group int32) (bool, error) {
	root := int32(none)
	switch {
	case a.sizes[group] == 0 && a.node.Grouped:
		a.totals.Reset(int(group))
		a.Remove(int(group))
		return false, nil
	case a.node.Grouped:
		a.Keys.Load(int(group))
	}
	if a.members != nil && a.sizes[group] > 0 {
		root = a.members.roots[group]
		a.members.trees.Summarize(root, a.summarize)
	}
	for call, states := range a.totals {
		cell := group
		if root != none && a.invertible[call] == nil {
			states, cell = a.members.subtrees[call], root
		}
		if err := a.Result(call, states, int(cell)); err != nil {
			return false, a.flow.c.Skip(err)
		}
	}
	return true, nil
}

func (a *changingAggregate) settle() error { return a.changes.settle() }

func (a *changingAggregate) bytes() int64 {
	total := a.Bytes() + a.changes.bytes() + a.totals.Bytes() + a.cells.Bytes() + 8*int64(cap(a.sizes))
	if m := a.members; m != nil {
		total += m.items.Bytes() + m.byKey.bytes() + m.trees.Bytes() + m.subtrees.Bytes() + 4*int64(cap(m.roots))
	}
	return total
}
