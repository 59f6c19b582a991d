package exec

import (
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
)

// Queues keep some aggregates up to date over queues of cells, in amortized constant time for each cell.
//
// A cell is the partial result of some rows that will leave together. It is merged into its queue's
// total when it is admitted. If the aggregate is invertible, the cell is subtracted again when it is evicted.
//
// Any other aggregate uses the two-stacks algorithm on a queue's cells. The total covers only the newer cells.
// Each older cell has been merged with all the older cells after it, so the oldest covers them all, and the
// result is that merged with the total. When the older cells run out, the newer ones become the older.
type Queues struct {
	Cells States

	totals, scratch States
	invertible      []aggregate.Invertible // the totals of each call, or nil
	stacked         bool                   // some call needs the two stacks
	evicts          bool

	items  lists.Pool
	cells  int // how many have been allocated
	links  lists.Links
	queues []cellQueue
}

type cellQueue struct {
	count, older int32      // how many cells it has, and how many of those are on the older stack
	cells        lists.List // oldest first; kept only if stacked
}

// NewQueues returns no queues. Unless evicts is set, no cell will ever leave one.
func (k *Calls) NewQueues(evicts bool) *Queues {
	q := &Queues{Cells: k.NewStates(), totals: k.NewStates(), scratch: k.NewStates(), evicts: evicts}
	q.scratch.Grow(1)
	for _, totals := range q.totals {
		invertible, ok := totals.(aggregate.Invertible)
		q.invertible, q.stacked = append(q.invertible, invertible), q.stacked || !ok && evicts
	}
	return q
}

// Grow adds empty queues until there are at least n.
func (q *Queues) Grow(n int) {
	if n > len(q.queues) {
		lists.Reach(&q.queues, int32(n-1), cellQueue{cells: lists.Empty()})
		q.totals.Grow(n)
	}
}

// Empty reports whether a queue has no cells.
func (q *Queues) Empty(queue int32) bool { return q.queues[queue].count == 0 }

// NewCell returns an empty cell of Cells.
func (q *Queues) NewCell() int32 {
	cell := q.items.Take()
	if int(cell) == q.cells {
		q.cells++
		q.Cells.Grow(q.cells)
	}
	return cell
}

// Admit puts a cell at the end of a queue. If nothing is evicted, that uses the cell up.
func (q *Queues) Admit(queue, cell int32) {
	g := &q.queues[queue]
	for call, totals := range q.totals {
		totals.Merge(int(queue), q.Cells[call], int(cell))
	}
	if !q.evicts {
		g.count = 1
		q.Release(cell)
		return
	}
	g.count++
	if q.stacked {
		q.links.Push(&g.cells, cell)
	}
}

// Total returns the states to which a row can be added directly, in the place of the queue, if nothing is evicted.
func (q *Queues) Total(queue int32) States {
	q.queues[queue].count = 1
	return q.totals
}

// Release frees a cell that is in no queue.
func (q *Queues) Release(cell int32) {
	q.Cells.Reset(int(cell))
	q.items.Release(cell)
}

// Evict removes a cell from its queue, and frees it. Unless every call is invertible, it must be the oldest.
func (q *Queues) Evict(queue, cell int32) {
	g := &q.queues[queue]
	if q.stacked {
		if g.older == 0 {
			q.flip(queue)
		}
		q.links.Remove(&g.cells, cell)
		g.older--
	}
	g.count--
	if g.count == 0 {
		q.totals.Reset(int(queue))
	} else {
		for call, totals := range q.invertible {
			if totals != nil {
				totals.Subtract(int(queue), q.Cells[call], int(cell))
			}
		}
	}
	q.Release(cell)
}

// Clear empties a queue from which nothing is evicted.
func (q *Queues) Clear(queue int32) {
	q.queues[queue].count = 0
	q.totals.Reset(int(queue))
}

// flip makes a queue's newer cells the older ones.
func (q *Queues) flip(queue int32) {
	g := &q.queues[queue]
	for call, cells := range q.Cells {
		if q.invertible[call] != nil {
			continue
		}
		for later := g.cells.Last; later != g.cells.First; later = q.links[later].Previous {
			cells.Merge(int(q.links[later].Previous), cells, int(later))
		}
		q.totals[call].Reset(int(queue))
	}
	g.older = g.count
}

// MergeInto implements [Partials].
func (q *Queues) MergeInto(to aggregate.States, cell, call, queue int) {
	if g := q.queues[queue]; g.older > 0 && q.invertible[call] == nil {
		to.Merge(cell, q.Cells[call], int(g.cells.First))
	}
	to.Merge(cell, q.totals[call], queue)
}

// Results puts the results of a queue, or of no rows if it is [None], in the slots of the calls.
func (q *Queues) Results(calls *Calls, queue int32) error {
	for call, states := range q.totals {
		cell := int(queue)
		if queue == None || q.queues[queue].older > 0 && q.invertible[call] == nil {
			states, cell = q.scratch[call], 0
			states.Reset(0)
			if queue != None {
				q.MergeInto(states, 0, call, int(queue))
			}
		}
		if err := calls.Result(call, states, cell); err != nil {
			return err
		}
	}
	return nil
}

// Bytes returns the memory held.
func (q *Queues) Bytes() int64 {
	return q.Cells.Bytes() + q.totals.Bytes() + q.links.Bytes() + q.items.Bytes() + 16*int64(cap(q.queues))
}
