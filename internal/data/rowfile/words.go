package rowfile

import (
	"encoding/binary"
	"math/bits"
)

// These functions take text eight bytes at a time, as a little-endian word. A loop over bytes would
// end after a different number of turns in each cell, which the processor cannot predict.

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

func wordAt(buf []byte, i int) uint64 { return binary.LittleEndian.Uint64(buf[i : i+8 : i+8]) }

// skipPlain passes over printable ASCII other than two characters. It stops early within the last bytes of buf.
func skipPlain(buf []byte, i int, stop, otherStop byte) int {
	a, b := uint64(stop)*eachByte, uint64(otherStop)*eachByte
	for ; i+8 <= len(buf); i += 8 {
		// Subtraction sets the high bit of a byte that is too small. Its borrow spoils only the later bytes.
		word := wordAt(buf, i)
		if stops := (((word ^ a) - eachByte) | ((word ^ b) - eachByte) | (word - ' '*eachByte) | word) & highBits; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	return i
}

// leadingDigits counts the digits that a word starts with.
func leadingDigits(word uint64) int {
	word ^= '0' * eachByte
	return bits.TrailingZeros64(((word+(0x80-10)*eachByte)|word)&highBits) / 8
}

// digitsValue returns the number in the first n bytes of a word, from 1 to 8. It joins the digits in pairs, then fours, then all.
func digitsValue(word uint64, n int) uint64 {
	word <<= 8 * (-uint(n) % 8)
	word = (word & (0x0f * eachByte)) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return (word & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32
}

// A literal is text to compare with, whose first two words are kept ready.
type literal struct {
	words, masks [2]uint64
	text         string
}

// literalSlack is how many bytes must follow a literal for it to be found. A word or two can then be loaded after it.
const literalSlack = 16

func newLiteral(text string) literal {
	l := literal{text: text}
	for i := range min(len(text), 16) {
		l.words[i/8] |= uint64(text[i]) << (i % 8 * 8)
		l.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return l
}

// starts reports whether text starts with the literal, and goes on for literalSlack bytes.
func (l *literal) starts(text []byte) bool {
	return len(text) >= len(l.text)+literalSlack &&
		binary.LittleEndian.Uint64(text)&l.masks[0] == l.words[0] && binary.LittleEndian.Uint64(text[8:])&l.masks[1] == l.words[1] &&
		(len(l.text) <= 16 || string(text[:len(l.text)]) == l.text)
}
