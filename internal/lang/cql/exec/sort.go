package exec

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A sorter sorts rows. If only the top rows are wanted, it collects twice as many, keeps the
// better half, and then rejects any row that does not sort before the last of those.
type sorter struct {
	c       *Context
	keys    []plan.SortKey
	rows    *Rows // the keys come first in each
	order   []sorted
	free    []int32
	account *Account

	top       int64
	arrivals  int64
	threshold []tuple.Value // the keys of the last row kept, once there is one
	current   []tuple.Value
}

type sorted struct {
	rank    uint64 // an order-preserving prefix of the first key, which decides most comparisons
	row     int32
	arrival int64
}

func (c *Context) newSorter(keys []plan.SortKey, slots []int) *sorter {
	return &sorter{c: c, keys: keys, rows: c.NewRows(slots), account: c.NewAccount(), current: make([]tuple.Value, len(keys))}
}

func (c *Context) sort(n *plan.Sort, need expr.Slots, next Step) Step {
	if project, ok := n.Input.(*plan.Project); ok && n.Top != nil && c.Sources == nil && !expr.Reads(n.Exprs()...).Meets(expr.SetOf(plan.Targets(project.Columns)...)) {
		// No key is computed, so only the top rows need their other columns.
		return c.Build(&plan.Project{Input: &plan.Sort{Input: project.Input, Keys: n.Keys, Top: n.Top}, Columns: project.Columns}, need, next)
	}
	s, bounds := c.newSorter(n.Keys, KeysFirst(n.Keys, need.Among(plan.Written(n.Input)))), c.Bounds(&plan.Limit{})
	if n.Top != nil && !c.Plain {
		bounds = c.Bounds(n.Top)
	}
	collect := s.collect(n, need.With(expr.Reads(n.Exprs()...)))
	return func() (err error) {
		s.rows.Reset()
		s.order, s.free, s.threshold = s.order[:0], s.free[:0], nil
		if _, s.top, err = bounds(); err != nil {
			return err
		}
		if err := collect(); err != nil {
			return err
		}
		if err := s.sort(); err != nil {
			return err
		}
		for _, item := range s.order {
			if err := s.rows.yield(int(item.row), next); err != nil {
				return err
			}
		}
		return nil
	}
}

// collect returns the step that adds the rows of the sort's input.
func (s *sorter) collect(n *plan.Sort, need expr.Slots) Step {
	if scan, ok := s.c.directScan(n.Input); ok && n.Top != nil && s.c.Sources == nil {
		if column, ok := bareColumn(scan, n.Keys[0].Column); ok {
			return s.scanTop(scan, column, need).step(need)
		}
	}
	return s.c.Build(n.Input, need, s.add)
}

func (s *sorter) add() error {
	if s.threshold != nil {
		for i, key := range s.keys {
			s.current[i] = s.c.Frame[key.Column.Slot]
		}
		if CompareKeys(s.keys, s.current, s.threshold) >= 0 {
			return nil
		}
	}
	row := int32(s.rows.Len())
	if last := len(s.free) - 1; last >= 0 {
		row, s.free = s.free[last], s.free[:last]
	}
	s.rows.Store(int(row))
	s.arrivals++
	s.order = append(s.order, sorted{s.rank(s.rows.Row(int(row))[0]), row, s.arrivals})
	if int64(len(s.order)/2) > s.top && s.top > 0 {
		if err := s.sort(); err != nil {
			return err
		}
		for _, dropped := range s.order[s.top:] {
			s.free = append(s.free, dropped.row)
		}
		s.order = s.order[:s.top]
		s.threshold = s.rows.Row(int(s.order[s.top-1].row))
	}
	return s.account.Set(s.rows.Bytes() + 24*int64(cap(s.order)))
}

