package msgrpc

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A method reads its params and appends its result to conn.result. An empty result is sent as nil.
type method struct {
	needs                backend.Role
	minParams, maxParams int    // how many params
	params               string // their names, for an error
	run                  func(c *conn, params *wire.Decoder) error
}

var methods = map[string]*method{
	"auth":         {backend.Guest, 1, 1, "token", (*conn).auth},
	"prove":        {backend.Guest, 1, 1, "proof", (*conn).prove},
	"ping":         {backend.Reader, 0, 0, "", (*conn).ping},
	"exec":         {backend.Reader, 1, 2, "cql, params?", (*conn).exec},
	"query":        {backend.Reader, 1, 3, "cql, params?, options?", (*conn).query},
	"fetch":        {backend.Reader, 1, 1, "cursor", (*conn).fetch},
	"prepare":      {backend.Reader, 1, 1, "cql", (*conn).prepare},
	"close":        {backend.Reader, 1, 1, "handle", (*conn).closeHandle},
	"cancel":       {backend.Reader, 1, 1, "id", (*conn).cancelNothing},
	"subscribe":    {backend.Reader, 1, 2, "target, options?", (*conn).subscribe},
	"table":        {backend.Reader, 1, 1, "name", (*conn).table},
	"status":       {backend.Reader, 0, 0, "", (*conn).status},
	"create":       {backend.Admin, 1, 1, "table", (*conn).create},
	"insert":       {backend.Admin, 2, 2, "table, rows", (*conn).insert},
	"upsert":       {backend.Admin, 2, 2, "table, rows", (*conn).upsert},
	"drain":        {backend.Admin, 0, 0, "", (*conn).drain},
	"register":     {backend.Admin, 1, 2, "source, options?", (*conn).register},
	"unregister":   {backend.Admin, 1, 1, "name", (*conn).unregister},
	"backup":       {backend.Admin, 1, 1, "path", (*conn).backup},
	"feed":         {backend.Admin, 0, 1, "options?", (*conn).feed},
	"feed.insert":  {backend.Admin, 3, 4, "feed, table, rows, times?", (*conn).feedInsert},
	"feed.advance": {backend.Admin, 2, 2, "feed, time", (*conn).feedAdvance},
	"feed.wants":   {backend.Admin, 2, 2, "feed, table", (*conn).feedWants},
}

// Methods returns the names of the methods, in order.
func Methods() []string { return slices.Sorted(maps.Keys(methods)) }

// auth gives a guest the role of its token. A connection that has a role keeps it.
func (c *conn) auth(params *wire.Decoder) error {
	token := params.Text()
	if err := params.Err(); err != nil {
		return err
	}
	if c.role() == backend.Guest {
		granted, err := c.core.Gate.Authenticate(c.life, backend.PeerOf(c.socket), token)
		if err != nil {
			return err
		}
		if err := c.promote(granted); err != nil {
			return err
		}
	}
	return c.ping(params)
}

// prove is auth for a client that does not yet know whether this is the right server, and so keeps its token to itself.
func (c *conn) prove(params *wire.Decoder) error {
	proof, err := hex.DecodeString(params.Text())
	if err != nil || params.Err() != nil {
		return wire.Errorf(wire.CodeRequest, "a proof is a string of hexadecimal digits")
	}
	granted, answer, err := c.core.Gate.Verify(c.life, backend.PeerOf(c.socket), proof)
	if err == nil && c.role() == backend.Guest {
		err = c.promote(granted)
	}
	if err != nil {
		return err
	}
	return c.greet(hex.EncodeToString(answer))
}

// promote gives a guest the role of the token that it has shown.
func (c *conn) promote(role backend.Role) error {
	if err := role.Permit(backend.Reader, "use MessagePack-RPC"); err != nil {
		return err
	}
	if err := c.grant(role); err != nil {
		return err
	}
	c.guests.Remove(c)
	_ = c.socket.SetReadDeadline(time.Time{})
	return nil
}

func (c *conn) ping(*wire.Decoder) error { return c.greet("") }

func (c *conn) greet(proof string) error {
	return c.answer(wire.Greeting{Protocol: wire.Version, Role: c.role().String(), Proof: proof, Packed: true})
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
