package cache

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// This file is the public face of package statement. statement_host.go has what that needs from the cache.

// A Statement is one parsed statement of CQL. It finds its tables each time it
// runs, so it may be prepared before they exist and outlive them.
type Statement statement.Statement

func (s *Statement) inner() *statement.Statement { return (*statement.Statement)(s) }

// A Result is the outcome of a statement.
type Result struct {
	Rows     *tuple.Batch // from Exec, if the statement is [Statement.ReadOnly]; the caller may keep it
	Changed  int64        // how many rows were inserted, updated or deleted
	Time     tuple.Time   // what the last row written was stamped with, or the moment that a select saw
	Warnings []string     // for example, that a select needed rows that are gone
}

// Exec prepares one statement and runs it, as [Statement.Exec] does.
func (c *Cache) Exec(ctx context.Context, text string, params ...tuple.Value) (Result, error) {
	result, err := c.statements.Exec(ctx, text, params)
	return Result(result), err
}

// Prepare parses one statement. Recent statements and their plans are kept, so
// preparing the same text again costs little.
func (c *Cache) Prepare(text string) (*Statement, error) { return c.PrepareIn(DialectStandard, text) }

// A Dialect says what text in double quotes means in a statement.
type Dialect uint8

// The dialects.
const (
	DialectStandard = Dialect(syntax.Standard) // a string, or an error if it is also a column in scope
	DialectOriginal = Dialect(syntax.Original) // always a string, as in the Homework Cache
	DialectPostgres = Dialect(syntax.Postgres) // a name
)

// PrepareIn is like [Cache.Prepare], for a statement in any dialect.
func (c *Cache) PrepareIn(dialect Dialect, text string) (*Statement, error) {
	if dialect > DialectPostgres {
		return nil, fmt.Errorf("there is no dialect %d", dialect)
	}
	s, err := c.statements.Prepare(syntax.Dialect(dialect), text)
	return (*Statement)(s), err
}

// Kind returns what the statement does: "select", "insert", "update", "delete",
// "create", "alter", "drop", "show", "explain", "register" or "unregister".
// Later releases may add to these.
func (s *Statement) Kind() string { return s.inner().Kind() }

// ReadOnly reports whether the statement changes nothing. Only such a statement has rows to emit.
func (s *Statement) ReadOnly() bool { return s.inner().ReadOnly() }

// Continuous reports whether the statement is a select that never ends, and so needs [Statement.Start].
func (s *Statement) Continuous() bool { return s.inner().Continuous() }

// Params returns how many question marks the statement has.
func (s *Statement) Params() int { return s.inner().Params() }

// Describe plans the statement for the tables as they are now, and changes nothing. It takes the types of the
// first parameters, and returns those of all. One that is not given, or is [tuple.Null], gets the type that its
// place needs, or else [tuple.String]. The columns are nil unless the statement is [Statement.ReadOnly].
func (s *Statement) Describe(given []tuple.Type) (params []tuple.Type, columns *tuple.Schema, err error) {
	return s.inner().Describe(given)
}

// Exec runs the statement, with a parameter for each of its question marks.
//
// It gathers the rows of a select in memory, up to [Options.QueryBytes]; use
// [Statement.Run] for more. An error with a place wraps a *[SourceError].
func (s *Statement) Exec(ctx context.Context, params ...tuple.Value) (Result, error) {
	result, err := s.inner().Exec(ctx, params)
	return Result(result), err
}

// Run runs the statement, and passes its rows to emit, which may be nil, a chunk at a time.
// A chunk is valid during the call, and must not be changed. A statement that is
// [Statement.ReadOnly] emits at least one, even if empty, so that its columns are known.
// An error from emit ends the statement, and is returned as it is.
func (s *Statement) Run(ctx context.Context, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	result, err := s.inner().Run(ctx, params, emit)
	return Result(result), err
}

// Start starts a statement that is [Statement.Continuous], and passes its rows to
// emit as they come. A batch is valid during the call. While emit blocks the query
// lags, and in the end writers wait for it. An error from emit ends the query.
// ctx bounds only the start: the query runs until [Query.Stop].
func (s *Statement) Start(ctx context.Context, params []tuple.Value, emit func(*tuple.Batch) error) (*Query, error) {
	running, schema, err := s.inner().Start(ctx, params, emit)
	if err != nil {
		return nil, err
	}
	return &Query{running, schema}, nil
}

// StatementOptions change how a statement runs. The zero value changes nothing.
type StatementOptions struct {
	// Snapshot is read in place of the cache's tables. The statement must be
	// [Statement.ReadOnly], and not [Statement.Continuous].
	Snapshot *Snapshot

	// QueryBytes, if it is positive, lowers [Options.QueryBytes] for this statement.
	QueryBytes int64

	// LagBytes, if it is positive, keeps a continuous select from slowing the cache. No writer
	// waits for it. It fails instead, once more than that many bytes of rows wait for it, or
	// when one evaluation, with its emit, takes longer than [Options.QueryTimeout].
	LagBytes int64
}

// With returns a statement like s, whose options are these in place of any that s has.
func (s *Statement) With(options StatementOptions) *Statement {
	inner := statement.Options{QueryBytes: options.QueryBytes, LagBytes: options.LagBytes}
	if options.Snapshot != nil {
		inner.Snapshot = &options.Snapshot.catalog
	}
	return (*Statement)(s.inner().With(inner))
}

// Script yields the statements of a text in order, and goes on after one that
// does not parse. Run each before asking for the next. file names the text in errors.
func (c *Cache) Script(file, text string) iter.Seq2[*Statement, error] {
	return func(yield func(*Statement, error) bool) {
		for s, err := range c.statements.Script(syntax.Standard, diag.Source{Name: file, Text: text}, definer{Cache: c}) {
			if !yield((*Statement)(s), err) {
				return
			}
		}
	}
}

// A ScriptSpec is a text of CQL statements to run.
type ScriptSpec struct {
	File   string // what errors call the source; "script" if it is empty
	Source string

	// Provided says that the embedding program runs the script at each start. The named
	// streams that it creates are not stored, so they last until the cache closes. Saved automata
	// and named streams that read them, and so could not start at [Open], start after it.
	Provided bool
}

// ExecScript runs the statements of a script in order, up to the first that fails.
// It discards the rows of selects; to get them, use [Cache.Script].
func (c *Cache) ExecScript(ctx context.Context, spec ScriptSpec) error {
	if err := c.interrupted(ctx); err != nil {
		return err
	}
	source := diag.Source{Name: cmp.Or(spec.File, "script"), Text: spec.Source}
	if err := (definer{Cache: c, provided: spec.Provided}).runScript(ctx, source); err != nil || !spec.Provided {
		return err
	}
	for _, p := range c.retrySaved() {
		c.log.Info("a saved "+p.roster.kind+" has started, now that what it reads exists", p.roster.kind, p.name)
	}
	return nil
}
