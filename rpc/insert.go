package rpc

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

func (c *conn) insert(params *wire.Decoder) error { return c.write(params, c.server.cache.Insert) }

func (c *conn) upsert(params *wire.Decoder) error { return c.write(params, c.server.cache.Upsert) }

func (c *conn) write(params *wire.Decoder, write func(context.Context, string, *tuple.Batch) (tuple.Time, error)) error {
	table, rows, err := c.readRows(params)
	if err != nil {
		return err
	}
	last, err := write(c.inserting(), table, rows)
	c.result = wire.AppendChanged(c.result, int64(rows.Len()), last)
	return withCause(c.life, err)
}

// readRows reads a table's name and rows in either form. They are valid until the next call.
func (c *conn) readRows(params *wire.Decoder) (string, *tuple.Batch, error) {
	table, err := c.readTable(params)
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

// A feed is a populator's way in.
type feed struct{ *cache.Feed }

func (f feed) close() { f.Close() }

func (c *conn) feed(params *wire.Decoder) error {
	var options wire.FeedOptions
	if params.Options(&options); params.Err() != nil {
		return params.Err()
	}
	number, err := c.handles.reserve(c.quota().handles)
	if err != nil {
		return err
	}
	opened, err := c.server.cache.Feed(c.life, cache.FeedOptions{Tables: options.Tables, Live: options.Live})
	if err != nil {
		return err
	}
	c.handles.add(number, feed{opened})
	return c.answer(wire.Feed{Feed: number})
}

func (c *conn) feedInsert(params *wire.Decoder) error {
	f, err := readHandle[feed](c, params, "feed")
	if err != nil {
		return err
	}
	table, rows, err := c.readRows(params)
	if err != nil {
		return err
	}
	if !params.Omitted() {
		if count := params.Array(); count != rows.Len() {
			params.Fail(fmt.Errorf("%d times do not fit %d rows", count, rows.Len()))
		}
		for row := range rows.Len() {
			rows.SetTime(row, params.Time())
		}
	}
	if err := params.Err(); err != nil {
		return err
	}
	return f.Insert(table, rows)
}

func (c *conn) feedAdvance(params *wire.Decoder) error {
	f, err := readHandle[feed](c, params, "feed")
	if err != nil {
		return err
	}
	complete := params.Time()
	if err := params.Err(); err != nil {
		return err
	}
	return f.Advance(complete)
}

func (c *conn) feedWants(params *wire.Decoder) error {
	f, err := readHandle[feed](c, params, "feed")
	if err != nil {
		return err
	}
	c.result = wire.AppendBool(c.result, f.Wants(params.Text()))
	return params.Err()
}
