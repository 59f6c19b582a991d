package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// CreateStream makes a named stream, which is a continuous query whose rows go to a table.
func (d definer) CreateStream(ctx context.Context, stream statement.Stream) error {
	if d.stored != nil {
		stream.Options = mergeOptions(stream.Options, *d.stored) // It may have been altered since it was created.
	}
	return d.scheduler.Control(ctx, func() error {
		if err := errors.Join(checkDefinition(stream.Table), checkOptions(stream.Table, stream.Options)); err != nil {
			return err
		}
		q := new(query)
		if err := d.initQuery(q, stream.Table.Name, stream.Query, stream.Emit, q.publish); err != nil {
			return err
		}
		q.saved, q.provided, q.knows = true, d.provided, d.knownAdditions()
		if d.provided && d.stored == nil {
			q.makeEssential()
		}
		return d.launchStream(ctx, q, stream)
	})
}

func (d definer) launchStream(ctx context.Context, q *query, stream statement.Stream) (err error) {
	old := d.catalog.inUse(q.name)
	if old != nil && q.derivesFrom(old) {
		return errors.New("a named stream cannot read itself, even through others")
	}
	if old != nil && old.producer != nil && stream.Replace {
		return d.replaceStream(ctx, q, old, stream)
	}
	if old != nil && old.producer != nil && old.producer.source == q.source {
		if !old.producer.stopping() {
			return nil // A script may be run again, as it may for a table.
		}
		if old.Schema().SameTypes(stream.Table.Schema) {
			return d.restartStream(q, old)
		}
	}
	if q.output, _, err = d.findOrAdd(stream.Table, q.program, stream.Options); err != nil {
		return err
	}
	d.restoreColumns(q.output)
	d.mu.Lock()
	q.output.progress = &progress{recipe: q.run.recipe, stored: !d.provided || d.stored != nil}
	d.mu.Unlock()
	err = d.launchQuery(q, func() error {
		if err := d.configure(q.output, stream.Options); err != nil || d.stored == nil {
			return err
		}
		return d.catalog.restoreState(q.output)
	})
	if err != nil {
		if d.stored != nil { // It stays on disk to be tried again, and so must its archive.
			d.archives.stop(q.output)
		}
		return errors.Join(err, d.drop(q.output))
	}
	if d.stored != nil {
		q.provided = false // It is on disk already, and later changes to it must go there too.
	}
	return nil
}

// restartStream gives a named stream a new query, after its own has failed. It keeps its rows and its readers.
func (c *Cache) restartStream(q *query, t *table) error {
	t.producer.worker.Stop(schedule.ErrStopped)
	q.output, q.provided = t, t.producer.provided
	c.mu.Lock()
	t.setProducer(q.program)
	t.progress.recipe, t.progress.resumed = q.run.recipe, true
	c.mu.Unlock()
	return c.launchQuery(q, nil)
}

// setProducer makes the table the named stream of a query. The caller holds the control lock and the commit lock.
func (t *table) setProducer(p *program) {
	t.producer = p
	p.worker.Produce(t.topic)
}

// derivesFrom reports whether the query reads t, or a named stream that derives from t. The caller holds the control lock.
func (q *query) derivesFrom(t *table) bool {
	seen := map[*table]bool{}
	for queue := slices.Clone(q.uses); len(queue) > 0; queue = queue[1:] {
		source := queue[0]
		if !seen[source] && source.producer != nil {
			queue = append(queue, source.producer.uses...)
		}
		seen[source] = true
	}
	return seen[t]
}

// resume makes a named stream go on from where it had got to, if it can. It reports whether it does.
func (q *query) resume() bool {
	if q.output == nil {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	p, r := q.output.progress, q.run
	if !p.resumed {
		return false
	}
	setBack := !r.eventTime && p.emitted.time > r.beginsBy.Add(schedule.MaxClockSkew)
	if setBack || !r.hasPast() {
		p.beginAt(r.wanted)
		return false
	}
	r.start.Created = p.since
	q.repeats, r.wanted, r.beginsBy = p.emitted, p.emitted.time, p.emitted.time
	if p.emitted.time == 0 {
		r.beginsBy = schedule.Never
	}
	return true
}

// notePassed records that a named stream has emitted all its rows before a time.
func (q *query) notePassed(watermark tuple.Time) {
	if q.output == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	p := q.output.progress
	p.since = cmp.Or(p.since, q.run.start.Now)
	if p.emitted.time < watermark {
		p.emitted = position{time: watermark}
	}
}

// passUnpublished counts as emitted the rows that a new named stream gives for the past, so that no restart emits them.
func (q *query) passUnpublished(rows *tuple.Batch) {
	if q.output == nil || rows.Len() == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if p := q.output.progress; rows.Time(rows.Len()-1) >= p.emitted.time {
		p.emitted.pass(rows)
	}
}

// skipBadRow is told of a row for which a named stream's expressions have failed.
func (q *query) skipBadRow(fault error) {
	if q.muted || q.run.latest < q.run.wanted { // It is only filling its windows.
		return
	}
	from, to := q.run.reached, schedule.Never
	if q.run.bounded {
		to = q.run.latest.Add(q.run.history)
	}
	q.mu.Lock()
	q.spoiltFrom, q.spoiltTo = cmp.Or(q.spoiltFrom, from), to
	q.mu.Unlock()
	q.noteSkipped("query skipped a row", fault)
}

// warnings tells a select of a named stream what its query has left out. The caller holds the commit lock.
func (p *program) warnings(stream string) []view.Warning {
	cause, _, _ := strings.Cut(p.lastFault, "\n")
	switch {
	case p.failed:
		return []view.Warning{{To: schedule.Never, Text: fmt.Sprintf("%s has stopped, and gets no more rows: %s", stream, cause)}}
	case p.faults > 0:
		text := fmt.Sprintf("%s has skipped %s, the last at %s", stream, diag.Count(p.faults, "row"), cause)
		return []view.Warning{{From: p.spoiltFrom, To: p.spoiltTo, Text: text}}
	default:
		return nil
	}
}

// publish adds rows to the named stream.
func (q *query) publish(rows *tuple.Batch) error {
	t := q.output
	rows, err := t.conform(rows)
	if err != nil || rows.Len() == 0 {
		return err
	}
	origin := schedule.Origin{Cause: cmp.Or(q.cause, q.worker.Cause())}
	if q.lineage != nil {
		origin.Lineages = slices.Repeat([]*schedule.Lineage{q.lineage}, rows.Len())
	}
	t.mu.Lock()
	defer t.unlockAndPack()
	t.progress.emitted.pass(rows)
	stamps := t.dispatcher.OwnStamps()
	if t.topic.HasEventTime() {
		stamps.Ceiling = schedule.Never
	}
	t.offer(rows, 0, rows.Len(), &write{stamps, origin})
	if err := t.topic.AwaitRoom(q.worker.Life(), q.worker); err != nil || t.shedder != nil {
		return err
	}
	return t.topic.CheckBacklogs() // It has not waited for those that are in a cycle with it.
}
