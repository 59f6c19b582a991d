package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Windower computes window functions over the rows of one partition at a time.
//
// Neither end of a frame ever moves back, so a frame is a queue, and each row is counted once however wide it is.
type Windower struct {
	// Rows is where the caller stores the input. Each row has the keys of the order,
	// then a place for the results, and then the other slots.
	Rows *Rows

	c       *Context
	node    *plan.Over
	results []int
	frames  []*frame
}

// A frame is the queue of the rows at the positions [from, to) of a partition.
type frame struct {
	plan.Frame
	calls    *Calls
	queues   *Queues
	from, to int
	cells    []int32 // by position, if the start moves
}

// NewWindower returns a windower whose rows keep the slots in need.
func (c *Context) NewWindower(n *plan.Over, need expr.Slots) *Windower {
	w := &Windower{c: c, node: n, results: n.Results()}
	for _, framed := range n.Frames {
		f := &frame{Frame: framed.Frame, calls: c.NewCalls(framed.Calls)}
		f.queues = f.calls.NewQueues(!f.Start.Unbounded)
		f.queues.Grow(1)
		w.frames, need = append(w.frames, f), need.With(expr.Reads(plan.Arguments(framed.Calls)...))
	}
	w.Rows = c.NewRows(slices.Insert(KeysFirst(n.Order, need.Among(plan.Written(n.Input))), len(n.Order), w.results...))
	return w
}

// Compare orders two rows by their keys alone.
func (w *Windower) Compare(a, b int32) int {
	return CompareKeys(w.node.Order, w.Rows.Row(int(a)), w.Rows.Row(int(b)))
}

// Input returns the slots of the input that a row keeps.
func (w *Windower) Input() expr.Slots {
	return expr.SetOf(w.Rows.slots...).Without(expr.SetOf(w.results...))
}

// Results returns the place in a row for the values of [plan.Over.Results].
func (w *Windower) Results(row int32) []tuple.Value {
	return w.Rows.Row(int(row))[len(w.node.Order):][:len(w.results)]
}

// KeepResults copies the results from the frame to a row.
func (w *Windower) KeepResults(row int32) {
	kept := w.Results(row)
	for i, slot := range w.results {
		w.Rows.set(&kept[i], w.c.Frame[slot])
	}
}

