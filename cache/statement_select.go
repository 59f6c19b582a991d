package cache

import (
	"cmp"
	"context"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

func (s *Statement) query(ctx context.Context, sel *ast.Select, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	query, err := s.planSelect(sel, params, false)
	if err != nil {
		return Result{}, err
	}
	if query.Continuous() {
		return Result{}, s.errorf(sel.Pos, "this select is continuous, so it has no one result: watch it, or name it with CREATE STREAM ... AS")
	}
	return s.runNow(ctx, query, sel, params, emit)
}

// runNow runs a query on the tables as they are. sel is nil unless it is that of a select.
func (s *Statement) runNow(ctx context.Context, query *keptPlan, sel *ast.Select, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	view, err := s.view(query, sel, params)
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
	result, err := s.runNow(ctx, query, nil, params, func(rows *tuple.Batch) error {
		if rows.Len() > 0 {
			values = rows.Values(0, nil)
		}
		return nil
	})
	return values, result.Warnings, err
}

// view returns the rows for one run of a query.
func (s *Statement) view(query *keptPlan, sel *ast.Select, params []tuple.Value) (*queryView, error) {
	if snapshot := s.options.Snapshot; snapshot != nil {
		return snapshot.tables.view(query.Tables()), nil
	}
	if key, ok := selectedKey(sel, query, params); ok {
		return s.cache.viewOne(query.Tables(), key)
	}
	return s.cache.view(query.Tables())
}
