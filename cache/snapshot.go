package cache

import (
	"maps"
	"slices"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// A Snapshot is all of a cache's tables, and its clock, as they were at one moment.
// Taking one copies no rows, but keeps them in memory for as long as it is referred to.
type Snapshot struct{ tables frozenCatalog }

// A frozenCatalog is the content of a [Snapshot]. It is a [tuple.Catalog].
type frozenCatalog struct {
	epoch  uint64
	now    tuple.Time
	tables map[string]frozenTable // by tableKey
	status Status
}

// Snapshot freezes the tables, so that several selects can see the same rows: see [StatementOptions].
func (c *Cache) Snapshot() *Snapshot {
	c.mu.Lock()
	tables := slices.Collect(maps.Values(c.tables))
	c.mu.Unlock()
	frozen := c.freeze(tables)
	s := frozenCatalog{epoch: c.epoch, now: frozen.now, tables: map[string]frozenTable{}, status: c.Status()}
	for _, definition := range standard.All() {
		s.tables[tableKey(definition.Name)] = frozenTable{table: &table{Table: definition}, unused: true}
	}
	for _, t := range frozen.tables {
		s.tables[tableKey(t.Name)] = t
	}
	return &Snapshot{s}
}

// Table returns the definition that a table had, found by its name in any case.
func (s *frozenCatalog) Table(name string) (tuple.Table, bool) {
	if t, ok := s.tables[tableKey(name)]; ok {
		return t.Table, true
	}
	t, ok := findStatusTable(name)
	return t.Table, ok
}

// TableNames lists the tables in order.
func (s *frozenCatalog) TableNames() (names []string) {
	for _, t := range s.tables {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return names
}

func (s *frozenCatalog) view(definitions []tuple.Table) *queryView {
	view := &queryView{now: s.now, status: &s.status}
	for _, definition := range definitions {
		if t, ok := s.tables[tableKey(definition.Name)]; ok {
			view.tables = append(view.tables, t)
		}
	}
	return view
}
