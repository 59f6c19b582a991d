package cache

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/internal/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// An input is one worker's subscription to one table.
type input struct {
	worker *worker
	table  *table
	index  int32  // among the worker's inputs
	guard  *guard // nil if every row matters
	block  uint64 // the last block that the worker's backlog was charged for
}

// A guard says that only the rows in which a column has one value matter to a worker.
type guard struct {
	column int
	value  tuple.Value
}

// subscribers are the inputs that read one table. Those with guards are indexed,
// so that a row costs one lookup however many of them there are.
type subscribers struct {
	all       []*input
	unguarded []*input
	indexes   []*guardIndex
	held      held
}

// A guardIndex finds the inputs whose guards on one column pass a row.
type guardIndex struct {
	column  int
	texts   strindex.Index // for a string column
	ints    map[uint64]int // for any other
	inputs  [][]*input     // by the number that those give a value
	matches []match        // among the lots that are held
}

func (s *subscribers) any() bool { return len(s.all) > 0 }

func (s *subscribers) add(in *input) {
	s.release()
	s.all = append(s.all, in)
	if in.guard == nil {
		s.unguarded = append(s.unguarded, in)
		return
	}
	i := slices.IndexFunc(s.indexes, func(x *guardIndex) bool { return x.column == in.guard.column })
	if i < 0 {
		i, s.indexes = len(s.indexes), append(s.indexes, &guardIndex{column: in.guard.column})
	}
	s.indexes[i].add(in)
}

func (s *subscribers) remove(in *input) {
	s.release()
	rest := without(s.all, in)
	*s = subscribers{}
	for _, other := range rest {
		s.add(other)
	}
}

func (x *guardIndex) add(in *input) {
	number := len(x.inputs)
	if value := in.guard.value; value.Type() == tuple.String {
		number, _ = x.texts.Add(value.Text())
	} else if known, ok := x.ints[value.Bits()]; ok {
		number = known
	} else {
		if x.ints == nil {
			x.ints = map[uint64]int{}
		}
		x.ints[value.Bits()] = number
	}
	if number == len(x.inputs) {
		x.inputs = append(x.inputs, nil)
	}
	x.inputs[number] = append(x.inputs[number], in)
}

// find returns the number of a row's value, or -1 if no guard wants it.
func (x *guardIndex) find(rows *tuple.Batch, row int) int {
	if x.ints == nil {
		return x.texts.Find(rows.Text(row, x.column))
	}
	if number, ok := x.ints[rows.Bits(row, x.column)]; ok {
		return number
	}
	return -1
}

// deliver adds a lot to the inboxes of the workers that it matters to. It needs c.mu.
func (c *Cache) deliver(s *subscribers, l *lot, added ring.Added, w *write) {
	l.cause = cmp.Or(w.cause, l.order)
	n := l.rows.Len()
	for _, in := range s.unguarded {
		in.receive(l, 0, n, &added, w.overwrites)
	}
	if len(s.all)-len(s.unguarded) > crowd && (n > crowd || s.held.lots != nil) && l.lineages == nil && !c.options.Replay {
		c.hold(s, l, added, w.overwrites)
		return
	}
	s.release()
	for _, index := range s.indexes {
		for row := range n {
			if number := index.find(&l.rows, row); number >= 0 {
				for _, in := range index.inputs[number] {
					in.receive(l, row, row+1, &added, w.overwrites)
				}
			}
		}
	}
}
