// Package cql plans and runs selects: snapshots with [Query.Run], and continuous queries with [Query.Start].
//
// A statement goes through these packages in turn:
//
//	syntax      text to a tree (package ast)
//	bind        names and types, giving a tree of operators (package plan) and of expressions (package expr)
//	exec        runs the operators once
//	continuous  feeds them from windows, again and again
//
// Packages function and aggregate hold what a query can call.
package cql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/bind"
	"github.com/hwcache/hwcache/internal/lang/cql/continuous"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// defaultMaxBytes is the memory that one run of a query may hold, unless the options say otherwise.
const defaultMaxBytes = 256 << 20

// These types are what a host supplies to a query, and what it gets back for a continuous one.
type (
	Snapshot = exec.Snapshot
	Span     = exec.Span
	Start    = continuous.Start
	Finder   = continuous.Finder
	Running  = continuous.Running
	Shares   = continuous.Shares
	Window   = continuous.Window
)

// Everything returns the span that selects every row.
func Everything() Span { return exec.Everything() }

// Options are the settings of a query.
type Options struct {
	Location *time.Location     // for calendar functions and times that name no zone; nil is local time
	MaxBytes int64              // the memory that one run may hold
	Budget   *accountant.Budget // that all runs share; may be nil

	// AssuredBytes is how much a snapshot may take from the budget, however full that is.
	AssuredBytes int64
	Continuous   bool // the query follows CREATE STREAM name AS

	// Extra functions for queries to call. Each hides all the standard ones of its name.
	Functions  []*function.Scalar
	Aggregates []aggregate.Func

	View        func(ast.Name) (*ast.With, error) // as in [bind.Env]
	OnParamRead func(param int, as tuple.Type)    // likewise

	// CompareStarTimes has DISTINCT and set operations keep the time that * brings, as a query in a format 1 folder may need.
	CompareStarTimes bool

	// Plain turns off every fast path, for tests to compare with.
	Plain bool
}

func (o Options) settings() exec.Settings {
	settings := exec.Settings{Zone: cmp.Or(o.Location, time.Local), MaxBytes: cmp.Or(o.MaxBytes, defaultMaxBytes), Budget: o.Budget, Plain: o.Plain}
	if !o.Continuous {
		settings.AssuredBytes = o.AssuredBytes
	}
	return settings
}

func (o Options) env(src diag.Source, catalog tuple.Catalog, params []tuple.Type) bind.Env {
	return bind.Env{
		Source: src, Catalog: catalog, Params: params, Zone: o.settings().Zone,
		Functions: o.Functions, Aggregates: o.Aggregates, CompareStarTimes: o.CompareStarTimes, View: o.View, OnParamRead: o.OnParamRead,
	}
}

// A Query is a planned select. It does not change, and is safe for concurrent use.
type Query struct {
	plan       *plan.Query
	continuous *continuous.Plan // nil for a snapshot
	tables     []tuple.Table
	keys       [][]*expr.Expr // for each table, the keys of the only rows needed, or nil
	params     []tuple.Type
	settings   exec.Settings
}

// Plan plans a select for parameters of the given types. Its errors are of the type [*diag.Error].
func Plan(src diag.Source, sel *ast.Select, catalog tuple.Catalog, params []tuple.Type, options Options) (*Query, error) {
	p, err := bind.Select(options.env(src, catalog, params), sel)
	if err != nil {
		return nil, err
	}
	return newQuery(p, params, options)
}

// PlanRow plans the expressions of an INSERT, an UPDATE or a DELETE, as a query that yields them for each row
// of a table that meets a condition, which may be nil. The zero Table has one row, with no columns.
func PlanRow(src diag.Source, exprs []ast.Expr, table tuple.Table, where ast.Expr, catalog tuple.Catalog, params []tuple.Type, options Options) (*Query, error) {
	p, err := bind.Rows(options.env(src, catalog, params), table, where, exprs)
	if err != nil {
		return nil, err
	}
	return newQuery(p, params, options)
}

func newQuery(p *plan.Query, params []tuple.Type, options Options) (_ *Query, err error) {
	scans := plan.Scans(p.Root)
	q := &Query{plan: p, tables: plan.Tables(scans), params: slices.Clone(params), settings: options.settings()}
	for _, table := range q.tables {
		q.keys = append(q.keys, plan.SoughtKeys(scans, table))
	}
	if options.Continuous || continuous.Wanted(p) {
		if q.continuous, err = continuous.New(p, options.Plain); err != nil {
			return nil, err
		}
		return q, nil
	}
	for _, scan := range scans {
		if scan.Derived != nil && scan.Derived.Time == nil {
			return nil, p.Source.Errorf(scan.Window.Pos, "in a snapshot the rows of %s have no time, so they take no window; put the window inside it", scan.Table.Name)
		}
	}
	return q, nil
}

// Schema returns the columns of the result.
func (q *Query) Schema() *tuple.Schema { return q.plan.Schema }

// Tables returns the distinct tables and streams that the query reads.
func (q *Query) Tables() []tuple.Table { return q.tables }

// Continuous reports whether the query is one to Start, and not to Run.
func (q *Query) Continuous() bool { return q.continuous != nil }

// Explain returns the plan as lines of text.
func (q *Query) Explain() []string {
	if q.continuous != nil {
		return q.continuous.Explain()
	}
	return plan.Explain(q.plan.Root, nil)
}

// Run emits the result of a snapshot in one or more chunks, each valid during the call.
// Their rows have no time. Once ctx ends, Run soon returns its cause.
func (q *Query) Run(ctx context.Context, snapshot Snapshot, params []tuple.Value, emit func(*tuple.Batch) error) error {
	if q.continuous != nil {
		return errors.New("a continuous query never ends, so it cannot be run for one result")
	}
	if err := cmp.Or(context.Cause(ctx), checkParams(q.params, params)); err != nil {
		return err
	}
	c := exec.NewContext(ctx, q.plan, q.settings, params)
	defer c.Close()
	c.Use(snapshot)
	c.At(snapshot.Now())
	output := c.NewOutput(q.plan, emit)
	if err := c.Build(q.plan.Root, c.Result(), output.Add)(); err != nil {
		return err
	}
	return output.Close()
}

// Start sets a continuous query running.
func (q *Query) Start(start Start) (*Running, error) {
	if q.continuous == nil {
		return nil, errors.New("the query is a snapshot; to make it continuous, give a window a SLIDE or wrap its columns in ISTREAM(...)")
	}
	if err := checkParams(q.params, start.Params); err != nil {
		return nil, err
	}
	return q.continuous.Start(q.settings, start)
}

func checkParams(types []tuple.Type, values []tuple.Value) error {
	if len(values) != len(types) {
		return fmt.Errorf("the statement was planned for %d parameters, but got %d", len(types), len(values))
	}
	for i, v := range values {
		if v.Type() != types[i] {
			return fmt.Errorf("parameter %d was planned as %s, but is %s", i+1, types[i], v.Type())
		}
	}
	return nil
}
