package cache

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Start starts a statement that is [Statement.Continuous], and passes its rows to
// emit as they come. A batch is valid during the call. While emit blocks the query
// lags, and in the end writers wait for it. An error from emit ends the query.
// ctx bounds only the start: the query runs until [Query.Stop].
func (s *Statement) Start(ctx context.Context, params []tuple.Value, emit func(*tuple.Batch) error) (*Query, error) {
	if err := s.checkCall(params); err != nil {
		return nil, err
	}
	if !s.Continuous() {
		return nil, s.errorf(s.syntax().Pos, "only a continuous select can be started: give a window a SLIDE, or wrap the columns in ISTREAM(...)")
	}
	if emit == nil {
		return nil, errors.New("a continuous select needs an emit function; to keep its rows instead, use CREATE STREAM ... AS")
	}
	query, err := s.planSelect(s.parsed.Tree.(*ast.Select), params, false)
	if err != nil {
		return nil, err
	}
	spec := s.specOf(query.Query, params)
	spec.emit = emit
	started, err := s.cache.startQuery(ctx, spec)
	return started, s.placed(s.parsed.Pos, err)
}

func (s *Statement) createStream(ctx context.Context, create *ast.CreateStream) error {
	if s.Params() > 0 {
		return errors.New("a named stream is kept as its text, so it cannot have parameters")
	}
	query, err := s.planSelect(create.Select, nil, true)
	if err != nil {
		return err
	}
	spec := s.specOf(query.Query, nil)
	spec.stream, spec.options = strings.Clone(create.Name.Text), optionsOf(create.Options)
	if spec.provided, spec.restored = s.provided, s.stored != nil; spec.restored {
		spec.options = s.stored.over(spec.options) // it may have been altered since
	}
	kept := streamColumns(create.Select, query.Schema())
	if create.Columns != nil && len(create.Columns) != len(kept) {
		return s.errorf(create.Columns[0].Pos, "the stream names %s, but its query has %d", diag.Count(len(create.Columns), "column"), len(kept))
	}
	columns := make([]tuple.Column, len(kept))
	for i, index := range kept {
		if columns[i] = query.Schema().Column(index); create.Columns != nil {
			columns[i].Name = create.Columns[i].Text
		}
		if name := columns[i].Name; namesRowTime(name) {
			return s.errorf(create.Name.Pos, "the rows of %s have a %s of their own; leave that column out, or rename it with AS", create.Name.Text, name)
		}
	}
	spec.schema = tuple.NewSchema(columns...)
	if start := spec.start; len(kept) < query.Schema().Len() {
		spec.start = func(host cql.Start) (*cql.Running, error) {
			host.Emit = narrowing(spec.schema, kept, host.Emit)
			return start(host)
		}
	}
	_, err = s.cache.startQuery(ctx, spec)
	return err
}

// streamColumns returns the indexes of the columns that a named stream keeps. Its
// rows have a time of their own, so that leaves out the one that a star brings.
func streamColumns(sel *ast.Select, schema *tuple.Schema) (kept []int) {
	starred := hasStar(sel)
	for i, column := range schema.Columns() {
		if !starred || column.Name != "timestamp" {
			kept = append(kept, i)
		}
	}
	return kept
}

func hasStar(body ast.Body) bool {
	switch body := body.(type) {
	case *ast.Select:
		return hasStar(body.Body)
	case *ast.Compound:
		return hasStar(body.Left)
	default:
		return slices.ContainsFunc(body.(*ast.Core).Items, func(item ast.Item) bool { return item.Expr == nil })
	}
}

// narrowing returns an emit that passes on only some columns of each row.
func narrowing(schema *tuple.Schema, kept []int, emit func(*tuple.Batch) error) func(*tuple.Batch) error {
	narrow := tuple.NewBatch(schema)
	return func(rows *tuple.Batch) error {
		narrow.Reset()
		narrow.Extend(rows.Len())
		for row := range rows.Len() {
			narrow.SetTime(row, rows.Time(row))
			for i, index := range kept {
				narrow.Set(row, i, rows.Value(row, index))
			}
		}
		return emit(narrow)
	}
}

func (s *Statement) specOf(query *cql.Query, params []tuple.Value) querySpec {
	params = slices.Clone(params)
	return querySpec{
		source:   strings.Clone(s.parsed.Text),
		schema:   query.Schema(),
		tables:   query.Tables(),
		patience: max(s.options.LagBytes, 0),
		start: func(start cql.Start) (*cql.Running, error) {
			start.Params = params
			return query.Start(start)
		},
	}
}
