// Package statement prepares and runs the statements of CQL. Start with [NewEngine].
//
// It turns text into calls on the few interfaces of its [Env], and gives every error its place in
// that text. Parsing and planning belong to package cql; locking, storage and delivery belong to the
// cache. A statement holds no lock itself, so a caller's emit may do anything.
//
// What it works out from the catalog, such as a plan or the columns of an insert, is kept together
// with the catalog's version and made again when that differs. So a statement may be prepared before
// its tables exist, and outlive them. An Engine and a Statement are safe for concurrent use.
package statement

import (
	"context"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// File stands for the file in the errors of a statement that came from none.
const File = "query"

// An Env is all that statements need from a cache.
type Env struct {
	Tables   Tables
	Definer  Definer
	Life     context.Context // ends when the cache closes
	Planning cql.Options     // Its Location and MaxBytes must be set.
	Leases   *view.Leases
	Timeout  time.Duration // for one run of a snapshot query
}

// A Reader is the tables that a select can name: those of the cache, or of a snapshot of it.
type Reader interface {
	tuple.Catalog
	// Epoch identifies the run of the cache that the tables belong to.
	Epoch() uint64
	// View returns the rows that a query needs, as they all were at one moment.
	View(reads []cql.Read) (*view.View, error)
}

// Tables is the cache's own tables.
type Tables interface {
	Reader
	// Version changes whenever a table is created, dropped or given other columns.
	Version() uint64
	FindView(name string) (NamedView, bool)
	ViewNames() []string
	// Open finds a table to write to.
	Open(name string) (Table, error)
}

// A Table is one that a statement writes to. Each write is all or none.
type Table interface {
	Definition() tuple.Table
	// Insert adds rows. If replace is set, a row of a persistent table replaces the one with its key.
	Insert(ctx context.Context, rows *tuple.Batch, replace bool) (Result, error)
	// Groupable reports whether one insert of several statements' rows has the same effect as one insert for each.
	Groupable() bool
	// InsertGroup is Insert for a Groupable table. It also sets the time of each of the rows, and returns the last.
	InsertGroup(ctx context.Context, rows *tuple.Batch, replace bool) (tuple.Time, error)
	// Change reads tables and writes this one, which is persistent. Nothing else writes to it in between.
	Change(ctx context.Context, change Change) (tuple.Time, error)
}

// A Change is a write that depends on what tables hold. Its two steps may be taken again, in the same order.
type Change struct {
	Reads    []cql.Read
	IsInsert bool // The rows that it puts are events.

	// Read is given a view of Reads. It may take long, since no table is locked.
	Read func(*view.View) error
	// Decide is given the table's rows, locked, and only reads them.
	Decide func(held *keyed.Table) (keyed.Change, error)
}

// A Definer changes which tables, queries and automata the cache has.
type Definer interface {
	// Exists reports whether a table has been created, or a standard one has come into use.
	Exists(name string) bool
	CreateTable(ctx context.Context, definition tuple.Table, options ast.Options) error
	CreateStream(ctx context.Context, stream Stream) error
	CreateView(ctx context.Context, view NamedView, replace bool) error
	DropView(ctx context.Context, name string) error
	Alter(ctx context.Context, name string, options ast.Options) error
	AddColumns(ctx context.Context, name string, additions []ast.Addition) error
	// Restores reports whether the statements are bringing back a named stream that was stored.
	Restores() bool
	// Known returns the tables of a catalog with the columns that a named stream is to be planned for.
	Known(catalog tuple.Catalog) tuple.Catalog
	// Drop refuses a persistent table if onlyStream is set.
	Drop(ctx context.Context, name string, onlyStream bool) error
	Start(ctx context.Context, query Query, emit func(*tuple.Batch) error) (Running, error)
	// Explain returns the plan of a continuous query that is running.
	Explain(name string) ([]string, error)
	Unregister(ctx context.Context, name string) error
}

// An Engine makes the statements of one cache, and remembers the recent ones.
type Engine struct {
	env        Env
	statements [syntax.Postgres + 1]memo[Statement] // by their dialect and their text
	targets    memo[insertTarget]                   // by the head of an insert of literals
	spare      chan struct{}                        // holds a value while a select has the workspace that is kept for when memory is short
	literals   sync.Pool                            // of *literalInsert
}

// NewEngine returns an engine for a cache.
func NewEngine(env Env) *Engine {
	e := &Engine{env: env, spare: make(chan struct{}, 1)}
	e.env.Planning.View = e.findView
	return e
}

// Expire forgets what was made before a version of the catalog, which may pin a dropped table.
func (e *Engine) Expire(version uint64) {
	for dialect := range e.statements {
		e.statements[dialect].expire(version)
	}
	e.targets.expire(version)
}

// Exec prepares one statement, and calls its [Statement.Exec].
func (e *Engine) Exec(ctx context.Context, text string, params []tuple.Value) (Result, error) {
	if s := e.scanLiterals(text); s != nil {
		defer s.recycle()
		return s.Run(ctx, params, nil)
	}
	s, err := e.Parse(syntax.Standard, text)
	if err != nil {
		return Result{}, err
	}
	return s.Exec(ctx, params)
}

// Prepare returns the one statement in a text.
func (e *Engine) Prepare(dialect syntax.Dialect, text string) (*Statement, error) {
	if dialect.MayLift(text) {
		if s := e.scanLiterals(text); s != nil {
			return &s.Statement, nil
		}
	}
	return e.Parse(dialect, text)
}

// Parse is the plain twin of Prepare. It takes no short cut for an insert of literals.
func (e *Engine) Parse(dialect syntax.Dialect, text string) (*Statement, error) {
	version := e.env.Tables.Version()
	if s := e.statements[dialect].get(version, text); s != nil {
		return s, nil
	}
	// Without a copy, the tree would pin whatever the text was cut from.
	source := diag.Source{Name: File, Text: strings.Clone(text)}
	parsed, err := syntax.ParseOne(source, syntax.Options{Location: e.location(), Catalog: e.env.Tables, Dialect: dialect})
	if err != nil {
		return nil, err
	}
	s := e.newStatement(parsed, e.env.Definer)
	e.statements[dialect].put(version, text, s)
	return s, nil
}

// Script yields the statements of a source in order, and goes on after one that does
// not parse. They make their definitions through definer, in place of the Env's.
func (e *Engine) Script(dialect syntax.Dialect, source diag.Source, definer Definer) iter.Seq2[*Statement, error] {
	return func(yield func(*Statement, error) bool) {
		for parsed, err := range syntax.Parse(source, syntax.Options{Location: e.location(), Catalog: e.env.Tables, Lift: true, Dialect: dialect}) {
			var s *Statement
			if err == nil {
				s = e.newStatement(parsed, definer)
			}
			if !yield(s, err) {
				return
			}
		}
	}
}

func (e *Engine) newStatement(parsed syntax.Statement, definer Definer) *Statement {
	return &Statement{engine: e, definer: definer, parsed: &parsed, plain: parsed.Plain, text: parsed.Text}
}

func (e *Engine) location() *time.Location { return e.env.Planning.Location }
