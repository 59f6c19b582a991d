package machine

import (
	"strings"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// A column is an array of values of one kind: what a map, a window or an iterator
// holds. It uses one of its three slices, so that numbers take 8 bytes each and
// the garbage collector does not scan them.
type column struct {
	kind      bytecode.Kind
	words     []uint64
	texts     []string
	refs      []any
	textBytes int64
}

func (c *column) len() int { return len(c.words) + len(c.texts) + len(c.refs) }

// width is the bytes that an element takes, apart from what it points to.
func (c *column) width() int64 {
	if c.kind.IsWord() {
		return wordBytes
	}
	return 2 * wordBytes
}

// extend adds n empty elements.
func (c *column) extend(n int) {
	switch {
	case c.kind.IsWord():
		c.words = append(c.words, make([]uint64, n)...)
	case c.kind.IsText():
		c.texts = append(c.texts, make([]string, n)...)
	default:
		c.refs = append(c.refs, make([]any, n)...)
	}
}

// pick returns a column of the given size that starts with the elements at index(0) to index(count-1).
// It does not count the new references.
func (c *column) pick(size, count int, index func(int) int) column {
	picked := column{kind: c.kind, textBytes: c.textBytes}
	picked.extend(size)
	for i := range count {
		switch from := index(i); {
		case c.kind.IsWord():
			picked.words[i] = c.words[from]
		case c.kind.IsText():
			picked.texts[i] = c.texts[from]
		default:
			picked.refs[i] = c.refs[from]
		}
	}
	return picked
}

// value returns element i of a column of basic values or identifiers.
func (c *column) value(i int) tuple.Value {
	if c.kind.IsText() {
		return tuple.StringValue(c.texts[i])
	}
	return tuple.BitsValue(tuple.Type(c.kind), c.words[i])
}

// load copies element i to a slot.
func (m *Machine) load(dst *slot, want bytecode.KindSet, c *column, i int) error {
	switch {
	case !want.Has(c.kind) && c.kind.IsWord():
		return dst.promote(c.kind, c.words[i], want)
	case !want.Has(c.kind):
		return mismatch(want, c.kind)
	case c.kind.IsWord():
		dst.bits = c.words[i]
	case c.kind.IsText():
		dst.setText(c.texts[i])
	default:
		m.assign(&dst.ref, c.refs[i])
	}
	dst.kind = c.kind
	return nil
}

// promoteFor returns a value as a real if it is an int and the column holds reals.
func (m *Machine) promoteFor(c *column, value *slot) *slot {
	if c.kind == bytecode.Real {
		return m.asReal(value)
	}
	return value
}

// reserveElement checks that a column can store a value, and reserves the memory for that and for extra bytes.
func (m *Machine) reserveElement(c *column, src *slot, extra int64) error {
	switch {
	case src.kind != c.kind:
		return mismatch(c.kind.Set(), src.kind)
	case src.kind == bytecode.String:
		extra += int64(len(src.text))
	case src.kind >= bytecode.Sequence && src.ref == nil:
		return nullError(src.kind)
	}
	return m.reserve(extra)
}

// store sets element i to a value that reserveElement has accepted.
func (m *Machine) store(c *column, i int, src *slot) {
	switch {
	case c.kind.IsWord():
		c.words[i] = src.bits
	case !c.kind.IsText():
		m.assign(&c.refs[i], src.ref)
	case c.texts[i] != src.text:
		c.textBytes += int64(len(src.text) - len(c.texts[i]))
		c.texts[i] = strings.Clone(src.text)
	}
}

// erase lets go of whatever element i points to.
func (m *Machine) erase(c *column, i int) {
	if !c.kind.IsWord() {
		m.store(c, i, &slot{})
	}
}
