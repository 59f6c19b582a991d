package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A typed batch is one binary value that holds rows column by column.
const (
	batchTimed   = 1    // a flag: each row's time precedes the columns
	typeNullable = 0x80 // added to a column's type: a bitmap of its NULLs precedes its cells
)

var errBadBatch = errors.New("a typed batch is cut short or malformed")

// AppendBatch appends rows as a typed batch.
func AppendBatch(b []byte, rows *tuple.Batch) []byte {
	schema, count := rows.Schema(), rows.Len()
	start := len(b)
	var flags byte
	for row := range count {
		if rows.Time(row) != 0 {
			flags = batchTimed
			break
		}
	}
	b = beginBatch(b, flags, count, schema)
	if flags == batchTimed {
		var last tuple.Time
		for row := range count {
			b = binary.AppendVarint(b, int64(rows.Time(row)-last))
			last = rows.Time(row)
		}
	}
	for column := range schema.Len() {
		if schema.Column(column).Nullable {
			b = appendNulls(b, rows, column)
		}
		b = appendColumn(b, rows, column)
	}
	return endBatch(b, start)
}

// beginBatch appends the head of a typed batch, with room for the size that endBatch fills in.
func beginBatch(b []byte, flags byte, rows int, schema *tuple.Schema) []byte {
	b = binary.AppendUvarint(append(b, bin8+2, 0, 0, 0, 0, flags), uint64(rows))
	b = binary.AppendUvarint(b, uint64(schema.Len()))
	for column := range schema.Len() {
		b = append(b, typeCode(schema.Column(column)))
	}
	return b
}

func endBatch(b []byte, start int) []byte {
	binary.BigEndian.PutUint32(b[start+1:], uint32(len(b)-start-5))
	return b
}

func typeCode(column tuple.Column) byte {
	if column.Nullable {
		return byte(column.Type) | typeNullable
	}
	return byte(column.Type)
}

func appendNulls(b []byte, rows *tuple.Batch, column int) []byte {
	start := len(b)
	b = append(b, make([]byte, (rows.Len()+7)/8)...)
	for row := range rows.Len() {
		if rows.IsNull(row, column) {
			b[start+row/8] |= 1 << (row % 8)
		}
	}
	return b
}

func appendColumn(b []byte, rows *tuple.Batch, column int) []byte {
	switch rows.Schema().Column(column).Type {
	case tuple.Real, tuple.Tstamp:
		for row := range rows.Len() {
			b = binary.LittleEndian.AppendUint64(b, rows.Bits(row, column))
		}
	case tuple.String:
		for row := range rows.Len() {
			text := rows.Text(row, column)
			b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
		}
	case tuple.Bool:
		for row := range rows.Len() {
			b = append(b, byte(rows.Bits(row, column)))
		}
	default:
		for row := range rows.Len() {
			b = binary.AppendVarint(b, rows.Int(row, column))
		}
	}
	return b
}

func checkCells(rows, columns uint64) error {
	// Neither can be larger than a frame, so the product does not overflow.
	if cells := rows * (1 + columns); cells > MaxCells {
		return &LimitError{"cells in the rows of a frame", int64(cells), MaxCells}
	}
	return nil
}

// Batch reads a typed batch. It empties and returns reuse if that has the right
// types. Otherwise it makes a batch whose columns have the given names, if any.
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
	if count*columns > uint64(len(data)) { // every cell takes a byte
		return nil, errBadBatch
	}
	rows, err := emptyBatch(rows, types, names)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(types, func(code byte) bool { return tuple.Type(code&^typeNullable) == tuple.String }) {
		rows.Grow(0, len(data)-int(count*columns))
	}
	rows.Extend(int(count))
	if timed {
		data = decodeTimes(data, rows)
	}
	for column, code := range types {
		if data == nil {
			break
		}
		data = decodeColumn(data, rows, column, code)
	}
	if data == nil || len(data) > 0 {
		return nil, errBadBatch
	}
	return rows, nil
}

func emptyBatch(reuse *tuple.Batch, types []byte, names []string) (*tuple.Batch, error) {
	same := reuse != nil && reuse.Schema().Len() == len(types)
	for i := 0; same && i < len(types); i++ {
		same = typeCode(reuse.Schema().Column(i)) == types[i]
	}
	if same {
		reuse.Reset()
		return reuse, nil
	}
	columns := make([]tuple.Column, len(types))
	for i, code := range types {
		columns[i] = tuple.Column{Type: tuple.Type(code &^ typeNullable), Nullable: code&typeNullable != 0}
		if columns[i].Type > tuple.String {
			return nil, fmt.Errorf("column %d of a typed batch has the unknown type %d", i+1, code)
		}
		if i < len(names) {
			columns[i].Name = names[i]
		}
	}
	return tuple.NewBatch(tuple.NewSchema(columns...)), nil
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

func decodeColumn(data []byte, rows *tuple.Batch, column int, code byte) []byte {
	if code&typeNullable == 0 {
		return decodeCells(data, rows, column)
	}
	size := (rows.Len() + 7) / 8
	if len(data) < size {
		return nil
	}
	rest := decodeCells(data[size:], rows, column)
	for row := range rows.Len() {
		if data[row/8]>>(row%8)&1 != 0 {
			rows.Set(row, column, tuple.Value{})
		}
	}
	return rest
}

// decodeInts reads numbers of up to three bytes without a call.
func decodeInts(data []byte, rows *tuple.Batch, column int) []byte {
	for row := range rows.Len() {
		var n uint64
		switch {
		case len(data) < 4:
			n, data = uvarint(data)
		case data[0] < 0x80:
			n, data = uint64(data[0]), data[1:]
		case data[1] < 0x80:
			n, data = uint64(data[0]&0x7f)|uint64(data[1])<<7, data[2:]
		case data[2] < 0x80:
			n, data = uint64(data[0]&0x7f)|uint64(data[1]&0x7f)<<7|uint64(data[2])<<14, data[3:]
		default:
			n, data = uvarint(data)
		}
		rows.SetBits(row, column, unzigzag(n))
	}
	return data
}

func decodeCells(data []byte, rows *tuple.Batch, column int) []byte {
	var n uint64
	switch typ := rows.Schema().Column(column).Type; typ {
	case tuple.Int:
		return decodeInts(data, rows, column)
	case tuple.String:
		for row := range rows.Len() {
			if len(data) > 1 && data[0] < 0x80 {
				n, data = uint64(data[0]), data[1:]
			} else {
				n, data = uvarint(data)
			}
			if n > uint64(len(data)) {
				return nil
			}
			rows.SetText(row, column, borrow(data[:n]))
			data = data[n:]
		}
	case tuple.Real, tuple.Tstamp:
		if len(data) < 8*rows.Len() {
			return nil
		}
		for row := range rows.Len() {
			rows.SetBits(row, column, binary.LittleEndian.Uint64(data))
			data = data[8:]
		}
	default: // booleans, and the zeros of a column whose type is NULL
		for row := range rows.Len() {
			if n, data = uvarint(data); n > 1 || n == 1 && typ == tuple.Null {
				return nil
			}
			rows.SetBits(row, column, n)
		}
	}
	return data
}
