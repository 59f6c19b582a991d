package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// A checkpoint is saved in one transaction with a partition's tables, once the results up to it are published.
type checkpoint struct {
	At     cursor     `json:"at"`     // the last message handled
	Clock  tuple.Time `json:"clock"`  // the latest time of any message handled
	Origin uint64     `json:"origin"` // the first message handled
	Rows   int64      `json:"rows"`   // the rows handled since Origin
}

// replayable reports whether the history is short enough to replay, and the
// stream, whose oldest message is first, still holds all of it.
func (c checkpoint) replayable(first uint64) bool {
	return c.Rows <= maxReplayRows && first <= c.Origin
}

const checkpointName = "checkpoint"

// An engine runs a job on the messages of one partition, in a cache whose clock they drive.
//
// When it starts from a checkpoint, it first replays earlier messages to refill its
// windows. During that replay no automaton runs and no result is published.
type engine struct {
	job   *job
	link  *link
	cache *cache.Cache
	feed  *cache.Feed
	wall  *cache.ManualClock // the broker's, by which a row is too far ahead in every replay alike
	ctx   context.Context    // never ends, since half a step cannot be undone

	checkpoint        // as it would be saved now
	read       uint64 // the last message read, which precedes the checkpoint while windows are refilled
	outbox     outbox
	partials   []*cache.Query
	watched    []watchedTable
	converted  map[string]*tuple.Batch // a reusable batch for each input
	skipped    map[string]int64        // the faults of each query that have been dealt with

	prepare       func() error // called once the job's tables exist
	started, live bool
}

// openEngine opens the partition that a folder holds, or a new one.
func openEngine(j *job, l *link, options cache.Options) (e *engine, err error) {
	options.Replay, options.ReplayFrom, options.SaveInterval, options.StreamBytes = true, 1, -1, partitionRingBytes
	e = &engine{job: j, link: l, ctx: context.Background(), converted: map[string]*tuple.Batch{}, skipped: map[string]int64{}}
	e.wall = cache.NewManualClock(time.Now())
	options.Clock = e.wall
	if e.cache, err = cache.Open(options); err != nil {
		return nil, err
	}
	if err = e.clear(); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// clear stops the automata and named streams that the cache restored on opening.
// The engine restarts them at the right point in the replay.
func (e *engine) clear() (err error) {
	status := e.cache.Status()
	for _, automaton := range status.Automata {
		if err := e.cache.Unregister(e.ctx, automaton.Name); err != nil {
			return err
		}
	}
	for _, query := range slices.Backward(status.Queries) {
		if _, err := e.cache.Exec(e.ctx, "drop stream "+output.QuoteName(query.Name)); err != nil {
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
	e.wall.Set(now.UTC())
	e.read = d.at.Seq
	if !fresh {
		return e.insert(d, now)
	}
	if err := e.reportTables(now); err != nil {
		return err
	}
	if err := e.insert(d, now); err != nil {
		return err
	}
	if err := e.reportRemovals(); err != nil {
		return err
	}
	for _, partial := range e.partials {
		if err := partial.Err(); err != nil {
			return err // continuing would present the other partitions' rows as the whole result
		}
	}
	e.At, e.Clock = d.at, now
	if e.Origin == 0 {
		e.Origin = d.at.Seq
	}
	e.link.account(d)
	e.outbox.seal(d.at.Seq, e.completeBefore(now))
	return nil
}

// completeBefore returns the time before which the partition has given all its results. A stream with
// a TIME column that has had no row counts as quiet, since a partition may have none of its keys.
func (e *engine) completeBefore(now tuple.Time) tuple.Time {
	if len(e.job.timed) == 0 {
		return now
	}
	complete := now
	for _, table := range e.job.timed {
		watermark := now.Add(-table.Lateness)
		if status := e.cache.TableStatus(table.Name); !status.Watermark.IsZero() {
			watermark = tuple.TimeOf(status.Watermark)
		}
		complete = min(complete, watermark)
	}
	return complete
}

// countSkipped counts as lost the rows that the job's queries have skipped since the last call, unless those only refilled windows.
func (e *engine) countSkipped() {
	for _, q := range e.cache.Status().Queries {
		if fresh := q.Faults - e.skipped[q.Name]; fresh > 0 && e.live {
			e.link.lose(fresh, errors.New(q.LastFault))
		}
		e.skipped[q.Name] = q.Faults
	}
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
		partial, err := e.cache.StartPlan(e.ctx, q.Partial, e.emitter(q.label))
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
		return e.outbox.add(part{name, 0, rows}, false)
	}
}

// goLive starts the automata, at the time of the checkpoint.
func (e *engine) goLive() error {
	if err := e.feed.Advance(e.Clock); err != nil {
		return err
	}
	e.countSkipped()
	e.live, e.outbox.clock = true, e.completeBefore(e.Clock)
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
	if err := e.watchRemovals(); err != nil {
		return err
	}
	for _, spec := range e.job.automata {
		spec.OnSend, spec.OnFault = e.keepSends, func(fault error) { e.link.lose(1, fault) }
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
	return e.outbox.add(part{sendsTable.Name, 0, rows}, false)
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
			err = e.outbox.add(part{table.Name, table.KeyLen(), changed.Rows}, false)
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
		if e.converted[table.Name] == nil {
			e.converted[table.Name] = tuple.NewBatch(table.Schema)
		}
		rows := e.converted[table.Name]
		if misfit := convertWhatFits(rows, p.rows, d.site, table, now); misfit != nil && e.live {
			e.link.lose(int64(p.rows.Len()-rows.Len()), misfit)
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
	passed := func(q *splitQuery) bool { return e.outbox.clock.Truncate(q.Slide) > e.outbox.publishedClock }
	return e.outbox.flush(s, slices.ContainsFunc(e.job.splits, passed))
}
