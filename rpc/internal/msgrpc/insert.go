package msgrpc

import (
	"context"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
	"github.com/hwcache/hwcache/tuple"
)

func (c *conn) insert(params *wire.Decoder) error { return c.write(params, c.core.Cache.Insert) }

func (c *conn) upsert(params *wire.Decoder) error { return c.write(params, c.core.Cache.Upsert) }

func (c *conn) write(params *wire.Decoder, write func(context.Context, string, *tuple.Batch) (tuple.Time, error)) error {
	table, rows, err := c.readRows(params)
	if err != nil {
		return err
	}
	last, err := write(c.inserting(), table, rows)
	c.result = wire.AppendChanged(c.result, int64(rows.Len()), last)
	return door.WithCause(c.life, err)
}

// readRows reads a table's name and rows in either form. They are valid until the next call.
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
	if c.rows = nil; params.Err() == nil && rows.Size() <= keptRowBytes {
		c.rows = rows
	}
	return table.Name, rows, params.Err()
}
