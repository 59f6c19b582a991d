// Package exec runs a plan once, over the tables as they are at one moment.
//
// [Context.Build] turns each node into a [Step] that yields a row by writing it into the
// frame and calling the step after it. Rows are copied only where a node must keep them.
// Steps can run again, and a continuous query does so at each slide, with its windows
// in the place of scans: see [Sources].
//
// A scan reads chunks of rows where they lie, packed or not. A [Selector] filters them, and an
// aggregate or a top-N sort straight over a scan takes whole columns too.
//
// A Context and all that it builds belong to one goroutine at a time. A large
// scan starts more goroutines, each with a Context of its own: see parallel.go.
package exec

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Step processes the row that is in the frame.
type Step func() error

// Settings are the same for every run of a query.
type Settings struct {
	Zone     *time.Location
	MaxBytes int64
	Budget   *accountant.Budget // that the run shares with others; may be nil
	// AssuredBytes is how much a run may take from the budget, however full that is.
	AssuredBytes int64
	// Plain turns off every fast path, for tests to compare with.
	Plain bool
}

// Sources supply the rows of some nodes in place of running them.
type Sources interface {
	// Rows returns the step that yields the rows of n, or nil if n should run as usual.
	Rows(n plan.Node, need expr.Slots, next Step) Step
	// Index returns an index of the rows of n that is always up to date, or nil.
	Index(n plan.Node, keys []*expr.Expr, need expr.Slots) Index
	// Partials returns the states that the lower part of a split aggregate refers to by handle.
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
	// Shared is charged for the run's memory. If it is nil, one is opened when it is needed.
	Shared *accountant.Account
	// While Adapts is set, the filters and joins that are built measure themselves, and are listed in Orders.
	Adapts bool
	Orders []*Order

	query       *plan.Query
	ctx         context.Context
	snapshot    Snapshot
	scans       bool
	ticks       int
	liveIndexes int // how many joins have been built on an index of Sources

	used, maxBytes int64
	allowed        int64 // how far used may grow before Shared is asked again
	assured        int64
	budget         *accountant.Budget
	scanDepth      int     // counts the scans that are under way
	bufferBytes    int64   // what its scans keep for their work on chunks
	buffers        Account // the part of that which counts
	maxRowBytes    int64
	calls          Account // the memory that scalar functions hold
	watched        []Step

	// These counters tell a step when a cached result is out of date.
	evaluations, snapshots int64
}

// NewContext begins a run, which ends with an error once ctx does.
func NewContext(ctx context.Context, query *plan.Query, settings Settings, params []tuple.Value) *Context {
	c := &Context{query: query, ctx: ctx, maxBytes: settings.MaxBytes, assured: settings.AssuredBytes, maxRowBytes: min(maxRowBytes, settings.MaxBytes)}
	c.Compiler = expr.Compiler{
		Env: function.Env{Zone: settings.Zone, Review: c.review}, Source: query.Source, Plain: settings.Plain,
		Frame: make([]tuple.Value, query.Slots), Subquery: c.subquery,
	}
	c.calls.c, c.buffers.c, c.budget, c.allowed = c, c, settings.Budget, min(unsharedBytes, c.maxBytes)
	copy(c.Frame[expr.NowSlot+1:], params)
	return c
}

// At sets the time of the evaluation, and tells the steps that windows may have changed.
func (c *Context) At(now tuple.Time) {
	c.Frame[expr.NowSlot] = tuple.TstampValue(now)
	c.evaluations++
}

// Use sets the tables to scan. Indexes built on them are kept until it is given a different snapshot.
func (c *Context) Use(snapshot Snapshot) {
	if snapshot != c.snapshot {
		c.snapshot = snapshot
		c.TablesChanged()
	}
}

// WindowsChanged tells the steps that what they have cached of the streams is out of date.
func (c *Context) WindowsChanged() { c.evaluations++ }

// TablesChanged is like [Context.WindowsChanged], for all that they have cached.
func (c *Context) TablesChanged() {
	c.snapshots++
	c.evaluations++
}

// ScansTables reports whether any step that has been built needs [Context.Use].
func (c *Context) ScansTables() bool { return c.scans }

