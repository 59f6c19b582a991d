package statement

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Query is a continuous query for the cache to start.
type Query struct {
	Source  string         // the whole statement
	Dialect syntax.Dialect // of Source
	Plan    *cql.Query
	Params  []tuple.Value

	// If MaxLagBytes is positive, no writer waits for the query, and it fails when it falls further behind than that.
	MaxLagBytes int64
	// SkipsBadRows has it count a row whose expressions fail, and go on. A named stream always does.
	SkipsBadRows bool
}

// A Running is a continuous query that the cache has started.
type Running interface {
	Name() string
	Stop()
	Done() <-chan struct{}
	Err() error
}

// A Stream is a named stream for the cache to create.
type Stream struct {
	Query
	Table   tuple.Table
	Options ast.Options
	Replace bool // It takes the place of any named stream with its name.

	columns []int // for each column of the table, its index in the query's result
}

// Start starts a continuous select, and also returns its columns.
func (s *Statement) Start(ctx context.Context, params []tuple.Value, emit func(*tuple.Batch) error) (Running, *tuple.Schema, error) {
	if err := s.checkCall(params); err != nil {
		return nil, nil, err
	}
	if !s.Continuous() {
		return nil, nil, s.errorf(s.syntax().Pos, "only a continuous select can be started: give a window a SLIDE, or wrap the columns in ISTREAM(...)")
	}
	if emit == nil {
		return nil, nil, errors.New("a continuous select needs an emit function; to keep its rows instead, use CREATE STREAM ... AS")
	}
	plan, err := s.planSelect(s.parsed.Tree.(*ast.Select), params, false)
	if err != nil {
		return nil, nil, err
	}
	running, err := s.definer.Start(ctx, s.newQuery(plan, params), emit)
	return running, plan.Schema(), s.errorAt(s.parsed.Pos, err)
}

func (s *Statement) newQuery(plan *cql.Query, params []tuple.Value) Query {
	return Query{
		Source: strings.Clone(s.parsed.Text), Dialect: s.parsed.Dialect,
		Plan: plan, Params: slices.Clone(params), MaxLagBytes: max(s.options.LagBytes, 0),
	}
}

func (s *Statement) createStream(ctx context.Context, create *ast.CreateStream) error {
	if s.Params() > 0 {
		return errors.New("a named stream is kept as its text, so it cannot have parameters")
	}
	plan, err := s.planSelect(create.Select, nil, true)
	if err != nil {
		return err
	}
	kept := cql.StreamColumns(create.Select, plan.Schema())
	if create.Columns != nil && len(create.Columns) != len(kept) {
		return s.errorf(create.Columns[0].Pos, "the stream names %s, but its query has %d", diag.Count(len(create.Columns), "column"), len(kept))
	}
	columns := make([]tuple.Column, len(kept))
	for i, index := range kept {
		columns[i] = plan.Schema().Column(index)
		if create.Columns != nil {
			columns[i].Name = create.Columns[i].Text
		}
		if name := columns[i].Name; tuple.NamesRowTime(name) {
			return s.errorf(create.Name.Pos, "the rows of %s have a %s of their own; leave that column out, or rename it with AS", create.Name.Text, name)
		}
	}
	table := tuple.Table{Name: strings.Clone(create.Name.Text), Schema: tuple.NewSchema(columns...)}
	return s.definer.CreateStream(ctx, Stream{s.newQuery(plan, nil), table, withoutPlace(create.Options), create.Replace, kept})
}

// Emit returns the function that takes the query's rows, and passes the table's columns of them to publish.
func (s Stream) Emit(publish func(*tuple.Batch) error) func(*tuple.Batch) error {
	if len(s.columns) == s.Plan.Schema().Len() {
		return publish
	}
	narrow, all := tuple.NewBatch(s.Table.Schema), []int32(nil)
	return func(rows *tuple.Batch) error {
		for len(all) < rows.Len() {
			all = append(all, int32(len(all)))
		}
		narrow.Project(rows, all[:rows.Len()], s.columns)
		defer narrow.Project(rows, nil, nil) // That lets go of the text.
		return publish(narrow)
	}
}
