// Package strindex numbers distinct strings. It is the hash table under persistent
// tables, GAPL maps and grouping: callers keep their data in
// plain slices, indexed by the numbers.
//
// It beats a Go map on the short keys that events carry because it hashes them
// inline, and finds or adds a key in one probe sequence. A key that comes with a
// [tuple.Code] is usually not hashed at all: see [Memo].
package strindex

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"strings"
	"unsafe"
)

// Random seeds keep a sender of traffic from choosing keys that collide.
var (
	longSeed     = maphash.MakeSeed()
	seed0, seed1 = rand.Uint64(), rand.Uint64()
)

// An Index gives each key a small number, which it keeps until it is removed.
// Numbers count up from 0, and freed ones are used again first. The zero Index
// is empty. An Index is not safe for concurrent use.
type Index struct {
	slots []slot // open addressing with linear probing, at most half full
	keys  []string
	free  []int32

	Memo Memo
}

// An index of up to sparseSlots fits the processor's fast caches, so it is kept at most an eighth full. That
// avoids second probes, each of which is a mispredicted branch that costs as much as a lookup.
const sparseSlots = 4096

type slot struct {
	hash  uint32
	entry int32 // the key's number plus 1; 0 in an empty slot
}

// Len returns the number of keys.
func (x *Index) Len() int { return len(x.keys) - len(x.free) }

// Key returns the key that has the given number.
func (x *Index) Key(number int) string { return x.keys[number] }

// Find returns the number of key, or -1.
func (x *Index) Find(key string) int {
	if len(x.slots) == 0 {
		return -1
	}
	at, _ := x.probe(key)
	return int(x.slots[at].entry) - 1
}

// Add returns the number of key, and whether it is new. A new key is cloned.
func (x *Index) Add(key string) (number int, added bool) {
	number, added = x.AddBorrowed(key)
	if added {
		x.keys[number] = strings.Clone(key)
	}
	return number, added
}

// AddBorrowed is like Add but does not clone key, and so keeps alive any larger string that key is part of.
func (x *Index) AddBorrowed(key string) (number int, added bool) {
	if n := x.Len(); 2*n >= len(x.slots) || 8*n >= len(x.slots) && len(x.slots) < sparseSlots {
		x.grow()
	}
	at, hash := x.probe(key)
	if entry := x.slots[at].entry; entry != 0 {
		return int(entry) - 1, false
	}
	if last := len(x.free) - 1; last >= 0 {
		number, x.free = int(x.free[last]), x.free[:last]
		x.keys[number] = key
	} else {
		number, x.keys = len(x.keys), append(x.keys, key)
	}
	x.slots[at] = slot{hash, int32(number) + 1}
	x.Memo.forget(absent)
	return number, true
}

// Remove forgets key and returns the number that it had, or -1.
func (x *Index) Remove(key string) int {
	if len(x.slots) == 0 {
		return -1
	}
	hole, _ := x.probe(key)
	number := x.slots[hole].entry - 1
	if number < 0 {
		return -1
	}
	x.keys[number], x.free = "", append(x.free, number)
	x.Memo.forget(present)
	// Close the gap with any later entry that probed past it.
	mask := uint32(len(x.slots) - 1)
	for at := (hole + 1) & mask; x.slots[at].entry != 0; at = (at + 1) & mask {
		if (at-x.slots[at].hash)&mask >= (at-hole)&mask {
			x.slots[hole], hole = x.slots[at], at
		}
	}
	x.slots[hole] = slot{}
	return int(number)
}

// Reset removes every key and keeps the memory.
func (x *Index) Reset() {
	clear(x.slots)
	clear(x.keys)
	x.keys, x.free = x.keys[:0], x.free[:0]
	x.Memo.forget(present)
}

// probe returns the slot that holds key, or the empty one where it belongs.
func (x *Index) probe(key string) (at, hash uint32) {
	n := len(key)
	var head, tail uint64
	if n > maxShort {
		head = maphash.String(longSeed, key)
	} else {
		head, tail = ends(key)
	}
	hash = hashOf(head, tail, n)

	mask := uint32(len(x.slots) - 1)
	for at = hash & mask; ; at = (at + 1) & mask {
		s := x.slots[at]
		if s.entry == 0 {
			return at, hash
		}
		if s.hash != hash {
			continue
		}
		// Most addresses fit in two overlapping words, and the key's are already loaded.
		if other := x.keys[s.entry-1]; len(other) == n && n >= 8 && n <= maxShort {
			if otherHead, otherTail := ends(other); otherHead == head && otherTail == tail {
				return at, hash
			}
		} else if other == key {
			return at, hash
		}
	}
}

func (x *Index) grow() {
	old := x.slots
	x.slots = make([]slot, max(8, 2*len(old)))
	mask := uint32(len(x.slots) - 1)
	for _, s := range old {
		if s.entry == 0 {
			continue
		}
		at := s.hash & mask
		for x.slots[at].entry != 0 {
			at = (at + 1) & mask
		}
		x.slots[at] = s
	}
}

// hashOf hashes a key of n bytes, given the words at its two ends.
func hashOf(head, tail uint64, n int) uint32 {
	return uint32((mix(head^seed0, tail^seed1) + uint64(n)) * 0x9e3779b97f4a7c15 >> 32)
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// maxShort is the length of the longest key that is fully identified by its two ends and its length.
const maxShort = 16

// ends returns the bytes at both ends of a key, which may overlap. It uses unsafe because loading byte by byte
// would make it too large to inline, and converting to a slice costs a tenth of a lookup.
func ends(key string) (head, tail uint64) {
	p, n := unsafe.Pointer(unsafe.StringData(key)), len(key)
	if n >= 8 {
		return binary.LittleEndian.Uint64((*[8]byte)(p)[:]), binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, n-8))[:])
	}
	if n >= 4 {
		return uint64(binary.LittleEndian.Uint32((*[4]byte)(p)[:])), uint64(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(p, n-4))[:]))
	}
	if n > 0 {
		return uint64(key[0])<<8 | uint64(key[n>>1]), uint64(key[n-1])
	}
	return
}
