package cache

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/tuple"
)

// replaceStream gives a named stream another query. It keeps its rows, its archive and its readers. Each
// event goes to exactly one of the two queries, and the old one carries on if this fails. The caller holds the control lock.
func (d definer) replaceStream(ctx context.Context, q *query, t *table, stream statement.Stream) error {
	old := t.producer
	schema, err := d.checkReplacement(t, stream.Table.Schema)
	if err == nil && q.run.eventTime != t.topic.HasEventTime() {
		err = fmt.Errorf("%s cannot be replaced, since only one of the two queries follows a TIME column; drop it first", t.Name)
	}
	if err != nil {
		q.worker.Abandon(err)
		return err
	}
	if old.source == q.source && schema == t.Schema() && !old.stopping() {
		q.worker.Abandon(schedule.ErrStopped)
		return nil // A script may be run again, and the windows stay as they are.
	}

	q.output = t
	handsOver := !old.stopping()
	d.mu.Lock()
	if handsOver {
		old.worker.BeginHandover(q.worker)
	}
	q.subscribe()
	q.fillFromRings()
	d.mu.Unlock()
	if handsOver {
		defer old.worker.EndHandover()
		err = old.worker.FinishShare(ctx)
	}
	if err == nil {
		// Even the same columns are stored, since they may allow NULLs that the new query does not.
		err = d.changeColumns(t, schema, q.program)
	}
	if err != nil {
		q.worker.Abandon(err)
		return err
	}
	old.worker.Stop(schedule.ErrStopped)
	d.mu.Lock()
	t.setProducer(q.program)
	t.progress.recipe = q.run.recipe
	// The old query may have been a little behind. Any window that it has not closed is the new one's.
	if r, reached := q.run, t.progress.emitted.time; handsOver && reached != 0 && reached < r.wanted {
		r.wanted, r.beginsBy = reached, reached
	}
	t.progress.beginAt(q.run.wanted)
	q.worker.Wake()
	d.queries.forgetFailure(old.name)
	d.mu.Unlock()
	q.worker.Start()
	return d.configure(t, stream.Options)
}

// fillFromRings has a replacement fill its windows even from streams that have no archive. Its
// readers would otherwise see totals dip, as if rows had stopped coming. The caller holds the commit lock.
func (q *query) fillFromRings() {
	for i, t := range q.run.inputs {
		if q.pasts[i] == nil && !t.Persistent {
			q.pasts[i] = t.keptPast()
		}
	}
}

// checkReplacement returns the columns that a named stream must have to take the rows of another query.
func (d definer) checkReplacement(t *table, result *tuple.Schema) (*tuple.Schema, error) {
	if t.producer.provided != d.provided {
		return nil, fmt.Errorf("%s cannot be replaced, since one of the two queries is stored and the other is provided at each start", t.Name)
	}
	have := t.Schema()
	schema, err := extendColumns(have, result)
	if err != nil {
		return nil, fmt.Errorf("%s can only gain columns at its end, and %w; to change them otherwise, drop it first", t.Name, err)
	}
	for i, column := range have.Columns() {
		if column.Nullable || !schema.Column(i).Nullable {
			continue
		}
		// A plan has no tests for NULL in a column that could not hold it.
		if reader := d.queryReading(t); reader != nil {
			return nil, fmt.Errorf("the column %s of %s could now be NULL, which the query %s does not expect; wrap it in coalesce, or stop that query first",
				column.Name, t.Name, reader.name)
		}
	}
	return schema, nil
}

func (c *Cache) queryReading(t *table) *program {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.queries.running, func(p *program) bool { return slices.Contains(p.uses, t) }); i >= 0 {
		return c.queries.running[i]
	}
	return nil
}

// restoreColumns gives a named stream that has just been made from its stored query the columns that replacements had left it with.
func (d definer) restoreColumns(t *table) {
	if d.columns == nil {
		return
	}
	// If a later release has changed what the query gives, its columns stand, and the archive is read by their names.
	if schema, err := extendColumns(d.columns.schema, t.Schema()); err == nil {
		d.catalog.install(t, d.columns.extendedTo(schema, slices.Max(d.columns.added)))
	}
}
