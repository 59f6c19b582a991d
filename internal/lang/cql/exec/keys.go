package exec

import (
	"slices"
	"unsafe"

	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// Keys evaluates some expressions as one hash key.
type Keys struct {
	Values []tuple.Value // of the last key

	c         *Context
	evals     []expr.Eval
	text      bool // the key is a single string, which needs no encoding
	joinsText bool // it has several parts, and may have strings among them
	buffer    []byte
}

// NewKeys returns keys in which NULL is a value like any other.
func (c *Context) NewKeys(list []*expr.Expr) *Keys {
	k := c.NewJoinKeys(list)
	k.text = k.text && !list[0].Nullable
	return k
}

// NewJoinKeys is like NewKeys, for a caller that skips every key for which [Keys.HasNull] is true.
func (c *Context) NewJoinKeys(list []*expr.Expr) *Keys {
	text := len(list) == 1 && list[0].Type == tuple.String
	mayBeText := func(e *expr.Expr) bool { return e.Type == tuple.String || e.Type == tuple.Null } // as in SlotKeys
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

// SlotKeys returns keys made of whatever some slots hold.
func (c *Context) SlotKeys(slots []int) *Keys {
	columns := make([]*expr.Expr, len(slots))
	for i, slot := range slots {
		columns[i] = &expr.Expr{Op: expr.Column, Slot: slot, Nullable: true}
	}
	return c.NewKeys(columns)
}

// Numbers gives each key a small number, and tracks the memory used. The zero Numbers is empty.
type Numbers struct {
	index strindex.Index
	arena []byte // holds the most recent keys of addPermanent
	peak  int
	text  int64
}

// Len returns the number of keys.
func (n *Numbers) Len() int { return n.index.Len() }

// Find returns the number of key, or -1.
func (n *Numbers) Find(key string) int { return n.index.Find(key) }

// Add returns the number of key, and whether it is new. New numbers count up from 0, after any that were freed.
func (n *Numbers) Add(key string) (number int, added bool) {
	number, added = n.index.Add(key)
	if added {
		n.count(number, key)
	}
	return number, added
}

// addPermanent is like Add for a key that is not removed before Reset. It seldom allocates.
func (n *Numbers) addPermanent(key string) (number int, added bool) {
	const maxArena = 32 << 10
	if len(key) > cap(n.arena)-len(n.arena) {
		number = n.Find(key)
		if number >= 0 {
			return number, false
		}
		n.arena = make([]byte, 0, max(len(key), min(2*cap(n.arena)+64, maxArena)))
	}
	longer := append(n.arena, key...) //nolint:gocritic // it is kept only if the key is new
	number, added = n.index.AddBorrowed(unsafe.String(unsafe.SliceData(longer), len(longer))[len(n.arena):])
	if added {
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

// Reset removes every key, in time proportional to their present number and not their peak.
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
	return keyBytes*int64(n.peak) + n.text + n.index.MemoBytes()
}
