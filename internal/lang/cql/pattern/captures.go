package pattern

import (
	"slices"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const valueBytes = int64(unsafe.Sizeof(tuple.Value{}))

// A cell holds the captures of one partial match.
type cell = int32

const (
	emptyCell cell = iota // of a match with no rows; it never changes
	trialCell             // of a match with the row that a condition is testing
)

// A capture is a [Capture] at work. It has a few of each cell's values, and the first of those is its result.
// Last has the values of the rows after that one, First a count of rows, and an opaque aggregate a number for its state.
type capture struct {
	*Capture
	at, width int
	tested    bool // A condition reads it, so it takes part in telling partial matches apart.

	evals  []expr.Eval
	args   []tuple.Value    // of the present row
	states aggregate.States // one for each cell; nil unless it is Aggregated
	source diag.Source
}

func (k *capture) locate(err error) error {
	if err == nil {
		return nil
	}
	return k.source.Errorf(k.Pos, "%v", err)
}

// cells is the memory of all partial matches.
type cells struct {
	captures   []*capture
	aggregates []*capture
	width      int
	hasText    bool

	values  []tuple.Value
	count   cell
	free    []cell
	text    int64
	version int64 // numbers the states of opaque aggregates
}

func newCells(p *Program, c *expr.Compiler) *cells {
	var tested expr.Slots
	for _, v := range p.Variables {
		if v.Condition != nil {
			tested = tested.With(expr.Reads(v.Condition))
		}
	}
	s := new(cells)
	for i := range p.Captures {
		k := &capture{Capture: &p.Captures[i], at: s.width, width: 1, source: c.Source}
		k.tested, k.evals, k.args = tested.Has(k.Slot), c.CompileEach(k.Args), make([]tuple.Value, len(k.Args))
		switch {
		case k.Kind == Last:
			k.width += k.Offset
		case k.Kind == First, k.Opaque:
			k.width++
		}
		if k.Kind == Aggregated {
			k.states, s.aggregates = k.Aggregate.New(), append(s.aggregates, k)
		}
		s.captures, s.width = append(s.captures, k), s.width+k.width
		s.hasText = s.hasText || k.states == nil && len(k.Args) > 0 && k.Args[0].Type == tuple.String || k.tested && k.Aggregate.Result == tuple.String
	}
	s.grow()
	s.grow()
	for _, k := range s.aggregates {
		s.of(emptyCell)[k.at], _ = k.states.Result(int(emptyCell)) // No aggregate fails over no rows.
	}
	return s
}

func (s *cells) of(c cell) []tuple.Value { return s.values[int(c)*s.width:][:s.width] }

func (s *cells) grow() cell {
	s.values = append(s.values, make([]tuple.Value, s.width)...)
	s.count++
	for _, k := range s.aggregates {
		k.states.Grow(int(s.count))
	}
	return s.count - 1
}

// clone returns a new cell that is equal to another.
func (s *cells) clone(from cell) (to cell) {
	if last := len(s.free) - 1; last >= 0 {
		to, s.free = s.free[last], s.free[:last]
	} else {
		to = s.grow()
	}
	copy(s.of(to), s.of(from))
	if s.hasText {
		s.text += textIn(s.of(to))
	}
	if from != emptyCell {
		for _, k := range s.aggregates {
			k.states.Merge(int(to), k.states, int(from))
		}
	}
	return to
}

func (s *cells) release(c cell) {
	if c == emptyCell {
		return
	}
	if s.hasText {
		s.text -= textIn(s.of(c))
		clear(s.of(c))
	}
	for _, k := range s.aggregates {
		k.states.Reset(int(c))
	}
	s.free = append(s.free, c)
}

func textIn(values []tuple.Value) (bytes int64) {
	for i := range values {
		bytes += int64(len(values[i].Text()))
	}
	return bytes
}

// take adds the present row, as one of a variable, to a cell's captures.
func (s *cells) take(c cell, v *variable) (err error) {
	if s.hasText {
		s.text -= textIn(s.of(c))
	}
	for _, k := range v.captures {
		if failure := s.add(c, k, v); failure != nil {
			err = failure
		}
	}
	if s.hasText {
		s.text += textIn(s.of(c))
	}
	return err
}

func (s *cells) add(c cell, k *capture, v *variable) (err error) {
	values := s.values[int(c)*s.width+k.at:][:k.width]
	switch k.Kind {
	case Last:
		if k.Offset > 0 {
			copy(values, values[1:])
		}
		values[k.Offset] = k.args[0]
	case First:
		if rows := values[1].Int(); rows <= int64(k.Offset) {
			values[1] = tuple.IntValue(rows + 1)
			if rows == int64(k.Offset) {
				values[0] = k.args[0]
			}
		}
	case Classifier:
		values[0] = tuple.StringValue(v.Name)
	default:
		err = s.aggregate(c, k, values)
	}
	return err
}

func (s *cells) aggregate(c cell, k *capture, values []tuple.Value) error {
	if !k.Aggregate.SeesNulls && slices.ContainsFunc(k.args, tuple.Value.IsNull) {
		return nil
	}
	if err := k.states.Add(int(c), k.args); err != nil || !k.tested {
		return k.locate(err)
	}
	if k.Opaque {
		s.version++
		values[1] = tuple.IntValue(s.version)
	}
	var err error
	values[0], err = k.states.Result(int(c))
	return k.locate(err)
}

// trial returns what a capture of a cell would be if it took the present row.
func (s *cells) trial(c cell, k *capture, v *variable) (tuple.Value, error) {
	copy(s.of(trialCell)[k.at:][:k.width], s.of(c)[k.at:])
	if k.states != nil {
		k.states.Reset(int(trialCell))
		k.states.Merge(int(trialCell), k.states, int(c))
	}
	err := s.add(trialCell, k, v)
	return s.of(trialCell)[k.at], err
}

// load puts all of a cell's captures in their slots.
func (s *cells) load(c cell, frame []tuple.Value) (err error) {
	values := s.of(c)
	for _, k := range s.captures {
		if k.states == nil {
			frame[k.Slot] = values[k.at]
		} else if frame[k.Slot], err = k.states.Result(int(c)); err != nil {
			return k.locate(err)
		}
	}
	return nil
}

// appendKey appends all that conditions can see of a cell.
func (s *cells) appendKey(key []byte, c cell) []byte {
	for _, k := range s.captures {
		if k.tested {
			for _, v := range s.of(c)[k.at:][:k.width] {
				key = function.AppendKey(key, v)
			}
		}
	}
	return key
}

func (s *cells) bytes() int64 {
	bytes := valueBytes*int64(cap(s.values)) + int64(unsafe.Sizeof(cell(0)))*int64(cap(s.free)) + s.text
	for _, k := range s.aggregates {
		bytes += k.states.Bytes()
	}
	return bytes
}
