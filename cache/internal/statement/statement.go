package statement

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// maxGatheredBytes bounds the rows that a statement holds at once, whatever its
// limit on memory is. It leaves room in a batch for one more chunk.
// Limit in bytes: The rows that one statement gathers, however high `--query-bytes` is. It fails.
const maxGatheredBytes = 1 << 30

// A Statement is one parsed statement. Package cache documents its exported methods.
type Statement struct {
	engine  *Engine
	definer Definer
	options Options

	text   string
	parsed *syntax.Statement   // nil for an insert of literals given as text, since positions would double its cost
	plain  *syntax.PlainInsert // nil unless it is an insert of literals

	onParamRead func(param int, as tuple.Type) // nil except within Describe

	target atomic.Pointer[insertTarget]
	plan   atomic.Pointer[cachedPlan]
}

// Options change how a statement runs.
type Options struct {
	Snapshot   Reader // read in place of the cache's tables, unless it is nil
	QueryBytes int64  // lowers the limit on memory, if it is positive
	LagBytes   int64  // becomes [Query.MaxLagBytes], if it is positive
}

// A Result is the outcome of a statement.
type Result struct {
	Rows     *tuple.Batch
	Changed  int64
	Time     tuple.Time
	Warnings []string
}

// With returns a statement like s that has other options.
func (s *Statement) With(options Options) *Statement {
	return &Statement{engine: s.engine, definer: s.definer, options: options, text: s.text, parsed: s.parsed, plain: s.plain}
}

// Kind returns the statement's first word, in lower case.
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
	case *ast.CreateTable, *ast.CreateStream, *ast.CreateView:
		return "create"
	case *ast.Alter, *ast.AddColumns:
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

// tree returns nil for an insert of literals.
func (s *Statement) tree() ast.Statement {
	if s.plain != nil {
		return nil
	}
	return s.parsed.Tree
}

// ReadOnly reports whether the statement changes nothing.
func (s *Statement) ReadOnly() bool {
	switch s.tree().(type) {
	case *ast.Select, *ast.Show, *ast.Explain:
		return true
	default:
		return false
	}
}

// Continuous reports whether the statement is a select that never ends.
func (s *Statement) Continuous() bool {
	_, isSelect := s.tree().(*ast.Select)
	return isSelect && s.parsed.Continuous
}

// Params returns how many question marks the statement has.
func (s *Statement) Params() int {
	if s.plain != nil {
		return 0
	}
	return s.parsed.Params
}

// Exec runs the statement, and gathers its rows in the result.
func (s *Statement) Exec(ctx context.Context, params []tuple.Value) (Result, error) {
	var rows *tuple.Batch
	result, err := s.Run(ctx, params, func(chunk *tuple.Batch) error {
		if rows == nil {
			rows = tuple.NewBatch(chunk.Schema())
		}
		if err := rows.AppendRows(chunk, 0, chunk.Len()); err != nil {
			return err
		}
		return s.errorAt(s.parsed.Pos, s.checkGathered(rows))
	})
	if err != nil {
		return Result{}, err
	}
	result.Rows = rows
	return result, nil
}

// Run runs the statement, and passes its rows to emit, which may be nil.
func (s *Statement) Run(ctx context.Context, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	if err := s.checkCall(params); err != nil {
		return Result{}, err
	}
	if s.plain != nil {
		return s.insertLiterals(ctx)
	}
	if err := errs.Interrupted(ctx, s.engine.env.Life); err != nil {
		return Result{}, err
	}
	if emit == nil {
		emit = func(*tuple.Batch) error { return nil }
	}
	switch tree := s.parsed.Tree.(type) {
	case *ast.Select:
		return s.selectRows(ctx, tree, params, emit)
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

// checkCall returns why the statement cannot run with its options and these parameters, or nil if it can.
func (s *Statement) checkCall(params []tuple.Value) error {
	switch snapshot := s.options.Snapshot; {
	case len(params) != s.Params():
		return s.errorf(s.syntax().Pos, "the statement has %s, but was given %s",
			diag.Count(s.Params(), "question mark"), diag.Count(len(params), "parameter"))
	case snapshot == nil:
		return nil
	case snapshot.Epoch() != s.engine.env.Tables.Epoch():
		return errors.New("the snapshot is not of the statement's cache")
	case !s.ReadOnly():
		return errors.New("a snapshot is read-only")
	case s.Continuous():
		return errors.New("a snapshot gets no new rows, so a continuous select cannot read it")
	default:
		return nil
	}
}

// reader returns the tables that the statement can name.
func (s *Statement) reader() Reader {
	if s.options.Snapshot != nil {
		return s.options.Snapshot
	}
	return s.engine.env.Tables
}

// maxBytes returns how much memory the statement may hold.
func (s *Statement) maxBytes() int64 {
	limit := s.engine.env.Planning.MaxBytes
	if own := s.options.QueryBytes; own > 0 {
		return min(own, limit)
	}
	return limit
}

// checkGathered fails if rows that the statement holds all at once take too much memory.
func (s *Statement) checkGathered(rows *tuple.Batch) error {
	return checkGatheredBytes(int64(rows.Size()), s.maxBytes())
}

func checkGatheredBytes(size, maxBytes int64) error {
	if limit := min(maxBytes, maxGatheredBytes); size > limit {
		return fmt.Errorf("the rows take at least %d bytes, and the limit is %d", size, limit)
	}
	return nil
}

// syntax returns the statement with its positions, which it works out if need be.
func (s *Statement) syntax() syntax.Statement {
	if s.parsed == nil {
		return s.plain.Statement(diag.Source{Name: File, Text: s.text})
	}
	return *s.parsed
}

func (s *Statement) errorf(pos diag.Pos, format string, args ...any) error {
	return s.syntax().Source.Errorf(pos, format, args...)
}

// errorAt gives an error a place in the statement, unless it is nil, has a place, or is no fault of the statement.
func (s *Statement) errorAt(pos diag.Pos, err error) error {
	_, hasPlace := errors.AsType[*diag.Error](err)
	if err == nil || hasPlace || errors.Is(err, errs.ErrClosed) || errors.Is(err, context.Canceled) {
		return err
	}
	return placedError{s.syntax().Source.Errorf(pos, "%v", err), err}
}

// A placedError matches both a [*diag.Error] and its cause.
type placedError struct {
	place *diag.Error
	cause error
}

func (e placedError) Error() string   { return e.place.Error() }
func (e placedError) Unwrap() []error { return []error{e.place, e.cause} }
