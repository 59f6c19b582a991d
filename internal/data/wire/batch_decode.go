package wire

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/tuple"
)

var errBadBatch = errors.New("a typed batch is cut short or malformed")

func checkCells(rows, columns uint64) error {
	// Neither can be larger than a frame, so the product does not overflow.
	if cells := rows * (1 + columns); cells > MaxCells {
		return &LimitError{"cells in the rows of a frame", int64(cells), MaxCells}
	}
	return nil
}

// Batch reads a typed batch. It reads into reuse if that has the right types, and
// otherwise makes a batch whose columns have the given names, if any.
func (d *Decoder) Batch(reuse *tuple.Batch, names []string) *tuple.Batch {
	t, data := d.next()
	if t.family != binFamily {
		d.unexpected(t, "an array of rows or a typed batch")
		return nil
	}
	rows, err := decodeBatch(data, reuse, names)
	if err != nil {
		d.Fail(err)
		return nil
	}
	return rows
}

func decodeBatch(data []byte, rows *tuple.Batch, names []string) (*tuple.Batch, error) {
	if len(data) == 0 || data[0] > batchTimed {
		return nil, errBadBatch
	}
	timed := data[0] == batchTimed
	count, data := uvarint(data[1:])
	columns, data := uvarint(data)
	if data == nil || columns > uint64(len(data)) || count > MaxResponse {
		return nil, errBadBatch
	}
	if columns > MaxValues {
		return nil, &LimitError{"columns in a typed batch", int64(columns), MaxValues}
	}
	if err := checkCells(count, columns); err != nil {
		return nil, err
	}
	types, data := data[:columns], data[columns:]
	cellBytes := uint64(0) // at least
	for i, code := range types {
		typ, packed := tuple.Type(code&^(typeNullable|typePacked)), code&typePacked != 0
		if typ > tuple.String || packed && !isPackable(typ) {
			return nil, fmt.Errorf("column %d of a typed batch has the unknown type %d", i+1, code)
		}
		if !packed {
			cellBytes += count
		}
	}
	if cellBytes > uint64(len(data)) {
		return nil, errBadBatch
	}
	rows = emptyBatch(rows, types, names)
	rows.Extend(int(count))
	r := batchReader{rows: rows}
	if timed {
		data = decodeTimes(data, rows)
	}
	for column := 0; column < len(types) && data != nil; column++ {
		data = r.nullsAndCells(data, column, types[column])
	}
	if data == nil || len(data) > 0 {
		return nil, cmp.Or(r.err, errBadBatch)
	}
	return rows, nil
}

func emptyBatch(reuse *tuple.Batch, types []byte, names []string) *tuple.Batch {
	same := reuse != nil && reuse.Schema().Len() == len(types)
	for i := 0; same && i < len(types); i++ {
		same = typeCode(reuse.Schema().Column(i)) == types[i]&^typePacked
	}
	if same {
		reuse.Reset()
		return reuse
	}
	columns := make([]tuple.Column, len(types))
	for i, code := range types {
		columns[i] = tuple.Column{Type: tuple.Type(code &^ (typeNullable | typePacked)), Nullable: code&typeNullable != 0}
		if i < len(names) {
			columns[i].Name = names[i]
		}
	}
	return tuple.NewBatch(tuple.NewSchema(columns...))
}

// uvarint and the functions below return the rest of data, or nil if it is malformed.
func uvarint(data []byte) (uint64, []byte) {
	if len(data) > 0 && data[0] < 0x80 {
		return uint64(data[0]), data[1:]
	}
	if len(data) > 1 && data[1] < 0x80 {
		return uint64(data[0]&0x7f) | uint64(data[1])<<7, data[2:]
	}
	n, size := binary.Uvarint(data)
	if size <= 0 {
		return 0, nil
	}
	return n, data[size:]
}

func unzigzag(n uint64) uint64 { return n>>1 ^ -(n & 1) }

