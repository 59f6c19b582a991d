package exec

import (
	"strings"
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

const (
	valueBytes = int64(unsafe.Sizeof(tuple.Value{}))
	// pageRows is how many rows lie together. Rows never move once there are more, so growing copies nothing.
	pageRows = 256
)

// Rows keeps copies of some slots of the frame.
type Rows struct {
	// Own makes it copy text too, so that long-lived rows do not keep a batch in memory.
	Own bool

	c      *Context
	slots  []int
	pages  [][]tuple.Value
	count  int
	values int // how many the pages have room for
	text   int64
}

// NewRows returns an empty store for the given slots.
func (c *Context) NewRows(slots []int) *Rows { return &Rows{c: c, slots: slots} }

// Len returns the number of rows.
func (r *Rows) Len() int { return r.count }

// Row returns the values of a row, one for each slot.
func (r *Rows) Row(row int) []tuple.Value {
	return r.pages[uint(row)/pageRows][uint(row)%pageRows*uint(len(r.slots)):][:len(r.slots)]
}

// Store copies the frame over a row, or adds it as row number Len.
func (r *Rows) Store(row int) {
	values, frame := r.place(row), r.c.Frame
	for i, slot := range r.slots {
		r.set(&values[i], frame[slot])
	}
	if r.Own {
		own(values)
	}
}

// Put is Store from a list of values.
func (r *Rows) Put(row int, from []tuple.Value) {
	values := r.place(row)
	for i := range values {
		r.set(&values[i], from[i])
	}
	if r.Own {
		own(values)
	}
}

// own replaces the text of some values with a copy, which takes one allocation for all of them.
func own(values []tuple.Value) {
	size := 0
	for i := range values {
		size += len(values[i].Text())
	}
	if size == 0 {
		return
	}
	var copied strings.Builder
	copied.Grow(size)
	for i, v := range values {
		if start := copied.Len(); v.Text() != "" {
			copied.WriteString(v.Text())
			values[i] = tuple.StringValue(copied.String()[start:])
		}
	}
}

// Admit checks and meters the text of the row in the frame, and some more work. Call it before Store
// if Own is set and the rows are not charged individually.
func (r *Rows) Admit(work int64) error {
	text := r.c.textIn(r.slots)
	if text > r.c.maxRowBytes {
		return r.c.tooLong("a row of a window", text)
	}
	return r.c.Spend(text + work)
}

func (c *Context) textIn(slots []int) (bytes int64) {
	for _, slot := range slots {
		bytes += int64(len(c.Frame[slot].Text()))
	}
	return bytes
}

// Grow adds rows of NULLs until there are at least n.
func (r *Rows) Grow(n int) {
	for r.count < n {
		r.place(r.count)
	}
}

func (r *Rows) place(row int) []tuple.Value {
	if row == r.count {
		r.count++
		if len(r.pages) <= row/pageRows || r.count*len(r.slots) > r.values {
			r.makeRoom()
		}
	}
	return r.Row(row)
}

// makeRoom doubles the first page until it is whole, since most stores are small, and then adds pages.
func (r *Rows) makeRoom() {
	if r.count > pageRows {
		r.pages = append(r.pages, make([]tuple.Value, pageRows*len(r.slots)))
		r.values += pageRows * len(r.slots)
		return
	}
	first := make([]tuple.Value, max(2*r.values, len(r.slots)))
	if len(r.pages) > 0 {
		copy(first, r.pages[0])
	}
	r.pages, r.values = append(r.pages[:0], first), len(first)
}

func (r *Rows) set(to *tuple.Value, v tuple.Value) {
	r.text += int64(len(v.Text()) - len(to.Text()))
	*to = v
}

// Clear releases a row's text.
func (r *Rows) Clear(row int) {
	values := r.Row(row)
	for i := range values {
		r.set(&values[i], tuple.Value{})
	}
}

// Load copies a row back into the frame.
func (r *Rows) Load(row int) {
	frame := r.c.Frame
	for i, v := range r.Row(row) {
		frame[r.slots[i]] = v
	}
}

// Swap exchanges a row with the frame. It copies no text.
func (r *Rows) Swap(row int) {
	values, frame := r.Row(row), r.c.Frame
	for i, slot := range r.slots {
		stored := values[i]
		r.set(&values[i], frame[slot])
		frame[slot] = stored
	}
}

// InFrame reports whether the frame holds the very values of a row.
func (r *Rows) InFrame(row int) bool {
	for i, v := range r.Row(row) {
		if r.c.Frame[r.slots[i]] != v {
			return false
		}
	}
	return true
}

func (r *Rows) yield(row int, next Step) error {
	if err := r.c.Tick(1); err != nil {
		return err
	}
	r.Load(row)
	return next()
}

// Reset removes every row.
func (r *Rows) Reset() {
	for page := 0; page*pageRows < r.count; page++ {
		clear(r.pages[page][:min(r.count-page*pageRows, pageRows)*len(r.slots)])
	}
	r.count, r.text = 0, 0
}

// Bytes returns the memory held.
func (r *Rows) Bytes() int64 { return valueBytes*int64(r.values) + 24*int64(cap(r.pages)) + r.text }
