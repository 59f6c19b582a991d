package aggregate

import (
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

func bindExtreme(sign int) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		t, err := onlyArg(args)
		bound := picking(t, sign, func(held, next tuple.Value) bool { return function.Compare(next, held) == sign })
		bound.Extreme, bound.IgnoresRepeats = sign, t == tuple.String // Numbers are as quick to compare as to recognise.
		if t == tuple.Int {
			bound.New = func() States { return &intExtremes{flip: int64(min(sign, 0))} }
		}
		return bound, err
	}
}

func bindFirstOrLast(last bool) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		t, err := onlyArg(args)
		return FirstOrLast(t, last), err
	}
}

// FirstOrLast returns the aggregate that gives the value in the oldest or the newest row, even if that is NULL.
func FirstOrLast(t tuple.Type, last bool) Bound {
	bound := picking(t, 0, func(held, next tuple.Value) bool { return last && next != held })
	bound.SeesNulls, bound.Ordered = true, true
	return bound
}

// picking returns an aggregate whose result is one of its values.
func picking(t tuple.Type, sign int, replaces func(held, next tuple.Value) bool) Bound {
	return Bound{Params: []tuple.Type{t}, Result: t, Exact: true, New: func() States { return &picks{typ: t, sign: sign, replaces: replaces} }}
}

type pick struct {
	value tuple.Value
	isSet bool
}

type picks struct {
	array[pick]
	typ      tuple.Type
	sign     int // as in Bound.Extreme
	replaces func(held, next tuple.Value) bool
	text     int64
}

func (p *picks) takes(i int, v tuple.Value) bool {
	return !p.states[i].isSet || p.replaces(p.states[i].value, v)
}

func (p *picks) set(i int, to pick) {
	p.text += int64(len(to.value.Text()) - len(p.states[i].value.Text()))
	p.states[i] = to
}

func (p *picks) Add(i int, args []tuple.Value) error {
	if p.takes(i, args[0]) {
		p.set(i, pick{function.Own(args[0]), true})
	}
	return nil
}

func (p *picks) AddColumn(cells []int32, column []uint64) {
	for k, i := range cells {
		state, next := &p.states[i], tuple.BitsValue(p.typ, column[k])
		// Plain comparisons settle nearly every row of a minimum or a maximum. They leave out ties, and NaN.
		less, greater := next.Bits() < state.value.Bits(), next.Bits() > state.value.Bits()
		if p.typ == tuple.Real {
			less, greater = next.Real() < state.value.Real(), next.Real() > state.value.Real()
		}
		if settled := p.sign != 0 && state.isSet && less != greater; settled && greater == (p.sign > 0) || !settled && p.takes(int(i), next) {
			*state = pick{next, true}
		}
	}
}

func (p *picks) Merge(i int, from States, j int) {
	if other := from.(*picks).states[j]; other.isSet && p.takes(i, other.value) {
		p.set(i, other)
	}
}

func (p *picks) Reset(i int)                       { p.set(i, pick{}) }
func (p *picks) Result(i int) (tuple.Value, error) { return p.states[i].value, nil }
func (p *picks) Bytes() int64                      { return p.array.Bytes() + p.text }

type intExtreme struct {
	most  int64
	isSet bool
}

func (e *intExtreme) add(n int64) {
	if n > e.most || !e.isSet {
		*e = intExtreme{n, true}
	}
}

// intExtremes finds the maximum of integers, or the minimum as the maximum of their complements.
type intExtremes struct {
	array[intExtreme]
	flip int64 // all ones for min
}

func (e *intExtremes) Add(i int, args []tuple.Value) error {
	e.states[i].add(args[0].Int() ^ e.flip)
	return nil
}

func (e *intExtremes) AddColumn(cells []int32, column []uint64) {
	for k, i := range cells {
		e.states[i].add(int64(column[k]) ^ e.flip)
	}
}

func (e *intExtremes) Merge(i int, from States, j int) {
	if other := from.(*intExtremes).states[j]; other.isSet {
		e.states[i].add(other.most)
	}
}

func (e *intExtremes) Result(i int) (tuple.Value, error) {
	if !e.states[i].isSet {
		return tuple.Value{}, nil
	}
	return tuple.IntValue(e.states[i].most ^ e.flip), nil
}
