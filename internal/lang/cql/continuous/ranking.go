package continuous

import (
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A ranking keeps window functions up to date over rows that come in any order, and may leave. Each partition is a
// sorted tree. Ranks are computed again only from the first place that changed, and only as far as
// they differ or are wanted. Other functions are computed again for the whole partition.
type ranking struct {
	*exec.Windower
	out     *outlet
	node    *plan.Over
	results []int

	skip, top int64       // only the rows whose rank is above skip, and at most top, are in the result
	values    *valueIndex // nil if no row is ever removed: those past the top are then forgotten
	keys      *exec.Keys
	order     []tuple.Value // the keys of the row in hand

	numbers    exec.Numbers
	partitions []rankedPartition
	touched    []int32
	items      lists.Pool
	rows       []rankedRow
	trees      lists.Forest
	removed    []int32 // the rows whose removal has yet to be sent
	flat       []int32
	fresh      *exec.Rows

	ends   bucketEnds // if partitions close
	agenda lists.Agenda
}

type rankedPartition struct {
	root        int32
	ranked      int32 // how many rows were within the top when it last settled, and are still there
	first, last int32 // the places that have changed lie between these; first is none if there are none
}

type rankedRow struct {
	partition         int32
	peersStart, dense int32 // as in [exec.Place]
	isRanked, isSent  bool
}

func newRanking(n *plan.Over, input *region, out *outlet) *ranking {
	c := out.c
	r := &ranking{
		Windower: c.NewWindower(n, out.need), out: out, node: n, results: n.Results(), top: math.MaxInt64,
		keys: c.NewKeys(n.Partition), order: make([]tuple.Value, len(n.Order)), fresh: c.NewRows(n.Results()),
	}
	r.Rows.Own = true
	if n.Limit != nil {
		var err error
		if r.skip, r.top, err = c.Bounds(n.Limit)(); err != nil {
			out.err = err
		}
	} else if n.Top != nil {
		top, _ := c.Compile(n.Top)() // a constant or a parameter
		r.top = top.Int()
	}
	if n.Closing != nil {
		r.ends = out.newBucketEnds(n.Closing.Buckets)
	}
	need := r.Input().With(expr.Reads(n.Partition...))
	if input.removes() {
		r.values = &valueIndex{keys: c.SlotKeys(need)}
	}
	out.feed(input, need, r.change)
	return r
}

func (r *ranking) change() error {
	if r.out.weight < 0 {
		return r.remove()
	}
	key, err := r.keys.Encode()
	if err != nil {
		return err
	}
	number, isNew := r.numbers.Add(key)
	p := lists.Reach(&r.partitions, int32(number), rankedPartition{root: none, first: none})
	if isNew && r.node.Closing != nil {
		r.agenda.Push(r.ends.deadline(r.keys.Values), int32(number))
	}
	for i, key := range r.node.Order {
		r.order[i] = r.out.c.Frame[key.Column.Slot]
	}
	if r.missesTop(p) {
		return nil
	}
	if err := r.Rows.Admit(rowWork + int64(len(key))); err != nil {
		return err
	}
	row := r.items.Take()
	r.Rows.Store(int(row))
	*lists.Reach(&r.rows, row, rankedRow{}) = rankedRow{partition: int32(number)}
	r.touch(int32(number), r.trees.Insert(&p.root, row, r.precedes), 1)
	if r.values != nil {
		return r.values.addRow(row)
	}
	return nil
}

// precedes reports whether the row in hand goes before a stored one.
func (r *ranking) precedes(row int32) bool {
	order := exec.CompareKeys(r.node.Order, r.order, r.Rows.Row(int(row)))
	return order < 0 || order == 0 && r.node.NewestFirst
}

// missesTop reports whether the row in hand is sure never to be among the top rows of its partition.
func (r *ranking) missesTop(p *rankedPartition) bool {
	if r.values != nil || r.top < 1 || int64(r.trees.Len(p.root)) < r.top || r.node.TopBy == plan.DenseRank {
		return false
	}
	last := r.trees.At(p.root, int(r.top-1))
	if r.node.TopBy == plan.RowNumber {
		return !r.precedes(last)
	}
	return exec.CompareKeys(r.node.Order, r.order, r.Rows.Row(int(last))) > 0
}

func (r *ranking) remove() error {
	row, err := r.values.find()
	if row == none {
		return err
	}
	r.values.remove(row)
	number := r.rows[row].partition
	p := &r.partitions[number]
	r.touch(number, r.trees.Remove(&p.root, row), 0)
	if r.rows[row].isRanked {
		p.ranked--
	}
	r.removed = append(r.removed, row)
	return nil
}

// touch notes a change at a place of a partition, which moves the later rows on by shift.
func (r *ranking) touch(number int32, place int, shift int32) {
	p := &r.partitions[number]
	if p.first == none {
		p.first, p.last, r.touched = int32(place), int32(place), append(r.touched, number)
	} else {
		p.first, p.last = min(p.first, int32(place)), max(p.last+shift, int32(place))
	}
}

func (r *ranking) settle() error {
	for _, row := range r.removed {
		if err := r.withdraw(row); err != nil {
			return err
		}
		r.release(row)
	}
	for _, number := range r.touched {
		var err error
		p := &r.partitions[number]
		if r.node.OnlyCounts() {
			err = r.rerank(p)
		} else if r.node.Closing == nil {
			err = r.Evaluate(r.flatten(p), r.publish)
		}
		if err != nil {
			return err
		}
		p.first = none
		if p.root == none && r.node.Closing == nil {
			r.numbers.Remove(int(number))
		}
	}
	r.removed, r.touched = r.removed[:0], r.touched[:0]
	return nil
}

func (r *ranking) release(row int32) {
	r.Rows.Clear(int(row))
	r.items.Release(row)
}

func (r *ranking) flatten(p *rankedPartition) []int32 {
	r.flat = r.flat[:0]
	for row := r.trees.At(p.root, 0); row != none; row = r.trees.Next(row) {
		r.flat = append(r.flat, row)
	}
	return r.flat
}

// rerank computes the ranks of a partition from its first change on.
func (r *ranking) rerank(p *rankedPartition) error {
	if p.first > p.ranked {
		r.forgetPastTop(p)
		return nil
	}
	place, previous, row := exec.Place{Index: int64(p.first)}, int32(none), r.trees.At(p.root, int(p.first))
	if p.first > 0 {
		previous = r.trees.At(p.root, int(p.first)-1)
		place.PeersStart, place.Dense = int64(r.rows[previous].peersStart), int64(r.rows[previous].dense)
	}
	for unseen := p.ranked - p.first; row != none; previous, row, place.Index = row, r.trees.Next(row), place.Index+1 {
		startsPeers := previous == none || r.Compare(previous, row) != 0
		if startsPeers {
			place.PeersStart, place.Dense = place.Index, place.Dense+1
		}
		state, rank := &r.rows[row], place.Rank(r.node.TopBy)
		if rank > r.top && unseen == 0 || r.restIsSame(p, row, &place, startsPeers) {
			break
		}
		if state.isRanked {
			unseen, p.ranked = unseen-1, p.ranked-1
		}
		state.peersStart, state.dense, state.isRanked = int32(place.PeersStart), int32(place.Dense), rank <= r.top
		if state.isRanked {
			p.ranked++
		}
		place.Fill(r.out.c.Frame, r.node.Ranks)
		if err := r.publish(row, state.isRanked && rank > r.skip && r.node.Closing == nil); err != nil {
			return err
		}
	}
	r.forgetPastTop(p)
	return nil
}

// restIsSame reports whether a row that lies past every change has the ranks that it had, so that all later rows do too.
func (r *ranking) restIsSame(p *rankedPartition, row int32, place *exec.Place, startsPeers bool) bool {
	if r.top != math.MaxInt64 || r.skip > 0 || place.Index <= int64(p.last) || !r.rows[row].isSent {
		return false
	}
	for i, rank := range r.node.Ranks {
		if r.Results(row)[i].Int() != place.Rank(rank.Kind) || rank.Kind == plan.GapRank && !startsPeers {
			return false
		}
	}
	return true
}

func (r *ranking) forgetPastTop(p *rankedPartition) {
	for r.values == nil && r.trees.Len(p.root) > int(p.ranked) {
		row := r.trees.At(p.root, int(p.ranked))
		r.trees.Remove(&p.root, row)
		r.release(row)
	}
}

// publish makes the result have a row with the functions' values that are in the frame or, unless wanted is set, lack it.
func (r *ranking) publish(row int32, wanted bool) error {
	if err := r.out.c.Tick(1); err != nil {
		return err
	}
	frame, kept := r.out.c.Frame, r.Results(row)
	switch {
	case !wanted:
		return r.withdraw(row)
	case r.rows[row].isSent && slices.EqualFunc(r.results, kept, func(slot int, v tuple.Value) bool { return frame[slot] == v }):
		return nil
	case r.rows[row].isSent:
		r.fresh.Store(0)
		if err := r.withdraw(row); err != nil {
			return err
		}
		r.fresh.Load(0)
		r.KeepResults(row)
	default:
		r.KeepResults(row)
		r.Rows.Load(int(row))
	}
	r.rows[row].isSent = true
	return r.out.send(1)
}

func (r *ranking) withdraw(row int32) error {
	if !r.rows[row].isSent {
		return nil
	}
	r.rows[row].isSent = false
	r.Rows.Load(int(row))
	return r.out.send(-1)
}

func (r *ranking) bytes() int64 {
	total := r.Bytes() + r.numbers.Bytes() + r.items.Bytes() + r.trees.Bytes() + r.agenda.Bytes() +
		16*int64(cap(r.partitions)+cap(r.rows)) + 4*int64(cap(r.touched)+cap(r.removed)+cap(r.flat))
	if r.values != nil {
		total += r.values.bytes()
	}
	return total
}

// A closingRanking is a ranking whose partitions are buckets. It sends each when that ends, and then forgets it.
type closingRanking struct{ *ranking }

func (r closingRanking) settle() error {
	if err := r.ranking.settle(); err != nil {
		return err
	}
	for r.out.passed(r.agenda.Due()) {
		number := r.agenda.Pop()
		rows := r.flatten(&r.partitions[number])
		if err := r.Evaluate(rows, r.publish); err != nil {
			return err
		}
		for _, row := range rows {
			r.release(row)
		}
		r.partitions[number] = rankedPartition{root: none, first: none}
		r.numbers.Remove(int(number))
	}
	return nil
}

func (r closingRanking) due() tuple.Time   { return r.agenda.Due() }
func (r closingRanking) finish() error     { return nil }
func (r closingRanking) rewind(tuple.Time) {}
