package cache

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// A table is a topic: a stream, a persistent table, Timer, or an automaton's sends.
type table struct {
	tuple.Table
	id uint64

	// A persistent table has rows, and its ring holds its events.
	mu       sync.Mutex
	rows     *keyed.Table
	observed atomic.Bool // something has subscribed, so writes must make events
	dropped  atomic.Bool

	saved   keyed.Frozen  // the rows on disk; guarded by Cache.saving
	options streamOptions // guarded by Cache.control

	// Guarded by Cache.mu.
	ring        *ring.Ring
	last        tuple.Time // of the newest row
	puts        int64      // rows ever written to a persistent table
	subscribers subscribers
	laggards    int           // subscribers that writers should wait for
	arrived     chan struct{} // closed at the next commit, if a Subscription waits
	watchers    int           // open Subscriptions
	feeds       []*Feed
	producer    *worker // the query of a named stream
	archiver    *archiver
	shedder     *shedder // nil if the stream blocks
	shed        int64    // rows ever
	rate        rate
}

// newTable needs c.mu.
func (c *Cache) newTable(definition tuple.Table, capacity int64) *table {
	c.lastID++
	t := &table{Table: definition, id: c.lastID}
	if t.Persistent {
		t.rows, capacity = keyed.New(t.Schema, c.options.TableBytes), eventRingBytes
	}
	t.ring = ring.New(t.Schema, capacity)
	return t
}

// conform returns rows with the table's column types, converted if need be.
func (t *table) conform(rows *tuple.Batch) (*tuple.Batch, error) {
	if sameTypes(rows.Schema(), t.Schema) {
		return rows, nil
	}
	converted := tuple.NewBatch(t.Schema)
	if err := converted.AppendRows(rows, 0, rows.Len()); err != nil {
		return nil, fmt.Errorf("insert into %s: %w", t.Name, err)
	}
	return converted, nil
}

func sameTypes(a, b *tuple.Schema) bool {
	if a == b || a.Len() != b.Len() {
		return a == b
	}
	for i := range a.Len() {
		if x, y := a.Column(i), b.Column(i); x.Type != y.Type || x.Nullable != y.Nullable {
			return false
		}
	}
	return true
}

// writable returns why rows cannot be inserted, if they cannot. It needs Cache.mu.
func (t *table) writable() error {
	switch {
	case t.dropped.Load():
		return t.gone()
	case t.producer != nil:
		return fmt.Errorf("%s is the output of a query, and takes no other rows", t.Name)
	default:
		return nil
	}
}

func (t *table) gone() error { return rewordedError{ErrNotFound, t.Name + " has been dropped"} }

// A lockSet is persistent tables in the order for locking them.
type lockSet []*table

func newLockSet(tables []*table) lockSet {
	set := slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return !t.Persistent })
	slices.SortFunc(set, func(a, b *table) int { return cmp.Compare(a.id, b.id) })
	return slices.Compact(set)
}

func (s lockSet) lock() {
	for _, t := range s {
		t.mu.Lock()
	}
}

func (s lockSet) unlock() {
	for _, t := range s {
		t.mu.Unlock()
	}
}

func (t *table) kind() string {
	switch {
	case t.Persistent:
		return "persistent table"
	case t.producer != nil:
		return "named stream"
	default:
		return "stream"
	}
}
