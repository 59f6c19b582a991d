package cache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// restore brings back what the folder holds: tables, their rows, named streams and then automata.
func (c *Cache) restore() error {
	var err error
	if c.store, err = store.Open(c.options.Dir); err != nil {
		return err
	}
	definitions, err := c.store.Definitions()
	if err != nil {
		return err
	}
	var later []func()
	for _, d := range definitions {
		start, err := c.restoreDefinition(d)
		if err != nil {
			return fmt.Errorf("restore the %s %s: %w", d.Kind, d.Name, err)
		}
		if start != nil {
			later = append(later, func() { c.revive(d, start) })
		}
	}
	if err := c.loadRows(); err != nil {
		return fmt.Errorf("restore the persistent tables: %w", err)
	}
	for _, start := range later {
		start()
	}
	c.restored = true
	for _, warning := range c.store.Warnings {
		c.log.Warn(warning)
	}
	return nil
}

// restoreDefinition makes a table at once. For what runs code, it returns a function that starts it.
func (c *Cache) restoreDefinition(d store.Definition) (start func(context.Context) error, err error) {
	if d.Kind == automatonKind {
		var stored storedAutomaton
		return func(ctx context.Context) error {
			_, err := c.Register(ctx, AutomatonSpec{Name: d.Name, File: stored.File, Source: string(stored.Source), Save: true})
			return err
		}, json.Unmarshal([]byte(d.Body), &stored)
	}
	var stored storedTable
	if err := json.Unmarshal([]byte(d.Body), &stored); err != nil {
		return nil, err
	}
	options := streamOptions{stored.Capacity, stored.Overload, stored.Archive, stored.Retention}
	if stored.Statement != nil {
		return func(ctx context.Context) error {
			if _, err := c.Exec(ctx, string(stored.Statement)); err != nil {
				return err
			}
			return c.alterTable(ctx, d.Name, options)
		}, nil
	}
	definition, err := stored.definition(d.Name)
	if err != nil {
		return nil, err
	}
	return nil, c.createTable(c.life, definition, options)
}

func (s storedTable) definition(name string) (tuple.Table, error) {
	if s.Standard {
		if definition, ok := standard.Find(name); ok {
			return definition, nil
		}
		return tuple.Table{}, errors.New("it is a standard table of a later release")
	}
	columns := make([]tuple.Column, len(s.Columns))
	for i, column := range s.Columns {
		value, err := cells.Decode(nil, string(column.Default))
		if err != nil {
			return tuple.Table{}, err
		}
		columns[i] = tuple.Column{Name: column.Name, Type: column.Type, Alias: column.Alias, Nullable: column.Nullable, Default: cmp.Or(value...)}
	}
	return tuple.Table{Name: name, Schema: tuple.NewSchema(columns...), Persistent: s.Persistent}, nil
}

// revive starts a saved automaton or a named stream. One that cannot start stays on
// disk and in Status until it is replaced or removed, and the rest carry on.
func (c *Cache) revive(d store.Definition, start func(context.Context) error) {
	err := start(c.life)
	if err == nil {
		return
	}
	kind := d.Kind
	if kind == tableKind {
		kind = queryKind
	}
	c.log.Error("a saved "+kind+" cannot start", kind, d.Name, "error", err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetFailure(kind, d.Name)
	c.failures = append(c.failures, failure{kind, WorkerStatus{Name: d.Name, Saved: true, Stopped: true, Faults: 1, LastFault: err.Error()}})
}

func (c *Cache) loadRows() error {
	var values []tuple.Value
	err := c.store.Rows(func(row store.Row) error {
		t, err := c.lookup(row.Table)
		if err != nil {
			return err
		}
		if values, err = cells.Decode(values[:0], string(row.Cells)); err != nil {
			return err
		}
		if !t.Persistent {
			return fmt.Errorf("%s has saved rows, but is not a persistent table", t.Name)
		}
		return t.rows.Load(values, keyed.Stamp{Order: row.Written, Time: tuple.Time(row.Time)})
	})
	for t, rows := range c.persistentTables().cut() {
		t.saved = rows
	}
	return err
}
