package exec

import (
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Selector finds the rows of a chunk that pass a scan's filter.
//
// The conditions that are a [predicate] go first. The others may fail, so they keep the order in which they were
// written, and each sees only the rows that have passed those before it. The plain way has the same order.
type Selector struct {
	c           *Context
	scan        *plan.Scan
	first, rest []*expr.Expr
	predicate   predicate      // all of first
	ordered     *orderedFilter // nil unless it stands in for predicate, and for the first few of rest
	stages      []stage        // the others of rest
	// cutoff, if it is set, may reject rows that a sort has no use for. It must not hide one that would fail in a stage.
	cutoff func(columnar.Chunk, columnar.Mask)

	test   expr.Eval // the whole filter, for the plain way
	loader *Loader

	mask          columnar.Mask
	all, selected []int32
}

// NewSelector returns the selector for the rows of a stream as they arrive.
func (c *Context) NewSelector(scan *plan.Scan) *Selector {
	s := c.newSelector(scan)
	if c.Adapts {
		s.adapt()
	}
	return s
}

func (c *Context) newSelector(scan *plan.Scan) *Selector {
	s := &Selector{c: c, scan: scan, predicate: predicate{op: expr.And}}
	for _, condition := range scan.Filter {
		if p, ok := c.predicate(scan, condition, true); ok {
			s.first, s.predicate.parts = append(s.first, condition), append(s.predicate.parts, p)
		} else {
			s.rest = append(s.rest, condition)
		}
	}
	s.stages = c.stages(scan, s.rest, nil)
	return s
}

// Select returns the numbers of the rows in [from, to) that pass. There must be at most [columnar.MaxRows] to
// choose from. The result is valid until the next call, and must not be changed.
func (s *Selector) Select(rows *tuple.Batch, from, to int) ([]int32, error) {
	if from == to {
		return nil, nil
	}
	chunk := columnar.OfBatch(rows, from, to)
	return s.selectFrom(&chunk)
}

// selectFrom is Select for a chunk. With the error of a row, it returns the rows before that one that pass.
func (s *Selector) selectFrom(chunk *columnar.Chunk) (selected []int32, err error) {
	if s.c.Plain || s.predicate.bind() != nil { // The plain way finds out whether any row gets as far as the error.
		return s.selectPlainly(chunk)
	}
	if len(s.scan.Filter) == 0 && s.cutoff == nil {
		return s.everyRow(chunk), nil
	}
	s.mask = chunk.All(s.mask)
	if s.ordered == nil {
		s.predicate.keep(chunk, s.mask)
	} else if s.ordered.keep(chunk, s.mask) != nil {
		return s.selectPlainly(chunk)
	}
	stages := s.stages
	for len(stages) > 0 && stages[0].keepKnown(chunk, s.mask) {
		stages = stages[1:]
	}
	if s.cutoff != nil && len(stages) == 0 {
		s.cutoff(*chunk, s.mask)
	}
	if s.mask.Count() == chunk.Len() {
		selected = s.everyRow(chunk)
	} else {
		s.selected = chunk.Selection(s.mask, s.selected)
		selected = s.selected
	}
	for i := 0; i < len(stages) && len(selected) > 0; i++ {
		var earlier error
		if selected, earlier = stages[i].keep(chunk, selected); earlier != nil {
			err = earlier
		}
	}
	return selected, err
}

func (s *Selector) everyRow(chunk *columnar.Chunk) []int32 {
	if len(s.all) < chunk.Len() || int(s.all[0]) != chunk.From {
		s.all = resized(s.all, chunk.Len())
		for i := range s.all {
			s.all[i] = int32(chunk.From + i)
		}
	}
	return s.all[:chunk.Len()]
}

func (s *Selector) selectPlainly(chunk *columnar.Chunk) ([]int32, error) {
	if s.test == nil {
		s.test, s.loader = s.c.CompileAll(slices.Concat(s.first, s.rest)), s.c.NewLoader(s.scan, expr.Reads(s.scan.Filter...))
	}
	s.selected = s.selected[:0]
	for _, row := range s.everyRow(chunk) {
		s.loader.loadFrom(chunk, row)
		if holds, err := s.test(); err == nil && holds.Bool() {
			s.selected = append(s.selected, row)
		} else if err := s.c.Skip(err); err != nil {
			return s.selected, err
		}
	}
	return s.selected, nil
}

// buffers returns about how many words the selector needs for each row of a chunk.
func (s *Selector) buffers() int {
	words := 1
	for i := range s.stages {
		if s.stages[i].byWord {
			words += memoBuffers
		} else {
			words += 2 + s.scan.Table.Schema.Len()
		}
	}
	return words
}

// narrow shrinks a span to exclude the times that the filter would reject.
func (s *Selector) narrow(span *Span) {
	if !s.c.Plain && s.predicate.bind() == nil {
		s.predicate.narrow(span)
	}
}

// resized returns a slice of n elements, in the memory of s if they fit.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// fill sets every element of a slice that has some, at the speed of copy.
func fill[T any](s []T, value T) {
	s[0] = value
	for done := 1; done < len(s); {
		done += copy(s[done:], s[:done])
	}
}
