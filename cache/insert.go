package cache

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/strindex"
	"github.com/hwcache/hwcache/tuple"
)

// Insert adds rows to a table, all or none, and returns the time that the last one got.
//
// Columns match by position, and cells are converted by [tuple.Value.Convert].
// The rows are copied. Their own times count only under [Options.Replay].
// Insert waits while an automaton or a query that reads the table lags, and until
// a persistent table is on disk. Under Replay, rows go in a stretch of time at a
// time, so the earlier ones stay if ctx ends or the table fills on the way.
func (c *Cache) Insert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	return c.insertByName(ctx, table, rows, insertion{})
}

// Upsert is like [Cache.Insert], but in a persistent table a row replaces the one with its key.
func (c *Cache) Upsert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	return c.insertByName(ctx, table, rows, insertion{replace: true})
}

// An insertion is the manner of an insert.
type insertion struct {
	replace bool  // rows replace those with their keys
	feed    *Feed // the writer, if it is a feed
}

func (how insertion) live() bool { return how.feed != nil && how.feed.live }

func (c *Cache) insertByName(ctx context.Context, name string, rows *tuple.Batch, how insertion) (tuple.Time, error) {
	if rows == nil || rows.Schema() == nil {
		return 0, fmt.Errorf("insert into %.255s: the rows are no batch from tuple.NewBatch", name)
	}
	t, err := c.lookup(name)
	if err != nil {
		return 0, err
	}
	return c.insert(ctx, t, rows, how)
}

func (c *Cache) insert(ctx context.Context, t *table, rows *tuple.Batch, how insertion) (tuple.Time, error) {
	if err := c.usable(ctx); err != nil {
		return 0, err
	}
	rows, err := t.conform(rows)
	switch {
	case err != nil:
		return 0, err
	case rows.Len() == 0:
		return c.Now(), nil
	case c.options.Replay:
		return c.replayRows(ctx, t, rows, how)
	default:
		return c.put(ctx, t, rows, how)
	}
}

// put writes rows that conform into a table of either kind.
func (c *Cache) put(ctx context.Context, t *table, rows *tuple.Batch, how insertion) (tuple.Time, error) {
	if t.Persistent {
		return c.applyChange(ctx, t, how, func(held *keyed.Table) (change, error) {
			return change{put: rows, events: true}, how.checkKeys(t, held, rows)
		})
	}
	var borrower *worker
	defer func() { borrower.lend() }()
	c.mu.Lock()
	defer c.unlockAndPack(t)
	if err := c.awaitRoom(ctx, t, how); err != nil {
		return 0, err
	}
	borrower = t.chooseBorrower(ctx, rows.Len())
	w := c.newWrite(rows.Len(), how)
	c.offer(t, rows, 0, rows.Len(), &w)
	c.lateRows += w.moved
	return t.last, nil
}

// awaitRoom waits until t can take a client's write. It needs c.mu.
func (c *Cache) awaitRoom(ctx context.Context, t *table, how insertion) error {
	if !how.live() {
		if err := c.waitForLaggards(ctx, t, nil); err != nil {
			return err
		}
	}
	return t.writable()
}

// newWrite needs c.mu.
func (c *Cache) newWrite(rows int, how insertion) write {
	if how.feed != nil {
		return write{stamps: how.feed.stamps(), overwrites: how.feed.live}
	}
	return write{stamps: c.clockStamps(rows)}
}

// checkKeys refuses rows whose keys are taken, unless they are to replace.
func (how insertion) checkKeys(t *table, held *keyed.Table, rows *tuple.Batch) error {
	if how.replace {
		return nil
	}
	var earlier strindex.Index
	for row := range rows.Len() {
		key := keyed.Key(rows.Value(row, 0))
		fresh := held.Find(key) == nil
		if fresh && rows.Len() > 1 {
			_, fresh = earlier.AddBorrowed(key)
		}
		if !fresh {
			return t.duplicate(rows.Value(row, 0))
		}
	}
	return nil
}

func (t *table) duplicate(key tuple.Value) error {
	return fmt.Errorf("%w: %s already has a row with %s %.60q", ErrDuplicateKey, t.Name, t.Schema.Column(0).Name, key.String())
}
