package aggregate

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

func bindMedian(args []Arg) (Bound, error) {
	_, err := numberArg(args)
	return Bound{Params: []tuple.Type{tuple.Real}, Result: tuple.Real, New: Summaries(func() *percentile { return &percentile{fraction: 0.5} })}, err
}

func bindPercentile(args []Arg) (Bound, error) {
	if len(args) != 2 {
		return Bound{}, errors.New("takes a number and a fraction, or is written percentile_cont(0.9) WITHIN GROUP (ORDER BY x)")
	}
	_, err := numberArg(args[:1])
	fraction, unfit := args[1].Constant.Convert(tuple.Real)
	if unfit != nil || fraction.IsNull() || !(fraction.Real() >= 0 && fraction.Real() <= 1) {
		err = cmp.Or(err, errors.New("needs a constant from 0 to 1 as its fraction"))
	}
	return Bound{
		Params: []tuple.Type{tuple.Real, tuple.Real}, Result: tuple.Real,
		New: Summaries(func() *percentile { return &percentile{fraction: fraction.Real()} }),
	}, err
}

// A percentile keeps every value, and interpolates between the two that are nearest to its fraction.
type percentile struct {
	fraction float64
	values   []float64
}

func (p *percentile) Add(args []tuple.Value) error {
	if !math.IsNaN(args[0].Real()) {
		p.values = append(p.values, args[0].Real())
	}
	return nil
}

func (p *percentile) Merge(from *percentile) { p.values = append(p.values, from.values...) }

func (p *percentile) Result() (tuple.Value, error) {
	if len(p.values) == 0 {
		return tuple.Value{}, nil
	}
	slices.Sort(p.values)
	place, past := math.Modf(p.fraction * float64(len(p.values)-1))
	value := p.values[int(place)]
	if past > 0 && p.values[int(place)+1] != value {
		value = (1-past)*value + past*p.values[int(place)+1]
	}
	return tuple.RealValue(value), nil
}

func (p *percentile) Bytes() int64 { return 32 + 8*int64(cap(p.values)) }

func (p *percentile) appendState(b []byte) []byte {
	slices.Sort(p.values) // The bytes must not depend on whether there has been a result.
	return appendReals(b, p.values...)
}

func (p *percentile) mergeState(from *stateReader) {
	for from.more() {
		p.values = append(p.values, from.real())
	}
}

func bindCorrelation(args []Arg) (Bound, error) {
	if len(args) != 2 {
		return Bound{}, errors.New("takes two numbers")
	}
	_, first := numberArg(args[:1])
	_, second := numberArg(args[1:])
	return Bound{Params: []tuple.Type{tuple.Real, tuple.Real}, Result: tuple.Real, New: func() States { return new(correlations) }}, cmp.Or(first, second)
}

// comoments are the moments of two numbers, and the sum of the products of their distances from their means.
type comoments struct {
	x, y     moments
	products float64
}

func (c *comoments) add(other comoments) {
	if c.x.rows > 0 && other.x.rows > 0 {
		c.products += (other.x.mean - c.x.mean) * (other.y.mean - c.y.mean) * c.x.rows * other.x.rows / (c.x.rows + other.x.rows)
	}
	c.products += other.products
	c.x.add(other.x)
	c.y.add(other.y)
}

type correlations struct{ array[comoments] }

func (c *correlations) Add(i int, args []tuple.Value) error {
	c.states[i].add(comoments{x: moments{rows: 1, mean: args[0].Real()}, y: moments{rows: 1, mean: args[1].Real()}})
	return nil
}

func (c *correlations) Merge(i int, from States, j int) {
	c.states[i].add(from.(*correlations).states[j])
}

func (c *correlations) Result(i int) (tuple.Value, error) {
	state := c.states[i]
	if state.x.squares == 0 || state.y.squares == 0 {
		return tuple.Value{}, nil
	}
	return tuple.RealValue(max(-1, min(state.products/math.Sqrt(state.x.squares*state.y.squares), 1))), nil
}

func (c *correlations) appendState(b []byte, i int) []byte {
	s := c.states[i]
	return appendReals(b, s.x.rows, s.x.mean, s.x.squares, s.y.mean, s.y.squares, s.products)
}

func (c *correlations) mergeState(i int, from *stateReader) {
	rows := from.real()
	c.states[i].add(comoments{moments{rows, from.real(), from.real()}, moments{rows, from.real(), from.real()}, from.real()})
}

// bindAtExtreme binds arg_max or arg_min. Unlike a column beside max, they skip a row with a NULL.
func bindAtExtreme(sign int) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		if len(args) != 2 {
			return Bound{}, errors.New("takes the value to give, and the one to compare")
		}
		bound := AtExtreme(sign, args[0].Type, args[1].Type)
		bound.SeesNulls, bound.Extreme = false, 0
		return bound, nil
	}
}
