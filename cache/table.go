package cache

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// A table is a stream or a persistent table. Timer, an automaton's sends and a changelog are tables that no catalog lists.
type table struct {
	*core
	asCreated
	columns atomic.Pointer[columnSet] // changed under the control lock and the commit lock
	id      uint64
	topic   *schedule.Topic

	inserter, upserter writer // These are made once, so that an insert allocates nothing.

	sorter *sorter // nil unless the stream has a TIME column
	shares cql.Shares

	// Only a persistent table has rows here. Its ring holds its events.
	rowsMu          sync.Mutex
	rows            *keyed.Table
	saved           keyed.Frozen // the rows on disk; guarded by storage.mu
	refill          func()       // Unless it is nil, the rows of a stash are out of date until this is called. rowsMu guards it.
	listedAsChanged bool         // It is in catalog.changed. rowsMu guards this.
	observed        atomic.Bool  // Something has subscribed, so inserts must make events.

	turn     chan struct{} // holds a value while a client writes the rows; see reserve.go
	reserved bool          // A statement is working out a change. Guarded by rowsMu.

	options ast.Options // guarded by the control lock

	stashedVersion stateVersion // of what a stream has put in its stash; guarded by storage.mu

	// Guarded by the commit lock.
	ring          *ring.Ring
	last          tuple.Time      // the time of the newest row
	arrived       schedule.Signal // fires at each commit
	subscriptions int             // counts the open Subscriptions that read the ring
	changelog     *changelog      // nil until something asks for a persistent table's changes
	producer      *program        // the query of a named stream
	progress      *progress       // of a named stream
	archiver      *archiver       // nil unless the stream is archived
	shedder       *shedder        // nil if the stream's writers wait for laggards
	puts          int64           // counts the rows ever written to a persistent table
	shed          int64           // counts the rows that a stream has ever shed
	meter         schedule.Meter
}

// asCreated is a table's first definition. Only its schema can be out of date, and [table.Schema] hides that.
type asCreated = tuple.Table

// Schema returns the columns that the table has now.
func (t *table) Schema() *tuple.Schema { return t.columns.Load().schema }

// Definition returns the table as it is now.
func (t *table) Definition() tuple.Table {
	definition := t.asCreated
	definition.Schema = t.Schema()
	return definition
}

// newTable returns a table whose ring has a capacity. The caller holds the commit lock.
func (c *core) newTable(definition tuple.Table, capacity int64) *table {
	t := &table{
		core: c, asCreated: definition, id: c.nextID(),
		topic: c.dispatcher.NewTopic(definition.Name), ring: ring.New(definition.Schema, capacity),
	}
	t.columns.Store(&columnSet{schema: definition.Schema})
	c.memory.rings.Add(t.ring)
	t.ring.LendTo(t.topic)
	t.inserter, t.upserter = writer{table: t}, writer{table: t, replace: true}
	return t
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

// conform returns rows that have the table's column types, converted if need be.
func (t *table) conform(rows *tuple.Batch) (*tuple.Batch, error) {
	if rows.Schema().SameTypes(t.Schema()) {
		return rows, nil
	}
	converted := tuple.NewBatch(t.Schema())
	if err := converted.AppendRows(rows, 0, rows.Len()); err != nil {
		return nil, fmt.Errorf("insert into %s: %w", t.Name, err)
	}
	return converted, nil
}

func (t *table) dropped() bool { return t.topic.Dropped() }

func (t *table) errDropped() error { return errs.Reword(ErrNotFound, t.Name+" has been dropped") }

// The next four methods need the commit lock.

// checkWritable returns why rows cannot be inserted, or nil if they can.
func (t *table) checkWritable() error {
	switch {
	case t.dropped():
		return t.errDropped()
	case t.sorter != nil && t.sorter.late == nil:
		return errs.Reword(ErrNotFound, t.Name+" is still being created")
	case t.producer != nil:
		return fmt.Errorf("%s is the output of a query, and takes no other rows", t.Name)
	default:
		return nil
	}
}

// inserted returns how many rows have ever been written.
func (t *table) inserted() int64 {
	if t.Persistent {
		return t.puts
	}
	return int64(t.ring.Next() - 1)
}

// markDropped refuses further writes, and ends the table's subscriptions once they have read its last rows.
func (t *table) markDropped() {
	t.topic.Drop()
	t.memory.rings.Remove(t.ring)
	if t.Persistent {
		t.rows.Account.Close()
	}
	t.arrived.Fire()
	if t.changelog != nil {
		t.changelog.stream.markDropped()
	}
}

func (t *table) rewind(step schedule.Step) {
	if t.sorter != nil {
		t.sorter.watermark.Rebase(step.From, step.To)
	}
	if t.topic.HasEventTime() { // Its rows' times do not come from the clock.
		return
	}
	t.ring.Rewind(step.From, step.To)
	t.last = min(t.last, step.To)
	if t.changelog != nil {
		t.changelog.stream.rewind(step)
	}
}

func topicsOf(tables []*table) []*schedule.Topic {
	topics := make([]*schedule.Topic, len(tables))
	for i, t := range tables {
		topics[i] = t.topic
	}
	return topics
}

// A lockSet is persistent tables in the order for locking them, which is by id.
type lockSet []*table

// newLockSet returns the persistent ones among some tables.
func newLockSet(tables []*table) (s lockSet) {
	for _, t := range tables {
		s = s.with(t)
	}
	return s
}

// with adds a table in its place, if it is persistent and new to the set.
func (s lockSet) with(t *table) lockSet {
	i, found := slices.BinarySearchFunc(s, t, func(a, b *table) int { return cmp.Compare(a.id, b.id) })
	if found || !t.Persistent {
		return s
	}
	return slices.Insert(s, i, t)
}

func (s lockSet) lock() {
	for _, t := range s {
		t.rowsMu.Lock()
	}
}

func (s lockSet) unlock() {
	for _, t := range s {
		t.rowsMu.Unlock()
	}
}
