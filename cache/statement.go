package cache

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/memo"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/syntax"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// statementFile stands for the file in the errors of a statement that came from none.
const statementFile = "query"

// A Result is the outcome of a statement.
type Result struct {
	Rows     *tuple.Batch // from Exec, if the statement is [Statement.ReadOnly]; the caller may keep it
	Changed  int64        // how many rows were inserted, updated or deleted
	Time     tuple.Time   // what the last row written was stamped with, or the moment that a select saw
	Warnings []string     // for example, that a select needed rows that are gone
}

// A Statement is one parsed statement of CQL. It finds its tables each time it
// runs, so it may be prepared before they exist and outlive them.
type Statement struct {
	cache *Cache
	// parsed is nil for an insert of literals given as text, where working out positions would double the cost.
	parsed   *syntax.Statement
	plain    *syntax.PlainInsert
	text     string
	provided bool           // by a script that is [ScriptSpec.Provided]
	stored   *streamOptions // of the named stream that it brings back from the disk
	options  StatementOptions

	target atomic.Pointer[insertTarget]
	plan   atomic.Pointer[keptPlan]
}

// Exec prepares one statement and runs it, as [Statement.Exec] does.
func (c *Cache) Exec(ctx context.Context, text string, params ...tuple.Value) (Result, error) {
	if s := c.lift(text); s != nil {
		defer s.release()
		return s.Run(ctx, params, nil)
	}
	s, err := c.parse(text)
	if err != nil {
		return Result{}, err
	}
	return s.Exec(ctx, params...)
}

// Exec runs the statement, with a parameter for each of its question marks.
//
// It gathers the rows of a select in memory, up to [Options.QueryBytes]; use
// [Statement.Run] for more. An error with a place wraps a *[SourceError].
func (s *Statement) Exec(ctx context.Context, params ...tuple.Value) (Result, error) {
	var rows *tuple.Batch
	result, err := s.Run(ctx, params, func(chunk *tuple.Batch) error {
		if rows == nil {
			rows = tuple.NewBatch(chunk.Schema())
		}
		if err := rows.AppendRows(chunk, 0, chunk.Len()); err != nil {
			return err
		}
		return s.placed(s.parsed.Pos, s.checkGathered(rows))
	})
	if err != nil {
		return Result{}, err
	}
	result.Rows = rows
	return result, nil
}

// checkGathered bounds rows that a statement holds all at once.
func (s *Statement) checkGathered(rows *tuple.Batch) error {
	return checkGatheredBytes(int64(rows.Size()), s.queryBytes())
}

func checkGatheredBytes(size, queryBytes int64) error {
	if limit := min(queryBytes, maxGatheredBytes); size > limit {
		return fmt.Errorf("the rows take at least %d bytes, and the limit is %d", size, limit)
	}
	return nil
}

// Prepare parses one statement. Recent statements and their plans are kept, so
// preparing the same text again costs little.
func (c *Cache) Prepare(text string) (*Statement, error) {
	if s := c.lift(text); s != nil {
		return &s.Statement, nil
	}
	return c.parse(text)
}

// statementCaches spare the parser and the planner the work that they have done lately.
type statementCaches struct {
	statements memo.Memo[Statement]    // by their text
	targets    memo.Memo[insertTarget] // by the head of an insert of literals
	plain      sync.Pool               // of *plainStatement
}

// expire lets go of what was made for an earlier catalog, which may hold on to a dropped table.
func (r *statementCaches) expire(version uint64) {
	r.statements.Expire(version)
	r.targets.Expire(version)
}

// parse is [Cache.Prepare] without the short cut for inserts of literals.
func (c *Cache) parse(text string) (*Statement, error) {
	version := c.catalogVersion.Load()
	if s := c.recent.statements.Get(version, text); s != nil {
		return s, nil
	}
	// The tree would pin whatever the text was cut from.
	source := diag.Source{Name: statementFile, Text: strings.Clone(text)}
	parsed, err := syntax.ParseOne(source, syntax.Options{Location: c.options.Location, Catalog: c})
	if err != nil {
		return nil, err
	}
	s := c.newStatement(parsed)
	c.recent.statements.Put(version, text, s)
	return s, nil
}

func (c *Cache) newStatement(parsed syntax.Statement) *Statement {
	return &Statement{cache: c, parsed: &parsed, plain: parsed.Plain, text: parsed.Text}
}

// syntax returns the statement with its positions.
func (s *Statement) syntax() syntax.Statement {
	if s.parsed == nil {
		return s.plain.Statement(diag.Source{Name: statementFile, Text: s.text})
	}
	return *s.parsed
}

