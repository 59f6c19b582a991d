package cql

import (
	"context"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/bind"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Resolver evaluates the expressions of ON CONFLICT DO UPDATE. It belongs to one goroutine at a time.
type Resolver struct {
	c              *exec.Context
	held, excluded int // the slots of the two rows' times, which their columns follow
	where          expr.Eval
	evals          []expr.Eval
	results        []tuple.Value
}

// NewResolver plans the clause for a table. Close the resolver after use.
func NewResolver(
	ctx context.Context, src diag.Source, conflict *ast.Conflict, table tuple.Table, params []tuple.Value, now tuple.Time, options Options,
) (*Resolver, error) {
	types := make([]tuple.Type, len(params))
	for i, v := range params {
		types[i] = v.Type()
	}
	p, err := bind.Conflict(options.env(src, nil, types), table, conflict)
	if err != nil {
		return nil, err
	}
	c := exec.NewContext(ctx, p.Query, options.settings(), params)
	c.At(now)
	return &Resolver{c, p.Held, p.Excluded, c.CompileAll(p.Where), c.CompileEach(p.Values), make([]tuple.Value, len(p.Values))}, nil
}

// Resolve returns the values of SET, for the row that the table has and the one that was to be
// inserted, or nil if WHERE does not hold. They are valid until the next call.
func (r *Resolver) Resolve(held, excluded []tuple.Value) ([]tuple.Value, error) {
	copy(r.c.Frame[r.held+1:], held)
	copy(r.c.Frame[r.excluded+1:], excluded)
	if holds, err := r.where(); err != nil || !holds.Bool() {
		return nil, err
	}
	if err := expr.Fill(r.results, r.evals); err != nil {
		return nil, err
	}
	return r.results, r.c.Tick(1)
}

// Close gives back the resolver's memory.
func (r *Resolver) Close() { r.c.Close() }
