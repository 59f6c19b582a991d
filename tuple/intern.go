package tuple

import (
	"cmp"
	"slices"
)

const (
	// restBatches is for how many batches a column of mostly unique text is stored plain, before it is tried again.
	restBatches = 64
	// Each column takes a pass over the cells, so they are copied tileCells at a time, and stay in the fastest cache.
	tileCells = 2 << 10
)

// An Interner fills one batch after another with copies of rows, and stores their equal strings as
// one word. While the words are few, each batch inherits those of the last, with their codes.
// The zero Interner is ready for [Interner.Next]. It is not safe for concurrent use.
type Interner struct {
	batch *Batch
	size  int // what the batch would take if it shared no text among its rows
	words wordTable
	rows  int  // added since the words were last forgotten
	mixed bool // The batch has text that is no word.

	columns    []textColumn // one for each String column
	lastSource Code         // the code base of the last rows that had words
}

// A textColumn is how well interning serves one column.
type textColumn struct {
	added int // new texts since the words were last forgotten
	rest  int // for how many more batches it is stored plain
}

// Next returns the empty batch that rows go to from now on. It inherits the words
// if they take at most maxBytes, and otherwise the interner keeps nothing of any earlier text.
func (n *Interner) Next(schema *Schema, maxBytes int) *Batch {
	last := n.batch
	n.batch = NewBatch(schema)
	switch {
	case last == nil || last.schema != schema || maxBytes == 0:
		*n = Interner{batch: n.batch, columns: make([]textColumn, len(schema.texts))}
	case !n.mixed && n.words.count > 0 && len(last.text) <= maxBytes:
		n.batch.text, n.batch.codeBase, n.batch.ownsCodes = last.text, last.codeBase, true
		last.text, last.ownsCodes = slices.Clip(last.text), false
	default:
		for i, c := range n.columns {
			n.columns[i] = textColumn{rest: max(c.rest-1, 0)}
			if 2*c.added > n.rows {
				n.columns[i].rest = restBatches
			}
		}
		n.words.forget()
		n.rows, n.mixed = 0, false
	}
	n.size = len(n.batch.text)
	return n.batch
}

// Size returns the memory that the batch takes, or would take if its rows shared no text, whichever is more.
// Readers that copy or encode the rows need the second to be bounded.
func (n *Interner) Size() int { return max(n.size, n.batch.Size()) }

// Bytes returns the memory that the interner takes besides its batch.
func (n *Interner) Bytes() int { return n.words.bytes() }

// AppendRows is [Batch.AppendRows] for the interner's batch, of at least one row. It stops
// at the row that brings [Interner.Size] to maxSize, and returns how many it has added.
func (n *Interner) AppendRows(src *Batch, from, to, maxSize int) (added int, err error) {
	b := n.batch
	if !b.storedLike(src) || !slices.ContainsFunc(n.columns, func(c textColumn) bool { return c.rest == 0 }) {
		added, n.mixed = n.measure(src, from, to, maxSize), true
		return added, b.AppendRows(src, from, from+added)
	}
	// Remembering another batch's words pays only if they come again.
	recurring := src.codeBase != 0 && src.codeBase == n.lastSource
	n.lastSource = cmp.Or(src.codeBase, n.lastSource)
	for added == 0 || from+added < to && n.size < maxSize {
		first := b.rows
		b.appendCells(src, from+added, min(from+added+tileCells/b.stride+1, to))
		rows := n.measure(b, first, b.rows, maxSize)
		b.cells, b.rows = b.cells[:(first+rows)*b.stride], first+rows
		cells := b.cells[first*b.stride:]
		added, n.rows = added+rows, n.rows+rows
		for i, column := range b.schema.texts {
			switch c := &n.columns[i]; {
			case c.rest > 0:
				n.copyColumn(cells[1+column:], src)
			case recurring && cells[1+column]&wordBit != 0:
				n.translateColumn(cells[1+column:], src, c)
			default:
				n.internColumn(cells[1+column:], src, c)
			}
		}
	}
	return added, nil
}

