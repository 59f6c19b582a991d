package wire

import (
	"encoding/binary"

	"github.com/hwcache/hwcache/tuple"
)

// A typed batch is one binary value that holds rows column by column.
const (
	batchTimed   = 1    // a flag: each row's time precedes the columns
	typeNullable = 0x80 // added to a column's type: a bitmap of its NULLs precedes its cells
	typePacked   = 0x40 // likewise: its cells are packed, as packed.go describes
)

// AppendBatch appends rows as a typed batch.
func AppendBatch(b []byte, rows *tuple.Batch) []byte { return AppendBatchFor(b, rows, false) }

// AppendBatchFor is [AppendBatch] for a receiver that may take packed columns. It packs only
// numbers, since a dictionary repays its hashing only in a [Builder], which keeps it between batches.
func AppendBatchFor(b []byte, rows *tuple.Batch, mayPack bool) []byte {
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
	codes := len(b) - schema.Len()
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
		cells, stride := cellsFrom(rows, column)
		switch typ := schema.Column(column).Type; {
		case typ == tuple.String:
			for row := range count {
				b = appendTextCell(b, rows.Text(row, column))
			}
		case mayPack && isPackable(typ):
			b = appendPacked(b, cells, stride, count)
			b[codes+column] |= typePacked
		default:
			b = appendNumbers(b, typ, cells, stride)
		}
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

// isPackable is false for the types whose cells take one byte anyway.
func isPackable(typ tuple.Type) bool { return typ != tuple.Bool && typ != tuple.Null }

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

func appendTextCell(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// cellsFrom returns the cells of rows from a column's first on. Every stride-th of those is the column's.
func cellsFrom(rows *tuple.Batch, column int) (cells []uint64, stride int) {
	cells, stride = rows.Cells()
	return cells[min(1+column, len(cells)):], stride
}

// appendNumbers appends every stride-th cell, for any type but varchar.
func appendNumbers(b []byte, typ tuple.Type, cells []uint64, stride int) []byte {
	for i := 0; i < len(cells); i += stride {
		switch typ {
		case tuple.Int:
			b = binary.AppendVarint(b, int64(cells[i]))
		case tuple.Real, tuple.Tstamp:
			b = binary.LittleEndian.AppendUint64(b, cells[i])
		default:
			b = append(b, byte(cells[i]))
		}
	}
	return b
}
