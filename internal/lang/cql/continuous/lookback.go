package continuous

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A lookback gives each row with window functions that need only earlier rows, and their peers.
// It keeps no row, but for each partition a count and the partial results that are still in a frame.
type lookback struct {
	out    *outlet
	node   *plan.Over
	keys   *exec.Keys
	frames []*trailingFrame

	numbers    exec.Numbers
	partitions []trail
	lastKeys   *exec.Rows // by partition: the keys of the order in its last row
	order      []tuple.Value

	// A partition is freed when its bucket ends, or when it has been idle for so long that its frames are empty.
	ends    bucketEnds
	maxIdle time.Duration
	idle    lists.Agenda

	// Rows wait here, if they must, until all those with the same first key have come.
	held    *exec.Rows
	items   lists.Pool
	clock   *clockReader
	waiting lists.Agenda
	ready   []heldRow
}

type trail struct {
	place   exec.Place // of its last row; Size is the number of rows
	lastRow tuple.Time
	end     tuple.Time
}

type heldRow struct{ row, partition int32 }

// A trailingFrame has, for each partition, a cell for each row that is in the frame or has yet to reach it.
type trailingFrame struct {
	plan.Frame
	calls  *exec.Calls
	queues *exec.Queues

	tails     []frameTail // by partition
	links     lists.Links // by cell
	positions []int64     // by cell
}

type frameTail struct {
	cells   lists.List
	pending int32 // the first cell that is not yet in the frame, or none
}

func newLookback(n *plan.Over, input *region, out *outlet) *lookback {
	c := out.c
	order := exec.KeysFirst(n.Order, nil)
	l := &lookback{
		out: out, node: n, keys: c.NewKeys(n.Partition), lastKeys: c.NewRows(order), order: make([]tuple.Value, len(order)),
		ends: out.newBucketEnds(n.Lookback.Buckets), maxIdle: plan.AddReach(n.Lookback.Span, plan.Wait(n)),
	}
	l.lastKeys.Own = true
	for _, framed := range n.Frames {
		f := &trailingFrame{Frame: framed.Frame, calls: c.NewCalls(framed.Calls)}
		f.queues = f.calls.NewQueues(!f.Start.Unbounded)
		l.frames = append(l.frames, f)
	}
	need, take := out.need.With(expr.Reads(n.Exprs()...)).Among(plan.Written(n.Input)), l.takeNow
	if n.Lookback.Holds {
		l.held, l.clock, take = c.NewRows(exec.KeysFirst(n.Order, need)), out.newClockReader(*n.Lookback.Order), l.hold
		l.held.Own = true
	}
	out.feed(input, need, take)
	return l
}

// partition returns the number of the partition of the row in the frame, and makes it if it is new.
func (l *lookback) partition() (int32, error) {
	key, err := l.keys.Encode()
	if err != nil {
		return none, err
	}
	n, isNew := l.numbers.Add(key)
	number := int32(n)
	p := lists.Reach(&l.partitions, number, trail{})
	p.lastRow = l.out.clock
	if isNew {
		p.place, p.end = exec.Place{}, l.ends.deadline(l.keys.Values)
		if l.node.Lookback.Holds { // its last rows may be held beyond the end of its bucket
			p.end = p.end.Add(l.clock.Wait())
		}
		if end := l.end(p); end != never {
			l.idle.Push(end, number)
		}
		for _, f := range l.frames {
			lists.Reach(&f.tails, number, frameTail{lists.Empty(), none})
			f.queues.Grow(len(f.tails))
		}
	}
	return number, l.out.c.Spend(rowWork + int64(len(key)))
}

// end returns the watermark at which a partition can be freed, or never.
func (l *lookback) end(p *trail) tuple.Time {
	if l.maxIdle == plan.Forever {
		return p.end
	}
	return min(p.end, p.lastRow.Add(l.maxIdle).Add(1))
}

func (l *lookback) takeNow() error {
	number, err := l.partition()
	if err == nil {
		err = l.enter(number)
	}
	if err != nil {
		return err
	}
	return l.send(number, l.partitions[number].place.Index)
}

// enter gives the row in the frame its place, and its cell for each frame.
func (l *lookback) enter(number int32) error {
	place := &l.partitions[number].place
	place.Index, place.Size = place.Size, place.Size+1
	for i, key := range l.node.Order {
		l.order[i] = l.out.c.Frame[key.Column.Slot]
	}
	if place.Index == 0 || exec.CompareKeys(l.node.Order, l.order, l.lastKeys.Row(int(number))) != 0 {
		place.PeersStart, place.Dense = place.Index, place.Dense+1
		l.lastKeys.Grow(int(number) + 1)
		l.lastKeys.Put(int(number), l.order)
	}
	for _, f := range l.frames {
		if err := f.add(number, f.position(place, place.Index, l.order)); err != nil {
			return err
		}
	}
	return nil
}

// send sends the row in the frame, which has an index among the last peers of its partition.
func (l *lookback) send(number int32, index int64) error {
	place := l.partitions[number].place
	place.Index = index
	place.Fill(l.out.c.Frame, l.node.Ranks)
	var failure error
	for _, f := range l.frames {
		f.moveTo(number, f.position(&place, index, l.lastKeys.Row(int(number))))
		failure = cmp.Or(failure, f.queues.Results(f.calls, number))
	}
	if failure != nil {
		return l.out.c.Skip(failure)
	}
	return l.out.send(1)
}

