// Package exec runs a plan once, over the tables as they are at one moment.
//
// [Context.Build] turns each node into a [Step] that yields a row by writing it into the
// frame and calling the step after it. Rows are copied only where a node must keep them.
// Scans filter a chunk of rows at a time, and an aggregate straight over a scan takes
// whole columns. Steps can run again, and a continuous query does so at each slide,
// with its windows in the place of scans: see [Sources].
//
// A Context and all that it builds belong to one goroutine at a time.
package exec

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Step does its part for the row that is in the frame.
type Step func() error

// Settings are the same for every run of a query.
type Settings struct {
	Zone     *time.Location
	MaxBytes int64
	// Plain turns off every fast path, for tests to compare with.
	Plain bool
}

// Sources supply the rows of some nodes in place of running them.
type Sources interface {
	// Rows returns the step that yields the rows of n, or nil if n should run as usual.
	Rows(n plan.Node, need expr.Slots, next Step) Step
	// Index returns an index of the rows of n that is always up to date, or nil.
	Index(n plan.Node, keys []*expr.Expr, need expr.Slots) Index
	// Partials returns the states behind the handles that the lower part of an aggregate yields.
	Partials(lower *plan.Aggregate) Partials
}

// Partials are the states of an aggregate's groups.
type Partials interface {
	// MergeInto merges one call's state for a group into a cell of to.
	MergeInto(to aggregate.States, cell, call, group int)
}

// A Context is one run of a query.
type Context struct {
	expr.Compiler
	Sources Sources // may be nil

	query    *plan.Query
	ctx      context.Context
	snapshot Snapshot
	scans    bool
	ticks    int

	used, maxBytes int64
	maxRowBytes    int64
	calls          Account // what the functions hold
	watched        []Step

	// These count the changes that make what a step has kept out of date.
	moments, snapshots int64
}

// NewContext begins a run, which ends with an error once ctx does.
func NewContext(ctx context.Context, query *plan.Query, settings Settings, params []tuple.Value) *Context {
	c := &Context{query: query, ctx: ctx, maxBytes: settings.MaxBytes, maxRowBytes: min(maxRowBytes, settings.MaxBytes)}
	c.Compiler = expr.Compiler{
		Env: function.Env{Zone: settings.Zone, Review: c.review}, Source: query.Source, Plain: settings.Plain,
		Frame: make([]tuple.Value, query.Slots), Subquery: c.subquery,
	}
	c.calls.c = c
	copy(c.Frame[expr.NowSlot+1:], params)
	return c
}

// At sets the time of the evaluation, and tells the steps that windows may have changed.
func (c *Context) At(now tuple.Time) {
	c.Frame[expr.NowSlot] = tuple.TstampValue(now)
	c.moments++
}

// Use sets the tables to scan. Indexes of them last for as long as it is given the same snapshot.
func (c *Context) Use(snapshot Snapshot) {
	if snapshot != c.snapshot {
		c.snapshot = snapshot
		c.snapshots++
		c.moments++
	}
}

// ScansTables reports whether any step that has been built needs [Context.Use].
func (c *Context) ScansTables() bool { return c.scans }

// Build returns the step that calls next for each row of n, with at least the slots in need filled.
func (c *Context) Build(n plan.Node, need expr.Slots, next Step) Step {
	if c.Sources != nil {
		if step := c.Sources.Rows(n, need, next); step != nil {
			return step
		}
	}
	switch n := n.(type) {
	case *plan.Unit:
		return next
	case *plan.Scan:
		return c.scan(n, need, next)
	case *plan.Filter:
		return c.Build(n.Input, need.With(expr.Reads(n.Conditions...)), c.when(n.Conditions, next))
	case *plan.Project:
		return c.project(n, need, next)
	case *plan.Join:
		return c.join(n, need, next)
	case *plan.Aggregate:
		return c.aggregate(n, need, next)
	case *plan.Sort:
		return c.sort(n, need, next)
	case *plan.Limit:
		return c.limit(n, need, next)
	case *plan.Combine:
		return c.combine(n, next)
	default:
		panic(fmt.Sprintf("exec: unknown node %T", n))
	}
}

// when returns the step that goes on to next if all the conditions are true.
func (c *Context) when(conditions []*expr.Expr, next Step) Step {
	if len(conditions) == 0 {
		return next
	}
	test := c.CompileAll(conditions)
	return func() error {
		if holds, err := test(); err != nil || !holds.Bool() {
			return err
		}
		return next()
	}
}

func (c *Context) project(n *plan.Project, need expr.Slots, next Step) Step {
	var wanted []plan.Assignment
	for _, column := range n.Columns {
		if need.Has(column.Slot) {
			wanted = append(wanted, column)
		}
	}
	values := plan.Values(wanted)
	return c.Build(n.Input, need.With(expr.Reads(values...)), c.assign(plan.Targets(wanted), values, next))
}

func (c *Context) assign(slots []int, values []*expr.Expr, next Step) Step {
	evals, frame := c.CompileEach(values), c.Frame
	return func() (err error) {
		for i, eval := range evals {
			if frame[slots[i]], err = eval(); err != nil {
				return err
			}
		}
		return next()
	}
}

// Tick counts the handling of some rows, and now and then reports whether the run is cancelled.
func (c *Context) Tick(rows int) error {
	if c.ticks += rows; c.ticks < ticksPerCheck {
		return nil
	}
	c.ticks = 0
	return context.Cause(c.ctx)
}

// Watch takes the step that brings an account up to date, from one who calls it only after
// each chunk of rows. The context calls it sooner when the rows have much text.
func (c *Context) Watch(charge Step) { c.watched = append(c.watched, charge) }

func (c *Context) review(int64) error {
	return cmp.Or(context.Cause(c.ctx), c.calls.Set(c.Held), inTurn(c.watched...)())
}

// tooLong refuses to copy a row or a key, each of whose parts may be the same long string.
func (c *Context) tooLong(what string, text int64) error {
	return c.Source.Errorf(c.query.Pos, "%s has %d bytes of text, and the limit is %d", what, text, c.maxRowBytes)
}

// Bytes returns the memory that the run holds.
func (c *Context) Bytes() int64 { return c.used - c.calls.held + c.Held }

// An Account is the memory that one step holds.
type Account struct {
	c    *Context
	held int64
}

// NewAccount returns an account that counts toward the run's limit.
func (c *Context) NewAccount() *Account { return &Account{c: c} }

// Set records what the step now holds, and fails if the run then holds too much.
func (a *Account) Set(bytes int64) error {
	a.c.used += bytes - a.held
	if a.held = bytes; a.c.used > a.c.maxBytes {
		return a.c.tooBig()
	}
	return nil
}

func (c *Context) tooBig() error {
	return c.Source.Errorf(c.query.Pos, "the query needs %d bytes of memory, and the limit is %d; narrow its window, or keep fewer groups or rows", c.used, c.maxBytes)
}

// A freshness tells a step whether what it kept from a node is still that node's result.
type freshness struct {
	changes *int64
	seen    int64
}

func (c *Context) freshnessOf(n plan.Node) freshness {
	if plan.ReadsStream(n) || plan.ReadsClock(n) {
		return freshness{&c.moments, -1}
	}
	return freshness{&c.snapshots, -1}
}

func (f *freshness) stale() bool { return f.seen != *f.changes }
func (f *freshness) renew()      { f.seen = *f.changes }
