package aggregate

import (
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

func bindExtreme(sign int) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		t, err := only(args)
		bound := picking(t, func(held, next tuple.Value) bool { return function.Compare(next, held) == sign })
		if t == tuple.Int {
			bound.New = func() States { return &intExtremes{flip: int64(min(sign, 0))} }
		}
		return bound, err
	}
}

func bindEnd(last bool) func([]Arg) (Bound, error) {
	return func(args []Arg) (Bound, error) {
		t, err := only(args)
		return end(t, last), err
	}
}

// Last returns the aggregate that gives the value in the newest row, even if that is NULL.
func Last(t tuple.Type) Bound { return end(t, true) }

func end(t tuple.Type, last bool) Bound {
	bound := picking(t, func(held, next tuple.Value) bool { return last && next != held })
	bound.SeesNulls, bound.Ordered = true, true
	return bound
}

// picking returns an aggregate whose result is one of its values.
func picking(t tuple.Type, replaces func(held, next tuple.Value) bool) Bound {
	return Bound{Params: []tuple.Type{t}, Result: t, New: func() States { return &picks{typ: t, replaces: replaces} }}
}

type pick struct {
	value tuple.Value
	made  bool
}

type picks struct {
	array[pick]
	typ      tuple.Type
	replaces func(held, next tuple.Value) bool
	text     int64
}

func (p *picks) takes(i int, v tuple.Value) bool {
	return !p.states[i].made || p.replaces(p.states[i].value, v)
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

func (p *picks) Merge(i int, from States, j int) {
	if other := from.(*picks).states[j]; other.made && p.takes(i, other.value) {
		p.set(i, other)
	}
}

func (p *picks) Reset(i int)                       { p.set(i, pick{}) }
func (p *picks) Result(i int) (tuple.Value, error) { return p.states[i].value, nil }
func (p *picks) Bytes() int64                      { return p.array.Bytes() + p.text }

type intExtreme struct {
	most int64
	made bool
}

func (e *intExtreme) add(n int64) {
	if n > e.most || !e.made {
		*e = intExtreme{n, true}
	}
}

// intExtremes finds the least integer as the greatest of their complements.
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
	if other := from.(*intExtremes).states[j]; other.made {
		e.states[i].add(other.most)
	}
}

func (e *intExtremes) Result(i int) (tuple.Value, error) {
	if !e.states[i].made {
		return tuple.Value{}, nil
	}
	return tuple.IntValue(e.states[i].most ^ e.flip), nil
}
