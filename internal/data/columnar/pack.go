package columnar

import (
	"strings"
	"sync"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// maxCodes is more than the codes that a block spans, unless it has a huge string.
const maxCodes = 1 << 16

// minCodedRows is the smallest block that keeps the codes of its words.
const minCodedRows = 64

// A workspace is the scratch memory of packing or unpacking one block.
type workspace struct {
	numbers [MaxRows + 1]uint64
	words   strindex.Dictionary

	byCode [maxCodes]uint16 // for each word of the block, its number in the column plus 1; all 0 between columns
	firsts [MaxRows]uint16
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Pack returns a block with a copy of some rows, of which there are from 1 to [MaxRows].
func Pack(rows *tuple.Batch) *Block {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)

	numbers := w.numbers[:rows.Len()]
	cells, stride := rows.Cells()
	p := &Block{times: newLane(cells, stride).narrow(), columns: make([]vector, rows.Schema().Len())}
	for i := range p.columns {
		c, declared := &p.columns[i], rows.Schema().Column(i)
		if declared.Nullable {
			for row := range numbers {
				numbers[row] = 0
				if rows.IsNull(row, i) {
					numbers[row] = 1
				}
			}
			c.nulls = newNarrow(numbers)
		}
		if declared.Type == tuple.String {
			w.packText(c, rows, i)
			continue
		}
		c.cells = newLane(cells[1+i:], stride).narrow()
	}
	return p
}

func (w *workspace) packText(c *vector, rows *tuple.Batch, i int) {
	codes, size := w.numbers[:rows.Len()], 0
	firsts := w.numberWords(rows, i, codes)
	coded := firsts != nil
	if !coded {
		firsts = w.firsts[:w.words.Encode(rows, i, codes)]
		for code := range firsts {
			firsts[code] = uint16(w.words.FirstRow(code))
		}
	}
	count := len(firsts)
	c.cells = newLane(codes, 1).narrowWithin(0, int64(count-1))

	ends := append(w.numbers[:0], 0)
	for _, row := range firsts {
		size += len(rows.Text(int(row), i))
		ends = append(ends, uint64(size))
	}
	var text strings.Builder
	text.Grow(size)
	for _, row := range firsts {
		text.WriteString(rows.Text(int(row), i))
	}
	c.text, c.ends = text.String(), newNarrow(ends)

	// With the words' codes, a scan need not look at them again in each block. A small block is not worth their memory.
	if coded && rows.Len() >= minCodedRows {
		for word, row := range firsts {
			w.numbers[word] = uint64(rows.Code(int(row), i))
		}
		c.codes = new(newNarrow(w.numbers[:count]))
	}
}

// numberWords numbers the strings of a column by their codes, which within a block differ only if the text does.
// It returns the first row that has each number, or nil if some string has no code.
func (w *workspace) numberWords(rows *tuple.Batch, column int, numbers []uint64) (firsts []uint16) {
	const firstWord = 1 << 27 // A word's cell has its top bit set.
	cells, stride := rows.Cells()
	count, row := 0, 0
	for at := 1 + column; row < len(numbers); row, at = row+1, at+stride {
		code := cells[at]>>36 - firstWord
		if code >= maxCodes {
			break
		}
		number := w.byCode[code]
		if number == 0 {
			w.firsts[count] = uint16(row)
			count++
			number, w.byCode[code] = uint16(count), uint16(count)
		}
		numbers[row] = uint64(number - 1)
	}
	for _, first := range w.firsts[:count] {
		w.byCode[rows.Bits(int(first), column)>>36-firstWord] = 0
	}
	if row < len(numbers) {
		return nil
	}
	return w.firsts[:count]
}
