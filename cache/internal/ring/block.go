package ring

import (
	"unsafe"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// A Block is a run of rows that never changes.
type Block struct {
	Seq uint64 // the number of its first row
	Len int

	raw     *tuple.Batch    // its rows until it is packed
	packed  *columnar.Block // its rows after that
	ceiling tuple.Time      // later times read as this one, since the clock stepped back to it
}

// End returns the number of the row after the block's last.
func (b Block) End() uint64 { return b.Seq + uint64(b.Len) }

// Time returns the time of one of the block's rows.
func (b Block) Time(row int) tuple.Time { return min(b.stamp(row), b.ceiling) }

// stamp returns the time that a row was inserted with.
func (b Block) stamp(row int) tuple.Time {
	if b.raw != nil {
		return b.raw.Time(row)
	}
	return b.packed.Time(row)
}

// Pack returns the block in its compact form.
func (b Block) Pack() Block {
	if b.raw != nil {
		b.raw, b.packed = nil, columnar.Pack(b.raw)
	}
	return b
}

// size returns the memory that a packed block takes.
func (b Block) size() int64 { return b.packed.Size() + int64(unsafe.Sizeof(b)) }

// chunk returns the block's rows from up to to. It copies them only if the clock has
// stepped back over them, or if the stream has gained columns since.
func (b Block) chunk(from, to int, schema *tuple.Schema) columnar.Chunk {
	if b.packed != nil && b.stamp(to-1) <= b.ceiling && b.packed.Columns() >= schema.Len() {
		return columnar.OfBlock(b.packed, schema, from, to)
	}
	return columnar.OfBatch(b.Rows(from, to, nil, tuple.NewBatch(schema)), 0, to-from)
}

// Rows returns the block's rows from up to to: in place if it can, or else in
// scratch, which must be empty. They get scratch's columns, which may be more or fewer than the ring had then. A column that is false in wanted may be left
// unfilled; nil wants them all.
func (b Block) Rows(from, to int, wanted []bool, scratch *tuple.Batch) *tuple.Batch {
	rewound := b.stamp(to-1) > b.ceiling
	if b.raw != nil && !rewound {
		return b.raw.Slice(from, to).WithSchema(scratch.Schema())
	}
	b.Pack().packed.Unpack(from, to, wanted, scratch)
	if rewound {
		for row := range scratch.Len() {
			scratch.SetTime(row, min(scratch.Time(row), b.ceiling))
		}
	}
	return scratch
}
