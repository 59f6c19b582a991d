package cache

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

// A catalog is a cache's tables, by name. It implements [statement.Tables].
type catalog struct {
	*core
	epoch                   uint64
	streamBytes, tableBytes int64
	wall                    Clock
	status                  func() Status        // gives the rows of the status tables
	onChange                func(version uint64) // is called under the commit lock, when what was made for earlier versions is outdated

	version      atomic.Uint64 // changes when a table is created, dropped or given other columns
	lastAddition atomic.Uint64 // the number of the latest addition of columns; see columns.go

	// Guarded by the commit lock.
	tables      map[string]*table              // by tableKey
	views       map[string]statement.NamedView // likewise
	stashes     map[string]stash               // by owner
	persistent  lockSet                        // replaced and never changed, so that it can be read after unlocking
	changed     lockSet                        // likewise; those of them that may differ from the disk
	timed       []*table                       // likewise; the streams that have a TIME column
	sortedInput bool                           // A replay has been promised its rows in order of time.
	feeds       []*Feed                        // those that are open
}

// tableKey is what two spellings of a table's name have in common. Names must not be compared in
// any other way: [strings.EqualFold] equates more of them, and would take one table for another.
func tableKey(name string) string { return strings.ToLower(name) }

// Table returns the definition of a table, found by its name in any case.
func (c *Cache) Table(name string) (tuple.Table, bool) { return c.catalog.Table(name) }

// TableNames lists the tables in order, with the standard ones that are not yet in use.
func (c *Cache) TableNames() []string { return c.catalog.TableNames() }

func (c *catalog) Epoch() uint64 { return c.epoch }

func (c *catalog) Version() uint64 { return c.version.Load() }

func (c *catalog) Table(name string) (tuple.Table, bool) {
	if t := c.inUse(name); t != nil {
		return t.withLateness(), true
	}
	if t, ok := findStatusTable(name); ok {
		return t.Table, true
	}
	return standard.Find(name)
}

func (c *catalog) TableNames() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.namesLocked()
}

func (c *catalog) namesLocked() []string {
	var names []string
	for _, t := range c.tables {
		names = append(names, t.Name)
	}
	for _, definition := range standard.All() {
		if c.tables[tableKey(definition.Name)] == nil {
			names = append(names, definition.Name)
		}
	}
	slices.Sort(names)
	return names
}

// lookup finds a table. A standard table is created when it is first looked up.
func (c *catalog) lookup(name string) (*table, error) {
	key := tableKey(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tables[key]; t != nil {
		return t, nil
	}
	definition, ok := standard.Find(name)
	if !ok {
		return nil, cmp.Or(refuseStatusTable(name), errs.NotFound("table", name, c.namesLocked()))
	}
	return c.add(definition), nil
}

// inUse returns the table with a name, or nil. Unlike lookup, it creates no standard table.
func (c *catalog) inUse(name string) *table {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tables[tableKey(name)]
}

// resolve finds the table that something was compiled for, and checks that it still starts with those columns.
func (c *catalog) resolve(definition tuple.Table) (*table, error) {
	t, err := c.lookup(definition.Name)
	if err != nil {
		return nil, err
	}
	if t.KeyLen() != definition.KeyLen() || !t.Schema().StartsWith(definition.Schema) {
		return nil, fmt.Errorf("%s was defined anew meanwhile; try again", t.Name)
	}
	return t, nil
}

// add makes a table whose name is free. The caller holds the commit lock.
func (c *catalog) add(definition tuple.Table) *table {
	var t *table
	if definition.Persistent {
		t = c.newTable(definition, eventRingBytes)
		t.rows, t.turn = keyed.New(t.Schema(), t.KeyLen(), c.tableBytes), make(chan struct{}, 1)
		t.rows.Account.Budget, t.rows.Account.Kind = c.memory.budget, accountant.Tables
		t.rows.OnChange = func() { c.noteChange(t) }
		c.persistent = append(slices.Clip(c.persistent), t) // Its id is the highest, so they stay in order.
	} else {
		t = c.newTable(definition, c.streamBytes)
	}
	if definition.Time != "" {
		t.sorter = c.newSorter(t)
	}
	c.tables[tableKey(t.Name)] = t
	c.connectFeeds(t)
	c.version.Add(1)
	return t
}

// remove drops a table from memory. The caller holds the commit lock.
func (c *catalog) remove(t *table) {
	delete(c.tables, tableKey(t.Name))
	c.persistent, c.changed = without(c.persistent, t), without(c.changed, t)
	c.timed = without(c.timed, t)
	t.markDropped()
	c.onChange(c.version.Add(1))
}

func (c *catalog) persistentTables() lockSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.persistent
}

// noteChange lists a persistent table among those that a save must look at. The caller has locked its rows.
func (c *catalog) noteChange(t *table) {
	if t.listedAsChanged {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !t.dropped() {
		c.changed, t.listedAsChanged = slices.Clone(c.changed).with(t), true
	}
}

func (c *catalog) changedTables() lockSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.changed
}

// lockChanged locks every table that may differ from the disk. An automaton that has begun to change
// any table holds one of those, so all tables are then between two events. The caller holds storage.mu.
func (c *catalog) lockChanged() lockSet {
	for {
		all := c.changedTables()
		all.lock()
		if slices.Equal(all, c.changedTables()) {
			return all
		}
		all.unlock()
	}
}

// checkpointChanged freezes tables that are locked, and stops listing those that are as on disk. The caller holds storage.mu.
func (c *catalog) checkpointChanged(tables lockSet) checkpoint {
	frozen, anySaved := tables.checkpoint(), false
	for t, rows := range frozen {
		if rows.SharesAll(t.saved) {
			t.listedAsChanged, anySaved = false, true
		}
	}
	if anySaved {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changed = slices.DeleteFunc(slices.Clone(c.changed), func(t *table) bool {
			_, isLocked := frozen[t]
			return isLocked && !t.listedAsChanged
		})
	}
	return frozen
}

// without returns a copy of list that lacks item, for a list that others may be reading.
func without[T comparable](list []T, item T) []T {
	list = slices.Clone(list)
	schedule.Remove(&list, item)
	return list
}
