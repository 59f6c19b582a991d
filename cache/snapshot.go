package cache

import (
	"slices"

	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A Snapshot is all of a cache's tables, and its clock, as they were at one moment.
// Taking one copies no rows, but keeps them in memory for as long as it is referred to.
type Snapshot struct{ catalog frozenCatalog }

// A frozenCatalog is the content of a [Snapshot]. It implements [statement.Reader].
type frozenCatalog struct {
	epoch  uint64
	now    tuple.Time
	tables map[string]frozenTable // by tableKey
}

type frozenTable struct {
	tuple.Table
	rows   view.Table
	hidden bool // TableNames leaves it out.
}

// Snapshot freezes the tables, so that several selects can see the same rows: see [StatementOptions].
func (c *Cache) Snapshot() *Snapshot {
	var all []source
	definitions := map[string]tuple.Table{}
	c.mu.Lock()
	for _, t := range c.catalog.tables {
		all = append(all, source{table: t, name: t.Name})
		definitions[t.Name] = t.Definition()
	}
	c.mu.Unlock()
	frozen := c.freeze(all)
	status := c.Status()

	tables := map[string]frozenTable{}
	for _, t := range standard.All() { // Those that are in use are replaced below.
		tables[tableKey(t.Name)] = frozenTable{Table: t, rows: view.Computed(func() *tuple.Batch { return tuple.NewBatch(t.Schema) })}
	}
	for _, t := range statusTables {
		tables[t.Name] = frozenTable{Table: t.Table, rows: t.freeze(&status), hidden: true}
	}
	for name, rows := range frozen.Tables() {
		tables[tableKey(name)] = frozenTable{Table: definitions[name], rows: rows}
	}
	return &Snapshot{frozenCatalog{c.Epoch(), frozen.Now(), tables}}
}

func (c *frozenCatalog) Epoch() uint64 { return c.epoch }

func (c *frozenCatalog) Table(name string) (tuple.Table, bool) {
	t, ok := c.tables[tableKey(name)]
	return t.Table, ok
}

func (c *frozenCatalog) TableNames() (names []string) {
	for _, t := range c.tables {
		if !t.hidden {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	return names
}

// View gives whole tables, even where one row would do, since frozen rows have no index.
func (c *frozenCatalog) View(reads []cql.Read) (*view.View, error) {
	v := view.New(c.now)
	for _, read := range reads {
		if t, ok := c.tables[tableKey(read.Table.Name)]; ok {
			v.Add(read.Table.Name, t.rows)
		}
	}
	return v, nil
}
