package rpc

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// auth gives a guest the role of its token. A connection that has a role keeps it.
func (c *conn) auth(params *wire.Decoder) error {
	token := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	if c.role() == guest {
		access := c.server.access
		granted := access.authenticate(token)
		if granted == guest {
			return wire.Errorf(wire.CodeDenied, "the token is wrong")
		}
		if err := access.acquire(granted, connections); err != nil {
			return err
		}
		access.release(guest, connections)
		c.granted.Store(int32(granted))
		c.frames.Limit = c.quota().request
		_ = c.socket.SetReadDeadline(time.Time{})
	}
	return c.ping(params)
}

func (c *conn) ping(*wire.Decoder) error {
	return c.answer(wire.Greeting{Protocol: wire.Version, Role: c.role().String()})
}

// answer makes a message the running request's result.
func (c *conn) answer(message any) error {
	c.result = wire.Append(c.result, message)
	return nil
}

func (c *conn) table(params *wire.Decoder) error {
	table, err := c.readTable(params)
	if err != nil {
		return err
	}
	return c.answer(wire.TableOf(table))
}

func (c *conn) create(params *wire.Decoder) error {
	var table wire.Table
	if params.Struct(&table); params.Err() != nil {
		return params.Err()
	}
	return c.cancelable(func(ctx context.Context) error { return c.server.cache.Create(ctx, table.Definition()) })
}

func (c *conn) readTable(params *wire.Decoder) (tuple.Table, error) {
	name := params.Text()
	table, ok := c.server.cache.Table(name)
	if !ok {
		return table, wire.Errorf(wire.CodeNotFound, "there is no table %.100q%s", name, diag.Suggest(name, c.server.cache.TableNames()))
	}
	return table, nil
}

func (c *conn) drain(*wire.Decoder) error { return c.cancelable(c.server.cache.Drain) }

func (c *conn) backup(params *wire.Decoder) error {
	path := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	return c.cancelable(func(ctx context.Context) error { return c.server.cache.Backup(ctx, path) })
}

func (c *conn) status(*wire.Decoder) error { return c.answer(c.server.status()) }
