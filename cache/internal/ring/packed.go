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
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, number := range numbers {
		// Branches, which are soon predicted, beat a chain of conditional moves.
		if int64(number) < low || int64(number) > high {
			low, high = min(low, int64(number)), max(high, int64(number))
		}
	}
	return narrowWithin(numbers, low, high)
}

func narrowWithin(numbers []uint64, low, high int64) narrow {
	width := (bits.Len64(uint64(high-low)) + 7) / 8
	n := narrow{data: zeros[:], base: uint64(low), mask: 1<<(8*width) - 1, width: width, count: len(numbers)}
	if width > 0 {
		data := make([]byte, len(numbers)*width+8)
		at := 0
		for _, number := range numbers {
			binary.LittleEndian.PutUint64(data[at:at+8:at+8], number-uint64(low))
			at += width
		}
		n.data = data
	}
	return n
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
	words   strindex.Index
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
	defer w.words.Reset()
	codes, size := w.numbers[:rows.Len()], 0
	for row := range codes {
		code, _ := w.words.AddBorrowed(rows.Text(row, i))
		codes[row] = uint64(code)
	}
	for code := range w.words.Len() {
		size += len(w.words.Key(code))
	}
	c.cells = narrowWithin(codes, 0, int64(w.words.Len()-1))

	var text strings.Builder
	text.Grow(size)
	ends := append(w.numbers[:0], 0)
	for code := range w.words.Len() {
		text.WriteString(w.words.Key(code))
		ends = append(ends, uint64(text.Len()))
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
