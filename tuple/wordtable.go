package tuple

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

const (
	// maxWords bounds a table. Once it has that many, new text is stored plain.
	maxWords = 16 << 10
	// A table of up to sparseSlots is kept at most an eighth full, because a second probe is a mispredicted branch.
	sparseSlots = 8 << 10
)

// Random seeds keep a sender of traffic from choosing texts that collide.
var (
	longSeed          = maphash.MakeSeed()
	lowSeed, highSeed = rand.Uint64(), rand.Uint64()
)

// A wordTable finds the words of a batch, by their text or by the code that the text has in another batch.
type wordTable struct {
	slots        []uint64 // the words' handles, by open addressing with linear probing; 0 is free
	count        int
	translations []translation // by the low bits of the code; nil until one is remembered
}

type translation struct {
	code   Code
	handle uint64
}

func (t *wordTable) bytes() int { return 8*len(t.slots) + 16*len(t.translations) }

// forget empties the table, and keeps its memory unless that was mostly unused.
func (t *wordTable) forget() {
	if len(t.slots) > 32*t.count {
		*t = wordTable{}
	}
	clear(t.slots)
	clear(t.translations)
	t.count = 0
}

// add returns the handle of text in b, and whether it had to be copied there.
func (t *wordTable) add(b *Batch, text []byte) (handle uint64, added bool) {
	if t.count < maxWords && (2*t.count >= len(t.slots) || 8*t.count >= len(t.slots) && len(t.slots) < sparseSlots) {
		t.grow(b)
	}
	slot := t.find(b, text)
	switch {
	case *slot != 0:
		return *slot, false
	case t.count == maxWords:
		return b.appendText(text), true
	}
	t.count++
	*slot = b.AddWord(unsafe.String(unsafe.SliceData(text), len(text)))
	return *slot, true
}

// find returns the slot that has the word for text, or the free one where it belongs.
func (t *wordTable) find(b *Batch, text []byte) *uint64 {
	var hash uint
	if len(text) > wordBytes {
		hash = uint(maphash.Bytes(longSeed, text))
	} else {
		var padded [wordBytes]byte
		copy(padded[:], text)
		hash = hashShort(load(unsafe.Pointer(&padded)))
	}
	for ; ; hash++ {
		if slot := &t.slots[hash&uint(len(t.slots)-1)]; *slot == 0 || string(textOf(b.text, *slot)) == string(text) {
			return slot
		}
	}
}

func (t *wordTable) grow(b *Batch) {
	old := t.slots
	t.slots, t.translations = make([]uint64, max(16, 2*len(old))), nil
	for _, word := range old {
		if word != 0 {
			*t.find(b, textOf(b.text, word)) = word
		}
	}
}

// replaceKnown replaces the cells of a column, from at onwards, with the words of b that have their text. It returns
// the first that needs add, because it is new or long. This is the hot loop: it calls nothing, and takes no branch on a length.
func (t *wordTable) replaceKnown(b *Batch, cells []uint64, at int, text []byte) int {
	if len(t.slots) == 0 {
		return at
	}
	for ; uint(at) < uint(len(cells)); at += b.stride {
		offset, length := span(cells[at])
		if uint(length) > wordBytes || offset > len(text)-wordBytes {
			return at
		}
		low, high := load(unsafe.Add(unsafe.Pointer(unsafe.SliceData(text)), offset))
		low, high = low&prefixMasks[length][0], high&prefixMasks[length][1]
		for slot := hashShort(low, high); ; slot++ {
			word := t.slots[slot&uint(len(t.slots)-1)]
			if word == 0 {
				return at
			}
			wordLow, wordHigh := load(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b.text)), word<<1>>33))
			if wordLow == low && wordHigh == high && uint32(word) == uint32(length) {
				cells[at] = word
				break
			}
		}
	}
	return at
}

// translated returns the handle that has the text of a cell of src, if it remembers that.
func (t *wordTable) translated(src *Batch, cell uint64) (handle uint64, known bool) {
	code := src.codeOf(cell)
	if at := uint(code) & uint(len(t.translations)-1); at < uint(len(t.translations)) {
		return t.translations[at].handle, t.translations[at].code == code && cell&wordBit != 0
	}
	return 0, false
}

// remember notes the handle that add has given for the text of a word of src.
func (t *wordTable) remember(src *Batch, cell, handle uint64) {
	if t.translations == nil {
		t.translations = make([]translation, len(t.slots)/2)
	}
	code := src.codeOf(cell)
	t.translations[uint(code)&uint(len(t.translations)-1)] = translation{code, handle}
}

// load returns the wordBytes at p.
func load(p unsafe.Pointer) (low, high uint64) {
	bytes := (*[wordBytes]byte)(p)
	return binary.LittleEndian.Uint64(bytes[:8]), binary.LittleEndian.Uint64(bytes[8:])
}

func hashShort(low, high uint64) uint {
	a, b := bits.Mul64(low^lowSeed, high^highSeed)
	return uint((a ^ b) * 0x9e3779b97f4a7c15 >> 40)
}

// prefixMasks has, for each length, what keeps that many bytes of a load.
var prefixMasks = func() (masks [wordBytes + 1][2]uint64) {
	for length := range masks {
		masks[length] = [2]uint64{1<<(8*length) - 1, 1<<(8*max(length-8, 0)) - 1}
	}
	return masks
}()
