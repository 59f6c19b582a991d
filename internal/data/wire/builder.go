package wire

import (
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A Builder gathers rows without times, one at a time, and encodes them as a typed batch.
type Builder struct {
	schema *tuple.Schema
	types  []tuple.Type
	texts  []textColumn
	cells  []uint64      // row by row, one for each column
	nulls  [][]byte      // a bitmap for each column, which ends at its last NULL
	full   []tuple.Value // scratch
	rows   int
	text   int // bytes
}

// NewBuilder returns an empty builder.
func NewBuilder(schema *tuple.Schema) *Builder {
	b := &Builder{schema: schema, nulls: make([][]byte, schema.Len())}
	for i, c := range schema.Columns() {
		b.types = append(b.types, c.Type)
		if c.Type == tuple.String {
			b.texts = append(b.texts, textColumn{index: i})
		}
	}
	return b
}

// Len returns the number of rows.
func (b *Builder) Len() int { return b.rows }

// Size returns about how many bytes the rows will take in a tuple.Batch.
func (b *Builder) Size() int { return 8*(b.rows+len(b.cells)) + b.text }

// Add adds a row if it passes tuple.Schema.Check.
func (b *Builder) Add(values []tuple.Value) error {
	used := len(b.cells)
	if cap(b.cells)-used < len(b.types) {
		b.cells = slices.Grow(b.cells, len(b.types))
	}
	row := b.cells[used : used+len(b.types)]
	if !copyExact(row, values, b.types) {
		if err := b.schema.Check(values); err != nil {
			return err
		}
		values = b.copyAny(row, values)
	}
	for i := range b.texts {
		c := &b.texts[i]
		text := values[c.index].Text()
		b.text += len(text)
		row[c.index] = c.add(text)
	}
	b.cells = b.cells[:used+len(row)]
	b.rows++
	return nil
}

// copyExact fills a row, and reports whether there is a value of the right type for every column.
func copyExact(row []uint64, values []tuple.Value, types []tuple.Type) bool {
	if len(values) != len(row) || len(types) != len(row) {
		return false
	}
	for i := range values {
		if values[i].Type() != types[i] || types[i] == tuple.Null {
			return false
		}
		row[i] = values[i].Bits()
	}
	return true
}

// copyAny fills a row that may have NULLs and defaults, and returns all its values.
func (b *Builder) copyAny(row []uint64, values []tuple.Value) []tuple.Value {
	b.full = append(b.full[:0], values...)
	for i := len(values); i < len(row); i++ {
		b.full = append(b.full, b.schema.Column(i).Default)
	}
	for i, value := range b.full {
		row[i] = value.Bits()
		if value.IsNull() {
			b.nulls[i] = padded(b.nulls[i], b.rows/8+1)
			b.nulls[i][b.rows/8] |= 1 << (b.rows % 8)
		}
	}
	return b.full
}

func padded(bitmap []byte, size int) []byte { return append(bitmap, make([]byte, size-len(bitmap))...) }

// Take appends the rows to frame as a typed batch, and empties the builder. If the receiver does not take packed
// columns, the bytes are those that [AppendBatch] gives for the same rows.
func (b *Builder) Take(frame []byte, mayPack bool) []byte {
	start := len(frame)
	frame = beginBatch(frame, 0, b.rows, b.schema)
	codes, texts, stride := len(frame)-len(b.types), b.texts, len(b.types)
	for i, typ := range b.types {
		if b.schema.Column(i).Nullable {
			frame = append(frame, padded(b.nulls[i], (b.rows+7)/8)...)
		}
		b.nulls[i] = b.nulls[i][:0]
		cells, packed := b.cells[min(i, len(b.cells)):], mayPack && isPackable(typ)
		switch {
		case typ == tuple.String:
			frame, packed = texts[0].take(frame, cells, stride, b.rows, packed)
			texts = texts[1:]
		case packed:
			frame = appendPacked(frame, cells, stride, b.rows)
		default:
			frame = appendNumbers(frame, typ, cells, stride)
		}
		if packed {
			frame[codes+i] |= typePacked
		}
	}
	b.cells, b.rows, b.text = b.cells[:0], 0, 0
	return endBatch(frame, start)
}
