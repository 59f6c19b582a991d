package cache

import (
	"context"
	"errors"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/tuple"
)

// An Intake writes rows from a source that can be read again, such as a broker's log. The cache saves the
// source's position as one state with its archives and persistent tables, including what automata and queries
// have made of the rows. So a source that resumes from its saved position after a crash has each row counted once.
//
// To do so, each save first waits for the automata that the rows reach, for up to 2 seconds. If they lag by more, it
// saves the tables with an earlier position. Should a crash follow, the next start warns that some rows may count twice.
type Intake struct {
	catalog   *catalog
	cutter    *cutter
	table     string
	positions func() *tuple.Batch
}

// Intake returns an intake whose positions are kept in a persistent table. The cache
// calls positions between steps, for rows that replace those with their keys there.
func (c *Cache) Intake(table string, positions func() *tuple.Batch) (*Intake, error) {
	t, err := c.catalog.lookup(table)
	switch {
	case err != nil:
		return nil, err
	case !t.Persistent:
		return nil, errors.New("an intake's positions need a persistent table, and " + t.Name + " is a stream")
	case c.options.Replay:
		return nil, errors.New("a replay has no intake")
	}
	return &Intake{c.catalog, c.storage.cutter, table, positions}, nil
}

// Step calls step, which writes rows with [Intake.Upsert] and moves the source's position past them. The cache
// runs one step at a time, and saves wait for it, so it should be short. ctx bounds only the wait for its turn.
func (in *Intake) Step(ctx context.Context, step func() error) error {
	c := in.cutter
	c.used.Store(true)
	if err := c.enter(ctx); err != nil {
		return err
	}
	defer c.leave()
	if c.rows >= maxRowsPerCut || c.overdue.Load() {
		if err := c.cut(ctx); err != nil {
			return err
		}
	}
	c.next.Store(c.last + 1)
	if !slices.Contains(c.moved, in) {
		c.moved = append(c.moved, in)
	}
	return step()
}

// Settle waits until the rows of all steps so far have had their effects, and then writes the positions in memory.
// A source that writes its last position itself must settle first, or that may pass rows which a crash undoes.
func (in *Intake) Settle(ctx context.Context) error {
	if err := in.cutter.enter(ctx); err != nil {
		return err
	}
	defer in.cutter.leave()
	return in.cutter.cut(ctx)
}

// Upsert is like [Cache.Upsert], but does not wait for the disk. Only a step may call it.
func (in *Intake) Upsert(ctx context.Context, table string, rows *tuple.Batch) error {
	t, err := in.catalog.lookupForInsert(table, rows)
	if err != nil {
		return err
	}
	in.cutter.noteWrite(t.topic, rows.Len())
	w := writer{table: t, replace: true, unsaved: true}
	_, err = w.insert(ctx, rows)
	return err
}

// Delete removes those rows of a persistent table that have some keys and pass a test. Each row of
// keys has the table's key columns. It does not wait for the disk, and only a step may call it.
func (in *Intake) Delete(ctx context.Context, table string, keys *tuple.Batch, test func(row []tuple.Value) bool) error {
	t, err := in.catalog.lookup(table)
	if err != nil {
		return err
	}
	if !t.Persistent || keys.Schema().Len() != t.Definition().KeyLen() {
		return errors.New("these are not the keys of " + t.Name)
	}
	in.cutter.noteWrite(t.topic, keys.Len())
	w := writer{table: t, replace: true, unsaved: true}
	_, err = w.change(ctx, false, nil, func(held *keyed.Table) (keyed.Change, error) {
		change := keyed.Change{Put: tuple.NewBatch(held.Schema())}
		for i := range keys.Len() {
			key := held.Key(keys.Values(i, nil))
			if row := held.Find(key); row != nil && test(row) {
				change.Remove = append(change.Remove, key)
			}
		}
		return change, nil
	})
	return err
}

// notePositions writes the positions in memory. Its caller holds storage.mu, so it cannot wait for the table's turn.
func (in *Intake) notePositions() error {
	rows := in.positions()
	t, err := in.catalog.lookupForInsert(in.table, rows)
	if err != nil {
		return err
	}
	if rows, err = t.conform(rows); err != nil {
		return err
	}
	defer t.pack()
	w := writer{table: t, replace: true, unsaved: true}
	_, err = w.apply(context.Background(), true, func(*keyed.Table) (keyed.Change, error) { return keyed.Change{Put: rows}, nil })
	return err
}
