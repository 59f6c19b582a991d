package aggregate

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A portable state can be written as bytes, and merged into a state on another machine.
// The bytes pass between releases, so their form must not change.
type portable interface {
	appendState(b []byte, i int) []byte
	mergeState(i int, from *stateReader)
}

var errBadState = errors.New("a partial result is malformed")

// Halves splits an aggregate in two. The partial half takes the original arguments, and returns its state as a
// string. The combining half takes such strings, and returns the result for all their rows.
func Halves(whole Bound) (partial, combining Bound, err error) {
	if whole.Ordered {
		return partial, combining, errors.New("depends on the order of the rows, and partitions have none among them")
	}
	if asPortable(whole.New()) == nil {
		return partial, combining, errors.New("has a state that cannot be sent to another machine")
	}
	partial, combining = whole, whole
	partial.Result, partial.NeverNull, partial.Exact = tuple.String, true, false
	partial.New = func() States { return newSender(whole.New()) }
	combining.Params, combining.IgnoresRepeats = []tuple.Type{tuple.String}, false
	combining.New = func() States { return receiver{newHalf(whole.New())} }
	return partial, combining, nil
}

func asPortable(states States) portable {
	switch s := states.(type) {
	case *summaries[*cardinality]:
		return portableSummaries[*cardinality]{s}
	case *summaries[*quantile]:
		return portableSummaries[*quantile]{s}
	case *summaries[*heavyHitters]:
		return portableSummaries[*heavyHitters]{s}
	case *summaries[*countMin]:
		return portableSummaries[*countMin]{s}
	case *summaries[*percentile]:
		return portableSummaries[*percentile]{s}
	default:
		p, _ := states.(portable)
		return p
	}
}

type half struct {
	States
	portable portable
}

func newHalf(states States) half { return half{states, asPortable(states)} }

func (h half) whole() States { return h.States }

func wholeOf(states States) States { return states.(interface{ whole() States }).whole() }

func (h half) Merge(i int, from States, j int) { h.States.Merge(i, wholeOf(from), j) }

type sender struct{ half }

func (s sender) Result(i int) (tuple.Value, error) {
	return tuple.StringValue(string(s.portable.appendState(nil, i))), nil
}

type subtracter struct{ inner Invertible }

func (s subtracter) Subtract(i int, from States, j int) { s.inner.Subtract(i, wholeOf(from), j) }

// newSender wraps states as the partial half, and preserves their optional interfaces.
func newSender(states States) States {
	s := sender{newHalf(states)}
	invertible, inverts := states.(Invertible)
	columnar, takesColumns := states.(Columnar)
	switch {
	case inverts && takesColumns:
		return struct {
			sender
			subtracter
			Columnar
		}{s, subtracter{invertible}, columnar}
	case inverts:
		return struct {
			sender
			subtracter
		}{s, subtracter{invertible}}
	case takesColumns:
		return struct {
			sender
			Columnar
		}{s, columnar}
	default:
		return s
	}
}

type receiver struct{ half }

func (r receiver) Add(i int, args []tuple.Value) error {
	from := stateReader{data: []byte(args[0].Text())}
	r.portable.mergeState(i, &from)
	if from.failed || len(from.data) > 0 {
		return errBadState
	}
	return nil
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendReals(b []byte, reals ...float64) []byte {
	for _, x := range reals {
		b = appendNumbers(b, math.Float64bits(x))
	}
	return b
}

func appendValue(b []byte, v tuple.Value) []byte {
	b = appendNumbers(b, uint64(v.Type()))
	if v.Type() == tuple.String {
		return append(appendNumbers(b, uint64(len(v.Text()))), v.Text()...)
	}
	return appendNumbers(b, v.Bits())
}

// A stateReader decodes a state. After a failure it returns zeros.
type stateReader struct {
	data   []byte
	failed bool
}

func (r *stateReader) require(ok bool) {
	if !ok {
		r.data, r.failed = nil, true
	}
}

func (r *stateReader) more() bool    { return len(r.data) > 0 }
func (r *stateReader) real() float64 { return math.Float64frombits(r.number()) }

func (r *stateReader) number() uint64 {
	n, size := binary.Uvarint(r.data)
	r.require(size > 0)
	if r.failed {
		return 0
	}
	r.data = r.data[size:]
	return n
}

func (r *stateReader) count() int64 {
	n := int64(r.number())
	r.require(n >= 0)
	return max(n, 0)
}

func (r *stateReader) bytes() (b []byte) {
	size := r.number()
	r.require(size <= uint64(len(r.data)))
	if !r.failed {
		b, r.data = r.data[:size], r.data[size:]
	}
	return b
}

func (r *stateReader) value() tuple.Value {
	t := r.number()
	r.require(t != uint64(tuple.Null) && t <= uint64(tuple.String))
	switch {
	case r.failed:
		return tuple.Value{}
	case tuple.Type(t) == tuple.String:
		return tuple.StringValue(string(r.bytes()))
	default:
		return tuple.BitsValue(tuple.Type(t), r.number())
	}
}

func (c *counts) appendState(b []byte, i int) []byte  { return appendNumbers(b, uint64(c.states[i])) }
func (c *counts) mergeState(i int, from *stateReader) { c.states[i] += from.count() }

func (s *intSums) appendState(b []byte, i int) []byte {
	return appendNumbers(b, s.states[i].low, s.states[i].high, uint64(s.states[i].rows))
}

func (s *intSums) mergeState(i int, from *stateReader) {
	s.states[i].add(intSum{from.number(), from.number(), from.count()})
}

func (s *realSums) appendState(b []byte, i int) []byte {
	return appendNumbers(appendReals(b, s.states[i].sum, s.states[i].lost), uint64(s.states[i].rows))
}

func (s *realSums) mergeState(i int, from *stateReader) {
	s.states[i].add(realSum{from.real(), from.real(), from.count()})
}

func (s *variances) appendState(b []byte, i int) []byte {
	return appendReals(b, s.states[i].rows, s.states[i].mean, s.states[i].squares)
}

func (s *variances) mergeState(i int, from *stateReader) {
	s.states[i].add(moments{from.real(), from.real(), from.real()})
}

func (p *picks) appendState(b []byte, i int) []byte {
	if !p.states[i].isSet {
		return b
	}
	return appendValue(b, p.states[i].value)
}

func (p *picks) mergeState(i int, from *stateReader) {
	if !from.more() {
		return
	}
	v := from.value()
	from.require(v.Type() == p.typ)
	if !from.failed && p.takes(i, v) {
		p.set(i, pick{v, true})
	}
}

func (e *intExtremes) appendState(b []byte, i int) []byte {
	if !e.states[i].isSet {
		return b
	}
	return appendNumbers(b, uint64(e.states[i].most^e.flip))
}

func (e *intExtremes) mergeState(i int, from *stateReader) {
	if from.more() {
		e.states[i].add(int64(from.number()) ^ e.flip)
	}
}

func (b *valueSets[K]) appendState(state []byte, i int) []byte {
	for _, key := range slices.Sorted(b.states[i].keys()) {
		state = appendValue(state, b.value(key))
	}
	return state
}

func (b *valueSets[K]) mergeState(i int, from *stateReader) {
	var zero K
	for want := b.value(zero).Type(); from.more(); {
		v := from.value()
		from.require(v.Type() == want)
		if !from.failed {
			b.count(i, b.key(v), 1)
		}
	}
}
