package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// A sleeper is a saved automaton or a named stream that is on disk and has not started.
type sleeper struct {
	kind, name string
	start      func(context.Context) error
}

// load brings back what the folder holds: tables, their settings and rows, named streams and then automata.
func (c *Cache) load() (err error) {
	if c.store, err = store.Open(c.options.Dir); err != nil {
		return err
	}
	c.archive = c.store.Archive()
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
	l := loader{Cache: c}
	for _, d := range definitions {
		if err := l.add(d); err != nil {
			return fmt.Errorf("load the %s %s from %s: %w", d.Kind, d.Name, c.options.Dir, err)
		}
	}
	for _, s := range l.settings {
		if err := c.alterTable(c.life, s.table, s.options); err != nil {
			return fmt.Errorf("load the settings of %s from %s: %w", s.table, c.options.Dir, err)
		}
	}
	if err := c.loadRows(); err != nil {
		return err
	}
	for _, s := range slices.Concat(l.streams, l.automata) {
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

// A loader makes tables at once, and keeps the rest for when they all exist.
// What it starts is provided by the disk, and so is not stored again.
type loader struct {
	*Cache
	settings          []storedSettings
	streams, automata []sleeper
}

type storedSettings struct {
	table   string
	options streamOptions
}

func (l *loader) add(d store.Definition) error {
	switch d.Kind {
	case storedTableKind:
		stored, err := decodeBody[storedTable](d)
		if err != nil {
			return err
		}
		return l.addTable(stored)
	case storedAutomatonKind:
		stored, err := decodeBody[storedAutomaton](d)
		l.automata = append(l.automata, sleeper{automatonKind, d.Name, func(ctx context.Context) error {
			_, err := l.Register(ctx, AutomatonSpec{Name: d.Name, File: stored.File, Source: string(stored.Source), Provided: true})
			return err
		}})
		return err
	default:
		return errLaterRelease
	}
}

func (l *loader) addTable(stored storedTable) error {
	options, err := stored.options()
	if err != nil {
		return err
	}
	if stored.Statement != nil {
		l.streams = append(l.streams, sleeper{queryKind, stored.Name, func(ctx context.Context) error {
			return l.runScript(ctx, ScriptSpec{File: statementFile, Source: string(stored.Statement), Provided: true}, &options)
		}})
		return nil
	}
	definition, err := stored.definition()
	if err != nil {
		return err
	}
	l.settings = append(l.settings, storedSettings{stored.Name, options})
	return l.createTable(l.life, definition, streamOptions{})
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
	err := c.store.Rows(func(row store.Row) (err error) {
		if values, err = cells.Decode(values[:0], string(row.Key)+string(row.Cells)); err == nil {
			err = c.loadRow(row, values)
		}
		if err != nil {
			return fmt.Errorf("load a row of %s from %s: %w", row.Table, c.options.Dir, err)
		}
		return nil
	})
	for t, rows := range c.persistentTables().cut() {
		t.saved = rows
	}
	return err
}

// loadRow gives a row from an earlier release the defaults of the columns that a standard table has gained.
func (c *Cache) loadRow(row store.Row, values []tuple.Value) error {
	t, err := c.lookup(row.Table)
	switch {
	case err != nil || !t.Persistent:
		return fmt.Errorf("%w: this one has no such persistent table", errLaterRelease)
	case len(values) > t.Schema.Len():
		return fmt.Errorf("%w: it has %d columns, and this one knows %d", errLaterRelease, len(values), t.Schema.Len())
	default:
		return t.rows.Load(values, keyed.Stamp{Order: row.Written, Time: tuple.Time(row.Time)})
	}
}

// findOrAddReport returns the stream that tells what another has shed. A sample has the other's columns,
// which a later release or program may change, so one that has had no rows or readers since the start is made anew.
// It needs c.control.
func (c *Cache) findOrAddReport(definition tuple.Table) (*table, error) {
	var options streamOptions
	if old := c.inUse(definition.Name); old != nil && isOutdatedSample(old, definition) && c.userOf(old) == "" {
		c.mu.Lock()
		untouched := old.inserted() == 0
		if untouched {
			c.removeTable(old)
		}
		c.mu.Unlock()
		if untouched {
			options = old.options
			c.stopArchive(old)
		}
	}
	report, _, err := c.findOrAdd(definition, nil, options)
	if err != nil && c.inUse(definition.Name) != nil {
		return nil, fmt.Errorf("%w; drop it first", err)
	} else if err != nil {
		return nil, err
	}
	return report, c.configure(report, options)
}

func isOutdatedSample(have *table, want tuple.Table) bool {
	last := func(s *tuple.Schema) tuple.Column { return s.Column(s.Len() - 1) }
	return have.producer == nil && !have.Persistent && have.Schema.Len() > 1 &&
		last(have.Schema) == last(want.Schema) && !slices.Equal(have.Schema.Columns(), want.Schema.Columns())
}
