package cache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// A sleeper is a saved automaton or a named stream that is on disk and has not started.
type sleeper struct {
	kind, name string
	start      func(context.Context) error
}

// restore brings back what the folder holds: tables, their rows, named streams and then automata.
func (c *Cache) restore() error {
	var err error
	if c.store, err = store.Open(c.options.Dir); err != nil {
		return err
	}
	// Logging brings the standard Sys into being, so it waits for any that was stored.
	defer func() {
		for _, warning := range c.store.Warnings {
			c.log.Warn(warning)
		}
	}()
	definitions, err := c.store.Definitions()
	if err != nil {
		return err
	}
	var streams, automata []sleeper
	for _, d := range definitions {
		start, err := c.restoreDefinition(d)
		switch {
		case err != nil:
			return fmt.Errorf("restore the %s %s: %w", d.Kind, d.Name, err)
		case d.Kind == automatonKind:
			automata = append(automata, sleeper{automatonKind, d.Name, start})
		case start != nil:
			streams = append(streams, sleeper{queryKind, d.Name, start})
		}
	}
	if err := c.loadRows(); err != nil {
		return fmt.Errorf("restore the persistent tables: %w", err)
	}
	for _, s := range slices.Concat(streams, automata) {
		c.revive(s)
	}
	c.reviveWaiting()
	c.restored = true
	for _, f := range c.currentFailures() {
		if f.retry != nil {
			c.log.Warn("a saved "+f.kind+" has not started", f.kind, f.Name, "error", f.LastFault)
		}
	}
	return nil
}

// restoreDefinition makes a table at once. For what runs code, it returns a function that
// starts it and, being provided by the disk, stores nothing.
func (c *Cache) restoreDefinition(d store.Definition) (start func(context.Context) error, err error) {
	if d.Kind == automatonKind {
		var stored storedAutomaton
		return func(ctx context.Context) error {
			_, err := c.Register(ctx, AutomatonSpec{Name: d.Name, File: stored.File, Source: string(stored.Source), Provided: true})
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
			return c.runScript(ctx, ScriptSpec{File: statementFile, Source: string(stored.Statement), Provided: true}, &options)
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

// revive starts a sleeper. One that cannot start stays on disk and in Status
// until it is replaced or removed, and the rest carry on.
func (c *Cache) revive(s sleeper) (started bool) {
	c.mu.Lock()
	c.forgetFailure(s.kind, s.name)
	c.mu.Unlock()
	err := s.start(c.life)
	if err == nil {
		return true
	}
	f := failure{kind: s.kind, WorkerStatus: WorkerStatus{Name: s.name, Saved: true, Stopped: true, Faults: 1, LastFault: err.Error()}}
	if errors.As(err, new(*vm.Fault)) { // its initialization has run, and must not again
		c.log.Error("a saved "+s.kind+" cannot start", s.kind, s.name, "error", err)
	} else {
		f.retry = s.start
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noteFailure(f)
	return false
}

// reviveWaiting tries again the sleepers that may only have lacked a named stream, and returns those that started.
func (c *Cache) reviveWaiting() (started []sleeper) {
	for _, f := range c.currentFailures() {
		if s := (sleeper{f.kind, f.Name, f.retry}); f.retry != nil && c.revive(s) {
			started = append(started, s)
		}
	}
	if len(started) == 0 {
		return nil
	}
	return append(started, c.reviveWaiting()...)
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