// Evaluate puts the results of each row of a sorted partition in the frame, and calls visit. It overwrites
// the input's slots. A row whose result is an error that the query skips is visited with ok false.
func (w *Windower) Evaluate(partition []int32, visit func(row int32, ok bool) error) error {
	defer w.emptyFrames()
	place := Place{Size: int64(len(partition))}
	for i, row := range partition {
		if int64(i) == place.PeersEnd {
			place.PeersStart, place.Dense = int64(i), place.Dense+1
			place.PeersEnd++
			for place.PeersEnd < place.Size && w.Compare(row, partition[place.PeersEnd]) == 0 {
				place.PeersEnd++
			}
		}
		place.Index = int64(i)
		if err := w.moveFrames(partition, place); err != nil {
			return err
		}
		place.Fill(w.c.Frame, w.node.Ranks)
		var failure error
		for _, f := range w.frames {
			failure = cmp.Or(failure, f.queues.Results(f.calls, 0))
		}
		if err := cmp.Or(w.c.Skip(failure), w.c.Tick(1)); err != nil {
			return err
		}
		if err := visit(row, failure == nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *Windower) moveFrames(partition []int32, place Place) error {
	for _, f := range w.frames {
		from, to := 0, len(partition)
		if !f.Start.Unbounded {
			from = w.seek(partition, place, f, f.Start.Offset, f.from, 0)
		}
		if !f.End.Unbounded {
			to = w.seek(partition, place, f, f.End.Offset, f.to, 1)
		}
		f.evictBefore(from)
		for ; f.to < to; f.to++ {
			w.Rows.Load(int(partition[f.to]))
			if err := f.admit(); err != nil {
				return err
			}
		}
	}
	return nil
}

// seek returns the first position at the bound if past is 0, or the first one after it if past is 1.
// It need not be exact if that is before least.
func (w *Windower) seek(partition []int32, place Place, f *frame, offset tuple.Value, least, past int) int {
	switch {
	case f.Rows:
		return int(min(max(place.Index+min(offset.Int(), place.Size)+int64(past), 0), place.Size))
	case offset.IsNull():
		return int([]int64{place.PeersStart, place.PeersEnd}[past])
	}
	current := w.Rows.Row(int(partition[place.Index]))
	for least < len(partition) && w.compareToBound(w.Rows.Row(int(partition[least])), current, offset) < past {
		least++
	}
	return least
}

// compareToBound orders a row against the point that lies at an offset from the current row.
func (w *Windower) compareToBound(row, current []tuple.Value, offset tuple.Value) int {
	key, x, y := w.node.Order[0], row[0], current[0]
	if x.IsNull() || y.IsNull() {
		return CompareKeys(w.node.Order, row, current)
	}
	sign := 1
	if key.Desc {
		sign = -1
	}
	if x.Type() == tuple.Real {
		return sign * function.Compare(x, tuple.RealValue(y.Real()+float64(sign)*offset.Real()))
	}
	a, b := x.Int(), y.Int()
	if x.Type() == tuple.Tstamp { // times have no sign
		a, b = a^math.MinInt64, b^math.MinInt64
	}
	distance, fits := builtin.SubtractExact(a, b)
	if !fits {
		return sign * cmp.Compare(a, b)
	}
	return sign * cmp.Compare(distance, int64(sign)*offset.Int())
}

// admit counts the row in the frame, which is at position f.to.
func (f *frame) admit() error {
	if err := f.calls.Evaluate(); err != nil {
		return err
	}
	if f.Start.Unbounded {
		return f.calls.Add(f.queues.Total(0), 0)
	}
	cell := f.queues.NewCell()
	err := f.calls.Add(f.queues.Cells, int(cell))
	f.queues.Admit(0, cell)
	f.cells = append(f.cells, cell)
	return err
}

func (f *frame) evictBefore(from int) {
	for ; f.from < min(from, f.to); f.from++ {
		f.queues.Evict(0, f.cells[0])
		f.cells = f.cells[1:]
	}
	f.from, f.to = max(f.from, from), max(f.to, from)
}

func (w *Windower) emptyFrames() {
	for _, f := range w.frames {
		if f.Start.Unbounded {
			f.queues.Clear(0)
		} else {
			f.evictBefore(f.to)
		}
		f.from, f.to = 0, 0
	}
}

// Bytes returns the memory held.
func (w *Windower) Bytes() int64 {
	total := w.Rows.Bytes()
	for _, f := range w.frames {
		total += f.queues.Bytes() + 4*int64(cap(f.cells))
	}
	return total
}

// A Place is where a row stands in its sorted partition. Its peers are the rows with equal keys.
type Place struct {
	Index, Size          int64
	PeersStart, PeersEnd int64
	Dense                int64 // the number of distinct keys up to its own
}

// Rank returns the value of one of the first three kinds of rank.
func (p *Place) Rank(kind plan.RankKind) int64 {
	switch kind {
	case plan.RowNumber:
		return p.Index + 1
	case plan.GapRank:
		return p.PeersStart + 1
	default:
		return p.Dense
	}
}

// Fill puts ranks in their slots.
func (p *Place) Fill(frame []tuple.Value, ranks []plan.Rank) {
	for _, rank := range ranks {
		switch to := &frame[rank.Slot]; rank.Kind {
		case plan.PercentRank:
			*to = tuple.RealValue(float64(p.PeersStart) / float64(max(p.Size-1, 1)))
		case plan.CumeDist:
			*to = tuple.RealValue(float64(p.PeersEnd) / float64(p.Size))
		case plan.Ntile:
			*to = tuple.IntValue(p.tile(rank.Tiles))
		default:
			*to = tuple.IntValue(p.Rank(rank.Kind))
		}
	}
}

// tile returns which of some equal parts holds the row. The first parts take the rows left over, one each.
func (p *Place) tile(tiles int64) int64 {
	small, larger := p.Size/tiles, p.Size%tiles
	if inLarger := larger * (small + 1); p.Index >= inLarger {
		return larger + (p.Index-inLarger)/small + 1
	}
	return p.Index/(small+1) + 1
}

// over yields rows in the order in which they came.
func (c *Context) over(n *plan.Over, need expr.Slots, next Step) Step {
	var (
		numbers    Numbers
		partitions [][]int32
		failed     []bool
	)
	w, keys, account := c.NewWindower(n, need), c.NewKeys(n.Partition), c.NewAccount()
	charge := func() error {
		return account.Set(w.Bytes() + numbers.Bytes() + 24*int64(cap(partitions)) + 8*int64(cap(failed)))
	}
	collect := c.Build(n.Input, need.With(expr.Reads(n.Exprs()...)), func() error {
		key, err := keys.Encode()
		if err != nil {
			return err
		}
		p, added := numbers.addPermanent(key)
		if added {
			partitions = append(partitions, nil)
		}
		partitions[p], failed = append(partitions[p], int32(w.Rows.Len())), append(failed, false)
		w.Rows.Store(w.Rows.Len())
		return charge()
	})
	keep := func(row int32, ok bool) error {
		w.KeepResults(row)
		failed[row] = !ok
		return charge()
	}
	return func() error {
		partitions, failed = nil, failed[:0]
		numbers.Reset()
		w.Rows.Reset()
		if err := collect(); err != nil {
			return err
		}
		for _, partition := range partitions {
			if err := w.sort(partition); err != nil {
				return err
			}
			if err := w.Evaluate(partition, keep); err != nil {
				return err
			}
		}
		for row := range w.Rows.Len() {
			if failed[row] {
				continue
			}
			if err := w.Rows.yield(row, next); err != nil {
				return err
			}
		}
		return nil
	}
}

// sort orders rows that were numbered as they came.
func (w *Windower) sort(partition []int32) (err error) {
	slices.SortFunc(partition, func(a, b int32) int {
		if err == nil {
			err = w.c.Tick(1)
		}
		if err != nil {
			return 0 // ends the sort quickly
		}
		if order := w.Compare(a, b); order != 0 {
			return order
		}
		if w.node.NewestFirst {
			return cmp.Compare(b, a)
		}
		return cmp.Compare(a, b)
	})
	return err
}