func decodeTimes(data []byte, rows *tuple.Batch) []byte {
	var step uint64
	var last tuple.Time
	for row := range rows.Len() {
		step, data = uvarint(data)
		last += tuple.Time(unzigzag(step))
		rows.SetTime(row, last)
	}
	return data
}

// A batchReader decodes the columns of a typed batch straight into the cells of its rows.
type batchReader struct {
	rows            *tuple.Batch
	dictionaryBytes uint64 // the text that the columns with dictionaries stand for
	err             error  // why the data is malformed, if there is more to say than that
}

func (r *batchReader) nullsAndCells(data []byte, column int, code byte) []byte {
	if code&typeNullable == 0 {
		return r.cellsOf(data, column, code)
	}
	size := (r.rows.Len() + 7) / 8
	if len(data) < size {
		return nil
	}
	rest := r.cellsOf(data[size:], column, code&^typeNullable)
	for row := range r.rows.Len() {
		if data[row/8]>>(row%8)&1 != 0 {
			r.rows.Set(row, column, tuple.Value{})
		}
	}
	return rest
}

func (r *batchReader) cellsOf(data []byte, column int, code byte) []byte {
	cells, stride := cellsFrom(r.rows, column)
	switch typ := tuple.Type(code); typ {
	case tuple.Int:
		return decodeInts(data, cells, stride)
	case tuple.String:
		return r.texts(data, cells, stride)
	case tuple.String | typePacked:
		return r.dictionary(data, column)
	case tuple.Int | typePacked, tuple.Real | typePacked, tuple.Tstamp | typePacked:
		return r.packed(data, column)
	case tuple.Real, tuple.Tstamp:
		if len(data) < 8*r.rows.Len() {
			return nil
		}
		for i := 0; i < len(cells); i += stride {
			cells[i], data = binary.LittleEndian.Uint64(data), data[8:]
		}
	default: // booleans, and the zeros of a column whose type is NULL
		for i := 0; i < len(cells); i += stride {
			cells[i], data = uvarint(data)
			if cells[i] > 1 || cells[i] == 1 && typ == tuple.Null {
				return nil
			}
		}
	}
	return data
}

// decodeInts decodes varints of up to three bytes inline, for speed.
func decodeInts(data []byte, cells []uint64, stride int) []byte {
	at := 0
	for i := 0; uint(i) < uint(len(cells)); i += stride {
		word := uint64(0x808080) // With fewer than four bytes left, the varint counts as a long one.
		if at+4 <= len(data) {
			word = uint64(binary.LittleEndian.Uint32(data[at : at+4]))
		}
		var n uint64
		switch {
		case word&0x80 == 0:
			n, at = word&0x7f, at+1
		case word&0x8000 == 0:
			n, at = word&0x7f|word>>1&(0x7f<<7), at+2
		case word&0x800000 == 0:
			n, at = word&0x7f|word>>1&(0x7f<<7)|word>>2&(0x7f<<14), at+3
		default:
			var size int
			if n, size = binary.Uvarint(data[at:]); size <= 0 {
				return nil
			}
			at += size
		}
		cells[i] = unzigzag(n)
	}
	return data[at:]
}

// texts decodes strings into every stride-th cell. The batch gets one copy of them all, with their lengths in between.
func (r *batchReader) texts(data []byte, cells []uint64, stride int) []byte {
	rest, end := data, len(r.rows.TextBytes())+len(data)
	for i := 0; i < len(cells); i += stride {
		var length uint64
		if len(rest) > 1 && rest[0] < 0x80 {
			length, rest = uint64(rest[0]), rest[1:]
		} else {
			length, rest = uvarint(rest)
		}
		if rest == nil || length > uint64(len(rest)) {
			return nil
		}
		cells[i], rest = textCell(end-len(rest), int(length)), rest[length:]
	}
	r.rows.AddText(data[:len(data)-len(rest)])
	return rest
}
