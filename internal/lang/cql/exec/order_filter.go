package exec

import (
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
)

// An orderedFilter is the conditions of a scan that follow an [Order]: the predicates, and the
// other conditions up to the first that can fail. Moving one past that would change which rows fail.
type orderedFilter struct {
	order      *Order
	predicates []predicate
	stages     []stage

	sample   columnar.Mask
	selected []int32
}

// adapt makes a selector's leading conditions follow an order, if there are several.
func (s *Selector) adapt() {
	movable := slices.IndexFunc(s.rest, (*expr.Expr).CanFail)
	if movable < 0 {
		movable = len(s.rest)
	}
	// Plain arithmetic is quicker left in one loop than in any order.
	f := &orderedFilter{predicates: s.predicate.parts}
	f.stages = s.c.stages(s.scan, s.rest[:movable], func(e *expr.Expr) bool { return e.Uses(expr.Call) })
	var names []string
	for _, condition := range s.first {
		names = append(names, condition.String())
	}
	for i := range f.stages {
		f.stages[i].strict, names = true, append(names, expr.List(f.stages[i].conditions, " AND "))
	}
	if len(names) > 1 {
		f.order = s.c.newOrder("the filter on "+s.scan.Table.Name+" tests", names)
		s.ordered, s.stages = f, s.c.stages(s.scan, s.rest[movable:], nil)
	}
}

// keep clears the rows of a mask that do not pass. It fails only at a limit on size, which
// an earlier condition may have been written to keep clear of.
func (f *orderedFilter) keep(chunk *columnar.Chunk, mask columnar.Mask) error {
	_, err := f.order.try(chunk.Len(), func(number int, wholeSample bool) (int, error) {
		if !wholeSample {
			err := f.apply(number, chunk, mask)
			return mask.Count(), err
		}
		f.sample = chunk.All(f.sample)
		err := f.apply(number, chunk, f.sample)
		for word := range mask {
			mask[word] &= f.sample[word]
		}
		return f.sample.Count(), err
	})
	return err
}

func (f *orderedFilter) apply(number int, chunk *columnar.Chunk, mask columnar.Mask) error {
	if number < len(f.predicates) {
		f.predicates[number].keep(chunk, mask)
		return nil
	}
	f.selected = chunk.Selection(mask, f.selected)
	kept, err := f.stages[number-len(f.predicates)].keep(chunk, f.selected)
	chunk.Only(kept, mask)
	return err
}
