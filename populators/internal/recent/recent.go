// Package recent is the bounded table under everything that the
// populators remember: when it is full, the entry idle for longest makes room.
// What it drops, and when, depends only on the order of calls.
package recent

import (
	"iter"

	"github.com/hwcache/hwcache/tuple"
)

// A Table maps keys to values, whose addresses do not change while they are in it.
type Table[K comparable, V any] struct {
	entries map[K]*entry[K, V]
	ring    entry[K, V] // ring.newer is the oldest entry, and ring.older the newest
	spare   *entry[K, V]
	limit   int
	drop    func(K, *V)
}

type entry[K comparable, V any] struct {
	older, newer *entry[K, V]
	used         tuple.Time
	key          K
	value        V
}

// New returns a table of at most limit entries. drop, if not nil, sees each
// entry as it leaves, and must not use the table.
func New[K comparable, V any](limit int, drop func(K, *V)) *Table[K, V] {
	t := &Table[K, V]{entries: map[K]*entry[K, V]{}, limit: limit, drop: drop}
	t.ring.older, t.ring.newer = &t.ring, &t.ring
	return t
}

// Len returns the number of entries.
func (t *Table[K, V]) Len() int { return len(t.entries) }

// Peek returns the value of key, or nil.
func (t *Table[K, V]) Peek(key K) *V {
	if e := t.entries[key]; e != nil {
		return &e.value
	}
	return nil
}

// Find is like Peek, and marks the entry as used.
func (t *Table[K, V]) Find(key K, now tuple.Time) *V {
	e := t.entries[key]
	if e == nil {
		return nil
	}
	e.unlink()
	t.link(e, now)
	return &e.value
}

// Add is like Find, but gives a new key a zero value.
func (t *Table[K, V]) Add(key K, now tuple.Time) (value *V, added bool) {
	value = t.Find(key, now)
	if value != nil {
		return value, false
	}
	if t.Len() == t.limit {
		t.DropOldest()
	}
	e := t.spare
	t.spare = nil
	if e == nil {
		e = new(entry[K, V])
	}
	e.key, t.entries[key] = key, e
	t.link(e, now)
	return &e.value, true
}

// All yields the entries, the last used first. The table must not change meanwhile.
func (t *Table[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for e := t.ring.older; e != &t.ring && yield(e.key, &e.value); e = e.older {
		}
	}
}

// Drop removes key, if it is there.
func (t *Table[K, V]) Drop(key K) {
	if e := t.entries[key]; e != nil {
		t.remove(e)
	}
}

// DropOldest removes the entry that has been idle for longest. There must be one.
func (t *Table[K, V]) DropOldest() { t.remove(t.ring.newer) }

// Expire removes the entries last used before a time.
func (t *Table[K, V]) Expire(before tuple.Time) {
	for t.Len() > 0 && t.ring.newer.used < before {
		t.DropOldest()
	}
}

// Clear removes every entry, oldest first.
func (t *Table[K, V]) Clear() {
	for t.Len() > 0 {
		t.DropOldest()
	}
}

func (t *Table[K, V]) remove(e *entry[K, V]) {
	if t.drop != nil {
		t.drop(e.key, &e.value)
	}
	e.unlink()
	delete(t.entries, e.key)
	*e, t.spare = entry[K, V]{}, e
}

func (t *Table[K, V]) link(e *entry[K, V], now tuple.Time) {
	e.used, e.older, e.newer = now, t.ring.older, &t.ring
	e.older.newer, e.newer.older = e, e
}

func (e *entry[K, V]) unlink() { e.older.newer, e.newer.older = e.newer, e.older }
