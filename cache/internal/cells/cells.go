// Package cells turns a list of values into bytes and back, exactly. It is how
// rows lie on disk, so the encoding may grow but never change.
//
// Each value is its [tuple.Type] in one byte, and then: nothing for NULL; a
// signed varint for an int or a boolean; 8 bytes, low first, for a real or a
// time; an unsigned varint length and the bytes for a string.
package cells

import (
	"encoding/binary"
	"errors"

	"github.com/hwcache/hwcache/tuple"
)

var errDamaged = errors.New("a stored row is damaged")

// Append appends the encoding of values to buf.
func Append(buf []byte, values ...tuple.Value) []byte {
	for _, v := range values {
		buf = append(buf, byte(v.Type()))
		switch v.Type() {
		case tuple.Int, tuple.Bool:
			buf = binary.AppendVarint(buf, v.Int())
		case tuple.Real, tuple.Tstamp:
			buf = binary.LittleEndian.AppendUint64(buf, v.Bits())
		case tuple.String:
			buf = append(binary.AppendUvarint(buf, uint64(len(v.Text()))), v.Text()...)
		case tuple.Null:
		}
	}
	return buf
}

// Decode appends the values in data to values. Their strings are parts of data.
func Decode(values []tuple.Value, data string) ([]tuple.Value, error) {
	for len(data) > 0 {
		v, size := decode(tuple.Type(data[0]), data[1:])
		if size < 0 {
			return nil, errDamaged
		}
		values, data = append(values, v), data[1+size:]
	}
	return values, nil
}

// decode returns the value that data starts with and its size, which is negative if there is none.
func decode(typ tuple.Type, data string) (tuple.Value, int) {
	head := []byte(data[:min(len(data), binary.MaxVarintLen64)])
	switch typ {
	case tuple.Null:
		return tuple.Value{}, 0
	case tuple.Int, tuple.Bool:
		if n, size := binary.Varint(head); size > 0 {
			return tuple.BitsValue(typ, uint64(n)), size
		}
	case tuple.Real, tuple.Tstamp:
		if len(head) >= 8 {
			return tuple.BitsValue(typ, binary.LittleEndian.Uint64(head)), 8
		}
	case tuple.String:
		if length, size := binary.Uvarint(head); size > 0 && length <= uint64(len(data)-size) {
			return tuple.StringValue(data[size:][:length]), size + int(length)
		}
	}
	return tuple.Value{}, -1
}
