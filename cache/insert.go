package cache

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Insert adds rows to a table, all or none, and returns the time that the last one got.
//
// Columns match by position, and cells are converted by [tuple.Value.Convert].
// The rows are copied. Their own times count only under [Options.Replay], or if the table's
// [tuple.Table.Time] is [tuple.RowTime].
// Insert waits while an automaton or a query that reads the table lags, and until
// a persistent table is on disk. Under Replay, rows go in by stretches of time, so
// the earlier ones stay if ctx ends or the table fills on the way.
func (c *Cache) Insert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	t, err := c.catalog.lookupForInsert(table, rows)
	if err != nil {
		return 0, err
	}
	return t.inserter.insert(ctx, rows)
}

// InsertSorted is like [Cache.Insert], and promises that the table will get no row with an earlier time than
// these have. So a stream with a TIME column holds none of them back, as when a whole file is replayed.
// Under [Options.Replay] the promise is for all tables, as when several files are merged by time.
func (c *Cache) InsertSorted(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	t, err := c.catalog.lookupForInsert(table, rows)
	if err != nil {
		return 0, err
	}
	w := writer{table: t, sorted: true}
	return w.insert(ctx, rows)
}

// Upsert is like [Cache.Insert], but in a persistent table a row replaces the one with its key.
func (c *Cache) Upsert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	t, err := c.catalog.lookupForInsert(table, rows)
	if err != nil {
		return 0, err
	}
	return t.upserter.insert(ctx, rows)
}

// Write is [Cache.Insert], or [Cache.Upsert] if replace is set, with the result that an INSERT
// statement has. That warns of the rows which came too late or too early for a TIME column.
func (c *Cache) Write(ctx context.Context, table string, rows *tuple.Batch, replace bool) (Result, error) {
	t, err := c.catalog.lookupForInsert(table, rows)
	if err != nil {
		return Result{}, err
	}
	return t.write(ctx, rows, replace)
}

func (t *table) write(ctx context.Context, rows *tuple.Batch, replace bool) (Result, error) {
	w := &t.inserter
	if t.sorter != nil {
		w = &writer{table: t, late: new(int64)}
	} else if replace {
		w = &t.upserter
	}
	at, err := w.insert(ctx, rows)
	if err != nil {
		return Result{}, err
	}
	result := Result{Changed: int64(rows.Len()), Time: at}
	if w.late != nil && *w.late > 0 {
		result.Warnings = []string{fmt.Sprintf("%s came too late or too early for %s, and went to %[2]s%s", diag.Count(*w.late, "row"), t.Name, lateSuffix)}
	}
	return result, nil
}

func (c *catalog) lookupForInsert(name string, rows *tuple.Batch) (*table, error) {
	if rows == nil || rows.Schema() == nil {
		return nil, fmt.Errorf("insert into %.255s: the rows are no batch from tuple.NewBatch", name)
	}
	return c.lookup(name)
}

// A writer is one way for a client to write to one table. It implements [schedule.Destination].
type writer struct {
	table   *table
	replace bool   // Rows replace those with their keys.
	feed    *Feed  // nil unless the client is a feed
	unsaved bool   // It leaves its rows for a later save.
	sorted  bool   // No row will come that is earlier than its own.
	late    *int64 // If it is set, it counts the writer's rows that go to the late stream.

	stamped *tuple.Batch // If it is set, its rows are given the times that the table gives the writer's.
}

// insert checks rows, and hands them to the scheduler, which calls Put.
func (w *writer) insert(ctx context.Context, rows *tuple.Batch) (tuple.Time, error) {
	t := w.table
	if err := t.interrupted(ctx); err != nil {
		return 0, err
	}
	rows, err := t.conform(rows)
	if err != nil {
		return 0, err
	}
	if rows.Len() == 0 {
		return t.scheduler.Now(), nil
	}
	if t.sorter != nil {
		return w.insertTimed(ctx, rows)
	}
	return t.scheduler.Insert(ctx, w, rows)
}

func (w *writer) Check(rows *tuple.Batch) error {
	t := w.table
	if !t.Persistent {
		return nil
	}
	t.rowsMu.Lock()
	defer t.rowsMu.Unlock()
	return w.checkKeys(rows)
}

func (w *writer) Put(ctx context.Context, rows *tuple.Batch) (tuple.Time, error) {
	t := w.table
	if t.Persistent {
		return w.change(ctx, true, nil, func(*keyed.Table) (keyed.Change, error) { return keyed.Change{Put: rows}, w.checkKeys(rows) })
	}
	t.mu.Lock()
	defer t.unlockAndPack()
	if err := w.awaitRoom(ctx); err != nil {
		return 0, err
	}
	write := w.newWrite(rows.Len())
	w.noteTimes(write.Stamps, t.last)
	t.offer(rows, 0, rows.Len(), &write)
	t.lateRows += write.Moved
	return t.last, nil
}

// waits reports whether the client can wait for laggards and for the disk.
func (w *writer) waits() bool { return w.feed == nil || !w.feed.live }

// saves reports whether a write to a persistent table goes to disk before it returns.
func (w *writer) saves() bool { return w.table.storage.durable() && w.waits() && !w.unsaved }

// awaitRoom waits until the table can take a write. The caller holds the commit lock.
func (w *writer) awaitRoom(ctx context.Context) error {
	if w.waits() {
		if err := w.table.topic.AwaitRoom(ctx, nil); err != nil {
			return err
		}
	}
	return w.table.checkWritable()
}

// newWrite describes a commit of n rows that is made now. The caller holds the commit lock.
func (w *writer) newWrite(n int) write {
	if w.feed != nil {
		return write{w.feed.stamps(), schedule.Origin{Overwrites: !w.waits()}}
	}
	return write{Stamps: w.table.scheduler.InsertStamps(n)}
}

// noteTimes tells the writer the times that its rows get from some stamps, after a row that has the time last.
func (w *writer) noteTimes(stamps schedule.Stamps, last tuple.Time) {
	if w.stamped != nil {
		stamps.Stamp(w.stamped, 0, w.stamped.Len(), last)
	}
}

// checkKeys refuses rows whose keys are taken, unless they are to replace. The caller has locked the table's rows.
func (w *writer) checkKeys(rows *tuple.Batch) error {
	if w.replace {
		return nil
	}
	if key, found := w.table.rows.Collision(keyed.Change{Put: rows}); found {
		return errs.DuplicateKey(w.table.Definition(), key)
	}
	return nil
}
