package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// A captureSource replays captures through the populators, and is their sink. They run ahead of the
// cache, so all that they need to know about it is gathered before they start.
type captureSource struct {
	run     *run
	feed    *cache.Feed
	files   []*populators.Capture
	targets []*target

	send     func(chunk) error
	gathered chunk
	bytes    int
	stats    populators.Stats
}

// A target is a standard table as it is defined in this cache, where a script may have redefined it.
type target struct {
	name     string
	wanted   bool
	schema   *tuple.Schema
	columns  []int // the populator's column for each of ours, or -1 for the default; nil if they match by position
	mismatch error // why rows are left out
	skipped  int64
	spares   chan *tuple.Batch // batches to reuse
}

func (r *run) newCaptureSource(ctx context.Context) (*captureSource, error) {
	// The merge keeps rows in the order of time, so windows need not wait for the feed.
	feed, err := r.cache.Feed(ctx, cache.FeedOptions{})
	if err != nil {
		return nil, err
	}
	c := &captureSource{run: r, feed: feed}
	for _, definition := range standard.All() {
		table, _ := r.cache.Table(definition.Name)
		t := &target{name: definition.Name, schema: table.Schema, wanted: feed.Wants(table.Name) || r.selectedLater(table.Name)}
		t.spares = make(chan *tuple.Batch, chunksAhead)
		t.columns, t.mismatch = matchColumns(definition.Schema, table.Schema)
		c.targets = append(c.targets, t)
	}
	return c, nil
}

// matchColumns finds the columns of own among the standard ones: by name, or else by position if their types agree.
func matchColumns(given, own *tuple.Schema) ([]int, error) {
	if given == own {
		return nil, nil
	}
	columns := make([]int, own.Len())
	for i, column := range own.Columns() {
		columns[i], _ = given.Index(column.Name)
		if columns[i] >= 0 || !column.Required() {
			continue
		}
		if slices.EqualFunc(given.Columns(), own.Columns(), func(a, b tuple.Column) bool { return a.Type == b.Type }) {
			return nil, nil
		}
		return nil, fmt.Errorf("a capture gives %s, and no %s", given, column.Name)
	}
	return columns, nil
}

func (c *captureSource) source() *source {
	return &source{decode: c.decode, insert: c.insert, ended: c.ended}
}

func (c *captureSource) decode(ctx context.Context, send func(chunk) error) (err error) {
	c.send = send
	c.stats, err = populators.Replay(ctx, c, c.files, populators.Options{NetFlow: c.run.NetFlow})
	if sendErr := c.flush(); sendErr != nil {
		return sendErr
	}
	return err
}

func (c *captureSource) insert(p part) error {
	if p.rows.Batch == nil {
		return c.feed.Advance(p.advance)
	}
	return c.feed.Insert(p.table, p.rows.Batch)
}

// ended reports a capture's warnings and error. Later steps still run, since the
// intact part of a damaged capture is often all that exists.
func (c *captureSource) ended(err error) error {
	for _, warning := range c.stats.Warnings() {
		c.run.warnf("%s", warning)
	}
	for _, t := range c.targets {
		if t.skipped > 0 {
			c.run.warnf("rows left out of %s because a script has defined it otherwise (%v): %d", t.name, t.mismatch, t.skipped)
		}
	}
	if err != nil {
		c.run.fail(err)
	}
	return nil
}

func (c *captureSource) target(table string) *target {
	return c.targets[slices.IndexFunc(c.targets, func(t *target) bool { return t.name == table })]
}

// Wants implements [populators.Sink].
func (c *captureSource) Wants(table string) bool { return c.target(table).wanted }

// Insert implements [populators.Sink].
func (c *captureSource) Insert(table string, rows *tuple.Batch) error {
	t := c.target(table)
	copied := t.copy(rows)
	if copied.Len() == 0 {
		return nil
	}
	c.gathered = append(c.gathered, part{table: table, rows: rowfile.Rows{Batch: copied}, spares: t.spares})
	c.bytes += copied.Size()
	if c.bytes >= chunkBytes {
		return c.flush()
	}
	return nil
}

// Advance implements [populators.Sink].
func (c *captureSource) Advance(t tuple.Time) error {
	c.gathered = append(c.gathered, part{advance: t})
	return c.flush()
}

func (c *captureSource) flush() error {
	gathered := c.gathered
	c.gathered, c.bytes = make(chunk, 0, len(gathered)), 0
	return c.send(gathered)
}

// copy returns the rows in the target's columns, without any that do not fit.
func (t *target) copy(rows *tuple.Batch) *tuple.Batch {
	var copied *tuple.Batch
	select {
	case copied = <-t.spares:
		copied.Reset()
	default:
		copied = tuple.NewBatch(t.schema)
	}
	switch {
	case t.columns != nil:
		values := make([]tuple.Value, len(t.columns))
		for row := range rows.Len() {
			if err := t.copyRow(copied, rows, row, values); err != nil {
				t.mismatch = err
			}
		}
	case t.mismatch == nil:
		t.mismatch = copied.AppendRows(rows, 0, rows.Len())
	}
	t.skipped += int64(rows.Len() - copied.Len())
	return copied
}

func (t *target) copyRow(to, from *tuple.Batch, row int, values []tuple.Value) (err error) {
	for i, given := range t.columns {
		column := t.schema.Column(i)
		values[i] = column.Default
		if given >= 0 {
			if values[i], err = from.Value(row, given).Convert(column.Type); err != nil {
				return fmt.Errorf("column %s: %w", column.Name, err)
			}
		}
	}
	return to.Append(from.Time(row), values...)
}
