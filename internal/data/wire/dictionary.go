package wire

import (
	"encoding/binary"

	"github.com/hwcache/hwcache/internal/data/strindex"
)

// A textColumn gathers the strings of one column of a [Builder]. While they recur it numbers them, for a
// dictionary. When they do not, it copies them in full for some batches, which spares the hashing.
type textColumn struct {
	index int

	known      strindex.Index // outlasts a batch, so that a string which recurs is copied only once
	knownBytes int
	added      int     // strings that this batch has made known
	places     []int32 // for each known string, its place in the batch's dictionary plus 1; all 0 between batches
	listed     []int32 // the numbers of the strings in that dictionary
	last       int     // the number of the last row's string
	repeats    bool    // The row before had it too, so a comparison is likely to spare the hashing.

	plainFor int    // for how many more batches the strings go to plain
	plain    []byte // the encoded cells
}

// add takes the next row's string, and returns the cell to keep for it.
func (c *textColumn) add(text string) uint64 {
	if c.plainFor > 0 {
		c.plain = appendTextCell(c.plain, text)
		return 0
	}
	if c.repeats && c.known.Key(c.last) == text {
		return uint64(c.last)
	}
	number := c.known.Find(text)
	if number < 0 {
		number, _ = c.known.Add(text)
		c.added, c.knownBytes, c.places = c.added+1, c.knownBytes+len(text), append(c.places, 0)
	}
	c.last, c.repeats = number, number == c.last
	return uint64(number)
}

// take appends the column and starts the next batch. Every stride-th cell is one that add returned.
func (c *textColumn) take(b []byte, cells []uint64, stride, rows int, mayPack bool) (_ []byte, packed bool) {
	switch {
	case c.plainFor > 0:
		b = append(b, c.plain...)
		c.plain, c.plainFor = c.plain[:0], c.plainFor-1
	case mayPack && 2*c.added <= rows:
		b, packed = appendPacked(c.appendDictionary(b, cells, stride), cells, stride, rows), true
	default:
		for i := 0; i < len(cells); i += stride {
			b = appendTextCell(b, c.known.Key(int(cells[i])))
		}
		c.plainFor = plainBatches
	}
	c.added = 0
	if c.known.Len() > maxKnownWords || c.knownBytes > maxKnownBytes {
		*c = textColumn{index: c.index, plainFor: c.plainFor}
	}
	return b, packed
}

// appendDictionary appends the batch's distinct strings, and replaces each cell with its string's place among them.
func (c *textColumn) appendDictionary(b []byte, cells []uint64, stride int) []byte {
	places, listed := c.places, c.listed[:0]
	for i := 0; uint(i) < uint(len(cells)); i += stride {
		place := &places[cells[i]]
		if *place == 0 {
			listed = append(listed, int32(cells[i]))
			*place = int32(len(listed))
		}
		cells[i] = uint64(*place - 1)
	}
	b = binary.AppendUvarint(b, uint64(len(listed)))
	for _, number := range listed {
		b, places[number] = appendTextCell(b, c.known.Key(int(number))), 0
	}
	c.listed = listed
	return b
}
