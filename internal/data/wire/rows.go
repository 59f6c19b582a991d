package wire

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

// AtRows reports whether the next value is an array, and so not a typed batch.
func (d *Decoder) AtRows() bool { return d.at(arrayFamily) }

// Rows reads an array of arrays into rows, converting each value to its column's type.
// After an error, the rows are of no use.
func (d *Decoder) Rows(rows *tuple.Batch) {
	schema := rows.Schema()
	count := d.Array()
	if err := checkCells(uint64(count), uint64(schema.Len())); err != nil {
		d.Fail(err)
		return
	}
	first := rows.Extend(count)
	exact := newExactRows(rows, d.data)
	var values []tuple.Value
	for row := first; d.err == nil; row++ {
		row, d.data = exact.read(row, d.data)
		if row == rows.Len() {
			return
		}
		if values == nil {
			values = make([]tuple.Value, schema.Len())
		}
		if err := d.row(rows, row, values); err != nil {
			d.data, d.err = nil, fmt.Errorf("row %d: %w", row-first+1, err)
		}
	}
}

// row reads a row in any form that the protocol allows. values is room for one of each column.
func (d *Decoder) row(rows *tuple.Batch, row int, values []tuple.Value) (err error) {
	schema := rows.Schema()
	count := d.Array()
	if d.err != nil {
		return d.err
	}
	if count > len(values) {
		return fmt.Errorf("%d values do not fit the columns %s", count, schema)
	}
	for i := range count {
		values[i], err = d.borrowValue().Convert(schema.Column(i).Type)
		if d.err != nil {
			err = d.err
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", schema.Column(i).Name, err)
		}
	}
	if err := schema.Check(values[:count]); err != nil {
		return err
	}
	for i := count; i < len(values); i++ {
		values[i] = schema.Column(i).Default
	}
	for i, value := range values {
		rows.Set(row, i, value)
	}
	return nil
}

// exactRows is a fast path for [Decoder.row]. It reads the usual rows, which have a value of
// the very type of each column. Their strings are not copied one by one: the batch
// gets one copy of all the encoded rows, and its cells point into that.
type exactRows struct {
	cells  []uint64
	stride int
	types  []tuple.Type
	header []byte // what each row starts with
	end    int    // the offset in the batch's text at which its copy of the rows ends
}

func newExactRows(rows *tuple.Batch, data []byte) exactRows {
	schema := rows.Schema()
	e := exactRows{types: make([]tuple.Type, schema.Len()), header: AppendArray(nil, schema.Len())}
	e.cells, e.stride = rows.Cells()
	for i := range e.types {
		e.types[i] = schema.Column(i).Type
		if e.types[i] == tuple.String && e.end == 0 {
			rows.AddText(data)
			e.end = len(rows.TextBytes())
		}
	}
	return e
}

// textCell returns the String cell for the text at an offset in its batch.
func textCell(offset, length int) uint64 { return uint64(offset)<<32 | uint64(length) }

// read reads rows from row on, and returns the first that it cannot, with the data from there.
func (e *exactRows) read(row int, data []byte) (int, []byte) {
	// With room for the longest head after each value's start, only strings need a check of their length.
	const longestHead = 10
	at, last, base := 0, len(data)-longestHead, e.end-len(data)
	for ; (row+1)*e.stride <= len(e.cells); row++ {
		start := at
		if at > last || data[at] != e.header[0] || len(e.header) > 1 && string(data[at:at+len(e.header)]) != string(e.header) {
			break
		}
		at += len(e.header)
		cells := e.cells[row*e.stride+1:][:len(e.types)]
		for i, typ := range e.types {
			if at > last {
				return row, data[start:]
			}
			head := (*[longestHead]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), at)) // The check of a slice costs a fifth more.
			switch code := head[0]; {
			case typ == tuple.Int && code < fixMap:
				cells[i], at = uint64(code), at+1
			case typ == tuple.Int && code == unsigned8+1:
				cells[i], at = uint64(binary.BigEndian.Uint16(head[1:])), at+3
			case typ == tuple.String && code&0xe0 == fixStr:
				length := int(code - fixStr)
				cells[i], at = textCell(base+at+1, length), at+1+length
			case typ == tuple.Int && code == unsigned8:
				cells[i], at = uint64(head[1]), at+2
			case typ == tuple.Int && code == unsigned8+2:
				cells[i], at = uint64(binary.BigEndian.Uint32(head[1:])), at+5
			case typ == tuple.Real && code == real64,
				typ == tuple.Int && (code == signed8+3 || code == unsigned8+3 && head[1] < 0x80):
				cells[i], at = binary.BigEndian.Uint64(head[1:]), at+9
			case typ == tuple.String && code == str8:
				length := int(head[1])
				cells[i], at = textCell(base+at+2, length), at+2+length
			case typ == tuple.Bool && code|1 == codeTrue:
				cells[i], at = uint64(code-codeFalse), at+1
			case typ == tuple.Int && code >= fixNeg:
				cells[i], at = uint64(int8(code)), at+1
			case typ == tuple.Int && code == signed8:
				cells[i], at = uint64(int8(head[1])), at+2
			case typ == tuple.Int && code == signed8+1:
				cells[i], at = uint64(int16(binary.BigEndian.Uint16(head[1:]))), at+3
			case typ == tuple.Int && code == signed8+2:
				cells[i], at = uint64(int32(binary.BigEndian.Uint32(head[1:]))), at+5
			case typ == tuple.Tstamp && code == fixExt1+3 && head[1] == extTime:
				both := binary.BigEndian.Uint64(head[2:])
				seconds, nanos := both&(1<<34-1), both>>34
				if nanos >= 1e9 {
					return row, data[start:]
				}
				cells[i], at = seconds*1e9+nanos, at+10
			default:
				return row, data[start:]
			}
		}
		if at > len(data) {
			return row, data[start:]
		}
	}
	return row, data[at:]
}
