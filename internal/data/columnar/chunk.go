package columnar

import (
	"encoding/binary"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// TimeColumn stands for the rows' time where a column's number is wanted.
const TimeColumn = -1

// A Run is some consecutive rows of a table, in chunks. Many goroutines may read it at once.
type Run interface {
	// Len returns the number of chunks.
	Len() int
	Chunk(i int) Chunk
}

// Rows is a batch as a [Run].
type Rows struct{ Batch *tuple.Batch }

// Len implements [Run].
func (r Rows) Len() int { return (r.Batch.Len() + MaxRows - 1) / MaxRows }

// Chunk implements [Run].
func (r Rows) Chunk(i int) Chunk {
	return OfBatch(r.Batch, i*MaxRows, min((i+1)*MaxRows, r.Batch.Len()))
}

// EachBatch visits the rows of a run as batches, each of which is valid during its visit.
func EachBatch(run Run, visit func(*tuple.Batch) error) error {
	var scratch *tuple.Batch
	for i := range run.Len() {
		c := run.Chunk(i)
		if scratch == nil {
			scratch = tuple.NewBatch(c.schema)
		}
		rows := scratch
		if c.block == nil {
			rows = c.rows.Slice(c.From, c.To)
		} else {
			rows.Reset()
			c.block.Unpack(c.From, c.To, nil, rows)
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}

// A Chunk is from 1 to [MaxRows] rows of a block or a batch, which it reads in place. They keep the numbers that they have there.
//
// A selection is a list of some of those numbers, in ascending order.
type Chunk struct {
	From, To int

	schema *tuple.Schema
	block  *Block
	rows   *tuple.Batch // if there is no block
}

// OfBlock returns some rows of a block that has every column of a schema.
func OfBlock(block *Block, schema *tuple.Schema, from, to int) Chunk {
	return Chunk{From: from, To: to, schema: schema, block: block}
}

// OfBatch returns some rows of a batch.
func OfBatch(rows *tuple.Batch, from, to int) Chunk {
	return Chunk{From: from, To: to, schema: rows.Schema(), rows: rows}
}

// Len returns the number of rows.
func (c *Chunk) Len() int { return c.To - c.From }

// Size returns about how much memory it takes to work on the rows.
func (c *Chunk) Size() int {
	if c.rows != nil {
		return c.rows.Size()
	}
	return 8 * c.Len() * (1 + c.schema.Len())
}

// Batch returns the batch that the rows are in, or nil if they are packed.
func (c *Chunk) Batch() *tuple.Batch { return c.rows }

// Extract fills an empty batch with some columns of the selected rows, which must be packed.
func (c *Chunk) Extract(selected []int32, columns []int, into *tuple.Batch) {
	into.Extend(len(selected))
	for _, column := range columns {
		switch cells := c.cells(column); {
		case column == TimeColumn:
			for k, row := range selected {
				into.SetTime(k, tuple.Time(cells.at(int(row))))
			}
		case c.Words(column) > 0:
			c.block.columns[column].unpackText(into, column, func(k int) int { return int(selected[k]) })
		default:
			for k, row := range selected {
				into.SetBits(k, column, cells.at(int(row)))
			}
		}
		if !c.MayBeNull(column) {
			continue
		}
		for k, row := range selected {
			if c.block.columns[column].nulls.at(int(row)) != 0 {
				into.Set(k, column, tuple.Value{})
			}
		}
	}
}

// cells returns a column of a block.
func (c *Chunk) cells(column int) *narrow {
	if column == TimeColumn {
		return &c.block.times
	}
	return &c.block.columns[column].cells
}

// Words returns the size of a column's dictionary, or 0 if it has none.
func (c *Chunk) Words(column int) int {
	if c.block == nil || column == TimeColumn {
		return 0
	}
	return c.block.columns[column].words()
}

// MayBeNull returns false if it is plain that a column holds no NULL.
func (c *Chunk) MayBeNull(column int) bool {
	switch {
	case column == TimeColumn:
		return false
	case c.block == nil:
		return c.schema.Column(column).Nullable
	default:
		return c.block.columns[column].hasNulls()
	}
}

// Text returns a cell of a text column. It stays valid for ever.
func (c *Chunk) Text(row, column int) string {
	if c.block == nil {
		return c.rows.Text(row, column)
	}
	v := &c.block.columns[column]
	return v.word(int(v.cells.at(row)))
}

// Value returns a cell of any column.
func (c *Chunk) Value(row, column int) tuple.Value {
	switch {
	case column == TimeColumn:
		return tuple.TstampValue(tuple.Time(c.bits(row, column)))
	case c.block == nil:
		return c.rows.Value(row, column)
	}
	switch v := &c.block.columns[column]; {
	case v.hasNulls() && v.nulls.at(row) != 0:
		return tuple.Value{}
	case v.words() > 0:
		return tuple.StringValue(v.word(int(v.cells.at(row))))
	default:
		return tuple.BitsValue(c.schema.Column(column).Type, v.cells.at(row))
	}
}

func (c *Chunk) bits(row, column int) uint64 {
	switch {
	case c.block != nil:
		return c.cells(column).at(row)
	case column == TimeColumn:
		return uint64(c.rows.Time(row))
	default:
		return c.rows.Bits(row, column)
	}
}

// Bounds returns the least and greatest bits of a column, read as signed numbers, if they are known without a search.
func (c *Chunk) Bounds(column int) (low, high int64, known bool) {
	if c.block == nil {
		return 0, 0, false
	}
	cells := c.cells(column)
	return int64(cells.base), int64(cells.high), true
}

// Gather returns the bits of a column in the selected rows, in the memory of buffer if they fit.
// For a column with a dictionary they are the numbers of its words.
func (c *Chunk) Gather(column int, selected []int32, buffer []uint64) []uint64 {
	into := slices.Grow(buffer[:0], len(selected))[:len(selected)]
	switch rows := c.rows; {
	case rows == nil:
		c.cells(column).gather(selected, into)
	case column == TimeColumn:
		for k, row := range selected {
			into[k] = uint64(rows.Time(int(row)))
		}
	default:
		for k, row := range selected {
			into[k] = rows.Bits(int(row), column)
		}
	}
	return into
}

// GatherNulls is like [Chunk.Gather], and gives 1 for each NULL and 0 for the rest.
func (c *Chunk) GatherNulls(column int, selected []int32, buffer []uint64) []uint64 {
	into := slices.Grow(buffer[:0], len(selected))[:len(selected)]
	switch {
	case !c.MayBeNull(column):
		clear(into)
	case c.block != nil:
		c.block.columns[column].nulls.gather(selected, into)
	default:
		for k, row := range selected {
			into[k] = oneIf(c.rows.IsNull(int(row), column))
		}
	}
	return into
}

// WordCodes returns the [tuple.Code] of each word of a column's dictionary, in the memory of buffer if they fit,
// and how far apart they lie at most. It returns none if the words have no codes.
func (c *Chunk) WordCodes(column int, buffer []uint64) (codes []uint64, span uint64) {
	packed := c.block.columns[column].codes
	if packed == nil {
		return buffer[:0], 0
	}
	codes = slices.Grow(buffer[:0], packed.count)[:packed.count]
	packed.decode(0, codes)
	return codes, packed.high - packed.base
}

// Translate sets into[k] to the element of table for the word in each selected row.
func (c *Chunk) Translate(column int, selected, table, into []int32) {
	cells, into := *c.cells(column), into[:len(selected)]
	if cells.width != 1 || !adjacent(selected) {
		for k, row := range selected {
			into[k] = table[cells.at(int(row))]
		}
		return
	}
	var byByte [256]int32 // No byte is out of its bounds, so none needs a check.
	copy(byByte[:], table)
	for k, word := range cells.data[selected[0]:][:len(into)] {
		into[k] = byByte[word]
	}
}

// adjacent reports whether a selection has some rows, and no gaps.
func adjacent(selected []int32) bool {
	return len(selected) > 0 && int(selected[len(selected)-1]-selected[0]) == len(selected)-1
}

func (n *narrow) gather(selected []int32, into []uint64) {
	if adjacent(selected) {
		n.decode(int(selected[0]), into)
		return
	}
	numbers := *n
	for k, row := range selected {
		into[k] = numbers.at(int(row))
	}
}

// decode fills into with the numbers from one on.
func (n *narrow) decode(from int, into []uint64) {
	done := decodeVectors(n, from, into)
	data, base, mask, width := n.data[(from+done)*n.width:], n.base, n.mask, n.width
	for i := range into[done:] {
		into[done+i] = base + binary.LittleEndian.Uint64(data[i*width:])&mask
	}
}
