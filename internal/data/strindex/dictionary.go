package strindex

import (
	"hash/maphash"

	"github.com/hwcache/hwcache/tuple"
)

// MaxRows is the most rows that a [Dictionary] encodes at once.
const MaxRows = 4096

// A Dictionary numbers the strings of one column as an empty [Index] would, in a third of the time.
// It is faster because its size is fixed, and because it stores and compares a short string as two
// words. It holds no pointers. The zero Dictionary is ready for use.
type Dictionary struct {
	slots   [4 * MaxRows]uint16 // a number plus 1; all 0 between calls
	entries [MaxRows]entry
}

type entry struct {
	head, tail uint64
	length     uint32
	row, slot  uint16
}

// Encode sets codes[row] to the number of each row's string, and returns how many numbers there are.
func (d *Dictionary) Encode(rows *tuple.Batch, column int, codes []uint64) (count int) {
	const mask = uint32(len(d.slots) - 1)
	for row := range codes {
		text := rows.Text(row, column)
		n := len(text)
		var head, tail uint64
		if n > maxShort {
			head = maphash.String(longSeed, text)
		} else {
			head, tail = ends(text)
		}
		for at := hashOf(head, tail, n) & mask; ; at = (at + 1) & mask {
			number := uint(d.slots[at]) - 1
			if number >= MaxRows {
				d.entries[count] = entry{head, tail, uint32(n), uint16(row), uint16(at)}
				codes[row], d.slots[at] = uint64(count), uint16(count+1)
				count++
				break
			}
			e := &d.entries[number]
			if e.head == head && e.tail == tail && e.length == uint32(n) && (n <= maxShort || rows.Text(int(e.row), column) == text) {
				codes[row] = uint64(number)
				break
			}
		}
	}
	for i := range d.entries[:count] {
		d.slots[d.entries[i].slot] = 0
	}
	return count
}

// FirstRow returns the first row that had a number in the last call of Encode.
func (d *Dictionary) FirstRow(number int) int { return int(d.entries[number].row) }
