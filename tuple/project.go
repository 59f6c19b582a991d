package tuple

import "slices"

// Project replaces the rows of b with some rows of src, of which it takes one column for each of its own, or the time
// for -1. Their types must agree. It shares the text of src, as [Batch.Slice] does, and so keeps the codes.
// With no rows it shares nothing.
func (b *Batch) Project(src *Batch, rows []int32, columns []int) {
	if b.view {
		b.cells, b.view = nil, false
	}
	size := len(rows) * b.stride
	b.cells, b.rows = slices.Grow(b.cells[:0], size)[:size], len(rows)
	b.text, b.codeBase, b.ownsCodes = nil, 0, false
	if len(rows) == 0 {
		return
	}
	b.text, b.codeBase = slices.Clip(src.text), src.codeBase
	if b.stride > 1+len(columns) {
		clear(b.cells)
	}
	b.copyWords(0, src, 0, rows)
	for column, from := range columns {
		b.copyWords(1+column, src, 1+from, rows)
		if from < 0 || !src.schema.columns[from].Nullable {
			continue
		}
		for row, source := range rows {
			if src.IsNull(int(source), from) {
				b.Set(row, column, Value{})
			}
		}
	}
}

// copyWords sets one word of every row of b to one of the corresponding row of src.
func (b *Batch) copyWords(word int, src *Batch, srcWord int, rows []int32) {
	to, from, stride, srcStride := b.cells, src.cells, b.stride, src.stride
	for i, row := range rows {
		to[i*stride+word] = from[int(row)*srcStride+srcWord]
	}
}
