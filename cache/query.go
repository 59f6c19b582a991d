package cache

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A Query is a continuous select that is running.
type Query struct {
	running statement.Running
	schema  *tuple.Schema
}

// Name returns the name that [Cache.Status] knows it by.
func (q *Query) Name() string { return q.running.Name() }

// Schema returns the columns of its rows.
func (q *Query) Schema() *tuple.Schema { return q.schema }

// Stop ends the query, and returns once it emits no more. It must not be called from emit.
func (q *Query) Stop() { q.running.Stop() }

// Done returns a channel that is closed once the query has ended.
func (q *Query) Done() <-chan struct{} { return q.running.Done() }

// Err returns what ended the query, such as [ErrClosed]: nil if it runs, was stopped, or its input was closed.
func (q *Query) Err() error { return q.running.Err() }

// StartPlan is [Statement.Start] for a query that has no text, such as the half of one that a
// fleet runs on each partition. Only this module can make a plan, so it is not part of the stable API.
func (c *Cache) StartPlan(ctx context.Context, plan *cql.Query, emit func(*tuple.Batch) error) (*Query, error) {
	running, err := definer{Cache: c}.Start(ctx, statement.Query{Source: strings.Join(plan.Explain(), "\n"), Plan: plan, SkipsBadRows: true}, emit)
	if err != nil {
		return nil, err
	}
	return &Query{running, plan.Schema()}, nil
}

// A query is the [schedule.Task] and the [schedule.WindowTask] that run a continuous query.
type query struct {
	*program
	run     *queryRun
	emit    emitter
	output  *table   // nil unless it is a named stream
	aligner *aligner // nil unless its inputs must be merged by time

	// These are set when it attaches, for its first turn.
	pasts     []past     // nil once it has caught up with them
	watermark tuple.Time // of its inputs

	taken   []uint64   // for each input, the number in its ring of the next row to come
	behind  tuple.Time // It has resumed, and is catching up until its watermark gets here.
	muted   bool       // It is new, and is filling its windows from the pasts.
	repeats position   // Its output up to here is no news. It is zero once that has gone by.

	// These describe the rows in hand, and are zero while it evaluates a slide.
	cause   uint64
	lineage *schedule.Lineage // nil outside a cycle
}

// slideStats is the part of a query's status that concerns its windows.
type slideStats struct {
	windows  []InputWindow
	interval time.Duration
	count    atomic.Int64
	busy     atomic.Int64 // nanoseconds
}

// Start starts a continuous select.
func (d definer) Start(ctx context.Context, spec statement.Query, emit func(*tuple.Batch) error) (statement.Running, error) {
	q := new(query)
	err := d.scheduler.Control(ctx, func() error {
		if err := d.initQuery(q, "", spec, func(all emitter) emitter { return all }, emit); err != nil {
			return err
		}
		return d.launchQuery(q, nil)
	})
	if err != nil {
		return nil, err
	}
	return q.program, nil
}

// Explain implements [statement.Definer].
func (d definer) Explain(name string) ([]string, error) {
	var explain func() []string
	d.mu.Lock()
	if i := slices.IndexFunc(d.queries.running, func(p *program) bool { return d.queries.key(p.name) == d.queries.key(name) }); i >= 0 {
		explain = d.queries.running[i].explain
	}
	d.mu.Unlock()
	if explain == nil {
		return nil, errs.NotFound("running query", name, d.queries.names())
	}
	return explain(), nil
}

// initQuery readies q to run a plan, and to emit the columns that narrow keeps. name is empty unless it is a named stream's.
func (c *Cache) initQuery(q *query, name string, spec statement.Query, narrow func(emitter) emitter, emit emitter) error {
	sources, err := c.catalog.resolveReads(spec.Plan.Reads(spec.Params))
	if err != nil {
		return err
	}
	q.program, q.emit = c.queries.newProgram(name, spec.Source), narrow(emit)
	q.dialect = spec.Dialect
	r := &recipe{catalog: c.catalog, plan: spec.Plan, params: spec.Params, sources: sources, narrow: narrow, maxBytes: c.options.QueryBytes}
	// This trial run finds the mistakes, and describes the query. The real one may have to begin at another time.
	trial := r.newRun(c.life, &q.account, nil, q.filter)
	if err = trial.begin(c.Now()); err == nil {
		r.planned = trial.running.Inputs()
		r.inputs, err = c.resolveInputs(r.planned)
	}
	if err != nil {
		q.account.Close()
		return err
	}
	inputs := topicsOf(r.inputs)
	r.eventTime, r.maxGap = slices.ContainsFunc(inputs, (*schedule.Topic).HasEventTime), c.dispatcher.MaxGap(inputs)
	r.history, r.bounded = trial.running.History()

	q.uses, q.taken = sources.tables(), make([]uint64, len(inputs))
	windows, interval := trial.running.Windows()
	q.slides = &slideStats{interval: interval}
	for _, window := range windows {
		q.slides.windows = append(q.slides.windows, InputWindow(window))
	}
	work := schedule.Spec{
		Task: q, Windows: q, Slide: interval, Since: trial.start.Now, Inputs: inputs, Access: schedule.Access{Reads: topicsOf(newLockSet(q.uses))},
		MaxBacklogBytes: min(spec.MaxLagBytes, c.options.backlogBytes()), MaxStepTime: c.options.QueryTimeout,
		Borrows: !trial.running.KeepsRows() && !r.aligns(),
	}
	if column, value, ok := trial.running.Guard(); ok {
		work.Guard = &schedule.Guard{Column: column, Value: value}
	}
	q.makeWorker(work)

	// Stopping the query must not wait for a long evaluation.
	ctx, interrupt := context.WithCancelCause(context.Background())
	var onBadRow func(error)
	if name != "" || spec.SkipsBadRows {
		onBadRow = q.skipBadRow
	}
	run := r.newRun(ctx, &q.account, onBadRow, q.filter)
	q.run, run.beginsBy, run.waiting.Budget, run.waiting.Kind = run, trial.start.Now, c.memory.budget, accountant.Queries
	run.start.Created, run.shares, q.explain = trial.start.Now, work.Guard == nil, run.explain
	life := q.worker.Life()
	context.AfterFunc(life, func() {
		interrupt(context.Cause(life))
		run.waiting.Close()
	})
	return nil
}

// launchQuery subscribes a query and starts it. It calls prepare in between, unless that is nil. The caller holds the control lock.
func (c *Cache) launchQuery(q *query, prepare func() error) error {
	c.mu.Lock()
	err := c.checkProgramLimit()
	if err == nil {
		q.subscribe()
		if q.output != nil && !q.output.progress.resumed {
			q.output.progress.beginAt(q.run.wanted)
		}
		c.queries.forgetFailure(q.name)
	}
	c.mu.Unlock()
	if err == nil && prepare != nil {
		err = prepare()
	}
	if err != nil {
		q.worker.Abandon(err)
		return err
	}
	if !c.storage.loading() { // Otherwise its first rows wait for the automata that are to read them.
		c.mu.Lock()
		q.worker.Wake()
		c.mu.Unlock()
	}
	q.worker.Start()
	return nil
}

// add counts a slide that began at start and has just ended.
func (s *slideStats) add(start time.Duration) {
	s.count.Add(1)
	s.busy.Add(int64(schedule.Uptime() - start))
}

func (s *slideStats) describe(status *WorkerStatus) {
	status.Windows, status.Slide = slices.Clone(s.windows), s.interval
	status.Slides, status.SlideBusy = s.count.Load(), time.Duration(s.busy.Load())
}
