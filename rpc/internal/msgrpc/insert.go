package msgrpc

import (
	"context"
	"runtime"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

func (c *conn) insert(params *wire.Decoder) error { return c.write(params, c.core.Cache.Insert) }

func (c *conn) upsert(params *wire.Decoder) error { return c.write(params, c.core.Cache.Upsert) }

func (c *conn) write(params *wire.Decoder, write func(context.Context, string, *tuple.Batch) (tuple.Time, error)) error {
	table, rows, err := c.readRows(params)
	if err != nil {
		return err
	}
	last, err := write(c.life, table, rows)
	c.written += int64(rows.Len())
	c.result = wire.AppendChanged(c.result, int64(rows.Len()), last)
	return backend.WithCause(c.life, err)
}

// yieldToSubscribers lets the events of a small insert go out before its response, since that is
// what somebody is waiting for. Go has queued the goroutine that the insert woke to run next on this
// thread, so yielding starts it at once. Otherwise it waits for the response's write and for the next read.
func (c *conn) yieldToSubscribers() {
	small := 0 < c.written && c.written <= maxYieldRows
	c.written = 0
	if small && c.core.Access.Used(backend.Admin, backend.Subscriptions)+c.core.Access.Used(backend.Reader, backend.Subscriptions) > 0 {
		runtime.Gosched()
	}
}

// readRows reads a table's name and its rows, which may be encoded by row or by
// column. They are valid until the next call.
func (c *conn) readRows(params *wire.Decoder) (string, *tuple.Batch, error) {
	table, err := c.core.Table(params.Text())
	if err != nil {
		return "", nil, err
	}
	rows := c.rows
	if params.AtRows() {
		if rows == nil || rows.Schema() != table.Schema {
			rows = tuple.NewBatch(table.Schema)
		}
		rows.Reset()
		params.Rows(rows)
	} else {
		rows = params.Batch(rows, nil)
	}
	c.rows = nil
	if params.Err() == nil && rows.Size() <= keptRowBytes {
		c.rows = rows
	}
	return table.Name, rows, params.Err()
}
