package tuple

import (
	"runtime"
	"slices"
	"unsafe"
)

// A Place is a row of one of several batches.
type Place struct{ Batch, Row uint32 }

// Gather adds the rows at some places in sources. It does what [Batch.AppendRows] would for each, and is several times as fast.
func (b *Batch) Gather(sources []*Batch, places []Place) error {
	for len(places) > 0 {
		n := b.gatherCells(sources, places)
		if n > 0 {
			b.gatherText(sources, places[:n])
		} else {
			n = 1
			if err := b.AppendRows(sources[places[0].Batch], int(places[0].Row), int(places[0].Row)+1); err != nil {
				return err
			}
		}
		places = places[n:]
	}
	return nil
}

// GatherShared is [Batch.Gather] into an empty batch. If the sources have inherited their words from one
// another, it shares those, and so keeps them all in memory, but copies no text and keeps the codes.
func (b *Batch) GatherShared(sources []*Batch, places []Place) error {
	last := sources[len(sources)-1]
	if slices.ContainsFunc(sources, func(src *Batch) bool {
		return src.schema != b.schema || src.stride != b.stride || src.codeBase != last.codeBase ||
			unsafe.SliceData(src.text) != unsafe.SliceData(last.text) || len(src.text) > len(last.text)
	}) {
		return b.Gather(sources, places)
	}
	b.text, b.codeBase, b.ownsCodes = slices.Clip(last.text), last.codeBase, false
	b.gatherCells(sources, places)
	return nil
}

// Prefetch brings the cells of some scattered rows into the processor's cache. A tight loop
// fetches many at once, whereas copying the rows would wait for each in turn.
func Prefetch(sources []*Batch, places []Place) {
	var sum uint64
	for _, place := range places {
		src := sources[place.Batch]
		first := int(place.Row) * src.stride
		sum += src.cells[first] + src.cells[first+src.stride-1]
	}
	runtime.KeepAlive(sum)
}

// gatherCells copies the cells of rows until one has another schema, and returns how many it has copied.
func (b *Batch) gatherCells(sources []*Batch, places []Place) (n int) {
	stride, used := b.stride, len(b.cells)
	cells := slices.Grow(b.cells, len(places)*stride)
	for _, place := range places {
		src := sources[place.Batch]
		if src.schema != b.schema || src.stride != stride {
			break
		}
		used, n = used+copy(cells[used:used+stride], src.cells[int(place.Row)*stride:][:stride]), n+1
	}
	b.cells, b.rows = cells[:used], b.rows+n
	return n
}

// gatherText copies the text of the rows that gatherCells has just added, and points their cells at the copy.
func (b *Batch) gatherText(sources []*Batch, places []Place) {
	const short = 16 // Most strings are no longer, and moving this many bytes takes one instruction.
	columns, stride := b.schema.texts, b.stride
	if len(columns) == 0 {
		return
	}
	cells, size := b.cells[len(b.cells)-len(places)*stride:], 0
	for _, column := range columns {
		for i := 1 + column; i < len(cells); i += stride {
			size += int(uint32(cells[i]))
		}
	}
	b.handle(size)
	end := len(b.text)
	text := slices.Grow(b.text, size+short)[:end+size+short]
	for row, place := range places {
		from := sources[place.Batch].text
		for _, column := range columns {
			cell := &cells[row*stride+1+column]
			offset, length := span(*cell)
			if length <= short && offset+short <= len(from) {
				*(*[short]byte)(text[end:]) = [short]byte(from[offset:])
			} else {
				copy(text[end:], from[offset:offset+length])
			}
			*cell, end = uint64(end)<<32|uint64(length), end+length
		}
	}
	b.text = text[:end]
}
