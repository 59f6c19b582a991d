package statement

import (
	"errors"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A cachedPlan holds for one version of the catalog and one list of parameter types.
type cachedPlan struct {
	query   *cql.Query
	version uint64
	params  []tuple.Type
}

// adminAssuredBytes is enough for the household's commands, which must work whatever readers and automata hold.
const adminAssuredBytes = 1 << 20

// A planFunc makes a statement's plan.
type planFunc func(tuple.Catalog, []tuple.Type, cql.Options) (*cql.Query, error)

// planSelect plans a select. It is continuous if it says so, or if it defines a named stream.
func (s *Statement) planSelect(sel *ast.Select, params []tuple.Value, definesStream bool) (*cql.Query, error) {
	return s.planWith(params, func(catalog tuple.Catalog, types []tuple.Type, options cql.Options) (*cql.Query, error) {
		options.Continuous = definesStream
		if definesStream {
			catalog = s.definer.Known(catalog)
		}
		query, err := cql.Plan(s.parsed.Source, sel, catalog, types, options)
		if err != nil && definesStream && s.definer.Restores() {
			// A query that an earlier release stored may use the time of a row that has passed through DISTINCT or a set operation.
			options.CompareStarTimes = true
			return cql.Plan(s.parsed.Source, sel, catalog, types, options)
		}
		return query, err
	})
}

// planRows plans exprs over the rows of a table that match where. The zero table has one row, with no columns.
func (s *Statement) planRows(table tuple.Table, where ast.Expr, exprs []ast.Expr, params []tuple.Value) (*cql.Query, error) {
	if s.parsed.Continuous {
		return nil, s.errorf(s.parsed.Pos, "a statement that writes cannot have a continuous subquery")
	}
	return s.planWith(params, func(catalog tuple.Catalog, types []tuple.Type, options cql.Options) (*cql.Query, error) {
		return cql.PlanRow(s.parsed.Source, exprs, table, where, catalog, types, options)
	})
}

// planWith returns the statement's last plan if that still holds, and otherwise the one that build makes.
func (s *Statement) planWith(params []tuple.Value, build planFunc) (*cql.Query, error) {
	version, last := s.engine.env.Tables.Version(), s.plan.Load()
	hasType := func(t tuple.Type, v tuple.Value) bool { return v.Type() == t }
	if last != nil && last.version == version && slices.EqualFunc(last.params, params, hasType) {
		return last.query, nil
	}
	types := make([]tuple.Type, len(params))
	for i, param := range params {
		types[i] = param.Type()
	}
	catalog, options := watchedCatalog{Catalog: s.reader()}, s.engine.env.Planning
	options.MaxBytes, options.OnParamRead = s.maxBytes(), s.onParamRead
	if s.options.QueryBytes == 0 && !s.parsed.Continuous {
		options.AssuredBytes = adminAssuredBytes
	}
	query, err := build(&catalog, types, options)
	if place, ok := errors.AsType[*diag.Error](err); ok && catalog.missed {
		return nil, placedError{place, errs.ErrNotFound}
	} else if err != nil {
		return nil, err
	}
	s.plan.Store(&cachedPlan{query, version, types})
	return query, nil
}

// A watchedCatalog notes whether the planner has asked for a table that does not exist.
type watchedCatalog struct {
	tuple.Catalog
	missed bool
}

func (c *watchedCatalog) Table(name string) (tuple.Table, bool) {
	table, ok := c.Catalog.Table(name)
	c.missed = c.missed || !ok
	return table, ok
}
