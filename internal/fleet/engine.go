package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/hosting"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// A checkpoint is saved in one transaction with a partition's tables, once the results up to it are published.
type checkpoint struct {
	At     cursor     `json:"at"`     // the last message handled
	Clock  tuple.Time `json:"clock"`  // the latest time of any
	Origin uint64     `json:"origin"` // the first message handled
	Rows   int64      `json:"rows"`   // since then
}

// replayable reports whether the history is short enough to go through again, and the stream, which begins at first, has it all.
func (c checkpoint) replayable(first uint64) bool {
	return c.Rows <= maxReplayRows && first <= c.Origin
}

const checkpointName = "checkpoint"

// An engine runs a job on the messages of one partition, in a cache whose clock they drive.
//
// Started from a checkpoint, it first takes earlier messages again to fill its
// windows. Meanwhile no automaton runs, and no result leaves.
type engine struct {
	job   *job
	link  *link
	cache *cache.Cache
	feed  *cache.Feed
	ctx   context.Context // never ends, since half a step cannot be undone

	checkpoint        // as it would be saved now
	read       uint64 // the last message taken, which is before the checkpoint while windows are filled
	outbox     outbox
	partials   []hosting.Query
	landed     map[string]*tuple.Batch // one for each input, used again and again

	prepare       func() error // is called when the job's tables exist
	started, live bool
}

