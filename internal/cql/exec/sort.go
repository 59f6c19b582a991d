package exec

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A sorter that wants only the top rows lets twice as many gather, keeps the better
// half, and from then on turns away any row that does not beat the last of those.
type sorter struct {
	c       *Context
	keys    []plan.SortKey
	rows    *Rows // the keys come first in each
	order   []sorted
	free    []int32
	account *Account

	top      int64
	arrivals int64
	bar      []tuple.Value // the keys of the row to beat, once there is one
	current  []tuple.Value
}

type sorted struct {
	rank    uint64 // decides most comparisons without a look at the row
	row     int32
	arrival int64
}

func (c *Context) sort(n *plan.Sort, need expr.Slots, next Step) Step {
	var slots []int
	for _, key := range n.Keys {
		slots = append(slots, key.Column.Slot)
	}
	keySlots := expr.SetOf(slots...)
	slots = append(slots, need.Among(plan.Written(n.Input)).Without(keySlots)...)
	s := &sorter{c: c, keys: n.Keys, rows: c.NewRows(slots), account: c.NewAccount(), current: make([]tuple.Value, len(n.Keys))}
	collect, bounds := c.Build(n.Input, need.With(keySlots), s.add), c.bounds(&plan.Limit{})
	if n.Top != nil && !c.Plain {
		bounds = c.bounds(n.Top)
	}
	return func() (err error) {
		s.rows.Reset()
		s.order, s.free, s.bar = s.order[:0], s.free[:0], nil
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

func (s *sorter) add() error {
	if s.bar != nil {
		for i, key := range s.keys {
			s.current[i] = s.c.Frame[key.Column.Slot]
		}
		if s.compare(s.current, s.bar) >= 0 {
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
		for _, beaten := range s.order[s.top:] {
			s.free = append(s.free, beaten.row)
		}
		s.order = s.order[:s.top]
		s.bar = s.rows.Row(int(s.order[s.top-1].row))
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
		return cmp.Or(s.compare(s.rows.Row(int(a.row)), s.rows.Row(int(b.row))), cmp.Compare(a.arrival, b.arrival))
	})
	return err
}

// rank returns a number that is no greater for a value of the first key than for any that sorts after it.
func (s *sorter) rank(v tuple.Value) uint64 {
	const sign = 1 << 63
	rank := v.Bits()
	switch v.Type() {
	case tuple.Int:
		rank ^= sign
	case tuple.Real:
		if f := v.Real(); f < 0 {
			rank = ^rank
		} else {
			rank = min(rank&^sign, math.Float64bits(math.Inf(1))) | sign // -0 goes with 0, and NaN with infinity
		}
	case tuple.String:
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

func (s *sorter) compare(a, b []tuple.Value) int {
	for i, key := range s.keys {
		order := function.Compare(a[i], b[i])
		if order == 0 {
			continue
		}
		if anyNull := a[i].IsNull() || b[i].IsNull(); anyNull && !key.NullsFirst || !anyNull && key.Desc {
			return -order
		}
		return order
	}
	return 0
}

// bounds returns the function that gives the rows a limit lets through: those numbered from up to to.
func (c *Context) bounds(n *plan.Limit) func() (from, to int64, err error) {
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
	bounds, enough := c.bounds(n), errors.New("the limit is reached")
	input := c.Build(n.Input, need, func() (err error) {
		if seen++; seen > from {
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
		return unless(input(), enough)
	}
}

// unless returns err, unless it is the one with which a step stopped its own input.
func unless(err, stop error) error {
	if errors.Is(err, stop) {
		return nil
	}
	return err
}
