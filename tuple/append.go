package tuple

import (
	"fmt"
	"math"
	"slices"
)

// maxText is what the 32-bit offset in a String cell can reach on every platform.
const maxText = math.MaxInt32

// Reset empties the batch and keeps its memory for new rows. Slices of it become invalid.
func (b *Batch) Reset() {
	if b.view {
		b.cells, b.view = nil, false
	}
	// Strings may still point at the used text, so carry on after it.
	used := len(b.text)
	b.cells, b.text, b.rows = b.cells[:0], b.text[used:], 0
	b.codeBase, b.ownsCodes = 0, false
	if cap(b.text) < used {
		b.text = make([]byte, 0, max(used+used/4, 1024))
	}
}

// Grow makes room for more rows and more bytes of text.
func (b *Batch) Grow(rows, text int) {
	b.cells = slices.Grow(b.cells, rows*b.stride)
	b.text = slices.Grow(b.text, text)
}

// TakeCells gives an empty batch the memory of the cells of another, which nothing may read again, nor any slice of it.
func (b *Batch) TakeCells(old *Batch) {
	b.cells, b.view = old.cells[:0], false
	old.cells, old.rows = nil, 0
}

// Append adds a row if it passes [Schema.Check].
func (b *Batch) Append(t Time, values ...Value) error {
	if err := b.schema.Check(values); err != nil {
		return err
	}
	row := b.Extend(1)
	b.SetTime(row, t)
	for column := range values {
		b.Set(row, column, values[column])
	}
	for column := len(values); column < len(b.schema.columns); column++ {
		b.Set(row, column, b.schema.columns[column].Default)
	}
	return nil
}

// AppendRows adds the rows of src from up to to. If the schemas differ, columns
// match by position and cells go through [Value.Convert]; on an error nothing is added.
func (b *Batch) AppendRows(src *Batch, from, to int) error {
	if !b.storedLike(src) {
		return b.convertRows(src, from, to)
	}
	switch cells := b.appendCells(src, from, to); {
	case to-from == 1:
		for _, column := range b.schema.texts {
			cells[1+column] = b.appendText(textOf(src.text, cells[1+column]))
		}
	case to == from || src.codeBase != 0:
		b.copyText(cells, src.text)
	case !b.copyAdjacentText(cells, src.text):
		copy(cells, src.cells[from*src.stride:])
		b.copyText(cells, src.text)
	}
	return nil
}

// storedLike reports whether the cells of a row of src can be copied as they are.
func (b *Batch) storedLike(src *Batch) bool {
	return b.width == src.width && b.stride == src.stride && b.schema.SameTypes(src.schema)
}

// appendCells adds the cells of some rows and returns them. Their String cells still refer to the text of src.
func (b *Batch) appendCells(src *Batch, from, to int) []uint64 {
	first := len(b.cells)
	b.cells = append(b.cells, src.cells[from*src.stride:to*src.stride]...)
	b.rows += to - from
	return b.cells[first:]
}

// copyAdjacentText does the work of copyText in one pass, for the usual rows, whose text lies together
// between the first string and the last. If it does not, the result is false and the cells are spoilt.
func (b *Batch) copyAdjacentText(cells []uint64, text []byte) bool {
	texts, stride := b.schema.texts, b.stride
	if len(texts) == 0 {
		return true
	}
	last := cells[len(cells)-stride+1+texts[len(texts)-1]]
	low, high := cells[1+texts[0]]>>32, last>>32+last&math.MaxUint32
	shift := (uint64(len(b.text)) - low) << 32
	var total, outside uint64 // A string that lies outside low and high sets the top bit of outside.
	for _, column := range texts {
		for i := uint(1 + column); i < uint(len(cells)); i += uint(stride) {
			offset, length := cells[i]>>32, cells[i]&math.MaxUint32
			total, outside = total+length, outside|(offset-low)|(high-offset-length)
			cells[i] += shift
		}
	}
	if int64(outside) < 0 || high-low > total {
		return false
	}
	b.appendText(text[low:high])
	return true
}

