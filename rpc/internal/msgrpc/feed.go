package msgrpc

import (
	"fmt"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
)

// A feed is the handle through which a remote populator inserts rows with their own times.
type feed struct{ *cache.Feed }

func (f feed) close() { f.Close() }

func (c *conn) feed(params *wire.Decoder) error {
	var options wire.FeedOptions
	params.Options(&options)
	if params.Err() != nil {
		return params.Err()
	}
	number, err := c.handles.reserve(c.quota().Handles)
	if err != nil {
		return err
	}
	opened, err := c.core.Cache.Feed(c.life, cache.FeedOptions{Tables: options.Tables, Live: options.Live})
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