func (l *lookback) hold() error {
	if err := l.held.Admit(rowWork); err != nil {
		return err
	}
	row := l.items.Take()
	l.held.Store(int(row))
	l.waiting.Push(l.clock.deadline(l.held.Row(int(row))[0]), row)
	return nil
}

func (l *lookback) settle() error {
	if l.out.passed(l.waiting.Due()) {
		if err := l.release(); err != nil {
			return err
		}
	}
	for l.out.passed(l.idle.Due()) {
		number := l.idle.Pop()
		if end := l.end(&l.partitions[number]); !l.out.passed(min(end, never-1)) {
			l.idle.Push(end, number)
			continue
		}
		for _, f := range l.frames {
			f.empty(number)
		}
		l.lastKeys.Clear(int(number))
		l.numbers.Remove(int(number))
	}
	return nil
}

// release sends the held rows that are due, in order. A row's frame may hold its peers, so all of those enter before any is sent.
func (l *lookback) release() error {
	for l.ready = l.ready[:0]; l.out.passed(l.waiting.Due()); {
		row := l.waiting.Pop()
		l.held.Load(int(row))
		number, err := l.partition()
		if err != nil {
			return err
		}
		l.ready = append(l.ready, heldRow{row, number})
	}
	compare := func(a, b heldRow) int {
		return cmp.Or(exec.CompareKeys(l.node.Order, l.held.Row(int(a.row)), l.held.Row(int(b.row))), cmp.Compare(a.partition, b.partition))
	}
	slices.SortStableFunc(l.ready, compare)
	for rest := l.ready; len(rest) > 0; {
		peers := 1
		for peers < len(rest) && compare(rest[0], rest[peers]) == 0 {
			peers++
		}
		if err := l.sendPeers(rest[:peers]); err != nil {
			return err
		}
		rest = rest[peers:]
	}
	return nil
}

func (l *lookback) sendPeers(peers []heldRow) error {
	number := peers[0].partition
	first := l.partitions[number].place.Size
	for _, peer := range peers {
		l.held.Load(int(peer.row))
		if err := l.enter(number); err != nil {
			return err
		}
	}
	for i, peer := range peers {
		l.held.Load(int(peer.row))
		l.held.Clear(int(peer.row))
		l.items.Release(peer.row)
		if err := l.send(number, first+int64(i)); err != nil {
			return err
		}
	}
	return nil
}

func (l *lookback) due() tuple.Time       { return min(l.waiting.Due(), l.idle.Due()) }
func (l *lookback) finish() error         { return nil }
func (l *lookback) rewind(now tuple.Time) { l.waiting.Hasten(now) }

func (l *lookback) bytes() int64 {
	total := l.numbers.Bytes() + l.lastKeys.Bytes() + l.idle.Bytes() + l.waiting.Bytes() + l.items.Bytes() + 56*int64(cap(l.partitions)) + 8*int64(cap(l.ready))
	if l.held != nil {
		total += l.held.Bytes()
	}
	for _, f := range l.frames {
		total += f.queues.Bytes() + f.links.Bytes() + 12*int64(cap(f.tails)) + 8*int64(cap(f.positions))
	}
	return total
}

// position returns where a row is on the scale of the frame's offsets.
func (f *trailingFrame) position(place *exec.Place, index int64, order []tuple.Value) int64 {
	switch {
	case f.Rows:
		return index
	case f.Start.Offset.IsNull() && f.End.Offset.IsNull():
		return place.Dense
	default:
		return order[0].Int() // a time or a bucket
	}
}

// add makes a cell of the row in the frame.
func (f *trailingFrame) add(partition int32, position int64) error {
	if err := f.calls.Evaluate(); err != nil {
		return err
	}
	tail, cell := &f.tails[partition], f.queues.NewCell()
	*lists.Reach(&f.positions, cell, 0) = position
	// If the clock has stepped back, the rows from its future count as being of the present.
	for earlier := tail.cells.Last; earlier != none && f.positions[earlier] > position; earlier = f.links[earlier].Previous {
		f.positions[earlier] = position
	}
	f.links.Push(&tail.cells, cell)
	if tail.pending == none {
		tail.pending = cell
	}
	return f.calls.Add(f.queues.Cells, int(cell))
}

// moveTo makes a partition's queue the frame of the row at a position.
func (f *trailingFrame) moveTo(partition int32, position int64) {
	at := func(offset tuple.Value) int64 {
		if sum, fits := builtin.AddExact(position, offset.Int()); fits {
			return sum
		}
		return math.MinInt64
	}
	start := int64(math.MinInt64)
	if !f.Start.Unbounded {
		start = at(f.Start.Offset)
	}
	f.move(partition, start, at(f.End.Offset))
}

func (f *trailingFrame) move(partition int32, start, end int64) {
	tail := &f.tails[partition]
	for cell := tail.pending; cell != none && (f.positions[cell] <= end || f.positions[cell] < start); cell = tail.pending {
		tail.pending = f.links[cell].Next
		f.queues.Admit(partition, cell)
		if f.Start.Unbounded {
			f.links.Remove(&tail.cells, cell)
		}
	}
	for cell := tail.cells.First; cell != none && f.positions[cell] < start; cell = tail.cells.First {
		f.links.Remove(&tail.cells, cell)
		f.queues.Evict(partition, cell)
	}
}

func (f *trailingFrame) empty(partition int32) {
	f.move(partition, math.MaxInt64, math.MaxInt64)
	f.queues.Clear(partition)
}