// copyText copies the text that cells refer to into b, and points them at the copy.
func (b *Batch) copyText(cells []uint64, text []byte) {
	low, high, total := uint64(maxText), uint64(0), uint64(0)
	for _, column := range b.schema.texts {
		for i := 1 + column; i < len(cells); i += b.stride {
			cells[i] &^= wordBit // The copy will lie elsewhere, under no code.
			offset, length := cells[i]>>32, cells[i]&math.MaxUint32
			low, high, total = min(low, offset), max(high, offset+length), total+length
		}
	}
	if low > high {
		return
	}
	// Neighbouring rows usually have neighbouring text, and one copy serves them all.
	dense := high-low <= total
	shift := uint64(len(b.text)) - low
	if dense {
		b.appendText(text[low:high])
	}
	for _, column := range b.schema.texts {
		for i := 1 + column; i < len(cells); i += b.stride {
			if dense {
				cells[i] += shift << 32
			} else {
				cells[i] = b.appendText(textOf(text, cells[i]))
			}
		}
	}
}

func (b *Batch) convertRows(src *Batch, from, to int) error {
	before := b.rows
	var values []Value
	for row := from; row < to; row++ {
		values = src.Values(row, values[:0])
		if err := b.appendConverted(src.Time(row), values); err != nil {
			b.cells, b.rows = b.cells[:before*b.stride], before
			return fmt.Errorf("row %d: %w", row+1, err)
		}
	}
	return nil
}

func (b *Batch) appendConverted(t Time, values []Value) (err error) {
	for i := range min(len(values), len(b.schema.columns)) {
		if values[i], err = values[i].Convert(b.schema.columns[i].Type); err != nil {
			return fmt.Errorf("column %s: %w", b.schema.columns[i].Name, err)
		}
	}
	return b.Append(t, values...)
}

// Extend adds n rows of zeros and returns the index of the first. With the Set
// methods, which check no types, it is the fastest way to fill a batch. Set only
// rows that you added and that no slice shares.
func (b *Batch) Extend(n int) int {
	// Appending a fresh slice would allocate one for each call under the race detector.
	used := len(b.cells)
	b.cells = slices.Grow(b.cells, n*b.stride)[:used+n*b.stride]
	clear(b.cells[used:])
	b.rows += n
	return b.rows - n
}

// SetTime sets the time of a row.
func (b *Batch) SetTime(row int, t Time) { b.cells[row*b.stride] = uint64(t) }

// SetBits is the inverse of [Batch.Bits]. Giving a [String] cell the handle of another shares its text.
func (b *Batch) SetBits(row, column int, bits uint64) { b.cells[row*b.stride+1+column] = bits }

// SetInt sets a cell of an [Int] column.
func (b *Batch) SetInt(row, column int, n int64) { b.SetBits(row, column, uint64(n)) }

// SetText sets a cell of a [String] column to a copy of text. It panics if the batch's text passes 2 GiB.
func (b *Batch) SetText(row, column int, text string) {
	b.SetBits(row, column, b.handle(len(text)))
	b.text = append(b.text, text...)
}

// AddText copies text into the batch, and returns a handle for [Batch.SetBits]. A decoder can add all its
// input at once, and make cells for parts of that as [Batch.TextBytes] describes.
func (b *Batch) AddText(text []byte) (handle uint64) { return b.appendText(text) }

// Set sets a cell to a value of the column's type, or to NULL if the column is nullable.
func (b *Batch) Set(row, column int, v Value) {
	if v.typ == String {
		b.SetText(row, column, v.text)
	} else {
		b.SetBits(row, column, v.bits)
	}
	if b.schema.columns[column].Nullable {
		word, bit := &b.cells[b.nullWord(row, column)], uint(column)%64
		*word = *word&^(1<<bit) | boolBits(v.typ == Null)<<bit
	}
}

func (b *Batch) appendText(text []byte) uint64 {
	handle := b.handle(len(text))
	b.text = append(b.text, text...)
	return handle
}

// handle returns the handle that the next length bytes of text will have.
func (b *Batch) handle(length int) uint64 {
	if length > maxText-len(b.text) {
		panic("tuple: a batch holds at most 2 GiB of text")
	}
	return uint64(len(b.text))<<32 | uint64(length)
}
