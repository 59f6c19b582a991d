// Package tuple defines the data that every part of hwcache exchanges: a
// [Value] is one cell, a [Schema] names and types the columns of a table, and a
// [Batch] holds rows.
//
// Values and schemas are immutable. A batch may be read by many goroutines, or
// changed by one.
package tuple

import (
	"math"
	"strconv"
	"time"
)

// Type is the type of a column or a value.
type Type uint8

// The types. Only a value can have the type Null.
const (
	Null   Type = iota
	Int         // signed 64 bits
	Real        // IEEE double
	Bool        // true or false
	Tstamp      // a Time
	String      // any bytes
)

var typeNames = [...]string{"null", "integer", "real", "boolean", "tstamp", "varchar"}

// String returns the type's name in CQL.
func (t Type) String() string {
	if int(t) < len(typeNames) {
		return typeNames[t]
	}
	return "type(" + strconv.Itoa(int(t)) + ")"
}

// A Value is one cell of a row. The zero Value is NULL.
//
// Two values are == when they have the same type and the same bits or text. The
// accessors do not convert: call the one that matches [Value.Type].
type Value struct {
	text string
	bits uint64
	typ  Type
}

// IntValue returns an [Int] value.
func IntValue(n int64) Value { return Value{typ: Int, bits: uint64(n)} }

// RealValue returns a [Real] value.
func RealValue(f float64) Value { return Value{typ: Real, bits: math.Float64bits(f)} }

// BoolValue returns a [Bool] value.
func BoolValue(b bool) Value { return Value{typ: Bool, bits: boolBits(b)} }

// TstampValue returns a [Tstamp] value.
func TstampValue(t Time) Value { return Value{typ: Tstamp, bits: uint64(t)} }

// StringValue returns a [String] value.
func StringValue(s string) Value { return Value{typ: String, text: s} }

// BitsValue is the inverse of [Value.Bits], for any type but [String].
func BitsValue(t Type, bits uint64) Value { return Value{typ: t, bits: bits} }

// Type returns the value's type.
func (v Value) Type() Type { return v.typ }

// IsNull reports whether the value is NULL.
func (v Value) IsNull() bool { return v.typ == Null }

// Int returns the number in an [Int] value.
func (v Value) Int() int64 { return int64(v.bits) }

// Real returns the number in a [Real] value.
func (v Value) Real() float64 { return math.Float64frombits(v.bits) }

// Bool returns the truth of a [Bool] value.
func (v Value) Bool() bool { return v.bits != 0 }

// Tstamp returns the time in a [Tstamp] value.
func (v Value) Tstamp() Time { return Time(v.bits) }

// Text returns the bytes of a [String] value.
func (v Value) Text() string { return v.text }

// Bits returns the 64 bits that stand for a value of any type but [String].
func (v Value) Bits() uint64 { return v.bits }

// String returns the value as people read it. [Value.Convert] reads it back exactly.
func (v Value) String() string {
	switch v.typ {
	case Int:
		return strconv.FormatInt(v.Int(), 10)
	case Real:
		return string(appendReal(make([]byte, 0, 32), v.Real()))
	case Bool:
		return strconv.FormatBool(v.Bool())
	case Tstamp:
		return v.Tstamp().String()
	case String:
		return v.text
	default:
		return "NULL"
	}
}

// AppendTo appends what [Value.String] returns, and allocates only if buf must grow.
func (v Value) AppendTo(buf []byte) []byte {
	switch v.typ {
	case Int:
		return strconv.AppendInt(buf, v.Int(), 10)
	case Real:
		return appendReal(buf, v.Real())
	case Tstamp:
		return v.Tstamp().UTC().AppendFormat(buf, time.RFC3339Nano)
	default:
		return append(buf, v.String()...)
	}
}

// appendReal keeps every bit, and a point or an exponent so that a real never looks like an int.
func appendReal(buf []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(buf, "NaN"...)
	case math.IsInf(f, 1):
		return append(buf, "Infinity"...)
	case math.IsInf(f, -1):
		return append(buf, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(buf, f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.AppendFloat(buf, f, 'f', 1, 64)
	default:
		return strconv.AppendFloat(buf, f, 'f', -1, 64)
	}
}

func boolBits(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
