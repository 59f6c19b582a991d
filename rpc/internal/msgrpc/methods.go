package msgrpc

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

// A method reads its params and appends its result to conn.result; nothing means nil.
type method struct {
	needs       door.Role
	least, most int    // how many params
	params      string // their names, for an error
	run         func(c *conn, params *wire.Decoder) error
}

var methods = map[string]*method{
	"auth":         {door.Guest, 1, 1, "token", (*conn).auth},
	"ping":         {door.Reader, 0, 0, "", (*conn).ping},
	"exec":         {door.Reader, 1, 2, "cql, params?", (*conn).exec},
	"query":        {door.Reader, 1, 3, "cql, params?, options?", (*conn).query},
	"fetch":        {door.Reader, 1, 1, "cursor", (*conn).fetch},
	"prepare":      {door.Reader, 1, 1, "cql", (*conn).prepare},
	"close":        {door.Reader, 1, 1, "handle", (*conn).closeHandle},
	"cancel":       {door.Reader, 1, 1, "id", (*conn).cancelNothing},
	"subscribe":    {door.Reader, 1, 2, "target, options?", (*conn).subscribe},
	"table":        {door.Reader, 1, 1, "name", (*conn).table},
	"status":       {door.Reader, 0, 0, "", (*conn).status},
	"create":       {door.Admin, 1, 1, "table", (*conn).create},
	"insert":       {door.Admin, 2, 2, "table, rows", (*conn).insert},
	"upsert":       {door.Admin, 2, 2, "table, rows", (*conn).upsert},
	"drain":        {door.Admin, 0, 0, "", (*conn).drain},
	"register":     {door.Admin, 1, 2, "source, options?", (*conn).register},
	"unregister":   {door.Admin, 1, 1, "name", (*conn).unregister},
	"backup":       {door.Admin, 1, 1, "path", (*conn).backup},
	"feed":         {door.Admin, 0, 1, "options?", (*conn).feed},
	"feed.insert":  {door.Admin, 3, 4, "feed, table, rows, times?", (*conn).feedInsert},
	"feed.advance": {door.Admin, 2, 2, "feed, time", (*conn).feedAdvance},
	"feed.wants":   {door.Admin, 2, 2, "feed, table", (*conn).feedWants},
}

// Methods returns the names of the methods, in order.
func Methods() []string { return slices.Sorted(maps.Keys(methods)) }

// auth gives a guest the role of its token. A connection that has a role keeps it.
func (c *conn) auth(params *wire.Decoder) error {
	token := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	if c.role() == door.Guest {
		granted := c.core.Access.Authenticate(token)
		if granted == door.Guest {
			return wire.Errorf(wire.CodeDenied, "the token is wrong")
		}
		if err := c.grant(granted); err != nil {
			return err
		}
		c.lobby.Remove(c)
		_ = c.socket.SetReadDeadline(time.Time{})
	}
	return c.ping(params)
}

func (c *conn) ping(*wire.Decoder) error {
	return c.answer(wire.Greeting{Protocol: wire.Version, Role: c.role().String()})
}

func (c *conn) status(*wire.Decoder) error { return c.answer(c.core.Status()) }

func (c *conn) table(params *wire.Decoder) error {
	table, err := c.core.Table(params.Text())
	if err != nil {
		return err
	}
	c.result = wire.AppendTable(c.result, table)
	return nil
}

func (c *conn) create(params *wire.Decoder) error {
	table := params.Table(wire.Strict)
	if err := params.Err(); err != nil {
		return err
	}
	return c.cancelable(func(ctx context.Context) error { return c.core.Cache.Create(ctx, table) })
}

func (c *conn) drain(*wire.Decoder) error { return c.cancelable(c.core.Cache.Drain) }

func (c *conn) backup(params *wire.Decoder) error {
	path := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	return c.cancelable(func(ctx context.Context) error { return c.core.Cache.Backup(ctx, path) })
}
