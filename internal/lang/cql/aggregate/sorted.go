package aggregate

import (
	"slices"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// An Order is one key of the ORDER BY within an aggregate's brackets.
type Order struct {
	Type             tuple.Type
	Desc, NullsFirst bool
}

// Sorted returns the aggregate that keeps its rows, and gives them to inner in order. It takes the keys after inner's
// own arguments. If distinct is set, it gives each value of the first argument only once.
func Sorted(inner Bound, order []Order, distinct bool) Bound {
	bound := inner
	bound.Params, bound.SeesNulls, bound.Extreme = slices.Clone(inner.Params), true, 0
	for _, key := range order {
		bound.Params = append(bound.Params, key.Type)
	}
	bound.New = Summaries(func() *sortedRows { return &sortedRows{inner: &inner, order: order, distinct: distinct} })
	return bound
}

type sortedRows struct {
	inner    *Bound
	order    []Order
	distinct bool

	rows  [][]tuple.Value // which never change, so that merged states can share them
	bytes int64
}

func (s *sortedRows) Add(args []tuple.Value) error {
	if !s.inner.SeesNulls && slices.ContainsFunc(args[:len(s.inner.Params)], tuple.Value.IsNull) {
		return nil
	}
	row := make([]tuple.Value, len(args))
	for i, v := range args {
		row[i], s.bytes = function.Own(v), s.bytes+int64(unsafe.Sizeof(v))+int64(len(v.Text()))
	}
	s.rows = append(s.rows, row)
	return nil
}

func (s *sortedRows) Merge(from *sortedRows) {
	s.rows, s.bytes = append(s.rows, from.rows...), s.bytes+from.bytes
}

func (s *sortedRows) compare(a, b []tuple.Value) int {
	for i, key := range s.order {
		x, y := a[len(s.inner.Params)+i], b[len(s.inner.Params)+i]
		if order := function.Compare(x, y); order != 0 {
			return function.Directed(order, x.IsNull() || y.IsNull(), key.Desc, key.NullsFirst)
		}
	}
	return 0
}

func (s *sortedRows) Result() (tuple.Value, error) {
	states, seen := s.inner.New(), map[tuple.Value]bool{}
	states.Grow(1)
	for _, row := range slices.SortedStableFunc(slices.Values(s.rows), s.compare) {
		if s.distinct {
			value := function.Canonical(row[0])
			if seen[value] {
				continue
			}
			seen[value] = true
		}
		if err := states.Add(0, row[:len(s.inner.Params)]); err != nil {
			return tuple.Value{}, err
		}
	}
	return states.Result(0)
}

func (s *sortedRows) Bytes() int64 {
	return int64(unsafe.Sizeof(*s)) + int64(cap(s.rows))*int64(unsafe.Sizeof(s.rows)) + s.bytes
}
