package tuple

import (
	"math"
	"sync/atomic"
)

// A word is text that lies once in a batch, and that any number of cells share. It starts at a
// multiple of wordBytes and is padded with zeros to the next, so its offset serves as a small
// number for it, and a short one is compared as two machine words.
const (
	wordBytes = 16
	wordBit   = 1 << 63 // marks a String cell that holds a word
)

// A Code stands for the text of a word, so that what was found out about the text can be
// remembered without it. Equal codes have equal text in every batch and for ever, but equal
// text may have many codes. The codes of a batch lie close together. 0 and 1 are not codes.
type Code uint64

// codesPerText is more than the words that fit in a batch's text. What it has over that
// staggers the batches' codes in a table that goes by their low bits.
const codesPerText = (maxText+1)/wordBytes + 2531

var lastCodeBase atomic.Uint64

// Code returns the code of a cell of a [String] column, or 0 if its text is not a word.
func (b *Batch) Code(row, column int) Code {
	if cell := b.Bits(row, column); cell&wordBit != 0 {
		return b.codeOf(cell)
	}
	return 0
}

func (b *Batch) codeOf(word uint64) Code { return b.codeBase + Code(word>>32/wordBytes) }

// AddWord copies text into the batch as a word, and returns a handle for [Batch.SetBits], which is valid
// until [Batch.Reset]. It does not look for an equal word; an [Interner] does.
func (b *Batch) AddWord(text string) (handle uint64) {
	if !b.ownsCodes { // The batch that a slice came from may put other words at the same offsets.
		b.codeBase, b.ownsCodes = Code(lastCodeBase.Add(codesPerText)), true
	}
	var zeros [wordBytes]byte
	b.text = append(b.text, zeros[:-len(b.text)&(wordBytes-1)]...)
	handle = b.handle(len(text)) | wordBit
	b.text = append(b.text, text...)
	b.text = append(b.text, zeros[:wordBytes-1-(len(text)-1)&(wordBytes-1)]...)
	if text == "" { // Even this word needs an offset of its own.
		b.text = append(b.text, zeros[:]...)
	}
	return handle
}

// span returns where the text of a String cell lies.
func span(cell uint64) (offset, length int) {
	return int(cell >> 32 & math.MaxInt32), int(cell & math.MaxUint32)
}

// textOf returns the part of a batch's text that a String cell refers to.
func textOf(text []byte, cell uint64) []byte {
	offset, length := span(cell)
	return text[offset:][:length]
}
