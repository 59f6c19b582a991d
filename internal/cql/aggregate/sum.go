package aggregate

import (
	"math"
	"math/bits"

	"github.com/hwcache/hwcache/internal/exact"
	"github.com/hwcache/hwcache/tuple"
)

func bindCount(args []Arg) (bound Bound, err error) {
	bound = Bound{Result: tuple.Int, NeverNull: true, New: func() States { return new(counts) }}
	if len(args) > 0 {
		bound.Params = []tuple.Type{args[0].Type}
		_, err = only(args)
	}
	return bound, err
}

type counts struct{ array[int64] }

func (c *counts) Add(i int, _ []tuple.Value) error {
	c.states[i]++
	return nil
}

func (c *counts) AddColumn(cells []int32, _ []uint64) {
	for _, i := range cells {
		c.states[i]++
	}
}

func (c *counts) Merge(i int, from States, j int)    { c.states[i] += from.(*counts).states[j] }
func (c *counts) Subtract(i int, from States, j int) { c.states[i] -= from.(*counts).states[j] }
func (c *counts) Result(i int) (tuple.Value, error)  { return tuple.IntValue(c.states[i]), nil }

func bindSum(mean bool) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		t, err := number(args)
		bound := Bound{Params: []tuple.Type{t}, Result: t, New: func() States { return &intSums{mean: mean} }}
		if t == tuple.Real {
			bound.New = func() States { return &realSums{mean: mean} }
		}
		if mean {
			bound.Result = tuple.Real
		}
		return bound, err
	}
}

// An intSum has 128 bits, so whether it overflows does not depend on the order of its rows.
type intSum struct {
	low, high uint64
	rows      int64
}

func (s *intSum) add(other intSum) {
	low, carry := bits.Add64(s.low, other.low, 0)
	s.low, s.high, s.rows = low, s.high+other.high+carry, s.rows+other.rows
}

func wide(n uint64) intSum { return intSum{n, uint64(int64(n) >> 63), 1} }

type intSums struct {
	array[intSum]
	mean bool
}

func (s *intSums) Add(i int, args []tuple.Value) error {
	s.states[i].add(wide(args[0].Bits()))
	return nil
}

func (s *intSums) AddColumn(cells []int32, column []uint64) {
	states, column := s.states, column[:len(cells)]
	for k, i := range cells {
		states[i].add(wide(column[k]))
	}
}

func (s *intSums) Merge(i int, from States, j int) { s.states[i].add(from.(*intSums).states[j]) }

func (s *intSums) Subtract(i int, from States, j int) {
	sum, part := &s.states[i], from.(*intSums).states[j]
	low, borrow := bits.Sub64(sum.low, part.low, 0)
	*sum = intSum{low, sum.high - part.high - borrow, sum.rows - part.rows}
}

func (s *intSums) Result(i int) (tuple.Value, error) {
	sum := s.states[i]
	switch fits := sum.high == wide(sum.low).high; {
	case sum.rows == 0:
		return tuple.Value{}, nil
	case s.mean && fits:
		return tuple.RealValue(float64(int64(sum.low)) / float64(sum.rows)), nil
	case s.mean:
		return tuple.RealValue((float64(int64(sum.high))*(1<<64) + float64(sum.low)) / float64(sum.rows)), nil
	case fits:
		return tuple.IntValue(int64(sum.low)), nil
	default:
		return tuple.Value{}, exact.ErrOverflow
	}
}

// A realSum also adds up what each addition rounded off, so its error does not grow with its rows.
type realSum struct {
	sum, lost float64
	rows      int64
}

func (s *realSum) add(other realSum) {
	sum := s.sum + other.sum
	taken := sum - s.sum
	s.lost += (s.sum - (sum - taken)) + (other.sum - taken) + other.lost
	s.sum, s.rows = sum, s.rows+other.rows
}

type realSums struct {
	array[realSum]
	mean bool
}

func (s *realSums) Add(i int, args []tuple.Value) error {
	s.states[i].add(realSum{sum: args[0].Real(), rows: 1})
	return nil
}

func (s *realSums) AddColumn(cells []int32, column []uint64) {
	for k, i := range cells {
		s.states[i].add(realSum{sum: math.Float64frombits(column[k]), rows: 1})
	}
}

func (s *realSums) Merge(i int, from States, j int) { s.states[i].add(from.(*realSums).states[j]) }

func (s *realSums) Result(i int) (tuple.Value, error) {
	state := s.states[i]
	if state.rows == 0 {
		return tuple.Value{}, nil
	}
	if !math.IsNaN(state.lost) { // it is once the sum is infinite
		state.sum += state.lost
	}
	if s.mean {
		state.sum /= float64(state.rows)
	}
	return tuple.RealValue(state.sum), nil
}

// bindSpread binds a variance, or its root, that divides by the number of rows less freedom.
func bindSpread(freedom float64, root bool) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		_, err := number(args)
		return Bound{
			Params: []tuple.Type{tuple.Real}, Result: tuple.Real,
			New: func() States { return &spreads{freedom: freedom, root: root} },
		}, err
	}
}

// A spread keeps squared distances from the mean, as the sum of plain squares would cancel.
type spread struct{ rows, mean, squares float64 }

func (s *spread) add(other spread) {
	if s.rows == 0 {
		*s = other
	} else if other.rows > 0 {
		rows, distance := s.rows+other.rows, other.mean-s.mean
		s.squares += other.squares + distance*distance*s.rows*other.rows/rows
		s.rows, s.mean = rows, s.mean+distance*other.rows/rows
	}
}

type spreads struct {
	array[spread]
	freedom float64
	root    bool
}

func (s *spreads) Add(i int, args []tuple.Value) error {
	s.states[i].add(spread{rows: 1, mean: args[0].Real()})
	return nil
}

func (s *spreads) Merge(i int, from States, j int) { s.states[i].add(from.(*spreads).states[j]) }

func (s *spreads) Result(i int) (tuple.Value, error) {
	state := s.states[i]
	if state.rows <= s.freedom {
		return tuple.Value{}, nil
	}
	variance := state.squares / (state.rows - s.freedom)
	if s.root {
		return tuple.RealValue(math.Sqrt(variance)), nil
	}
	return tuple.RealValue(variance), nil
}
