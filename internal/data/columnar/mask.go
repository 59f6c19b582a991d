package columnar

import (
	"math"
	"math/bits"
	"slices"
)

// A Mask has a bit for each row of a chunk, which is set while the row may still pass a filter. The first row has the lowest bit.
type Mask []uint64

// A MaskBuffer is the memory for any mask.
type MaskBuffer [MaxRows / 64]uint64

// All returns the mask of all the chunk's rows, in the memory of buffer if it fits.
func (c *Chunk) All(buffer Mask) Mask {
	words := (c.Len() + 63) / 64
	mask := slices.Grow(buffer[:0], words)[:words]
	for i := range mask {
		mask[i] = math.MaxUint64
	}
	mask[len(mask)-1] >>= 64*len(mask) - c.Len()
	return mask
}

// Empty reports whether no row is left.
func (m Mask) Empty() bool {
	return !slices.ContainsFunc(m, func(word uint64) bool { return word != 0 })
}

// Bit returns the bit of the chunk's row From+i.
func (m Mask) Bit(i int) int { return int(m[uint(i)/64] >> (uint(i) % 64) & 1) }

// Only clears all the rows of a mask but the selected ones.
func (c *Chunk) Only(selected []int32, mask Mask) {
	clear(mask)
	for _, row := range selected {
		i := uint(int(row) - c.From)
		mask[i/64] |= 1 << (i % 64)
	}
}

// Count returns how many rows are left.
func (m Mask) Count() (rows int) {
	for _, word := range m {
		rows += bits.OnesCount64(word)
	}
	return rows
}

// Selection lists the rows of a mask, in the memory of buffer if they fit.
func (c *Chunk) Selection(mask Mask, buffer []int32) []int32 {
	selected, n := slices.Grow(buffer[:0], c.Len())[:c.Len()], 0
	for i, word := range mask {
		for first := int32(c.From + 64*i); word != 0; word &= word - 1 {
			selected[n] = first + int32(bits.TrailingZeros64(word))
			n++
		}
	}
	return selected[:n]
}

// A Range is the bit patterns from First to Last. If Last is the less, they wrap around from all ones to 0.
type Range struct{ First, Last uint64 }

func (r Range) has(bits uint64) bool { return bits-r.First <= r.Last-r.First }

// DropRange clears the rows in which the bits of a column lie in a range.
func (c *Chunk) DropRange(column int, r Range, mask Mask) {
	if c.block != nil {
		c.cells(column).drop(c.From, c.Len(), r, mask)
		return
	}
	rows := c.rows
	if column == TimeColumn {
		dropEach(mask, c.From, func(row int) bool { return r.has(uint64(rows.Time(row))) })
	} else {
		dropEach(mask, c.From, func(row int) bool { return r.has(rows.Bits(row, column)) })
	}
}

// DropIfNull clears the rows in which a column is NULL or, if null is false, those in which it is not.
func (c *Chunk) DropIfNull(column int, null bool, mask Mask) {
	switch {
	case !c.MayBeNull(column):
		if !null {
			clear(mask)
		}
	case c.block != nil:
		c.block.columns[column].nulls.drop(c.From, c.Len(), Range{oneIf(null), oneIf(null)}, mask)
	default:
		dropEach(mask, c.From, func(row int) bool { return c.rows.IsNull(row, column) == null })
	}
}

// A TextTest passes the strings that are less than, equal to or greater than Text. It passes one or two of those kinds.
type TextTest struct {
	Text                 string
	Less, Equal, Greater bool
}

func (t *TextTest) passes(s string) bool {
	if s == t.Text {
		return t.Equal
	}
	return t.Less && t.Greater || t.Less && s < t.Text || t.Greater && s > t.Text
}

// KeepText clears the rows in which a text column fails a test. It tests each word of a dictionary once.
func (c *Chunk) KeepText(column int, test TextTest, mask Mask) {
	if c.block == nil {
		dropEach(mask, c.From, func(row int) bool { return !test.passes(c.rows.Text(row, column)) })
		return
	}
	v := &c.block.columns[column]
	var buffer [MaxRows]bool
	passes := buffer[:v.words()]
	for code := range passes {
		passes[code] = test.passes(v.word(code))
	}
	c.KeepWords(column, passes, mask)
}

// KeepWords clears the rows whose words are false in passes, which has an element for each word of the column's dictionary.
func (c *Chunk) KeepWords(column int, passes []bool, mask Mask) {
	codes := c.cells(column)
	// If at most one word differs from the rest, as for = and <>, the codes to drop are a range.
	first := slices.Index(passes, !passes[0])
	if first < 0 {
		if !passes[0] {
			clear(mask)
		}
		return
	}
	switch {
	case slices.Contains(passes[first+1:], passes[first]):
		done := keepCodeVectors(codes, c.From, passes, mask[:c.Len()/64])
		dropEach(mask[done:], c.From+64*done, func(row int) bool { return !passes[codes.at(row)] })
	case passes[first]:
		codes.drop(c.From, c.Len(), Range{uint64(first + 1), uint64(first - 1)}, mask)
	default:
		codes.drop(c.From, c.Len(), Range{uint64(first), uint64(first)}, mask)
	}
}

// drop is [Chunk.DropRange] for count numbers. It reads none of them if their bounds settle the matter.
func (n *narrow) drop(from, count int, r Range, mask Mask) {
	// Measure from the least number. A range that has that one is turned inside out, so that none wraps around.
	first, last, span, inside := r.First-n.base, r.Last-n.base, n.high-n.base, true
	if r.has(n.base) {
		first, last, inside = last+1, first-1, false
	}
	if everything := r.Last+1 == r.First; everything || first > span { // No number lies from first to last.
		if !inside {
			clear(mask)
		}
		return
	}
	done := dropVectors(n, from, first, min(last, span), inside, mask[:count/64])
	numbers := *n
	dropEach(mask[done:], from+64*done, func(row int) bool { return r.has(numbers.at(row)) })
}

// dropEach clears the rows that fail. It is small enough to be inlined with its argument, and has no branch on the result to mispredict.
func dropEach(mask Mask, from int, fails func(row int) bool) {
	for i, word := range mask {
		var failed uint64
		for left := word; left != 0; left &= left - 1 {
			failed |= left & -left & -oneIf(fails(from+bits.TrailingZeros64(left)))
		}
		mask[i], from = word^failed, from+64
	}
}

func oneIf(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
