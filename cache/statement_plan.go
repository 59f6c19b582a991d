package cache

import (
	"errors"
	"slices"

	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// A keptPlan holds for one version of the catalog and one list of parameter types.
type keptPlan struct {
	*cql.Query
	version uint64
	params  []tuple.Type
	namings int // how many times the planner looked for a table
}

// planned returns the statement's last plan if that still holds, or else the one that build makes.
func (s *Statement) planned(params []tuple.Value, build func(tuple.Catalog, []tuple.Type, cql.Options) (*cql.Query, error)) (*keptPlan, error) {
	c := s.cache
	version, last := c.catalogVersion.Load(), s.plan.Load()
	hasType := func(t tuple.Type, v tuple.Value) bool { return v.Type() == t }
	if last != nil && last.version == version && slices.EqualFunc(last.params, params, hasType) {
		return last, nil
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
	if place, ok := errors.AsType[*SourceError](err); ok && catalog.missed {
		return nil, placedError{place, ErrNotFound}
	} else if err != nil {
		return nil, err
	}
	plan := &keptPlan{query, version, types, catalog.asked}
	s.plan.Store(plan)
	return plan, nil
}

// A watchedCatalog notes what the planner asks for.
type watchedCatalog struct {
	tuple.Catalog
	asked  int
	missed bool // it asked for a table that there is not
}

func (c *watchedCatalog) Table(name string) (tuple.Table, bool) {
	table, ok := c.Catalog.Table(name)
	c.asked, c.missed = c.asked+1, c.missed || !ok
	return table, ok
}

// planSelect plans a select, which is continuous if it says so or if it defines a named stream.
func (s *Statement) planSelect(sel *ast.Select, params []tuple.Value, named bool) (*keptPlan, error) {
	return s.planned(params, func(catalog tuple.Catalog, types []tuple.Type, options cql.Options) (*cql.Query, error) {
		options.Continuous = named
		return cql.Plan(s.parsed.Source, sel, catalog, types, options)
	})
}

// planRows plans exprs over the rows of a table that match where or, for the zero table, over one empty row.
func (s *Statement) planRows(table tuple.Table, where ast.Expr, exprs []ast.Expr, params []tuple.Value) (*keptPlan, error) {
	if s.parsed.Continuous {
		return nil, s.errorf(s.parsed.Pos, "a statement that writes cannot have a continuous subquery")
	}
	return s.planned(params, func(catalog tuple.Catalog, types []tuple.Type, options cql.Options) (*cql.Query, error) {
		return cql.PlanRow(s.parsed.Source, exprs, table, where, catalog, types, options)
	})
}

// catalog returns the tables that the statement can name.
func (s *Statement) catalog() tuple.Catalog {
	if s.options.Snapshot != nil {
		return &s.options.Snapshot.tables
	}
	return s.cache
}
