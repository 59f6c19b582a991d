package aggregate

import (
	"math"
	"math/bits"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

func bindCount(args []Arg) (bound Bound, err error) {
	bound = Bound{Result: tuple.Int, NeverNull: true, Exact: true, New: func() States { return new(counts) }}
	if len(args) > 0 {
		bound.Params = []tuple.Type{args[0].Type}
		_, err = onlyArg(args)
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

func (c *counts) AddAll(i int, column []uint64) { c.states[i] += int64(len(column)) }

func (c *counts) Merge(i int, from States, j int)    { c.states[i] += from.(*counts).states[j] }
func (c *counts) Subtract(i int, from States, j int) { c.states[i] -= from.(*counts).states[j] }
func (c *counts) Result(i int) (tuple.Value, error)  { return tuple.IntValue(c.states[i]), nil }

func bindSum(mean bool) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		t, err := numberArg(args)
		bound := Bound{Params: []tuple.Type{t}, Result: t, Exact: t != tuple.Real, New: func() States { return &intSums{mean: mean} }}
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

func widen(n uint64) intSum { return intSum{n, uint64(int64(n) >> 63), 1} }

type intSums struct {
	array[intSum]
	mean bool
}

func (s *intSums) Add(i int, args []tuple.Value) error {
	s.states[i].add(widen(args[0].Bits()))
	return nil
}

func (s *intSums) AddColumn(cells []int32, column []uint64) {
	states, column := s.states, column[:len(cells)]
	for k, i := range cells {
		states[i].add(widen(column[k]))
	}
}

func (s *intSums) AddAll(i int, column []uint64) {
	sum := s.states[i]
	for _, n := range column {
		sum.add(widen(n))
	}
	s.states[i] = sum
}

func (s *intSums) Merge(i int, from States, j int) { s.states[i].add(from.(*intSums).states[j]) }

func (s *intSums) Subtract(i int, from States, j int) {
	sum, part := &s.states[i], from.(*intSums).states[j]
	low, borrow := bits.Sub64(sum.low, part.low, 0)
	*sum = intSum{low, sum.high - part.high - borrow, sum.rows - part.rows}
}

func (s *intSums) Result(i int) (tuple.Value, error) {
	sum := s.states[i]
	switch fits := sum.high == widen(sum.low).high; {
	case sum.rows == 0:
		return tuple.Value{}, nil
	case s.mean && fits:
		return tuple.RealValue(float64(int64(sum.low)) / float64(sum.rows)), nil
	case s.mean:
		return tuple.RealValue((float64(int64(sum.high))*(1<<64) + float64(sum.low)) / float64(sum.rows)), nil
	case fits:
		return tuple.IntValue(int64(sum.low)), nil
	default:
		return tuple.Value{}, builtin.ErrOverflow
	}
}

// A realSum is a compensated sum. It tracks the rounding error of each addition,
// so its error does not grow with the number of rows.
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
	if !math.IsNaN(state.lost) { // the error term is NaN once the sum is infinite
		state.sum += state.lost
	}
	if s.mean {
		state.sum /= float64(state.rows)
	}
	return tuple.RealValue(state.sum), nil
}

// bindVariance binds a variance, or its square root, whose divisor is the number of rows minus correction.
func bindVariance(correction float64, root bool) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		_, err := numberArg(args)
		return Bound{
			Params: []tuple.Type{tuple.Real}, Result: tuple.Real,
			New: func() States { return &variances{correction: correction, root: root} },
		}, err
	}
}

// A moments holds squared distances from the mean, because a sum of plain squares would lose precision by cancellation.
type moments struct{ rows, mean, squares float64 }

func (s *moments) add(other moments) {
	if s.rows == 0 {
		*s = other
	} else if other.rows > 0 {
		rows, distance := s.rows+other.rows, other.mean-s.mean
		s.squares += other.squares + distance*distance*s.rows*other.rows/rows
		s.rows, s.mean = rows, s.mean+distance*other.rows/rows
	}
}

type variances struct {
	array[moments]
	correction float64
	root       bool
}

func (s *variances) Add(i int, args []tuple.Value) error {
	s.states[i].add(moments{rows: 1, mean: args[0].Real()})
	return nil
}

func (s *variances) AddColumn(cells []int32, column []uint64) {
	for k, i := range cells {
		s.states[i].add(moments{rows: 1, mean: math.Float64frombits(column[k])})
	}
}

func (s *variances) Merge(i int, from States, j int) { s.states[i].add(from.(*variances).states[j]) }

func (s *variances) Result(i int) (tuple.Value, error) {
	state := s.states[i]
	if state.rows <= s.correction {
		return tuple.Value{}, nil
	}
	variance := state.squares / (state.rows - s.correction)
	if s.root {
		return tuple.RealValue(math.Sqrt(variance)), nil
	}
	return tuple.RealValue(variance), nil
}
