package clients

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// BatcherOptions say when a [Batcher] sends its rows.
type BatcherOptions struct {
	Rows   int           // send at this many rows; 0 means 4,000
	Delay  time.Duration // send this long after the first row was added; 0 means 10 ms
	Upsert bool          // replace the rows of a persistent table that have the same key
}

// A Batcher gathers rows for one table and sends them in pipelined batches. It is
// safe for concurrent use. Once a batch has failed, every call returns that error.
type Batcher struct {
	table   tuple.Table
	options BatcherOptions

	mu       sync.Mutex
	rows     *wire.Builder
	pipeline *Pipeline
	timer    *time.Timer
	err      error
}

// Batcher returns a batcher whose calls end when ctx does.
func (c *Client) Batcher(ctx context.Context, table string, options BatcherOptions) (*Batcher, error) {
	definition, err := c.Table(ctx, table)
	if err != nil {
		return nil, err
	}
	options.Rows = cmp.Or(options.Rows, defaultBatchRows)
	options.Delay = cmp.Or(options.Delay, defaultBatchDelay)
	b := &Batcher{table: definition, options: options, rows: wire.NewBuilder(definition.Schema), pipeline: c.Pipeline(ctx)}
	b.timer = time.AfterFunc(time.Hour, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.send()
	})
	b.timer.Stop()
	return b, nil
}

// Schema returns the columns of the table.
func (b *Batcher) Schema() *tuple.Schema { return b.table.Schema }

// Add adds a row. A row that fails [tuple.Schema.Check] is refused at once, and does not affect the others.
func (b *Batcher) Add(values ...tuple.Value) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err = cmp.Or(b.err, b.pipeline.failure()); b.err != nil {
		return b.err
	}
	if err := b.rows.Add(values); err != nil {
		return err
	}
	if b.rows.Len() >= b.options.Rows || b.rows.Size() >= maxBatchBytes {
		b.send()
	} else if b.rows.Len() == 1 {
		b.timer.Reset(b.options.Delay)
	}
	return b.err
}

func (b *Batcher) send() {
	b.timer.Stop()
	if b.rows.Len() == 0 {
		return
	}
	method := "insert"
	if b.options.Upsert {
		method = "upsert"
	}
	b.err = b.pipeline.sendRows(method, b.table.Name, b.rows.Take)
}

// Flush returns when the server has taken every row added so far.
func (b *Batcher) Flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.flush()
}

func (b *Batcher) flush() error {
	b.send()
	if b.err == nil {
		b.err = b.pipeline.Wait()
	}
	return b.err
}

// Close flushes, and refuses further rows.
func (b *Batcher) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.flush()
	b.err = cmp.Or(err, ErrClosed)
	return err
}
