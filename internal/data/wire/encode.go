package wire

import (
	"encoding/binary"
	"math"
	"time"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

// AppendNil appends nil.
func AppendNil(b []byte) []byte { return append(b, codeNil) }

// AppendBool appends a boolean.
func AppendBool(b []byte, truth bool) []byte {
	if truth {
		return append(b, codeTrue)
	}
	return append(b, codeFalse)
}

// AppendUint appends an integer in its shortest form.
func AppendUint(b []byte, n uint64) []byte {
	switch {
	case n < fixMap:
		return append(b, byte(n))
	case n <= math.MaxUint32:
		return appendLength(b, unsigned8, n)
	default:
		return binary.BigEndian.AppendUint64(append(b, unsigned8+3), n)
	}
}

// AppendInt appends an integer in its shortest form.
func AppendInt(b []byte, n int64) []byte {
	switch {
	case n >= 0:
		return AppendUint(b, uint64(n))
	case n >= -32:
		return append(b, byte(n))
	case n >= math.MinInt8:
		return append(b, signed8, byte(n))
	case n >= math.MinInt16:
		return binary.BigEndian.AppendUint16(append(b, signed8+1), uint16(n))
	case n >= math.MinInt32:
		return binary.BigEndian.AppendUint32(append(b, signed8+2), uint32(n))
	default:
		return binary.BigEndian.AppendUint64(append(b, signed8+3), uint64(n))
	}
}

// appendLength appends n in 1, 2 or 4 bytes, after the code for that width.
func appendLength(b []byte, code8 byte, n uint64) []byte {
	switch {
	case n <= math.MaxUint8:
		return append(b, code8, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(b, code8+1), uint16(n))
	default:
		return binary.BigEndian.AppendUint32(append(b, code8+2), uint32(n))
	}
}

// AppendArray starts an array of n values.
func AppendArray(b []byte, n int) []byte { return appendContainer(b, fixArray, array16, n) }

// AppendMap starts a map of n pairs.
func AppendMap(b []byte, n int) []byte { return appendContainer(b, fixMap, map16, n) }

func appendContainer(b []byte, fixed, code16 byte, n int) []byte {
	switch {
	case n < 16:
		return append(b, fixed|byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(b, code16), uint16(n))
	default:
		return binary.BigEndian.AppendUint32(append(b, code16+1), uint32(n))
	}
}

// AppendText appends a string. Invalid UTF-8 is sent as binary data, since many libraries would refuse the whole frame.
func AppendText(b []byte, text string) []byte {
	if !utf8.ValidString(text) {
		return AppendBinary(b, text)
	}
	return appendStr(b, text)
}

// AppendBinary appends binary data. A server takes that wherever it expects a string, so a client can spare itself the check of AppendText.
func AppendBinary(b []byte, data string) []byte {
	return append(appendLength(b, bin8, uint64(len(data))), data...)
}

// appendStr is AppendText for text that is known to be UTF-8.
func appendStr(b []byte, text string) []byte {
	if len(text) < 32 {
		return append(append(b, fixStr|byte(len(text))), text...)
	}
	return append(appendLength(b, str8, uint64(len(text))), text...)
}

// AppendTime appends a standard timestamp. Its 34 bits of seconds reach 2514, so the
// last forty years of a Time need the long form.
func AppendTime(b []byte, t tuple.Time) []byte {
	seconds, nanos := uint64(t)/uint64(time.Second), uint64(t)%uint64(time.Second)
	switch {
	case nanos == 0 && seconds <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(b, fixExt1+2, extTime), uint32(seconds))
	case seconds < 1<<34:
		return binary.BigEndian.AppendUint64(append(b, fixExt1+3, extTime), nanos<<34|seconds)
	default:
		b = binary.BigEndian.AppendUint32(append(b, ext8, 12, extTime), uint32(nanos))
		return binary.BigEndian.AppendUint64(b, seconds)
	}
}

// AppendValue appends a cell as a plain value.
func AppendValue(b []byte, v tuple.Value) []byte {
	switch v.Type() {
	case tuple.Int:
		return AppendInt(b, v.Int())
	case tuple.Real:
		return binary.BigEndian.AppendUint64(append(b, real64), v.Bits())
	case tuple.Bool:
		return AppendBool(b, v.Bool())
	case tuple.Tstamp:
		return AppendTime(b, v.Tstamp())
	case tuple.String:
		return AppendText(b, v.Text())
	default:
		return AppendNil(b)
	}
}

// AppendValues appends an array of plain values.
func AppendValues(b []byte, values []tuple.Value) []byte {
	b = AppendArray(b, len(values))
	for _, v := range values {
		b = AppendValue(b, v)
	}
	return b
}

// AppendRow appends one row as an array of plain values, without its time.
func AppendRow(b []byte, rows *tuple.Batch, row int) []byte {
	columns := rows.Schema().Len()
	b = AppendArray(b, columns)
	for column := range columns {
		b = AppendValue(b, rows.Value(row, column))
	}
	return b
}

// AppendRows appends rows as a typed batch, or as an array of arrays.
func AppendRows(b []byte, rows *tuple.Batch, typed bool) []byte {
	if typed {
		return AppendBatch(b, rows)
	}
	b = AppendArray(b, rows.Len())
	for row := range rows.Len() {
		b = AppendRow(b, rows, row)
	}
	return b
}
