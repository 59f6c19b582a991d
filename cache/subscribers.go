package cache

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/guards"
	"github.com/hwcache/hwcache/cache/internal/ring"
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

// subscribers are the inputs that read one table. Cache.mu guards them.
type subscribers struct {
	all       []*input
	unguarded []*input
	indexes   []*guards.Index[*input] // one for each column that a guard tests
	held      held
}

func (s *subscribers) any() bool { return len(s.all) > 0 }

func (s *subscribers) add(in *input) {
	s.release()
	s.all = append(s.all, in)
	if in.guard == nil {
		s.unguarded = append(s.unguarded, in)
		return
	}
	i := s.indexOn(in.guard.column)
	if i < 0 {
		i, s.indexes = len(s.indexes), append(s.indexes, guards.New[*input](in.guard.column, in.guard.value.Type()))
	}
	s.indexes[i].Add(in, in.guard.value)
}

func (s *subscribers) remove(in *input) {
	s.release()
	if !remove(&s.all, in) {
		return // it never got so far
	}
	if in.guard == nil {
		remove(&s.unguarded, in)
		return
	}
	i := s.indexOn(in.guard.column)
	if s.indexes[i].Remove(in, in.guard.value); s.indexes[i].Empty() {
		s.indexes = slices.Delete(s.indexes, i, i+1)
	}
}

func (s *subscribers) indexOn(column int) int {
	return slices.IndexFunc(s.indexes, func(x *guards.Index[*input]) bool { return x.Column() == column })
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
			for _, in := range index.Find(&l.rows, row) {
				in.receive(l, row, row+1, &added, w.overwrites)
			}
		}
	}
}