// measure returns how many rows it takes to reach maxSize, and adds them to the size.
func (n *Interner) measure(src *Batch, from, to, maxSize int) (rows int) {
	cells, stride := src.cells[from*src.stride:to*src.stride], src.stride
	size := uint64(n.size + 8*len(cells))
	for _, column := range src.schema.texts {
		for at := uint(1 + column); at < uint(len(cells)); at += uint(stride) {
			size += uint64(uint32(cells[at]))
		}
	}
	if size <= uint64(maxSize) {
		n.size = int(size)
		return to - from
	}
	for ; rows == 0 || n.size < maxSize; rows++ {
		n.size += src.rowSize(from + rows)
	}
	return rows
}

func (b *Batch) rowSize(row int) int {
	size := 8 * b.stride
	for _, column := range b.schema.texts {
		size += int(uint32(b.Bits(row, column)))
	}
	return size
}

// The next three are given a column's cells, from its first on, which still refer to the text of src.

func (n *Interner) copyColumn(cells []uint64, src *Batch) {
	n.mixed = true
	for at := 0; at < len(cells); at += src.stride {
		cells[at] = n.batch.appendText(textOf(src.text, cells[at]))
	}
}

func (n *Interner) internColumn(cells []uint64, src *Batch, c *textColumn) {
	for at := 0; ; at += src.stride {
		if at = n.words.replaceKnown(n.batch, cells, at, src.text); at >= len(cells) {
			return
		}
		cells[at] = n.intern(textOf(src.text, cells[at]), c)
	}
}

func (n *Interner) translateColumn(cells []uint64, src *Batch, c *textColumn) {
	for at := uint(0); at < uint(len(cells)); at += uint(src.stride) {
		word, known := n.words.translated(src, cells[at])
		if !known {
			word = n.translate(src, cells[at], c)
		}
		cells[at] = word
	}
}

// Gather is like AppendRows, for the rows at some places in other interners' batches. What those have stored plain stays so.
func (n *Interner) Gather(sources []*Batch, places []Place, maxSize int) (added int, err error) {
	b, first := n.batch, len(n.batch.cells)
	if added = b.gatherCells(sources, places); added == 0 {
		return n.AppendRows(sources[places[0].Batch], int(places[0].Row), int(places[0].Row)+1, maxSize)
	}
	size, stride, texts := n.size, b.stride, b.schema.texts
	for row, place := range places[:added] {
		if row > 0 && size >= maxSize {
			b.cells, b.rows, added = b.cells[:first+row*stride], b.rows-added+row, row
			break
		}
		src, cells := sources[place.Batch], b.cells[first+row*stride+1:]
		size += 8 * stride
		for i, column := range texts {
			cell := cells[column]
			word, known := n.words.translated(src, cell)
			switch {
			case known:
			case cell&wordBit != 0:
				word = n.translate(src, cell, &n.columns[i])
			default:
				word, n.mixed = b.appendText(textOf(src.text, cell)), true
			}
			cells[column], size = word, size+int(uint32(cell))
		}
	}
	n.size, n.rows = size, n.rows+added
	return added, nil
}

// translate interns the text of a cell of src, and remembers the outcome if the cell has a code.
func (n *Interner) translate(src *Batch, cell uint64, c *textColumn) uint64 {
	handle := n.intern(textOf(src.text, cell), c)
	if cell&wordBit != 0 {
		n.words.remember(src, cell, handle)
	}
	return handle
}

// intern returns the handle of text, which it adds to the batch if no word has it.
func (n *Interner) intern(text []byte, c *textColumn) uint64 {
	handle, added := n.words.add(n.batch, text)
	if added {
		c.added++
		n.mixed = n.mixed || handle&wordBit == 0
	}
	return handle
}
