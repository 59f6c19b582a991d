// Package columnar stores rows by column, and has the kernels with which queries work on them in place.
//
// [Pack] makes a [Block]. A [Chunk] is some rows of a block, or of a batch that is not packed, so that a query is written
// once for both. A filter starts with the [Mask] of all its rows and clears those that fail. What is left becomes a
// selection, for which [Chunk.Gather] gives a column's numbers or dictionary codes.
//
// Blocks never change, so any number of goroutines may read them. On amd64 the busiest loops use AVX2.
package columnar

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// MaxRows is the most rows in a block or a chunk.
const MaxRows = strindex.MaxRows

// A Block is rows stored by column: numbers in as few bytes as their range
// needs, and strings as numbers in a dictionary.
type Block struct {
	times   narrow
	columns []vector
}

// A vector is one column of a block.
type vector struct {
	cells narrow
	nulls narrow // 1 for a NULL; unset unless the column is nullable

	// Word i of the dictionary is text[ends[i]:ends[i+1]].
	text  string
	ends  narrow
	codes *narrow // the tuple.Code of each word, or nil
}

func (v *vector) hasNulls() bool { return v.nulls.high != 0 }

// words returns the size of the dictionary, or 0 if the column is not text.
func (v *vector) words() int { return max(v.ends.count-1, 0) }

func (v *vector) word(code int) string { return v.text[v.ends.at(code):v.ends.at(code+1)] }

// narrow is a list of numbers, each stored as its distance from the smallest.
type narrow struct {
	data  []byte // its numbers, and then padding
	base  uint64 // the least of the numbers, taken as signed
	high  uint64 // the greatest
	mask  uint64
	width int // bytes in a number
	count int
}

// padding lets a load of 16 bytes start at any number.
const padding = 16

var zeros [padding]byte

func (n *narrow) at(i int) uint64 {
	return n.base + binary.LittleEndian.Uint64(n.data[i*n.width:])&n.mask
}

// Time returns the time of a row.
func (b *Block) Time(row int) tuple.Time { return tuple.Time(b.times.at(row)) }

// Columns returns how many columns the rows had when they were packed.
func (b *Block) Columns() int { return len(b.columns) }

// Size returns the memory that the block takes.
func (b *Block) Size() int64 {
	size := len(b.times.data) + int(unsafe.Sizeof(*b))
	for i := range b.columns {
		c := &b.columns[i]
		size += len(c.cells.data) + len(c.nulls.data) + len(c.text) + len(c.ends.data) + int(unsafe.Sizeof(*c))
		if c.codes != nil {
			size += len(c.codes.data) + int(unsafe.Sizeof(*c.codes))
		}
	}
	return int64(size)
}

// Unpack fills an empty batch with the rows from up to to. A column that is false in wanted is left
// unfilled; nil wants them all. Columns that the block lacks get their defaults.
func (b *Block) Unpack(from, to int, wanted []bool, into *tuple.Batch) {
	n := to - from
	into.Extend(n)
	times := b.times
	for row := range n {
		into.SetTime(row, tuple.Time(times.at(from+row)))
	}
	for i := range into.Schema().Len() {
		if wanted != nil && (i >= len(wanted) || !wanted[i]) {
			continue
		}
		if i >= len(b.columns) {
			fillDefault(into, i)
			continue
		}
		c := &b.columns[i]
		if c.words() > 0 {
			c.unpackText(into, i, func(row int) int { return from + row })
		} else {
			cells := c.cells
			for row := range n {
				into.SetBits(row, i, cells.at(from+row))
			}
		}
		if !c.hasNulls() {
			continue
		}
		for row := range n {
			if c.nulls.at(from+row) != 0 {
				into.Set(row, i, tuple.Value{})
			}
		}
	}
}

// fillDefault fills a column that the stream has gained since the rows came.
func fillDefault(rows *tuple.Batch, column int) {
	value := rows.Schema().Column(column).Default
	for row := range rows.Len() {
		if row == 0 || value.IsNull() {
			rows.Set(row, column, value)
		} else {
			rows.SetBits(row, column, rows.Bits(0, column))
		}
	}
}

// unpackText copies each word once, so that equal strings in the column get equal handles.
func (v *vector) unpackText(into *tuple.Batch, i int, source func(row int) int) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)

	const unseen = math.MaxUint64
	handles := w.numbers[:v.words()]
	for code := range handles {
		handles[code] = unseen
	}
	cells := v.cells
	for row := range into.Len() {
		code := int(cells.at(source(row)))
		if handle := handles[code]; handle != unseen {
			into.SetBits(row, i, handle)
			continue
		}
		into.SetText(row, i, v.word(code))
		handles[code] = into.Bits(row, i)
	}
}
