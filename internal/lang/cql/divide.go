package cql

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/bind"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/cql/split"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Division says how to run a continuous query on partitions.
type Division struct {
	split.Analysis
	Whole *Query
	// If there is a cut, each partition runs Partial in place of Whole. Combining takes all
	// their rows as its one input, and produces what Whole would have.
	Partial, Combining *Query
}

// Divide plans the select of a named stream for partitioned tables, or says why that cannot be done.
func Divide(src diag.Source, sel *ast.Select, catalog tuple.Catalog, place func(tuple.Table) split.Placement, options Options) (d Division, err error) {
	options.Continuous = true
	if d.Whole, err = Plan(src, sel, catalog, nil, options); err != nil {
		return d, err
	}
	// Making a plan continuous rewrites it, so each half is bound separately.
	half := func(shape func(split.Analysis, *plan.Query) error) (*Query, error) {
		p, err := bind.Select(options.env(src, catalog, nil), sel)
		if err != nil {
			return nil, err
		}
		if d.Analysis, err = split.Analyse(p, place); err != nil || d.Cut == nil {
			return nil, err
		}
		if err := shape(d.Analysis, p); err != nil {
			return nil, err
		}
		return newQuery(p, nil, options)
	}
	d.Partial, err = half(split.Analysis.Lower)
	if d.Partial == nil {
		return d, err
	}
	d.Combining, err = half(func(a split.Analysis, p *plan.Query) error {
		a.Upper(p)
		return nil
	})
	return d, err
}
