package continuous

import (
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// closingGroups are the groups of an aggregate that emits each of them once, and then forgets it.
type closingGroups struct {
	*exec.Grouper
	out    *outlet
	states exec.States
	isOpen []bool // by group
}

func newClosingGroups(n *plan.Aggregate, out *outlet) closingGroups {
	g := out.c.NewGrouper(n)
	g.Keys.Own = true
	return closingGroups{Grouper: g, out: out, states: g.NewStates()}
}

// add counts the row in the frame. It returns its group, or none if it is skipped, and whether that is new.
func (g *closingGroups) add() (group int32, isNew bool, err error) {
	if group, err = g.Group(); group == none {
		return none, false, err
	}
	isNew = g.open(group)
	if isNew {
		err = g.out.c.Spend(rowWork)
	}
	if err == nil {
		err = g.Add(g.states, int(group))
	}
	return group, isNew, err
}

func (g *closingGroups) open(group int32) (isNew bool) {
	isOpen := lists.Reach(&g.isOpen, group, false)
	if isNew, *isOpen = !*isOpen, true; isNew {
		g.states.Grow(len(g.isOpen))
	}
	return isNew
}

func (g *closingGroups) close(group int32) error {
	g.Keys.Load(int(group))
	err := g.Results(g.states, int(group))
	g.states.Reset(int(group))
	g.Remove(int(group))
	g.isOpen[group] = false
	if err != nil {
		return g.out.c.Skip(err)
	}
	return g.out.send(1)
}

func (g *closingGroups) bytes() int64 { return g.Bytes() + g.states.Bytes() + int64(cap(g.isOpen)) }

func newClosingAggregate(n *plan.Aggregate, input *region, out *outlet) operator {
	window, need := n.Closing.Window, expr.Reads(n.Exprs()...)
	if window != nil && window.Window.Kind == ast.TumblingRows {
		return newTumblingAggregate(n, input, out)
	}
	if scan, direct := n.Input.(*plan.Scan); direct && window == nil && timeless(n.Exprs()) && out.plan.takesBatches(scan) {
		return newBatchedAggregate(n, input, out)
	}
	a := &timedAggregate{closingGroups: newClosingGroups(n, out), ends: out.newBucketEnds(n.Closing.Buckets)}
	if window != nil {
		a.gap = window.Window.Range
	}
	out.feed(input, need, a.take)
	return a
}

// A timedAggregate closes a group when its bucket or its session ends.
type timedAggregate struct {
	closingGroups
	agenda lists.Agenda
	ends   bucketEnds

	gap     time.Duration // of a session, or 0
	lastRow []tuple.Time  // by group, in sessions
}

func (a *timedAggregate) take() error {
	group, isNew, err := a.add()
	switch {
	case group == none:
	case a.gap > 0:
		*lists.Reach(&a.lastRow, group, 0) = a.out.clock
		if isNew {
			a.agenda.Push(a.out.clock.Add(a.gap), group)
		}
	case isNew:
		a.agenda.Push(a.ends.deadline(a.Keys.Row(int(group))), group)
	}
	return err
}

func (a *timedAggregate) settle() error {
	for a.out.passed(a.agenda.Due()) {
		group := a.agenda.Pop()
		// A session's deadline is moved only when it comes, and not for every row.
		if a.gap > 0 && !a.out.passed(min(a.lastRow[group].Add(a.gap), never-1)) {
			a.agenda.Push(a.lastRow[group].Add(a.gap), group)
		} else if err := a.close(group); err != nil {
			return err
		}
	}
	return nil
}

func (a *timedAggregate) due() tuple.Time { return a.agenda.Due() }
func (a *timedAggregate) finish() error   { return nil }

// rewind leaves a bucket open, since the clock may come back to it.
func (a *timedAggregate) rewind(now tuple.Time) {
	if a.gap > 0 {
		a.agenda.Hasten(now.Add(a.gap))
		for group := range a.lastRow {
			a.lastRow[group] = min(a.lastRow[group], now)
		}
	}
}

func (a *timedAggregate) bytes() int64 {
	return a.closingGroups.bytes() + a.agenda.Bytes() + 8*int64(cap(a.lastRow))
}

// A batchedAggregate is a timedAggregate straight over a scan. It takes all the rows of a batch that share
// their buckets at once, and a column at a time: the keys that are buckets are then parameters.
type batchedAggregate struct {
	timedAggregate
	keys     []tuple.Value // of the rows in hand; only those that are buckets are set
	slots    []int         // of each key
	deadline tuple.Time
}

// takesBatches reports whether nothing else in the query needs to see a scan's rows one by one.
func (p *Plan) takesBatches(scan *plan.Scan) bool {
	others := slices.ContainsFunc(streams(p.query.Root), func(s *plan.Scan) bool { return s != scan && p.inputOf(s) == p.inputOf(scan) })
	return p.mode == byMatch && !p.plain && !others
}

func newBatchedAggregate(n *plan.Aggregate, input *region, out *outlet) *batchedAggregate {
	fixed, scan := *n, n.Input.(*plan.Scan)
	fixed.Keys = slices.Clone(n.Keys)
	for _, b := range n.Closing.Buckets {
		key := &fixed.Keys[b.Key]
		key.Expr = &expr.Expr{Op: expr.Param, Type: key.Expr.Type, Slot: key.Slot}
	}
	a := &batchedAggregate{keys: make([]tuple.Value, len(n.Keys)), slots: plan.Targets(n.Keys)}
	a.closingGroups, a.ends = newClosingGroups(&fixed, out), out.newBucketEnds(n.Closing.Buckets)
	out.feed(input, nil, a.take) // This makes the tap, which then passes no single rows.
	t := out.tapOf(scan)
	a.Vectorise(t.selector, a.place)
	t.batches = a.takeBatch
	return a
}

// takeBatch takes some of the rows in [from, to), and returns where it stopped.
func (a *batchedAggregate) takeBatch(rows *tuple.Batch, from, to int) (int, error) {
	for i, b := range a.ends.buckets {
		key, err := a.ends.readers[i].at(rows.Time(from))
		if err != nil {
			return from + 1, a.out.c.Skip(err)
		}
		a.keys[b.Key], a.out.c.Frame[a.slots[b.Key]] = key, key
	}
	a.deadline = a.ends.deadline(a.keys)
	to = columnar.FirstAt(rows, from+1, to, a.deadline)
	if rows.Time(from) < a.out.clock { // The deadline of a row that is behind the clock says nothing of its bucket's end.
		to = from + 1
	}
	return to, a.AddBatch(a.states, rows, from, to, a.out.charge)
}

func (a *batchedAggregate) place(groups, _ []int32) {
	for _, group := range groups {
		if a.open(group) {
			a.agenda.Push(a.deadline, group)
		}
	}
}

// A tumblingAggregate closes the groups of a partition whenever that has had so many rows. As in any window
// of rows, one that the filter rejects still counts.
type tumblingAggregate struct {
	closingGroups
	size   int64
	loader *exec.Loader
	keys   *exec.Keys
	slot   int // of the row's partition, which is one more key of its group

	numbers    exec.Numbers
	partitions []tumble
	links      lists.Links // by group
	current    int32       // the partition of the row in hand, or none
}

type tumble struct {
	rows   int64
	groups lists.List
}

func newTumblingAggregate(n *plan.Aggregate, input *region, out *outlet) *tumblingAggregate {
	c, scan := out.c, n.Closing.Window
	keyed, w := *n, scan.Window
	keyed.Keys = append(slices.Clone(n.Keys), plan.Assignment{Slot: n.Closing.Slot, Expr: &expr.Expr{Op: expr.Column, Type: tuple.Int, Slot: n.Closing.Slot}})
	a := &tumblingAggregate{
		closingGroups: newClosingGroups(&keyed, out), size: w.Rows, slot: n.Closing.Slot, current: none,
		loader: c.NewLoader(scan, expr.Reads(w.Partition...)), keys: c.NewKeys(w.Partition),
	}
	out.feed(input, expr.Reads(n.Exprs()...), a.take)
	out.tapOf(scan).observe = a.count
	return a
}

func (a *tumblingAggregate) count(rows *tuple.Batch, row int) error {
	a.loader.Load(rows, row)
	key, err := a.keys.Encode()
	if err != nil {
		return a.out.c.Skip(err)
	}
	number, _ := a.numbers.Add(key)
	a.current = int32(number)
	lists.Reach(&a.partitions, a.current, tumble{groups: lists.Empty()}).rows++
	a.out.c.Frame[a.slot] = tuple.IntValue(int64(number))
	return a.out.c.Spend(int64(len(key)))
}

func (a *tumblingAggregate) take() error {
	if a.current == none {
		return nil
	}
	group, isNew, err := a.add()
	if isNew {
		a.links.Push(&a.partitions[a.current].groups, group)
	}
	return err
}

func (a *tumblingAggregate) settle() error {
	partition := a.current
	a.current = none
	if partition == none || a.partitions[partition].rows < a.size {
		return nil
	}
	return a.closePartition(partition)
}

func (a *tumblingAggregate) closePartition(number int32) error {
	groups := a.partitions[number].groups
	a.partitions[number] = tumble{groups: lists.Empty()}
	a.numbers.Remove(int(number))
	for group := groups.First; group != none; group = a.links[group].Next {
		if err := a.close(group); err != nil {
			return err
		}
	}
	return nil
}

func (a *tumblingAggregate) finish() error {
	for number, partition := range a.partitions {
		if partition.rows == 0 {
			continue
		}
		if err := a.closePartition(int32(number)); err != nil {
			return err
		}
	}
	return nil
}

func (a *tumblingAggregate) due() tuple.Time   { return never }
func (a *tumblingAggregate) rewind(tuple.Time) {}

func (a *tumblingAggregate) bytes() int64 {
	return a.closingGroups.bytes() + a.numbers.Bytes() + a.links.Bytes() + 16*int64(cap(a.partitions))
}
