package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// Create makes a stream or a persistent table. If there is one with that name
// and the same columns, it does nothing.
func (c *Cache) Create(ctx context.Context, definition tuple.Table) error {
	return c.createTable(ctx, definition, streamOptions{})
}

// createTable applies options also to a stream that exists.
func (c *Cache) createTable(ctx context.Context, definition tuple.Table, options streamOptions) error {
	if err := cmp.Or(checkDefinition(definition), options.check(definition)); err != nil {
		return err
	}
	return c.controlled(ctx, func() error {
		t, created, err := c.findOrAdd(definition, nil, options)
		if err != nil {
			return err
		}
		if err = c.configure(t, options); err != nil && created {
			return errors.Join(err, c.drop(t))
		}
		return err
	})
}

// findOrAdd makes a table, on disk too, unless there is one like it. It stores the options with a new
// one, so that no crash parts them, and leaves them for configure to apply. It needs c.control.
func (c *Cache) findOrAdd(definition tuple.Table, producer *worker, options streamOptions) (t *table, created bool, err error) {
	// No row of the table may be saved before its definition.
	c.saving.Lock()
	defer c.saving.Unlock()
	if t, created, err = c.findOrAddInMemory(definition, producer); !created {
		return t, false, err
	}
	err = c.saveDefinition(t, options)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.removeTable(t)
		return nil, false, err
	}
	c.forgetFailure(queryKind, t.Name) // a named stream that could not start has lost its place
	return t, true, nil
}

func (c *Cache) findOrAddInMemory(definition tuple.Table, producer *worker) (t *table, created bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t = c.tables[tableKey(definition.Name)]
	switch {
	case t == nil && len(c.tables) >= maxTables && !c.loading():
		return nil, false, fmt.Errorf("there are %d tables already, which is the limit", len(c.tables))
	case t == nil:
		if builtin, ok := standard.Find(definition.Name); ok && sameColumns(builtin, definition) {
			definition = builtin // with its second names and defaults
		}
		t = c.newTable(definition, c.options.StreamBytes)
		t.producer = producer
		c.addTable(t)
		return t, true, nil
	case producer == nil && outgrew(t.Table, definition):
		return t, false, nil
	case t.producer != nil || producer != nil || !sameColumns(t.Table, definition):
		return nil, false, fmt.Errorf("%s exists already, as a %s with the columns %s", t.Name, t.kind(), t.Schema)
	default:
		return t, false, nil
	}
}

// outgrew reports whether have is a standard table, and want is that table without some of its optional columns.
func outgrew(have, want tuple.Table) bool {
	builtin, _ := standard.Find(have.Name)
	n := want.Schema.Len()
	if builtin.Schema != have.Schema || n >= have.Schema.Len() || have.Schema.Column(n).Default.IsNull() {
		return false
	}
	have.Schema = tuple.NewSchema(have.Schema.Columns()[:n]...)
	return sameColumns(have, want)
}

func sameColumns(have, want tuple.Table) bool {
	if have.Persistent != want.Persistent || !sameTypes(have.Schema, want.Schema) {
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
