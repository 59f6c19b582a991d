package cache

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// A Snapshot is all of a cache's tables, and its clock, as they were at one moment. It is a
// [tuple.Catalog]. Taking one copies no rows, but keeps them in memory for as long as it is referred to.
type Snapshot struct {
	now    tuple.Time
	tables map[string]frozenTable // by name in lower case
	status Status
}

// Snapshot freezes the tables, so that several selects can see the same rows.
func (c *Cache) Snapshot() *Snapshot {
	c.mu.Lock()
	tables := slices.Collect(maps.Values(c.tables))
	c.mu.Unlock()
	frozen := c.freeze(tables)
	s := &Snapshot{now: frozen.now, tables: map[string]frozenTable{}, status: c.Status()}
	for _, definition := range standard.All() {
		s.tables[strings.ToLower(definition.Name)] = frozenTable{table: &table{Table: definition}, unused: true}
	}
	for _, t := range frozen.tables {
		s.tables[strings.ToLower(t.Name)] = t
	}
	return s
}

// Table returns the definition that a table had, found by its name in any case.
func (s *Snapshot) Table(name string) (tuple.Table, bool) {
	if t, ok := s.tables[strings.ToLower(name)]; ok {
		return t.Table, true
	}
	t, ok := findStatusTable(name)
	return t.Table, ok
}

// TableNames lists the tables in order.
func (s *Snapshot) TableNames() (names []string) {
	for _, t := range s.tables {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return names
}

// Run is [Statement.Run] on the snapshot, for a statement of the same cache that is [Statement.ReadOnly].
func (s *Snapshot) Run(ctx context.Context, statement *Statement, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	if !statement.ReadOnly() {
		return Result{}, errors.New("a snapshot is read-only")
	}
	bound := &Statement{cache: statement.cache, parsed: statement.parsed, frozen: s}
	return bound.Run(ctx, params, emit)
}

// catalog returns the tables that the statement can name.
func (s *Statement) catalog() tuple.Catalog {
	if s.frozen != nil {
		return s.frozen
	}
	return s.cache
}

// view returns the rows for one run of a query that was planned for these tables.
func (s *Statement) view(definitions []tuple.Table) (*snapshot, error) {
	if s.frozen == nil {
		return s.cache.snapshot(definitions)
	}
	view := &snapshot{now: s.frozen.now, status: &s.frozen.status}
	for _, definition := range definitions {
		if t, ok := s.frozen.tables[strings.ToLower(definition.Name)]; ok {
			view.tables = append(view.tables, t)
		}
	}
	return view, nil
}
