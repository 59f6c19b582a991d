package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// load brings back what the folder holds: tables, their settings and rows, named streams, and then automata.
func (c *Cache) load() (err error) {
	s := c.storage
	if s.store, err = store.Open(s.dir); err != nil {
		return err
	}
	c.archives.file, s.cutter.last = s.store.Archive(), s.store.Cut().Number
	// Logging creates the standard Sys, so it must wait until any Sys that was stored has been loaded.
	defer func() {
		for _, warning := range s.store.Warnings {
			c.log.Warn(warning)
		}
		if s.store.Cut().Passed {
			c.log.Warn("the tables were last saved while automata lagged behind imported rows, so they may count some of those again")
		}
	}()
	definitions, err := s.store.Definitions()
	if err != nil {
		return err
	}
	l := loader{definer: definer{Cache: c}}
	for _, d := range definitions {
		if err := l.add(d); err != nil {
			return fmt.Errorf("load the %s %s from %s: %w", d.Kind, d.Name, s.dir, err)
		}
	}
	for _, settings := range l.settings {
		if err := l.Alter(c.life, settings.table, settings.options); err != nil {
			return fmt.Errorf("load the settings of %s from %s: %w", settings.table, s.dir, err)
		}
	}
	if err := s.loadRows(); err != nil {
		return err
	}
	for _, settings := range l.settings {
		if err := c.catalog.restoreState(c.catalog.inUse(settings.table)); err != nil {
			return fmt.Errorf("load the state of %s from %s: %w", settings.table, s.dir, err)
		}
	}
	for _, p := range slices.Concat(l.savedStreams, l.savedAutomata) {
		p.tryStart()
	}
	c.retrySaved()
	s.loaded = true
	c.mu.Lock()
	for _, p := range c.queries.running {
		p.worker.Wake()
	}
	c.mu.Unlock()
	for _, r := range [...]*roster{c.queries, c.automata} {
		for _, f := range r.currentFailures() {
			if f.retry != nil {
				c.log.Warn("a saved "+r.kind+" has not started", r.kind, f.Name, "error", f.LastFault)
			}
		}
	}
	return nil
}

// A loader makes tables at once, and keeps the rest for when they all exist.
// What it starts counts as provided, so that it is not stored again.
type loader struct {
	definer
	settings                    []tableSettings
	savedStreams, savedAutomata []savedProgram
}

type tableSettings struct {
	table   string
	options ast.Options
}

func (l *loader) add(d store.Definition) error {
	switch d.Kind {
	case storedTableKind:
		stored, err := decodeBody[storedTable](d)
		if err != nil {
			return err
		}
		return l.addTable(stored)
	case storedViewKind:
		stored, err := decodeBody[storedView](d)
		view := statement.NamedView{Name: stored.Name, Source: string(stored.Statement)}
		if stored.QuotedNames {
			view.Dialect = syntax.Postgres
		}
		l.catalog.changeViews(func() { l.catalog.views[tableKey(view.Name)] = view })
		return err
	case storedAutomatonKind:
		stored, err := decodeBody[storedAutomaton](d)
		l.catalog.noteAdditions(stored.Knows)
		l.savedAutomata = append(l.savedAutomata, savedProgram{l.automata, d.Name, func(ctx context.Context) error {
			_, err := l.register(ctx, AutomatonSpec{Name: d.Name, File: stored.File, Source: string(stored.Source), Provided: true}, stored.Knows, false)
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
	definition, err := stored.definition()
	if err != nil {
		return err
	}
	var columns *columnSet
	if len(stored.Columns) > 0 {
		columns = &columnSet{definition.Schema, stored.additions()}
	}
	l.catalog.noteAdditions(append(stored.additions(), stored.Knows)...)
	if stored.Statement != nil {
		l.savedStreams = append(l.savedStreams, savedProgram{l.queries, stored.Name, func(ctx context.Context) error {
			d := definer{Cache: l.Cache, provided: true, stored: &options, dialect: stored.dialect(), knows: stored.Knows, columns: columns}
			return d.runScript(ctx, diag.Source{Name: statement.File, Text: string(stored.Statement)})
		}})
		return nil
	}
	definition.Time, definition.Lateness = stored.Time, time.Duration(stored.Lateness)
	// The settings wait for all the tables, since a stream's companions may have been stored with more columns than it has.
	options.Time, options.Lateness = definition.Time, definition.Lateness
	l.settings = append(l.settings, tableSettings{stored.Name, options})
	if err := checkDefinition(definition); err != nil {
		return err
	}
	t, _, err := l.findOrAdd(definition, nil, ast.Options{})
	if err != nil || columns == nil {
		return err
	}
	t.columns.Store(&columnSet{t.Schema(), columns.added})
	return nil
}

// A savedProgram is an automaton or a named stream that is on disk and has not started.
type savedProgram struct {
	roster *roster
	name   string
	start  func(context.Context) error
}

// tryStart reports whether the program starts. One that does not stays on disk and
// in Status until it is replaced or removed, and the others carry on without it.
func (p savedProgram) tryStart() bool {
	r := p.roster
	r.mu.Lock()
	r.forgetFailure(p.name)
	r.mu.Unlock()
	err := p.start(r.life)
	if err == nil {
		return true
	}
	f := failure{WorkerStatus: WorkerStatus{Name: p.name, Saved: true, Stopped: true, Faults: 1, LastFault: err.Error()}}
	if errors.As(err, new(*vm.Fault)) { // Its initialization has run, and must not run again.
		r.log.Error("a saved "+r.kind+" cannot start", r.kind, p.name, "error", diag.Redact(err))
	} else {
		f.retry = p.start
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addFailure(f)
	return false
}

// retrySaved tries again the saved programs that may only have lacked a named stream, and returns those that start.
func (c *Cache) retrySaved() (started []savedProgram) {
	for {
		before := len(started)
		for _, r := range [...]*roster{c.queries, c.automata} {
			for _, f := range r.currentFailures() {
				if p := (savedProgram{r, f.Name, f.retry}); f.retry != nil && p.tryStart() {
					started = append(started, p)
				}
			}
		}
		if len(started) == before {
			return started
		}
	}
}

func (s *storage) loadRows() error {
	var values []tuple.Value
	err := s.store.Rows(func(row store.Row) (err error) {
		if values, err = cells.Decode(values[:0], string(row.Key)+string(row.Cells)); err == nil {
			err = s.loadRow(row, values)
		}
		if err != nil {
			return fmt.Errorf("load a row of %s from %s: %w", row.Table, s.dir, err)
		}
		return nil
	})
	s.catalog.persistentTables().checkpoint().markSaved()
	s.catalog.changedTables().checkpoint().markSaved() // These are the stashes too.
	return err
}

// loadRow accepts a row that is too short. It gets the defaults of the columns that its
// table has gained since, through ALTER TABLE or, if that is a standard one, in a later release.
func (s *storage) loadRow(row store.Row, values []tuple.Value) error {
	if isStash(row.Table) {
		return s.catalog.stash(row.Table).rows.Load(values, keyed.Stamp{Order: row.Written})
	}
	t, err := s.catalog.lookup(row.Table)
	switch {
	case err != nil || !t.Persistent:
		return fmt.Errorf("%w: this one has no such persistent table", errLaterRelease)
	case len(values) > t.Schema().Len():
		return fmt.Errorf("%w: it has %d columns, and this one knows %d", errLaterRelease, len(values), t.Schema().Len())
	default:
		return t.rows.Load(values, keyed.Stamp{Order: row.Written, Time: tuple.Time(row.Time)})
	}
}