// openEngine opens the partition that a folder holds, or a new one.
func openEngine(j *job, l *link, options cache.Options) (e *engine, err error) {
	options.Replay, options.ReplayFrom, options.SaveInterval, options.StreamBytes = true, 1, -1, partitionRingBytes
	e = &engine{job: j, link: l, ctx: context.Background(), landed: map[string]*tuple.Batch{}}
	if e.cache, err = cache.Open(options); err != nil {
		return nil, err
	}
	if err = e.clear(); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// clear stops what the cache has brought back by itself, which must start at the right moment instead.
func (e *engine) clear() (err error) {
	status := e.cache.Status()
	for _, automaton := range status.Automata {
		if err := e.cache.Unregister(e.ctx, automaton.Name); err != nil {
			return err
		}
	}
	for _, query := range slices.Backward(status.Queries) {
		if _, err := e.cache.Exec(e.ctx, "drop stream "+quote(query.Name)); err != nil {
			return err
		}
	}
	if e.feed, err = e.cache.Feed(e.ctx, cache.FeedOptions{Live: true}); err != nil {
		return err
	}
	_, err = loadPosition(e.cache, checkpointName, &e.checkpoint)
	return err
}

func (e *engine) close() {
	if err := e.cache.Close(); err != nil {
		e.link.log.Warn("cannot close the partition", "error", err)
	}
}

// step handles one message. After an error the engine must be closed.
func (e *engine) step(d *delivery) error {
	fresh := d.at.Seq > e.At.Seq
	now := d.at.Time
	if fresh {
		now = max(now, e.Clock)
	} else {
		now = min(now, e.Clock)
	}
	if !e.started {
		if err := e.start(now); err != nil {
			return err
		}
	}
	if fresh && !e.live {
		if err := e.goLive(); err != nil {
			return err
		}
	}
	if err := e.feed.Advance(now); err != nil {
		return err
	}
	if e.read = d.at.Seq; !fresh {
		return e.insert(d, now)
	}
	if err := e.reportTables(now); err != nil {
		return err
	}
	if err := e.insert(d, now); err != nil {
		return err
	}
	for _, partial := range e.partials {
		if err := partial.Err(); err != nil {
			return err // going on would pass off the other partitions' rows as the whole result
		}
	}
	if e.At, e.Clock = d.at, now; e.Origin == 0 {
		e.Origin = d.at.Seq
	}
	e.link.account(d)
	e.outbox.seal(d.at.Seq, now)
	return nil
}

// start makes the job's tables and queries.
func (e *engine) start(now tuple.Time) error {
	if e.Clock != 0 {
		now = min(now, e.Clock)
	}
	if err := e.feed.Advance(now); err != nil {
		return err
	}
	if err := declareStreams(e.ctx, e.cache); err != nil {
		return err
	}
	for _, st := range e.job.statements {
		if _, inserts := st.Tree.(*ast.Insert); st.split != nil || inserts && e.Clock != 0 {
			continue
		}
		if _, err := e.cache.Exec(e.ctx, st.Text); err != nil {
			return err
		}
	}
	for _, q := range e.job.splits {
		partial, err := hosting.Start(e.ctx, e.cache, q.Partial, e.emitter(q.label))
		if err != nil {
			return err
		}
		e.partials = append(e.partials, partial)
	}
	e.started = true
	return e.prepare()
}

func (e *engine) emitter(name string) func(*tuple.Batch) error {
	return func(rows *tuple.Batch) error {
		if !e.live {
			return nil
		}
		return e.outbox.add(name, false, rows)
	}
}

// goLive starts the automata, at the time of the checkpoint.
func (e *engine) goLive() error {
	if err := e.feed.Advance(e.Clock); err != nil {
		return err
	}
	e.live, e.outbox.clock = true, e.Clock
	for _, table := range e.job.outputs {
		if table.Persistent {
			continue
		}
		statement, err := e.cache.Prepare(selectFrom(table, "istream"))
		if err == nil {
			_, err = statement.Start(e.ctx, nil, e.emitter(table.Name))
		}
		if err != nil {
			return err
		}
	}
	for _, spec := range e.job.automata {
		spec.OnSend = e.keepSends
		if _, err := e.cache.Register(e.ctx, spec); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) keepSends(sends []cache.Send) error {
	rows := tuple.NewBatch(sendsTable.Schema)
	for _, send := range sends {
		values := make([]string, len(send.Values))
		for i, v := range send.Values {
			values[i] = string(output.AppendJSON(nil, v))
		}
		if err := rows.Append(send.Time, tuple.StringValue(send.Automaton), tuple.StringValue("["+strings.Join(values, ",")+"]")); err != nil {
			return err
		}
	}
	return e.outbox.add(sendsTable.Name, false, rows)
}

// reportTables adds the rows that automata have written to the results, once for each second of the clock.
func (e *engine) reportTables(now tuple.Time) error {
	since := e.Clock.Truncate(time.Second)
	for _, table := range e.job.outputs {
		if !table.Persistent || now.Truncate(time.Second) == since {
			continue
		}
		changed, err := e.cache.Exec(e.ctx, selectFrom(table, "")+" where tstamp >= ?", tuple.TstampValue(since))
		if err == nil {
			err = e.outbox.add(table.Name, true, changed.Rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) insert(d *delivery, now tuple.Time) error {
	for _, p := range d.parts {
		if !slices.ContainsFunc(e.job.inputs, func(l layout) bool { return strings.EqualFold(l.topic, p.name) }) {
			continue
		}
		table, _ := e.cache.Table(p.name)
		if e.landed[table.Name] == nil {
			e.landed[table.Name] = tuple.NewBatch(table.Schema)
		}
		rows, err := landIn(e.landed[table.Name], p.rows, d.site, table, now)
		if err != nil {
			if e.live {
				e.link.lose(int64(p.rows.Len()), fmt.Errorf("from %s: %w", d.site, err))
			}
			continue
		}
		if err := e.feed.Insert(table.Name, rows); err != nil {
			return err
		}
		if e.live {
			e.Rows += int64(rows.Len())
			e.link.moved.Add(int64(rows.Len()))
		}
	}
	return nil
}

// flush publishes the results so far, and the clock if it has passed the end of a window that must be combined.
func (e *engine) flush(s *session) error {
	passed := func(q *splitQuery) bool { return e.outbox.clock.Truncate(q.Slide) > e.outbox.said }
	return e.outbox.flush(s, slices.ContainsFunc(e.job.splits, passed))
}