// Kind returns what the statement does: "select", "insert", "update", "delete",
// "create", "alter", "drop", "show", "explain", "register" or "unregister".
// Later releases may add to these.
func (s *Statement) Kind() string {
	if s.plain != nil {
		return "insert"
	}
	switch s.parsed.Tree.(type) {
	case *ast.Select:
		return "select"
	case *ast.Insert:
		return "insert"
	case *ast.Update:
		return "update"
	case *ast.Delete:
		return "delete"
	case *ast.CreateTable, *ast.CreateStream:
		return "create"
	case *ast.Alter:
		return "alter"
	case *ast.Drop:
		return "drop"
	case *ast.Show:
		return "show"
	case *ast.Explain:
		return "explain"
	case *ast.Register:
		return "register"
	default:
		return "unregister"
	}
}

// ReadOnly reports whether the statement changes nothing. Only such a statement has rows to emit.
func (s *Statement) ReadOnly() bool {
	kind := s.Kind()
	return kind == "select" || kind == "show" || kind == "explain"
}

// Continuous reports whether the statement is a select that never ends, and so needs [Statement.Start].
func (s *Statement) Continuous() bool { return s.Kind() == "select" && s.parsed.Continuous }

// StatementOptions change how a statement runs. The zero value changes nothing.
type StatementOptions struct {
	// Snapshot is read in place of the cache's tables. The statement must be
	// [Statement.ReadOnly], and not [Statement.Continuous].
	Snapshot *Snapshot

	// QueryBytes, if it is positive, lowers [Options.QueryBytes] for this statement.
	QueryBytes int64

	// LagBytes, if it is positive, keeps a continuous select from slowing the cache: no
	// writer waits for it, and it fails once more than that many bytes of rows do,
	// or one evaluation, with its emit, takes longer than [Options.QueryTimeout].
	LagBytes int64
}

// With returns a statement like s, whose options are these in place of any that s has.
func (s *Statement) With(options StatementOptions) *Statement {
	return &Statement{cache: s.cache, parsed: s.parsed, plain: s.plain, text: s.text, options: options}
}

// queryBytes returns how much memory the statement may hold.
func (s *Statement) queryBytes() int64 {
	if own := s.options.QueryBytes; own > 0 {
		return min(own, s.cache.options.QueryBytes)
	}
	return s.cache.options.QueryBytes
}

// Params returns how many question marks the statement has.
func (s *Statement) Params() int {
	if s.plain != nil {
		return 0
	}
	return s.parsed.Params
}

// Run runs the statement, and passes its rows to emit, which may be nil, a chunk
// at a time. A chunk is valid during the call, and must not be changed.
// A statement that is [Statement.ReadOnly]
// emits at least one, even if empty, so that its columns are known. An error
// from emit ends the statement, and is returned as it is.
func (s *Statement) Run(ctx context.Context, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	if err := s.checkCall(params); err != nil {
		return Result{}, err
	}
	if s.plain != nil {
		return s.insertPlain(ctx)
	}
	if err := s.cache.usable(ctx); err != nil {
		return Result{}, err
	}
	if emit == nil {
		emit = func(*tuple.Batch) error { return nil }
	}
	switch tree := s.parsed.Tree.(type) {
	case *ast.Select:
		return s.query(ctx, tree, params, emit)
	case *ast.Insert:
		return s.insert(ctx, tree, params)
	case *ast.Update:
		return s.update(ctx, tree, params)
	case *ast.Delete:
		return s.delete(ctx, tree, params)
	case *ast.Show:
		return Result{}, s.show(tree, emit)
	case *ast.Explain:
		return Result{}, s.explain(tree, params, emit)
	default:
		return Result{}, s.define(ctx)
	}
}

// checkCall returns why the statement cannot run with its options and these parameters, if it cannot.
func (s *Statement) checkCall(params []tuple.Value) error {
	switch snapshot := s.options.Snapshot; {
	case len(params) != s.Params():
		return s.errorf(s.syntax().Pos, "the statement has %s, but was given %s",
			diag.Count(s.Params(), "question mark"), diag.Count(len(params), "parameter"))
	case snapshot == nil:
		return nil
	case snapshot.tables.epoch != s.cache.epoch:
		return errors.New("the snapshot is not of the statement's cache")
	case !s.ReadOnly():
		return errors.New("a snapshot is read-only")
	case s.Continuous():
		return errors.New("a snapshot gets no new rows, so a continuous select cannot read it")
	default:
		return nil
	}
}

func (s *Statement) errorf(pos diag.Pos, format string, args ...any) error {
	return s.syntax().Source.Errorf(pos, format, args...)
}

// placed gives an error a place, unless it is nil, has one, or is no fault of the statement.
func (s *Statement) placed(pos diag.Pos, err error) error {
	if _, ok := errors.AsType[*diag.Error](err); ok || err == nil || errors.Is(err, ErrClosed) || errors.Is(err, context.Canceled) {
		return err
	}
	return placedError{s.syntax().Source.Errorf(pos, "%v", err), err}
}
