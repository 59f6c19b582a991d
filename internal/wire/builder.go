package wire

import (
	"encoding/binary"

	"github.com/hwcache/hwcache/tuple"
)

// A Builder encodes rows without times as they come. It gives the same bytes as
// filling a tuple.Batch for AppendBatch, without the copy in between.
type Builder struct {
	schema  *tuple.Schema
	columns []builderColumn
	rows    int
	size    int
}

type builderColumn struct {
	cells, nulls []byte
	typ          tuple.Type
	nullable     bool
	fallback     tuple.Value
}

// NewBuilder returns an empty builder.
func NewBuilder(schema *tuple.Schema) *Builder {
	b := &Builder{schema: schema}
	for _, c := range schema.Columns() {
		b.columns = append(b.columns, builderColumn{typ: c.Type, nullable: c.Nullable, fallback: c.Default})
	}
	return b
}

// Len returns the number of rows.
func (b *Builder) Len() int { return b.rows }

// Size returns about how many bytes the rows will take in a tuple.Batch.
func (b *Builder) Size() int { return b.size }

// Add adds a row if it passes tuple.Schema.Check.
func (b *Builder) Add(values []tuple.Value) error {
	if err := b.schema.Check(values); err != nil {
		return err
	}
	for i := range b.columns {
		c := &b.columns[i]
		v := &c.fallback
		if i < len(values) {
			v = &values[i]
		}
		if c.nullable {
			c.noteNull(b.rows, v.IsNull())
		}
		switch c.typ {
		case tuple.Int:
			c.addUvarint(uint64(v.Int()<<1 ^ v.Int()>>63))
		case tuple.String:
			text := v.Text()
			c.addUvarint(uint64(len(text)))
			c.cells = append(c.cells, text...)
			b.size += len(text)
		case tuple.Real, tuple.Tstamp:
			c.cells = binary.LittleEndian.AppendUint64(c.cells, v.Bits())
		default:
			c.cells = append(c.cells, byte(v.Bits()))
		}
	}
	b.rows++
	b.size += 8 * (1 + len(b.columns))
	return nil
}

// addUvarint appends in place, which unlike binary.AppendUvarint stores no pointer for the collector to note.
func (c *builderColumn) addUvarint(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		c.cells = append(c.cells, byte(n)|0x80)
	}
	c.cells = append(c.cells, byte(n))
}

func (c *builderColumn) noteNull(row int, null bool) {
	if row%8 == 0 {
		c.nulls = append(c.nulls, 0)
	}
	if null {
		c.nulls[row/8] |= 1 << (row % 8)
	}
}

// Take appends the rows to frame as a typed batch, and empties the builder.
func (b *Builder) Take(frame []byte) []byte {
	start := len(frame)
	frame = beginBatch(frame, 0, b.rows, b.schema)
	for i := range b.columns {
		c := &b.columns[i]
		frame = append(append(frame, c.nulls...), c.cells...)
		c.nulls, c.cells = c.nulls[:0], c.cells[:0]
	}
	b.rows, b.size = 0, 0
	return endBatch(frame, start)
}
