package fleet

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// keysOf returns an empty batch for the keys of a persistent table.
func keysOf(table tuple.Table) *tuple.Batch {
	return tuple.NewBatch(tuple.NewSchema(table.Schema.Columns()[:table.KeyLen()]...))
}

// A changeRun is consecutive changes of one kind to a persistent table.
type changeRun struct {
	removes bool         // The rows have been deleted, and not written.
	rows    *tuple.Batch // with the table's columns
}

// runsOf sorts the rows of a subscription to a table's changes into runs.
func runsOf(changes *tuple.Batch) (runs []changeRun) {
	schema := tuple.NewSchema(changes.Schema().Columns()[1:]...)
	var values []tuple.Value
	for row := range changes.Len() {
		values = changes.Values(row, values[:0])
		if removes := values[0].Text() == cache.ChangeDelete; len(runs) == 0 || runs[len(runs)-1].removes != removes {
			runs = append(runs, changeRun{removes, tuple.NewBatch(schema)})
		}
		_ = runs[len(runs)-1].rows.Append(changes.Time(row), values[1:]...) // The values match the schema.
	}
	return runs
}

// appendKeys adds the keys of the rows from up to to.
func appendKeys(keys, rows *tuple.Batch, from, to int) {
	var values []tuple.Value
	for row := from; row < to; row++ {
		values = rows.Values(row, values[:0])
		_ = keys.Append(rows.Time(row), values[:keys.Schema().Len()]...) // They are its first columns.
	}
}

// remove deletes from a table the rows that came from a site and have some keys, or all of that site's if there
// are no keys. Like insert, it is called within a step and returns only errors that are worth retrying.
func (l *link) remove(ctx context.Context, in inlet, name string, keys *tuple.Batch, site string) error {
	table, ok := in.cache.Table(name)
	if !ok || !table.Persistent {
		return nil // A stream keeps what has happened.
	}
	keyTable := tuple.Table{Name: table.Name, Schema: keysOf(table).Schema()}
	if keys.Len() == 0 && hasOrigin(table) {
		held, err := in.cache.Exec(ctx, "select "+columnList(keyTable)+" from "+output.QuoteName(name)+" where "+siteColumn+" = ?", tuple.StringValue(site))
		if err != nil {
			return err
		}
		keys = held.Rows
	}
	keys, err := convertRows(keys, site, keyTable, 0)
	if err != nil {
		l.countLoss(missing{Gaps: 1}, fmt.Errorf("rows that %s has deleted stay here: %w", site, err))
		return nil
	}
	from, marked := table.Schema.Index(siteColumn)
	return in.Delete(ctx, name, keys, func(row []tuple.Value) bool { return !marked || row[from].Text() == site }) // A job's table has no origin.
}

// A watchedTable is one that a job's automata write, with a subscription to its changes.
type watchedTable struct {
	tuple.Table
	changes *cache.Subscription
}

// watchRemovals follows the changes to the job's tables. That costs time at each write, which a job that removes nothing is spared.
func (e *engine) watchRemovals() error {
	if !e.job.removesRows {
		return nil
	}
	for _, table := range e.job.outputs {
		if table.Persistent {
			changes, err := e.cache.Subscribe(e.ctx, table.Name, cache.SubscribeOptions{Changes: true})
			if err != nil {
				return err
			}
			e.watched = append(e.watched, watchedTable{table, changes})
		}
	}
	return nil
}

// reportRemovals adds the keys of the rows that a step has removed to its results. A checkpoint may follow, and cannot tell them.
func (e *engine) reportRemovals() error {
	for _, table := range e.watched {
		for table.changes.Lag() > 0 {
			events, err := table.changes.Next(e.ctx)
			if err != nil {
				return err
			}
			if events.Lost > 0 {
				e.link.noteGap("one message has led to too many changes, so the collector may keep rows that were removed", "table", table.Name)
			}
			keys := keysOf(table.Table)
			for _, run := range runsOf(events.Rows) {
				if run.removes {
					appendKeys(keys, run.rows, 0, run.rows.Len())
				}
			}
			if err := e.outbox.add(part{table.Name, table.KeyLen(), keys}, true); err != nil {
				return err
			}
		}
	}
	return nil
}
