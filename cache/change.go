package cache

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/tuple"
)

// A change is a client's write to a persistent table.
type change struct {
	remove []string     // keys, as keyed.Key makes them; these go first
	put    *tuple.Batch // rows with the table's column types, which replace those with their keys; may be nil
	events bool         // the rows put are events, as an insert's are and an update's are not
}

// A planner decides on a change, given the rows held. It runs with the table locked, and only reads.
type planner func(held *keyed.Table) (change, error)

// changeTable makes the change that plan decides on, all or none, and returns once it is on disk.
func (c *Cache) changeTable(ctx context.Context, t *table, plan planner) (at tuple.Time, err error) {
	if !c.options.Replay {
		return c.applyChange(ctx, t, insertion{}, plan)
	}
	err = c.controlled(ctx, func() error {
		at, err = c.applyChange(ctx, t, insertion{}, plan)
		return err
	})
	return at, err
}

func (c *Cache) applyChange(ctx context.Context, t *table, how insertion, plan planner) (tuple.Time, error) {
	c.mu.Lock()
	err := c.awaitRoom(ctx, t, how)
	c.mu.Unlock()
	if err != nil {
		return 0, err
	}
	defer c.pack(t)

	// What automata have changed goes to disk with the client's write, which may depend on it.
	durable, others := c.durable() && !how.live(), lockSet(nil)
	if durable {
		c.saving.Lock()
		defer c.saving.Unlock()
		if others = c.lockAll(); !slices.Contains(others, t) {
			others.unlock()
			return 0, t.gone()
		}
		others = without(others, t)
	} else {
		t.mu.Lock()
	}
	defer t.mu.Unlock()
	frozen := others.cut()
	others.unlock()
	if err := c.usable(ctx); err != nil { // the locks may have taken long
		return 0, err
	}

	planned, err := plan(t.rows)
	if err != nil {
		return 0, err
	}
	if planned.put == nil {
		planned.put = tuple.NewBatch(t.Schema)
	}
	c.mu.Lock()
	w := c.newWrite(planned.put.Len(), how)
	last, step := t.last, c.step
	c.mu.Unlock()

	// Only a single row in memory can fail without leaving anything to undo.
	var before keyed.Frozen
	undoable := durable || len(planned.remove)+planned.put.Len() > 1
	if undoable {
		before = t.rows.Freeze()
	}
	if last, err = planned.apply(t.rows, w.stamps, last); err == nil && durable {
		frozen[t] = t.rows.Freeze()
		err = c.saveCut(frozen)
	}
	if err != nil {
		if undoable {
			t.rows.Revert(before)
		}
		return 0, fmt.Errorf("%s: %w", t.Name, err)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	stepped := c.readClock(0).Step != step
	if stepped { // so the times in hand are in the future
		w = c.newWrite(planned.put.Len(), how)
	}
	if planned.events && t.observed.Load() {
		c.commit(t, planned.put, 0, planned.put.Len(), &w)
	}
	t.puts += int64(planned.put.Len())
	if !stepped {
		t.last = max(t.last, last)
	}
	return last, nil
}

// apply returns the time of the last row put. It stamps them as a commit with the same stamps will.
func (ch change) apply(rows *keyed.Table, s stamps, last tuple.Time) (tuple.Time, error) {
	for _, key := range ch.remove {
		rows.Remove(key)
	}
	var values []tuple.Value
	for row := range ch.put.Len() {
		last, values = s.take(ch.put.Time(row), last), ch.put.Values(row, values[:0])
		if err := rows.Put(values, last); err != nil {
			return 0, err
		}
	}
	return last, nil
}
