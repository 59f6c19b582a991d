package exec

import (
	"slices"
	"unsafe"

	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/internal/strindex"
	"github.com/hwcache/hwcache/tuple"
)

const valueBytes = int64(unsafe.Sizeof(tuple.Value{}))

// Rows keeps copies of some slots of the frame.
type Rows struct {
	// Own makes it copy text too, so that rows kept for long pin no batch in memory.
	Own bool

	c      *Context
	slots  []int
	values []tuple.Value
	count  int
	text   int64
}

// NewRows returns an empty store for the given slots.
func (c *Context) NewRows(slots []int) *Rows { return &Rows{c: c, slots: slots} }

// Len returns the number of rows.
func (r *Rows) Len() int { return r.count }

// Row returns the values of a row, one for each slot.
func (r *Rows) Row(row int) []tuple.Value { return r.values[row*len(r.slots):][:len(r.slots)] }

// Store copies the frame over a row, or adds it as row number Len.
func (r *Rows) Store(row int) {
	values := r.place(row)
	for i, slot := range r.slots {
		r.set(&values[i], r.c.Frame[slot])
	}
}

// Admit comes before Store where the rows are their own, and are not charged for one by one.
func (r *Rows) Admit() error {
	text := r.c.textIn(r.slots)
	if text > r.c.maxRowBytes {
		return r.c.tooLong("a row of a window", text)
	}
	return r.c.Spend(text)
}

func (c *Context) textIn(slots []int) (bytes int64) {
	for _, slot := range slots {
		bytes += int64(len(c.Frame[slot].Text()))
	}
	return bytes
}

// Put is Store from a list of values.
func (r *Rows) Put(row int, from []tuple.Value) {
	values := r.place(row)
	for i := range values {
		r.set(&values[i], from[i])
	}
}

func (r *Rows) place(row int) []tuple.Value {
	if row == r.count {
		r.values = append(r.values, make([]tuple.Value, len(r.slots))...)
		r.count++
	}
	return r.Row(row)
}

func (r *Rows) set(to *tuple.Value, v tuple.Value) {
	r.text += int64(len(v.Text()) - len(to.Text()))
	if r.Own {
		v = function.Own(v)
	}
	*to = v
}

// Clear lets go of a row's text.
func (r *Rows) Clear(row int) {
	values := r.Row(row)
	for i := range values {
		r.set(&values[i], tuple.Value{})
	}
}

// Load copies a row back into the frame.
func (r *Rows) Load(row int) {
	for i, v := range r.Row(row) {
		r.c.Frame[r.slots[i]] = v
	}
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
	clear(r.values)
	r.values, r.count, r.text = r.values[:0], 0, 0
}

// Bytes returns the memory held.
func (r *Rows) Bytes() int64 { return valueBytes*int64(cap(r.values)) + r.text }

// Keys evaluates some expressions as one hash key.
type Keys struct {
	Values []tuple.Value // of the last key

	c         *Context
	evals     []expr.Eval
	text      bool // the key is one string, which stands for itself
	joinsText bool // it has several parts, and may have strings among them
	buffer    []byte
}

// NewKeys returns keys in which NULL is a value like any other.
func (c *Context) NewKeys(list []*expr.Expr) *Keys {
	k := c.NewJoinKeys(list)
	k.text = k.text && !list[0].Nullable
	return k
}

// NewJoinKeys returns keys for a caller that looks up none that [Keys.HasNull].
func (c *Context) NewJoinKeys(list []*expr.Expr) *Keys {
	text := len(list) == 1 && list[0].Type == tuple.String
	mayBeText := func(e *expr.Expr) bool { return e.Type == tuple.String || e.Type == tuple.Null } // as in slotKeys
	return &Keys{
		c: c, Values: make([]tuple.Value, len(list)), evals: c.CompileEach(list), text: text,
		joinsText: len(list) > 1 && slices.ContainsFunc(list, mayBeText),
	}
}

// Encode returns the key of the row in the frame. It is valid until the next call.
func (k *Keys) Encode() (string, error) {
	if err := expr.Fill(k.Values, k.evals); err != nil {
		return "", err
	}
	if k.joinsText {
		var text int64
		for i := range k.Values {
			text += int64(len(k.Values[i].Text()))
		}
		if text > k.c.maxRowBytes {
			return "", k.c.tooLong("a key", text)
		}
	}
	return k.of(k.Values), nil
}

func (k *Keys) of(values []tuple.Value) string {
	if k.text {
		return values[0].Text()
	}
	k.buffer = k.buffer[:0]
	for _, v := range values {
		k.buffer = function.AppendKey(k.buffer, v)
	}
	return unsafe.String(unsafe.SliceData(k.buffer), len(k.buffer))
}

// HasNull reports whether a part of the last key was NULL.
func (k *Keys) HasNull() bool {
	for _, v := range k.Values {
		if v.IsNull() {
			return true
		}
	}
	return false
}

// slotKeys returns keys made of whatever some slots hold.
func (c *Context) slotKeys(slots []int) *Keys {
	columns := make([]*expr.Expr, len(slots))
	for i, slot := range slots {
		columns[i] = &expr.Expr{Op: expr.Column, Slot: slot, Nullable: true}
	}
	return c.NewKeys(columns)
}

// Numbers gives each key a small number, and knows what that costs. The zero Numbers is empty.
type Numbers struct {
	index strindex.Index
	arena []byte // where the latest keys of addForGood lie
	peak  int
	text  int64
}

// Len returns the number of keys.
func (n *Numbers) Len() int { return n.index.Len() }

// Find returns the number of key, or -1.
func (n *Numbers) Find(key string) int { return n.index.Find(key) }

// Add returns the number of key, and whether it is new. New numbers count up from 0, after any that were freed.
func (n *Numbers) Add(key string) (number int, added bool) {
	if number, added = n.index.Add(key); added {
		n.count(number, key)
	}
	return number, added
}

// addForGood is Add for a key that stays until Reset. It seldom allocates.
func (n *Numbers) addForGood(key string) (number int, added bool) {
	const maxArena = 32 << 10
	if len(key) > cap(n.arena)-len(n.arena) {
		if number = n.Find(key); number >= 0 {
			return number, false
		}
		n.arena = make([]byte, 0, max(len(key), min(2*cap(n.arena)+64, maxArena)))
	}
	longer := append(n.arena, key...) //nolint:gocritic // it is kept only if the key is new
	if number, added = n.index.AddBorrowed(unsafe.String(unsafe.SliceData(longer), len(longer))[len(n.arena):]); added {
		n.arena = longer
		n.count(number, key)
	}
	return number, added
}

func (n *Numbers) count(number int, key string) {
	n.text += int64(len(key))
	n.peak = max(n.peak, number+1)
}

// Remove frees a number.
func (n *Numbers) Remove(number int) {
	key := n.index.Key(number)
	n.text -= int64(len(key))
	n.index.Remove(key)
}

// Reset removes every key, in time that follows how many there are now and not how many there once were.
func (n *Numbers) Reset() {
	if n.peak > 8*n.Len()+16 {
		*n = Numbers{}
	}
	n.index.Reset()
	n.arena, n.text = n.arena[:0], 0
}

// Bytes returns the memory held.
func (n *Numbers) Bytes() int64 {
	const keyBytes = 48 // a string's header, and its share of the hash table
	return keyBytes*int64(n.peak) + n.text
}
