package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// Create makes a stream or a persistent table. If there is one with that name
// and the same columns, it does nothing.
func (c *Cache) Create(ctx context.Context, definition tuple.Table) error {
	return definer{Cache: c}.CreateTable(ctx, definition, ast.Options{})
}

// CreateTable applies options also to a stream that exists already.
func (d definer) CreateTable(ctx context.Context, definition tuple.Table, options ast.Options) error {
	options.Time, options.Lateness = definition.Time, definition.Lateness
	if err := cmp.Or(checkDefinition(definition), checkOptions(definition, options)); err != nil {
		return err
	}
	return d.scheduler.Control(ctx, func() error {
		t, created, err := d.findOrAdd(definition, nil, options)
		if err != nil {
			return err
		}
		if err = d.configure(t, options); err != nil && created {
			return errors.Join(err, d.drop(t))
		}
		return err
	})
}

// findOrAdd makes a table, on disk too, unless there is one like it. producer is nil unless it is a named
// stream. The options are stored with a new table, so that no crash can separate them, but it is for
// configure to apply them. The caller holds the control lock.
func (c *Cache) findOrAdd(definition tuple.Table, producer *program, options ast.Options) (t *table, created bool, err error) {
	// No row of the table may be saved before its definition.
	c.storage.mu.Lock()
	defer c.storage.mu.Unlock()
	t, created, err = c.catalog.findOrAdd(definition, producer)
	if !created {
		return t, false, err
	}
	err = c.storage.defineTable(t, options)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.catalog.remove(t)
		return nil, false, err
	}
	c.queries.forgetFailure(t.Name) // A named stream that could not start has now been replaced on disk.
	return t, true, nil
}

// findOrAdd is the part of [Cache.findOrAdd] that concerns memory.
func (c *catalog) findOrAdd(definition tuple.Table, producer *program) (t *table, created bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t = c.tables[tableKey(definition.Name)]
	switch {
	case c.views[tableKey(definition.Name)].Name != "":
		return nil, false, fmt.Errorf("%s exists already, as a view", definition.Name)
	case t == nil && len(c.tables) >= maxTables && !c.storage.loading():
		return nil, false, fmt.Errorf("there are %d tables already, which is the limit", len(c.tables))
	case t == nil:
		if builtin, ok := standard.Find(definition.Name); ok && sameColumns(builtin, definition) {
			builtin.Time, builtin.Lateness = definition.Time, definition.Lateness
			definition = builtin // That has the columns' aliases and defaults.
		}
		definition.Time = spellTime(definition)
		t = c.add(definition)
		if producer != nil {
			t.setProducer(producer)
		}
		return t, true, nil
	case definition.Time != "" && !sameTime(t.Definition(), definition.Time):
		return nil, false, fmt.Errorf("%s exists already, and %s", t.Name, describeTime(t.Definition()))
	case producer == nil && (extendsStandard(t.Definition(), definition) || t.onceHad(definition)):
		return t, false, nil
	case t.producer != nil || producer != nil || !sameColumns(t.Definition(), definition):
		return nil, false, fmt.Errorf("%s exists already, as a %s with the columns %s", t.Name, t.kind(), t.Schema())
	default:
		return t, false, nil
	}
}

// extendsStandard reports whether have is a standard table, and want is that table without some of its optional
// columns. A script may declare a standard table as the original Cache had it, or as it was before it gained a column.
func extendsStandard(have, want tuple.Table) bool {
	builtin, _ := standard.Find(have.Name)
	n := want.Schema.Len()
	if builtin.Schema != have.Schema || n >= have.Schema.Len() || have.Schema.Column(n).Default.IsNull() {
		return false
	}
	have.Schema = firstColumns(have.Schema, n)
	return sameColumns(have, want)
}

func sameColumns(have, want tuple.Table) bool {
	if have.KeyLen() != want.KeyLen() || !have.Schema.SameTypes(want.Schema) {
		return false
	}
	for i, column := range want.Schema.Columns() {
		if at, _ := have.Schema.Index(column.Name); at != i {
			return false
		}
		if !column.Default.IsNull() && column.Default != have.Schema.Column(i).Default {
			return false
		}
	}
	return true
}
