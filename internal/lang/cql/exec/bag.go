package exec

import (
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// maxUnhashedRows is the size up to which a bag is searched row by row. Most
// hold the few changes that one row has made, and to encode those would cost more.
const maxUnhashedRows = 32

// A Bag is a multiset of the values in some slots of the frame. A count may be negative.
type Bag struct {
	c       *Context
	keys    *Keys
	rows    *Rows
	counts  []int64
	account *Account

	sketches []uint64 // by row, until they are hashed: equal rows have equal sketches
	hashed   bool
	numbers  Numbers
}

// NewBag returns an empty bag.
func (c *Context) NewBag(slots []int) *Bag {
	return &Bag{c: c, keys: c.SlotKeys(slots), rows: c.NewRows(slots), account: c.NewAccount(), hashed: c.Plain}
}

// search finds the row in the frame among the unhashed ones. It returns its sketch, and its number or -1.
func (b *Bag) search() (sketch uint64, number int) {
	frame := b.c.Frame
	for _, slot := range b.rows.slots {
		if v := &frame[slot]; v.Type() != tuple.Real {
			sketch = (sketch + v.Bits() + uint64(len(v.Text()))) * 0x9e3779b97f4a7c15
		}
	}
	for row, other := range b.sketches {
		if other == sketch && b.equalsFrame(row) {
			return sketch, row
		}
	}
	return sketch, -1
}

func (b *Bag) equalsFrame(row int) bool {
	for i, v := range b.rows.Row(row) {
		if function.Compare(v, b.c.Frame[b.rows.slots[i]]) != 0 {
			return false
		}
	}
	return true
}

// Count returns the count of the row in the frame.
func (b *Bag) Count() int64 {
	number := -1
	if !b.hashed {
		_, number = b.search()
	} else if key, err := b.keys.Encode(); err == nil { // a key that is too long cannot have been added
		number = b.numbers.Find(key)
	}
	if number < 0 {
		return 0
	}
	return b.counts[number]
}

// Add changes the count of the row in the frame, and returns the new one.
func (b *Bag) Add(change int64) (count int64, err error) {
	number, err := b.number()
	if err != nil {
		return 0, err
	}
	if number == len(b.counts) {
		b.rows.Store(number)
		b.counts = append(b.counts, 0)
		err = b.account.Set(b.numbers.Bytes() + b.rows.Bytes() + 8*int64(cap(b.counts)))
	}
	b.counts[number] += change
	return b.counts[number], err
}

// number returns the number of the row in the frame, which is the next one if the row is new.
func (b *Bag) number() (int, error) {
	if !b.hashed {
		sketch, number := b.search()
		if number >= 0 {
			return number, nil
		}
		if len(b.sketches) < maxUnhashedRows {
			b.sketches = append(b.sketches, sketch)
			return len(b.counts), nil
		}
		for row := range b.rows.Len() {
			b.numbers.addPermanent(b.keys.of(b.rows.Row(row)))
		}
		b.hashed = true
	}
	key, err := b.keys.Encode()
	if err != nil {
		return 0, err
	}
	number, _ := b.numbers.addPermanent(key)
	return number, nil
}

// Counts returns the count of each row, in order of first insertion. The caller may change them.
func (b *Bag) Counts() []int64 { return b.counts }

// Load copies a row into the frame.
func (b *Bag) Load(row int) { b.rows.Load(row) }

// Reset empties the bag.
func (b *Bag) Reset() {
	if len(b.counts) == 0 {
		return
	}
	if b.hashed {
		b.numbers.Reset()
	}
	b.rows.Reset()
	b.counts, b.sketches, b.hashed = b.counts[:0], b.sketches[:0], b.c.Plain
}