// Build returns the step that calls next for each row of n, with at least the slots in need filled.
func (c *Context) Build(n plan.Node, need expr.Slots, next Step) Step {
	if step := c.supplied(n, need, next); step != nil {
		return step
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
		return c.join(n, need, next, new(star))
	case *plan.Aggregate:
		return c.aggregate(n, need, next)
	case *plan.Sort:
		return c.sort(n, need, next)
	case *plan.Limit:
		return c.limit(n, need, next)
	case *plan.Combine:
		return c.combine(n, next)
	case *plan.Over:
		return c.over(n, need, next)
	case *plan.Ordered:
		return c.ordered(n, need, next)
	default:
		panic(fmt.Sprintf("exec: unknown node %T", n))
	}
}

// supplied is like Build, but returns nil unless the node's rows come from c.Sources.
func (c *Context) supplied(n plan.Node, need expr.Slots, next Step) Step {
	if c.Sources == nil {
		return nil
	}
	return c.Sources.Rows(n, need, next)
}

// when returns the step that goes on to next if all the conditions are true.
func (c *Context) when(conditions []*expr.Expr, next Step) Step {
	if len(conditions) == 0 {
		return next
	}
	test := c.CompileAll(conditions)
	return func() error {
		if holds, err := test(); err != nil || !holds.Bool() {
			return c.Skip(err)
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
	return c.Build(n.Input, need.With(expr.Reads(values...)), c.Assign(plan.Targets(wanted), values, next))
}

// Assign returns the step that puts values in slots, and goes on to next.
func (c *Context) Assign(slots []int, values []*expr.Expr, next Step) Step {
	evals, frame := c.CompileEach(values), c.Frame
	return func() (err error) {
		for i, eval := range evals {
			if frame[slots[i]], err = eval(); err != nil {
				return c.Skip(err)
			}
		}
		return next()
	}
}

// Tick counts rows that were handled, and periodically returns an error if the run is cancelled.
func (c *Context) Tick(rows int) error {
	c.ticks += rows
	if c.ticks < ticksPerCheck {
		return nil
	}
	c.ticks = 0
	return context.Cause(c.ctx)
}

// Watch registers a step that updates an account. Its owner calls it after each chunk of
// rows, and the context calls it sooner if the rows hold much text.
func (c *Context) Watch(charge Step) { c.watched = append(c.watched, charge) }

func (c *Context) review(int64) error {
	return cmp.Or(context.Cause(c.ctx), c.calls.Set(c.Held), sequence(c.watched...)())
}

// tooLong returns the error for a row or a key with too much text to copy. Its parts
// may all be the same long string, so no account has counted them.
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
	a.held = bytes
	if a.c.used > a.c.allowed {
		return a.c.makeRoom()
	}
	return nil
}

// makeRoom fails if the run may not hold what it does.
func (c *Context) makeRoom() error {
	if c.used > c.maxBytes {
		return c.tooBig()
	}
	if c.Shared == nil {
		c.Shared = &accountant.Account{Budget: c.budget, Kind: accountant.Queries}
	}
	if c.used <= c.assured {
		c.allowed = min(c.Shared.Force(c.used), c.maxBytes)
		return nil
	}
	granted, err := c.Shared.Resize(c.used)
	c.allowed = min(granted, c.maxBytes)
	return err
}

// Trim gives back to the budget much memory that the run no longer holds.
func (c *Context) Trim() {
	if c.used < c.allowed/2-unsharedBytes {
		c.allowed = min(c.Shared.Force(c.used), c.maxBytes)
	}
}

// Close gives back all of the run's memory.
func (c *Context) Close() {
	if c.Shared != nil {
		c.Shared.Close()
	}
}

func (c *Context) tooBig() error {
	return c.Source.Errorf(c.query.Pos, "the query needs %d bytes of memory, and the limit is %d; narrow its window, or keep fewer groups or rows", c.used, c.maxBytes)
}

// A freshness tells a step whether its cached result of a node is still valid.
type freshness struct {
	changes *int64
	seen    int64
}

func (c *Context) freshnessOf(n plan.Node) freshness {
	if plan.ReadsStream(n) || plan.ReadsClock(n) {
		return freshness{&c.evaluations, -1}
	}
	return freshness{&c.snapshots, -1}
}

func (f *freshness) stale() bool { return f.seen != *f.changes }
func (f *freshness) renew()      { f.seen = *f.changes }
