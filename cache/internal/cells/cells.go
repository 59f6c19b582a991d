// Package cells turns a list of values into bytes and back, exactly. It is how
// rows lie on disk, so the encoding may grow but never change. It is the same on
// every processor.
//
// Each value is a tag in one byte, and then: nothing for NULL; a signed varint for
// an int; 0 or 1 for a boolean; 8 bytes, low first, for a real or a time; an unsigned
// varint length and the bytes for a string. A [Run] is rows with their times.
package cells

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/hwcache/hwcache/tuple"
)

const (
	nullTag   = 0
	intTag    = 1
	realTag   = 2
	boolTag   = 3
	tstampTag = 4
	stringTag = 5
)

var errDamaged = errors.New("a stored row is damaged")

// Append appends the encoding of values to buf.
func Append(buf []byte, values ...tuple.Value) []byte {
	for _, v := range values {
		switch v.Type() {
		case tuple.Null:
			buf = append(buf, nullTag)
		case tuple.Int:
			buf = binary.AppendVarint(append(buf, intTag), v.Int())
		case tuple.Real:
			buf = binary.LittleEndian.AppendUint64(append(buf, realTag), v.Bits())
		case tuple.Bool:
			buf = append(buf, boolTag, 0)
			if v.Bool() {
				buf[len(buf)-1] = 1
			}
		case tuple.Tstamp:
			buf = binary.LittleEndian.AppendUint64(append(buf, tstampTag), v.Bits())
		case tuple.String:
			buf = append(binary.AppendUvarint(append(buf, stringTag), uint64(len(v.Text()))), v.Text()...)
		}
	}
	return buf
}

// Decode appends the values in data to values. Their strings are parts of data.
func Decode(values []tuple.Value, data string) ([]tuple.Value, error) {
	for data != "" {
		v, size := decode(data[0], data[1:])
		if size < 0 {
			return nil, errDamaged
		}
		values, data = append(values, v), data[1+size:]
	}
	return values, nil
}

// decode returns the value that data starts with and its size, which is negative if there is none.
func decode(tag byte, data string) (tuple.Value, int) {
	head := []byte(data[:min(len(data), binary.MaxVarintLen64)])
	switch tag {
	case nullTag:
		return tuple.Value{}, 0
	case intTag:
		if n, size := binary.Varint(head); size > 0 {
			return tuple.IntValue(n), size
		}
	case realTag:
		if len(head) >= 8 {
			return tuple.RealValue(math.Float64frombits(binary.LittleEndian.Uint64(head))), 8
		}
	case boolTag:
		if len(head) >= 1 && head[0] <= 1 {
			return tuple.BoolValue(head[0] == 1), 1
		}
	case tstampTag:
		if len(head) >= 8 {
			return tuple.TstampValue(tuple.Time(binary.LittleEndian.Uint64(head))), 8
		}
	case stringTag:
		if length, size := binary.Uvarint(head); size > 0 && length <= uint64(len(data)-size) {
			return tuple.StringValue(data[size:][:length]), size + int(length)
		}
	}
	return tuple.Value{}, -1
}
