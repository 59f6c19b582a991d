package aggregate

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// A multiset holds a count above zero for each of some keys. The zero multiset is empty.
//
// There is one for each group, and so most are small and not in the processor's cache. It is a plain
// table with linear probing, since that misses the cache once in a lookup where a Go map does three times.
type multiset[K string | uint64] struct {
	slots []counted[K] // its length is a power of two, and it is at most three quarters full
	size  int
}

type counted[K string | uint64] struct {
	key   K
	count int64 // 0 in an empty slot
}

// Random seeds keep a sender of traffic from choosing keys that collide.
var textSeed, bitsSeed = maphash.MakeSeed(), rand.Uint64()

func (c *multiset[K]) home(key K) int {
	var hash uint64
	switch key := any(key).(type) {
	case string:
		hash = maphash.String(textSeed, key)
	case uint64:
		high, low := bits.Mul64(key^bitsSeed, 0x9e3779b97f4a7c15)
		hash = (high ^ low) * 0x9e3779b97f4a7c15 >> 32
	}
	return int(hash & uint64(len(c.slots)-1))
}

// find returns the slot that holds key, or the empty one where it belongs. There must be slots.
func (c *multiset[K]) find(key K) int {
	at := c.home(key)
	for c.slots[at].count != 0 && c.slots[at].key != key {
		at = (at + 1) & (len(c.slots) - 1)
	}
	return at
}

func (c *multiset[K]) has(key K) bool { return c.size > 0 && c.slots[c.find(key)].count != 0 }

// add changes the count of a key, and forgets the key if that is then not above zero.
func (c *multiset[K]) add(key K, change int64) {
	if 4*(c.size+1) > 3*len(c.slots) {
		c.grow()
	}
	at := c.find(key)
	switch slot := &c.slots[at]; {
	case slot.count == 0 && change > 0:
		*slot = counted[K]{key, change}
		c.size++
	case slot.count+change > 0:
		slot.count += change
	case slot.count > 0:
		c.remove(at)
	}
}

// remove empties a slot, and closes the gap with any later key that probed past it.
func (c *multiset[K]) remove(hole int) {
	mask := len(c.slots) - 1
	for at := (hole + 1) & mask; c.slots[at].count != 0; at = (at + 1) & mask {
		if (at-c.home(c.slots[at].key))&mask >= (at-hole)&mask {
			c.slots[hole], hole = c.slots[at], at
		}
	}
	c.slots[hole] = counted[K]{}
	c.size--
}

func (c *multiset[K]) grow() {
	old := c.slots
	c.slots = make([]counted[K], max(2, 2*len(old)))
	for _, slot := range old {
		if slot.count != 0 {
			c.slots[c.find(slot.key)] = slot
		}
	}
}

// reserve makes room for n keys. Without that, keys that come in the order of a larger multiset's slots would pile up.
func (c *multiset[K]) reserve(n int) {
	for 4*n > 3*len(c.slots) {
		c.grow()
	}
}

func (c *multiset[K]) keys() iter.Seq[K] {
	return func(yield func(K) bool) {
		for _, slot := range c.slots {
			if slot.count != 0 && !yield(slot.key) {
				return
			}
		}
	}
}

// reset keeps the smallest of tables, since a window with no slide makes such a state for every row.
func (c *multiset[K]) reset() {
	if len(c.slots) > 2 {
		c.slots = nil
	}
	clear(c.slots)
	c.size = 0
}

func (c *multiset[K]) bytes() int64 { return int64(len(c.slots)) * int64(unsafe.Sizeof(counted[K]{})) }
