package tuple

import (
	"math"
	"unsafe"
)

// A Batch is a list of rows that share a schema. Each row has a time and one cell per column.
//
// Rows lie in two arrays that hold no pointers, so the garbage collector never
// scans them. Text is never overwritten: a string read from a batch stays valid
// for ever, but keeps the batch's text in memory, so clone one that you store.
//
// The typed accessors do not convert, and read NULL as the type's zero.
type Batch struct {
	schema *Schema
	cells  []uint64 // stride words a row; a String cell is offset<<32 | length, with wordBit if that is a word
	text   []byte
	stride int
	rows   int
	width  int32 // cells in a row, which are more than the columns if WithSchema has hidden some
	view   bool  // cells belong to another batch

	ownsCodes bool // No other batch adds words under its codeBase.
	codeBase  Code
}

// NewBatch returns an empty batch.
func NewBatch(schema *Schema) *Batch {
	return &Batch{schema: schema, stride: schema.stride, width: int32(len(schema.columns))}
}

// Schema returns the schema of the rows.
func (b *Batch) Schema() *Schema { return b.schema }

// Len returns the number of rows.
func (b *Batch) Len() int { return b.rows }

// Size returns the bytes that the rows keep in memory.
func (b *Batch) Size() int { return 8*len(b.cells) + len(b.text) }

// Slice returns rows from up to to, without copying. The slice does not change
// when rows are added to b, and may be read meanwhile by another goroutine.
func (b *Batch) Slice(from, to int) *Batch {
	return &Batch{
		schema: b.schema,
		cells:  b.cells[:len(b.cells):len(b.cells)][from*b.stride : to*b.stride : to*b.stride],
		text:   b.text[:len(b.text):len(b.text)],
		stride: b.stride,
		rows:   to - from,
		width:  b.width,
		view:   true,

		codeBase: b.codeBase,
	}
}

// WithSchema returns the rows under the schema that their table had before it gained columns, or has since.
// So the shorter of the two must have the types that the longer starts with, and it panics if a gained
// column is [Column.Required]. Hiding columns copies nothing, and gives a slice as [Batch.Slice] does.
func (b *Batch) WithSchema(schema *Schema) *Batch {
	switch {
	case schema == b.schema:
		return b
	case b.schema.StartsWith(schema):
		narrow := b.Slice(0, b.rows)
		narrow.schema = schema
		return narrow
	}
	wide := NewBatch(schema)
	wide.Extend(b.rows)
	for row := range b.rows {
		wide.SetTime(row, b.Time(row))
		for i := range schema.columns {
			if i < len(b.schema.columns) {
				wide.Set(row, i, b.Value(row, i))
			} else if column := &schema.columns[i]; !column.Required() {
				wide.Set(row, i, column.Default)
			} else {
				panic("tuple: the rows have no value for the column " + column.Name)
			}
		}
	}
	return wide
}

// Time returns the time of a row.
func (b *Batch) Time(row int) Time { return Time(b.cells[row*b.stride]) }

// Bits returns a cell as [Value.Bits] would. For a [String] column it is a handle
// that means something only in this batch: equal handles have equal text.
func (b *Batch) Bits(row, column int) uint64 { return b.cells[row*b.stride+1+column] }

// Cells returns the rows as they lie in memory: stride words each, which start with the time and the [Batch.Bits] of each column.
func (b *Batch) Cells() (cells []uint64, stride int) { return b.cells, b.stride }

// TextBytes returns the text that the [String] cells refer to, which must not be changed.
// Bits 32 to 62 of such a cell are its offset, and bits 0 to 31 its length.
func (b *Batch) TextBytes() []byte { return b.text }

// Int returns a cell of an [Int] column.
func (b *Batch) Int(row, column int) int64 { return int64(b.Bits(row, column)) }

// Real returns a cell of a [Real] column.
func (b *Batch) Real(row, column int) float64 { return math.Float64frombits(b.Bits(row, column)) }

// Bool returns a cell of a [Bool] column.
func (b *Batch) Bool(row, column int) bool { return b.Bits(row, column) != 0 }

// Tstamp returns a cell of a [Tstamp] column.
func (b *Batch) Tstamp(row, column int) Time { return Time(b.Bits(row, column)) }

// Text returns a cell of a [String] column.
func (b *Batch) Text(row, column int) string {
	offset, length := span(b.Bits(row, column))
	return unsafe.String(unsafe.SliceData(b.text), len(b.text))[offset:][:length]
}

// IsNull reports whether a cell is NULL.
func (b *Batch) IsNull(row, column int) bool {
	return b.schema.columns[column].Nullable && b.cells[b.nullWord(row, column)]>>(uint(column)%64)&1 != 0
}

func (b *Batch) nullWord(row, column int) int {
	return row*b.stride + 1 + int(b.width) + column/64
}

// Value returns a cell of any column.
func (b *Batch) Value(row, column int) Value {
	switch typ := b.schema.columns[column].Type; {
	case b.IsNull(row, column):
		return Value{}
	case typ == String:
		return StringValue(b.Text(row, column))
	default:
		return BitsValue(typ, b.Bits(row, column))
	}
}

// Values appends the cells of a row to values and returns the result.
func (b *Batch) Values(row int, values []Value) []Value {
	for column := range b.schema.columns {
		values = append(values, b.Value(row, column))
	}
	return values
}
