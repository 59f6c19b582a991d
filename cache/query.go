package cache

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/spin"
	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A querySpec is a continuous query to start: a select that has emit, or a named stream.
type querySpec struct {
	source string // the whole statement
	schema *tuple.Schema
	tables []tuple.Table
	start  func(cql.Start) (*cql.Running, error)

	emit     func(*tuple.Batch) error
	patience int64 // as a worker's

	provided bool // the stream is not stored
	restored bool // because it is on disk already
	stream   string
	options  streamOptions
}

// A Query is a continuous select that is running.
type Query struct {
	worker *worker
	schema *tuple.Schema
}

// Name returns the name that [Cache.Status] knows it by.
func (q *Query) Name() string { return q.worker.name }

// Schema returns the columns of its rows.
func (q *Query) Schema() *tuple.Schema { return q.schema }

// Stop ends the query, and returns once it emits no more. It must not be called from emit.
func (q *Query) Stop() { q.worker.dismiss() }

// Done returns a channel that is closed once the query has ended.
func (q *Query) Done() <-chan struct{} { return q.worker.done }

// Err returns what ended the query, such as [ErrClosed]: nil if it runs, was stopped, or its input was closed.
func (q *Query) Err() error { return q.worker.err() }

// A query is the task of running a continuous query.
type query struct {
	*worker
	running *cql.Running
	output  *table   // of a named stream
	origin  *lineage // of the row in hand, in a circle

	// For Status.
	extents   []InputWindow
	slide     time.Duration
	slides    atomic.Int64
	slideBusy atomic.Int64 // nanoseconds
}

// startQuery starts a continuous select, or makes a named stream.
func (c *Cache) startQuery(ctx context.Context, spec querySpec) (started *Query, err error) {
	err = c.controlled(ctx, func() error {
		q, err := c.newQuery(spec)
		if err != nil {
			return err
		}
		started = &Query{q.worker, spec.schema}
		if spec.stream == "" {
			return q.launch()
		}
		return q.launchStream(spec)
	})
	if err != nil {
		return nil, err
	}
	return started, nil
}

func (c *Cache) newQuery(spec querySpec) (*query, error) {
	used, err := c.resolveStored(spec.tables)
	if err != nil {
		return nil, err
	}
	q, reads := &query{}, newLockSet(used)
	emit, maxGap, now := spec.emit, maxWallGap, c.Now()
	if spec.stream != "" {
		emit = q.publish
	}
	if c.options.Replay {
		maxGap = maxReplayGap
	}
	ctx, interrupt := context.WithCancelCause(context.Background())
	var inputs []*table
	start := cql.Start{Context: ctx, Now: now, MaxGap: maxGap, Tables: c.follow(reads), Finder: c.finder, Emit: emit}
	if slices.ContainsFunc(spec.tables, isStatusTable) {
		start.Tables, start.Finder = c.followStatus(start.Tables), nil
	}
	q.running, err = spec.start(start)
	if err == nil {
		inputs, err = c.resolve(q.running.Inputs())
	}
	if err != nil {
		interrupt(err)
		return nil, err
	}
	var only *guard
	if column, value, ok := q.running.Guard(); ok {
		only = &guard{column, value}
	}
	q.worker = c.newWorker(queryKind, spec.stream, inputs, only)
	context.AfterFunc(q.life, func() { interrupt(context.Cause(q.life)) }) // so that stopping waits for no long evaluation
	q.task, q.source, q.uses, q.reads = q, spec.source, used, reads
	q.due, _ = q.running.Due()
	q.reached, q.patience = now, spec.patience
	windows, slide := q.running.Windows()
	for _, window := range windows {
		q.extents = append(q.extents, InputWindow(window))
	}
	q.slide = slide
	return q, nil
}

func (q *query) launch() error {
	if err := q.join(); err != nil {
		q.abandon(err)
		return err
	}
	q.start()
	return nil
}

func (q *query) join() error {
	c := q.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.readClock(0).Now
	if err := q.attach(); err != nil {
		return err
	}
	c.forgetFailure(queryKind, q.name)
	q.moveOn(0)
	if now < q.reached { // the clock has stepped back since newQuery read it
		q.rewind(now)
	}
	return nil
}

func (q *query) handle(work []delivery) error {
	for i := range work {
		d := &work[i]
		if err := q.push(d); err != nil {
			return err
		}
		q.handled.Add(int64(d.to - d.from))
		if q.life.Err() != nil {
			break
		}
	}
	return nil
}

func (q *query) push(d *delivery) error {
	if d.input == rewindMark {
		q.running.Rewind(d.rewindTo)
		return nil
	}
	q.cause = d.cause
	defer func() { q.cause = 0 }()
	if d.lineages == nil {
		return q.running.Push(int(d.input), d.batch(), int(d.from), int(d.to))
	}
	// The query is in a circle of automata, so its rows must count as descendants too.
	defer func() { q.origin = nil }()
	for row := int(d.from); row < int(d.to); row++ {
		q.origin = d.lineages[row]
		if err := q.running.Push(int(d.input), &d.rows, row, row+1); err != nil {
			return err
		}
	}
	return nil
}

// advance follows handle: every row before watermark has been handled.
func (q *query) advance(watermark tuple.Time) error {
	if due, ok := q.running.Due(); ok && due <= watermark {
		defer q.noteSlide(spin.Elapsed())
	}
	if err := q.running.Advance(watermark); err != nil {
		return err
	}
	q.bytes.Store(q.running.Bytes())
	q.cache.mu.Lock()
	defer q.cache.mu.Unlock()
	q.moveOn(watermark)
	return nil
}

func (q *query) noteSlide(start time.Duration) {
	q.slides.Add(1)
	q.slideBusy.Add(int64(spin.Elapsed() - start))
}
