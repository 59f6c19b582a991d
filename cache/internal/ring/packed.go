package ring

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"sync"
	"unsafe"

	"github.com/hwcache/hwcache/internal/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// packed is a block stored by column: numbers in as few bytes as their range
// needs, and strings as numbers in a dictionary.
type packed struct {
	times   narrow
	columns []column
}

type column struct {
	cells narrow
	nulls narrow // 1 for a NULL; unset unless the column is nullable

	// Word i of the dictionary is text[ends[i]:ends[i+1]].
	text string
	ends narrow
}

// narrow is a list of numbers, each stored as its distance from the smallest.
type narrow struct {
	data  []byte // 8 bytes longer than its numbers, so that each is read with one load
	base  uint64
	mask  uint64
	width int // bytes in a number
	count int
}

var zeros [8]byte

func newNarrow(numbers []uint64) narrow {
	first, last := int64(numbers[0]), int64(numbers[len(numbers)-1])
	low, high := min(first, last), max(first, last)
	span := uint64(high - low)
	for _, number := range numbers {
		// One branch, which is soon predicted, beats a chain of conditional moves.
		if number-uint64(low) > span {
			low, high = min(low, int64(number)), max(high, int64(number))
			span = uint64(high - low)
		}
	}
	return narrowWithin(numbers, low, high)
}

func narrowWithin(numbers []uint64, low, high int64) narrow {
	width := (bits.Len64(uint64(high-low)) + 7) / 8
	n := narrow{data: zeros[:], base: uint64(low), mask: 1<<(8*width) - 1, width: width, count: len(numbers)}
	if width > 0 {
		n.data = make([]byte, len(numbers)*width+8)
		store(n.data, numbers, n.base, width)
	}
	return n
}

// store writes each number's distance from base in width bytes, and zeros after the last.
func store(data []byte, numbers []uint64, base uint64, width int) {
	at := 0
	// The commonest widths go four numbers to a word.
	if shift := uint(8*width) % 64; width <= 2 {
		bases := base + base<<shift + base<<(2*shift) + base<<(3*shift)
		for ; len(numbers) >= 4; numbers, at = numbers[4:], at+4*width {
			word := ((numbers[3]<<shift+numbers[2])<<shift+numbers[1])<<shift + numbers[0]
			binary.LittleEndian.PutUint64(data[at:at+8:at+8], word-bases)
		}
	}
	for _, number := range numbers {
		binary.LittleEndian.PutUint64(data[at:at+8:at+8], number-base)
		at += width
	}
}

func (n *narrow) at(i int) uint64 {
	return n.base + binary.LittleEndian.Uint64(n.data[i*n.width:])&n.mask
}

func (p *packed) size() int64 {
	size := len(p.times.data) + int(unsafe.Sizeof(*p)+unsafe.Sizeof(Block{}))
	for i := range p.columns {
		c := &p.columns[i]
		size += len(c.cells.data) + len(c.nulls.data) + len(c.text) + len(c.ends.data) + int(unsafe.Sizeof(*c))
	}
	return int64(size)
}

// A workspace is the scratch memory of packing or unpacking one block.
type workspace struct {
	numbers [maxBlockRows + 1]uint64
	words   strindex.Dictionary
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func pack(rows *tuple.Batch) *packed {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)

	numbers := w.numbers[:rows.Len()]
	for row := range numbers {
		numbers[row] = uint64(rows.Time(row))
	}
	p := &packed{times: newNarrow(numbers), columns: make([]column, rows.Schema().Len())}
	for i := range p.columns {
		c, declared := &p.columns[i], rows.Schema().Column(i)
		if declared.Nullable {
			for row := range numbers {
				if numbers[row] = 0; rows.IsNull(row, i) {
					numbers[row] = 1
				}
			}
			c.nulls = newNarrow(numbers)
		}
		if declared.Type == tuple.String {
			w.packText(c, rows, i)
			continue
		}
		rows.ColumnBits(i, numbers)
		c.cells = newNarrow(numbers)
	}
	return p
}

func (w *workspace) packText(c *column, rows *tuple.Batch, i int) {
	codes, size := w.numbers[:rows.Len()], 0
	count := w.words.Encode(rows, i, codes)
	c.cells = narrowWithin(codes, 0, int64(count-1))

	ends := append(w.numbers[:0], 0)
	for code := range count {
		size += len(rows.Text(w.words.FirstRow(code), i))
		ends = append(ends, uint64(size))
	}
	var text strings.Builder
	text.Grow(size)
	for code := range count {
		text.WriteString(rows.Text(w.words.FirstRow(code), i))
	}
	c.text, c.ends = text.String(), newNarrow(ends)
}

// unpack fills an empty batch with the rows from up to to.
func (p *packed) unpack(from, to int, wanted []bool, into *tuple.Batch) {
	n := to - from
	into.Extend(n)
	times := p.times
	for row := range n {
		into.SetTime(row, tuple.Time(times.at(from+row)))
	}
	for i := range p.columns {
		if wanted != nil && !wanted[i] {
			continue
		}
		c := &p.columns[i]
		if c.ends.count > 0 {
			c.unpackText(from, into, i)
		} else {
			cells := c.cells
			for row := range n {
				into.SetBits(row, i, cells.at(from+row))
			}
		}
		if c.nulls.base == 0 && c.nulls.width == 0 {
			continue
		}
		for row := range n {
			if c.nulls.at(from+row) != 0 {
				into.Set(row, i, tuple.Value{})
			}
		}
	}
}

// unpackText copies each word once, so that equal strings in the column get equal handles.
func (c *column) unpackText(from int, into *tuple.Batch, i int) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)

	const unseen = math.MaxUint64
	handles := w.numbers[:c.ends.count-1]
	for code := range handles {
		handles[code] = unseen
	}
	cells := c.cells
	for row := range into.Len() {
		code := int(cells.at(from + row))
		if handle := handles[code]; handle != unseen {
			into.SetBits(row, i, handle)
			continue
		}
		into.SetText(row, i, c.text[c.ends.at(code):c.ends.at(code+1)])
		handles[code] = into.Bits(row, i)
	}
}
