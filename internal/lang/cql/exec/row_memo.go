package exec

import (
	"math/bits"
	"math/rand/v2"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// A rowMemo remembers an answer for each combination of some columns' values, from chunk to chunk. It packs them into
// one key, in which each has as few bits as the values so far need. When that layout changes, it starts again.
type rowMemo struct {
	fields   []field
	maxBytes int64
	// onlyDirect gives up where a hash table would be needed, for answers that cost no more than hashing.
	onlyDirect bool

	direct []int32      // by key, if keys are small
	hashed []hashedSlot // otherwise: linear probing, at most half full
	count  int          // of the keys in hashed

	stale        bool // the answers must be dropped before the next use
	useless      bool // the values are too many, or too seldom repeat
	rows, misses int64

	keys, values []uint64
	numbers      []int32
}

// A field is one part of a key.
type field struct {
	kind   fieldKind
	column int
	step   uint64  // if over 1, numbers with the same quotient by this count as equal
	texts  Numbers // numbers the strings, since each block does that in its own way
	words  wordMemo

	least, most int64 // of the values so far; least is the greater if there have been none
	base        uint64
	bits        int
}

type fieldKind uint8

const (
	numberField fieldKind = iota
	textField
	nullField // 1 if the column is NULL
	cellField // the cell that the caller gives for the row
)

type hashedSlot struct {
	key    uint64
	answer int32
}

func (c *Context) newRowMemo(columns []scanColumn) *rowMemo {
	m := &rowMemo{maxBytes: min(maxMemoBytes, c.maxBytes/memoShare), useless: len(columns) > maxMemos}
	for _, column := range columns {
		if column.typ == tuple.String {
			m.addField(textField, column.number)
		} else {
			m.addField(numberField, column.number)
		}
		if column.nullable {
			m.addField(nullField, column.number)
		}
	}
	return m
}

func (m *rowMemo) addField(kind fieldKind, column int) {
	m.fields = append(m.fields, field{kind: kind, column: column, least: 1})
}

// forget drops the answers, in constant time. A nil memo has none.
func (m *rowMemo) forget() {
	if m != nil {
		m.stale = true
	}
}

func (m *rowMemo) bytes() int64 {
	if m == nil {
		return 0
	}
	total := 4*int64(cap(m.direct)) + 16*int64(cap(m.hashed))
	for i := range m.fields {
		total += m.fields[i].texts.Bytes() + m.fields[i].words.bytes()
	}
	return total
}

// prepare makes the keys of the selected rows, and reports whether recall is worth using for them.
// If there is a cellField, the rows' cells are each less than cellCount.
func (m *rowMemo) prepare(chunk *columnar.Chunk, selected, cells []int32, cellCount int) bool {
	if m.useless || len(selected) < minMemoRows && m.rows == 0 {
		return false
	}
	if m.stale {
		if len(selected) < minMemoRows {
			return false
		}
		m.dropAnswers()
		for i := range m.fields {
			m.fields[i].texts.Reset()
			m.fields[i].words.forget()
		}
	}
	m.rows += int64(len(selected))
	keyBits := m.makeKeys(chunk, selected, cells, cellCount)
	fitsDirect := keyBits < 31 && 4<<keyBits <= min(m.maxBytes/2, maxDirectBytesPerRow*m.rows)
	switch {
	case keyBits > 64 || m.bytes() > m.maxBytes || m.misses > trialMisses && m.misses > m.rows/2:
		*m = rowMemo{useless: true}
		return false
	case !fitsDirect:
		m.direct = m.direct[:0]
		return !m.onlyDirect
	case len(m.direct) == 0:
		m.direct, m.hashed, m.count = resized(m.direct, 1<<keyBits), nil, 0
		clear(m.direct)
	}
	return true
}

func (m *rowMemo) dropAnswers() {
	m.direct, m.hashed, m.count, m.stale = m.direct[:0], m.hashed[:0], 0, false
}

// makeKeys returns how many bits the keys need.
func (m *rowMemo) makeKeys(chunk *columnar.Chunk, selected, cells []int32, cellCount int) (keyBits int) {
	m.keys = resized(m.keys, len(selected))
	for i := range m.fields {
		switch f := &m.fields[i]; f.kind {
		case numberField:
			least, most := m.readNumbers(f, chunk, selected)
			addToKeys(m, f, keyBits, m.values, least, most)
		case textField:
			m.readText(f, chunk, selected)
			addToKeys(m, f, keyBits, m.numbers, 0, int64(f.texts.Len()-1))
		case nullField:
			m.values = chunk.GatherNulls(f.column, selected, m.values)
			addToKeys(m, f, keyBits, m.values, 0, 1)
		case cellField:
			addToKeys(m, f, keyBits, cells, 0, int64(cellCount-1))
		}
		keyBits += m.fields[i].bits
	}
	return keyBits
}

// addToKeys puts a field's values, which lie from least to most, above the bits that the keys have so far.
func addToKeys[T int32 | uint64](m *rowMemo, f *field, keyBits int, values []T, least, most int64) {
	if f.widen(least, most) {
		m.dropAnswers()
	}
	switch keys, base, shift := m.keys[:len(values)], f.base, uint(keyBits)%64; {
	case keyBits == 0:
		for k, value := range values {
			keys[k] = uint64(value) - base
		}
	case f.bits > 0:
		for k, value := range values {
			keys[k] |= (uint64(value) - base) << shift
		}
	}
}

// readNumbers puts a field of the selected rows in m.values, and returns bounds on those.
func (m *rowMemo) readNumbers(f *field, chunk *columnar.Chunk, selected []int32) (least, most int64) {
	m.values = chunk.Gather(f.column, selected, m.values)
	if f.step > 1 {
		var quotient uint64
		for k, value := range m.values {
			if start := quotient * f.step; value < start || value-start >= f.step { // Times come in order, so this is seldom.
				quotient = value / f.step
			}
			m.values[k] = quotient
		}
	} else if least, most, known := chunk.Bounds(f.column); known {
		return least, most
	}
	least, most = int64(m.values[0]), int64(m.values[0])
	for _, value := range m.values {
		least, most = min(least, int64(value)), max(most, int64(value))
	}
	return least, most
}

// readText puts a field of the selected rows in m.numbers.
func (m *rowMemo) readText(f *field, chunk *columnar.Chunk, selected []int32) {
	m.numbers = resized(m.numbers, len(selected))
	_, _ = f.words.recall(chunk, f.column, selected, m.numbers, func(k int) (int32, error) {
		number, _ := f.texts.Add(chunk.Text(int(selected[k]), f.column))
		return int32(number), nil
	})
}

// widen makes room for more values, and reports whether the layout has changed.
func (f *field) widen(least, most int64) bool {
	first := f.least > f.most
	if !first {
		least, most = min(least, f.least), max(most, f.most)
	}
	f.least, f.most = least, most
	if !first && max(bits.Len64(uint64(least)-f.base), bits.Len64(uint64(most)-f.base), bits.Len64(uint64(most-least))) <= f.bits {
		return false
	}
	span := uint64(most - least)
	f.base, f.bits = uint64(least), bits.Len64(span)
	if f.kind == numberField { // The next value may lie on either side.
		f.base -= (1<<f.bits - 1 - span) / 2
	}
	return true
}

// recall is for the rows of the last call of prepare.
func (m *rowMemo) recall(answers []int32, compute compute) (done int, err error) {
	counted := func(k int) (int32, error) {
		m.misses++
		return compute(k)
	}
	if len(m.direct) > 0 {
		return recallDirect(m.direct, m.keys, answers, counted)
	}
	if len(m.hashed) == 0 {
		m.hashed = resized(m.hashed, minMemoRows)
		clear(m.hashed)
	}
	for k, key := range m.keys {
		slot := m.find(key)
		if answers[k] = slot.answer - 1; answers[k] >= 0 {
			continue
		}
		if answers[k], err = counted(k); err != nil {
			return k, err
		}
		if 2*m.count < len(m.hashed) {
			*slot = hashedSlot{key, answers[k] + 1}
			m.count++
		} else if 2*16*int64(len(m.hashed)) <= m.maxBytes/2 {
			m.grow()
		}
	}
	return len(answers), nil
}

// A random seed keeps a sender of traffic from choosing values that collide.
var memoSeed = rand.Uint64()

// find returns the slot that holds key, or the empty one where it belongs.
func (m *rowMemo) find(key uint64) *hashedSlot {
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(key^memoSeed, golden)
	for at := (high ^ low) * golden >> 32; ; at++ {
		if slot := &m.hashed[at&uint64(len(m.hashed)-1)]; slot.key == key || slot.answer == 0 {
			return slot
		}
	}
}

func (m *rowMemo) grow() {
	old := m.hashed
	m.hashed = make([]hashedSlot, 2*len(old))
	for _, slot := range old {
		if slot.answer != 0 {
			*m.find(slot.key) = slot
		}
	}
}
