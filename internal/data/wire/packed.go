package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A packed column of a typed batch gives its least number, and then how far each row's is above that,
// all in the same number of bytes. Unlike varints these take no branch to read or write, and
// a column with one value takes no room. A packed varchar column first lists its distinct
// strings, as a dictionary, and its numbers are places in that list.

const packedHead = 8 + 1 // bytes: the least number, and the width

// appendPacked appends every stride-th cell, of which there are rows.
func appendPacked(b []byte, cells []uint64, stride, rows int) []byte {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i := 0; uint(i) < uint(len(cells)); i += stride {
		low, high = min(low, int64(cells[i])), max(high, int64(cells[i]))
	}
	width := (bits.Len64(uint64(high-low)) + 7) / 8
	b = append(binary.LittleEndian.AppendUint64(b, uint64(low)), byte(width))
	if width == 0 {
		return b
	}
	// Each number is stored as eight bytes, and the next one overwrites those that are too many.
	at := len(b)
	b = slices.Grow(b, rows*width+8)
	for i := 0; uint(i) < uint(len(cells)); i, at = i+stride, at+width {
		binary.LittleEndian.PutUint64(b[at:at+8], cells[i]-uint64(low))
	}
	return b[:at]
}

// packed decodes the numbers of a packed column.
func (r *batchReader) packed(data []byte, column int) []byte {
	if len(data) < packedHead {
		return nil
	}
	low, width, data := binary.LittleEndian.Uint64(data), int(data[8]), data[packedHead:]
	if width > 8 {
		r.err = fmt.Errorf("the numbers of column %d have %d bytes each, and may have at most 8", column+1, width)
		return nil
	}
	size := width * r.rows.Len()
	if size > len(data) {
		return nil
	}
	cells, stride := cellsFrom(r.rows, column)
	unpack(cells, stride, data, low, width)
	return data[size:]
}

func unpack(cells []uint64, stride int, data []byte, low uint64, width int) {
	i, at, mask := 0, 0, uint64(1)<<(8*width)-1
	if width == 0 {
		for ; uint(i) < uint(len(cells)); i += stride {
			cells[i] = low
		}
	}
	for last := len(data) - 8; uint(i) < uint(len(cells)) && at <= last; i, at = i+stride, at+width {
		cells[i] = low + binary.LittleEndian.Uint64(data[at:at+8])&mask
	}
	for ; i < len(cells); i, at = i+stride, at+width { // These are within eight bytes of the end.
		var padded [8]byte
		copy(padded[:width], data[at:])
		cells[i] = low + binary.LittleEndian.Uint64(padded[:])
	}
}

// dictionary decodes a packed varchar column.
func (r *batchReader) dictionary(data []byte, column int) []byte {
	count, data := uvarint(data)
	if count > uint64(r.rows.Len()) {
		r.err = fmt.Errorf("the dictionary of column %d has %d strings, which is more than the %d rows", column+1, count, r.rows.Len())
		return nil
	}
	if count > uint64(len(data)) {
		return nil
	}
	words := make([]uint64, count)
	if data = r.packed(r.texts(data, words, 1), column); data == nil {
		return nil
	}
	cells, stride := cellsFrom(r.rows, column)
	textBytes := r.dictionaryBytes
	for i := 0; uint(i) < uint(len(cells)); i += stride {
		place := cells[i]
		if place >= uint64(len(words)) {
			r.err = fmt.Errorf("row %d refers to string %d of the dictionary of column %d, which has %d, counting from 0", i/stride+1, place, column+1, count)
			return nil
		}
		cells[i] = words[place]
		textBytes += uint64(uint32(words[place]))
	}
	if textBytes > MaxDictionaryBytes {
		r.err = &LimitError{"bytes of text in the rows of a frame", int64(textBytes), MaxDictionaryBytes}
		return nil
	}
	r.dictionaryBytes = textBytes
	return data
}
