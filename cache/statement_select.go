package cache

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// A keptPlan holds for one version of the catalog and one list of parameter types.
type keptPlan struct {
	version uint64
	params  []tuple.Type
	query   *cql.Query
}

// planned returns the statement's last plan if that still holds, or else the one that build makes.
func (s *Statement) planned(params []tuple.Value, build func(tuple.Catalog, []tuple.Type, cql.Options) (*cql.Query, error)) (*cql.Query, error) {
	c := s.cache
	version, last := c.catalogVersion.Load(), s.plan.Load()
	hasType := func(t tuple.Type, v tuple.Value) bool { return v.Type() == t }
	if last != nil && last.version == version && slices.EqualFunc(last.params, params, hasType) {
		return last.query, nil
	}
	types := make([]tuple.Type, len(params))
	for i, param := range params {
		types[i] = param.Type()
	}
	catalog := watchedCatalog{Catalog: s.catalog()}
	query, err := build(&catalog, types, cql.Options{
		Location: c.options.Location, MaxBytes: s.queryBytes(),
		Functions: c.extensions.functions, Aggregates: c.extensions.aggregates,
	})
	if err == nil {
		s.plan.Store(&keptPlan{version, types, query})
	} else if place, ok := errors.AsType[*SourceError](err); ok && catalog.missed {
		err = placedError{place, ErrNotFound}
	}
	return query, err
}

// A watchedCatalog notes whether the planner has asked for a table that there is not.
type watchedCatalog struct {
	tuple.Catalog
	missed bool
}

func (c *watchedCatalog) Table(name string) (tuple.Table, bool) {
	table, ok := c.Catalog.Table(name)
	c.missed = c.missed || !ok
	return table, ok
}

// planSelect plans a select, which is continuous if it says so or if it defines a named stream.
func (s *Statement) planSelect(sel *ast.Select, params []tuple.Value, named bool) (*cql.Query, error) {
	return s.planned(params, func(catalog tuple.Catalog, types []tuple.Type, options cql.Options) (*cql.Query, error) {
		options.Continuous = named
		return cql.Plan(s.parsed.Source, sel, catalog, types, options)
	})
}

// planRows plans exprs over the rows of a table that match where or, for the zero table, over one empty row.
func (s *Statement) planRows(table tuple.Table, where ast.Expr, exprs []ast.Expr, params []tuple.Value) (*cql.Query, error) {
	if s.parsed.Continuous {
		return nil, s.errorf(s.parsed.Pos, "a statement that writes cannot have a continuous subquery")
	}
	return s.planned(params, func(catalog tuple.Catalog, types []tuple.Type, options cql.Options) (*cql.Query, error) {
		return cql.PlanRow(s.parsed.Source, exprs, table, where, catalog, types, options)
	})
}

func (s *Statement) query(ctx context.Context, sel *ast.Select, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	query, err := s.planSelect(sel, params, false)
	if err != nil {
		return Result{}, err
	}
	if query.Continuous() {
		return Result{}, s.errorf(sel.Pos, "this select is continuous, so it has no one result: watch it, or name it with CREATE STREAM ... AS")
	}
	return s.runNow(ctx, query, params, emit)
}

// runNow runs a query on the tables as they are.
func (s *Statement) runNow(ctx context.Context, query *cql.Query, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	view, err := s.view(query.Tables())
	if err != nil {
		return Result{}, s.placed(s.parsed.Pos, err)
	}
	ctx, limit := s.cache.limitTime(ctx)
	defer limit.release()
	var refused error
	err = query.Run(ctx, view, params, func(chunk *tuple.Batch) error {
		defer limit.resume(limit.pause()) // a slow reader is no slow query
		refused = emit(chunk)
		return refused
	})
	if err != nil {
		return Result{}, cmp.Or(refused, s.placed(s.parsed.Pos, err))
	}
	return Result{Time: view.now, Warnings: view.warnings}, nil
}

// evaluate returns the values of expressions that read no row.
func (s *Statement) evaluate(ctx context.Context, exprs []ast.Expr, params []tuple.Value) (values []tuple.Value, warnings []string, err error) {
	query, err := s.planRows(tuple.Table{}, nil, exprs, params)
	if err != nil {
		return nil, nil, err
	}
	result, err := s.runNow(ctx, query, params, func(rows *tuple.Batch) error {
		if rows.Len() > 0 {
			values = rows.Values(0, nil)
		}
		return nil
	})
	return values, result.Warnings, err
}

// catalog returns the tables that the statement can name.
func (s *Statement) catalog() tuple.Catalog {
	if s.options.Snapshot != nil {
		return &s.options.Snapshot.tables
	}
	return s.cache
}

// view returns the rows for one run of a query that was planned for these tables.
func (s *Statement) view(definitions []tuple.Table) (*queryView, error) {
	if s.options.Snapshot == nil {
		return s.cache.view(definitions)
	}
	frozen := &s.options.Snapshot.tables
	view := &queryView{now: frozen.now, status: &frozen.status}
	for _, definition := range definitions {
		if t, ok := frozen.tables[strings.ToLower(definition.Name)]; ok {
			view.tables = append(view.tables, t)
		}
	}
	return view, nil
}
