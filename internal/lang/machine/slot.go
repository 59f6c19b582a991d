package machine

import (
	"fmt"
	"math"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// A slot holds one value, in the fields that its kind uses:
//
//	int, real, bool, tstamp   bits
//	string, identifier        text, and bits, which is 0 for NULL, and else the text's tuple.Code, or 1 if it has none
//	containers                ref: nil, *sequence, *dict, *window or *iterator
//	event                     ref: nil or *tuple.Batch; bits is the row and text the topic
type slot struct {
	bits uint64
	text string
	ref  any
	kind bytecode.Kind
}

func (s *slot) int() int64       { return int64(s.bits) }
func (s *slot) real() float64    { return math.Float64frombits(s.bits) }
func (s *slot) time() tuple.Time { return tuple.Time(s.bits) }

func (s *slot) setInt(n int64)      { s.bits = uint64(n) }
func (s *slot) setReal(f float64)   { s.bits = math.Float64bits(f) }
func (s *slot) setText(text string) { s.text, s.bits = text, 1 }

// code returns the code of a string or an identifier, or what is no code.
func (s *slot) code() tuple.Code { return tuple.Code(s.bits) }

// setCell sets the text of a cell, with its code.
func (s *slot) setCell(rows *tuple.Batch, row, column int) {
	s.text, s.bits = rows.Text(row, column), max(uint64(rows.Code(row, column)), 1)
}

func (s *slot) setBool(b bool) {
	var bits uint64
	if b {
		bits = 1
	}
	s.bits = bits
}

// value returns a basic value, or an identifier as a string. A NULL string is empty.
func (s *slot) value() tuple.Value {
	if s.kind >= bytecode.String {
		return tuple.StringValue(s.text)
	}
	return tuple.BitsValue(tuple.Type(s.kind), s.bits)
}

func (s *slot) set(v tuple.Value) {
	s.kind, s.bits = bytecode.Kind(v.Type()), v.Bits()
	if v.Type() == tuple.String {
		s.text, s.bits = v.Text(), 1
	}
}

// setPromoted sets a value whose kind is not wanted. That is a fault, unless it is an int and a real will do.
func (s *slot) setPromoted(v tuple.Value, want bytecode.KindSet) error {
	return s.promote(bytecode.Kind(v.Type()), v.Bits(), want)
}

func (s *slot) promote(kind bytecode.Kind, bits uint64, want bytecode.KindSet) error {
	if kind != bytecode.Int || !want.Has(bytecode.Real) {
		return mismatch(want, kind)
	}
	s.kind = bytecode.Real
	s.setReal(float64(int64(bits)))
	return nil
}

// asReal returns a slot that holds a real if s holds an int, and otherwise s. It is valid until the next int is promoted.
func (m *Machine) asReal(s *slot) *slot {
	if s.kind != bytecode.Int {
		return s
	}
	m.promoted.kind = bytecode.Real
	m.promoted.setReal(float64(s.int()))
	return &m.promoted
}

// isNull reports whether the slot holds its kind's starting value.
func (s *slot) isNull() bool {
	switch {
	case s.kind == bytecode.Real:
		return s.real() == 0
	case s.kind >= bytecode.Sequence:
		return s.ref == nil
	default:
		return s.bits == 0
	}
}

func (m *Machine) move(in *instruction) error {
	dst, src := in.a, in.b
	if !in.want.Has(src.kind) {
		return dst.promote(src.kind, src.bits, in.want)
	}
	if src.kind >= bytecode.Sequence {
		m.assign(&dst.ref, src.ref)
		if src.kind != bytecode.Event {
			m.noteFreedMemory()
		}
	}
	dst.kind, dst.bits, dst.text = src.kind, src.bits, src.text
	return nil
}

func mismatch(want bytecode.KindSet, got bytecode.Kind) error {
	return fmt.Errorf("expected %v, found %v", want, got.Set())
}

func nullError(kind bytecode.Kind) error { return fmt.Errorf("the %v is NULL", kind) }

func rangeError(index int64, kind bytecode.Kind, size int) error {
	return fmt.Errorf("index %d is out of range for a %v of size %d", index, kind, size)
}