func (s *sorter) sort() (err error) {
	slices.SortFunc(s.order, func(a, b sorted) int {
		if err == nil {
			err = s.c.Tick(1)
		}
		if err != nil {
			return 0 // ends the sort quickly
		}
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return cmp.Or(CompareKeys(s.keys, s.rows.Row(int(a.row)), s.rows.Row(int(b.row))), cmp.Compare(a.arrival, b.arrival))
	})
	return err
}

// rank maps a value of the first key to a number, such that a value that sorts earlier never has a greater rank.
func (s *sorter) rank(v tuple.Value) uint64 {
	rank := rankOfBits(v.Type(), v.Bits())
	if v.Type() == tuple.String {
		var head [8]byte
		copy(head[:], v.Text())
		rank = binary.BigEndian.Uint64(head[:])
	}
	switch key := s.keys[0]; {
	case s.c.Plain:
		return 0
	case v.IsNull() && !key.NullsFirst, !v.IsNull() && key.Desc:
		return ^rank
	default:
		return rank
	}
}

// rankOfBits is the rank of a value that is not text, in ascending order.
func rankOfBits(typ tuple.Type, bits uint64) uint64 {
	const sign, infinity = 1 << 63, 0x7ff << 52
	switch {
	case typ == tuple.Int:
		return bits ^ sign
	case typ != tuple.Real:
		return bits
	case math.Float64frombits(bits) < 0:
		return ^bits
	default:
		return min(bits&^sign, infinity) | sign // -0 goes with 0, and NaN with infinity
	}
}

// KeysFirst returns the slots of some keys in turn, and then the other slots in need.
func KeysFirst(keys []plan.SortKey, need expr.Slots) (slots []int) {
	for _, key := range keys {
		slots = append(slots, key.Column.Slot)
	}
	return append(slots, need.Without(expr.SetOf(slots...))...)
}

// CompareKeys orders two rows that begin with the values of some keys.
func CompareKeys(keys []plan.SortKey, a, b []tuple.Value) int {
	for i, key := range keys {
		if order := function.Compare(a[i], b[i]); order != 0 {
			return function.Directed(order, a[i].IsNull() || b[i].IsNull(), key.Desc, key.NullsFirst)
		}
	}
	return 0
}

// Bounds returns a function that gives the range [from, to) of row numbers that a limit passes.
func (c *Context) Bounds(n *plan.Limit) func() (from, to int64, err error) {
	list := []*expr.Expr{
		cmp.Or(n.Offset, &expr.Expr{Op: expr.Const, Type: tuple.Int, Value: tuple.IntValue(0)}),
		cmp.Or(n.Count, &expr.Expr{Op: expr.Const, Type: tuple.Int, Value: tuple.IntValue(math.MaxInt64)}),
	}
	evals, values := c.CompileEach(list), make([]tuple.Value, len(list))
	return func() (from, to int64, err error) {
		if err := expr.Fill(values, evals); err != nil {
			return 0, 0, err
		}
		for i, v := range values {
			if v.IsNull() || v.Int() < 0 {
				return 0, 0, c.Source.Errorf(list[i].Pos, "LIMIT and OFFSET take a count of 0 or more, not %s", v)
			}
		}
		from = values[0].Int()
		return from, from + min(values[1].Int(), math.MaxInt64-from), nil
	}
}

func (c *Context) limit(n *plan.Limit, need expr.Slots, next Step) Step {
	var seen, from, to int64
	bounds, enough := c.Bounds(n), errors.New("the limit is reached")
	input := c.Build(n.Input, need, func() (err error) {
		seen++
		if seen > from {
			err = next()
		}
		if err == nil && seen == to {
			return enough
		}
		return err
	})
	return func() (err error) {
		if from, to, err = bounds(); err != nil || from == to {
			return err
		}
		seen = 0
		return ignoreStop(input(), enough)
	}
}

// ignoreStop returns err, or nil if err is the sentinel with which a step stopped its own input.
func ignoreStop(err, stop error) error {
	if errors.Is(err, stop) {
		return nil
	}
	return err
}
