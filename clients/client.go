// Package clients is the Go client of an hwcache server. It links neither cgo nor a parser.
//
// [Dial] connects. [Client.Exec] runs a statement and [Client.Query] iterates over a
// result of any size. Rows go in through [Client.Insert], or fastest through a
// [Batcher]. [Client.Subscribe] and [Client.Register] deliver events as they happen.
//
// A Client is safe for concurrent use, and calls from several goroutines share one
// pipelined connection. If that breaks, the next call dials again. A call that was on
// its way is repeated only if it changes nothing; any other returns [ErrInterrupted].
// Each subscription has a connection of its own, so a slow one holds up nothing else.
package clients

import (
	"context"
	"crypto/tls"
	"errors"
	"sync/atomic"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// Options say how to reach a server.
type Options struct {
	Token string      // needed over TCP; a Unix socket is guarded by its file mode
	TLS   *tls.Config // nil for plain TCP

	// Patience is how long a call waits for a server that has gone away to come
	// back. Zero means 5 seconds, and a negative value one attempt.
	Patience time.Duration
}

// A Client talks to one server.
type Client struct {
	address string
	options Options
	life    context.Context // ends at Close
	end     context.CancelCauseFunc
	dialing chan struct{} // a lock that can be waited for with a context
	link    atomic.Pointer[link]
}

// Dial connects to the server at address, which is the path of a Unix socket or host:port.
// ctx bounds only the connecting.
func Dial(ctx context.Context, address string, options Options) (*Client, error) {
	if options.Patience == 0 {
		options.Patience = defaultPatience
	}
	c := &Client{address: address, options: options, dialing: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancelCause(context.Background())
	conn, err := c.dial(ctx)
	if err != nil {
		c.end(err)
		return nil, err
	}
	c.link.Store(newLink(conn))
	return c, nil
}

// Close ends the client's calls and subscriptions. Call [Batcher.Flush] and [Pipeline.Wait] first.
func (c *Client) Close() error {
	c.end(ErrClosed)
	c.dialing <- struct{}{}
	defer func() { <-c.dialing }()
	<-c.link.Load().done
	return nil
}

// connected returns the shared connection, and dials if that has broken.
func (c *Client) connected(ctx context.Context) (*link, error) {
	if c.life.Err() != nil {
		return nil, ErrClosed
	}
	if l := c.link.Load(); l.alive() {
		return l, nil
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l := c.link.Load(); l.alive() {
		return l, nil
	}
	conn, err := c.redial(ctx, time.Now().Add(c.options.Patience))
	if err != nil {
		return nil, err
	}
	c.link.Store(newLink(conn))
	return c.link.Load(), nil
}

// A request is a method and its params, encoded but for the id.
type request struct {
	method string
	count  int
	params []byte
}

func newRequest(method string, params ...any) request {
	r := request{method: method, count: len(params)}
	for _, param := range params {
		r.params = wire.Append(r.params, param)
	}
	return r
}

func (r request) frame(id uint32) []byte {
	frame := make([]byte, 0, len(r.method)+len(r.params)+16)
	return append(wire.AppendRequest(frame, id, r.method, r.count), r.params...)
}

// call sends a request once, and decodes its result into a message unless that is nil.
func (c *Client) call(ctx context.Context, r request, result any) error {
	l, err := c.connected(ctx)
	if err != nil {
		return err
	}
	return l.call(ctx, r, result)
}

// ask is call for a request that changes nothing, and so may be repeated.
func (c *Client) ask(ctx context.Context, r request, result any) error {
	err := c.call(ctx, r, result)
	if errors.Is(err, ErrInterrupted) {
		err = c.call(ctx, r, result)
	}
	return err
}

// Table returns the definition of a table.
func (c *Client) Table(ctx context.Context, name string) (tuple.Table, error) {
	var encoded msgpack.RawMessage
	if err := c.ask(ctx, newRequest("table", name), &encoded); err != nil {
		return tuple.Table{}, err
	}
	d := wire.NewDecoder(encoded)
	table := d.Table(wire.Lenient)
	return table, d.Err()
}

// Create makes a table, unless there is one with that name and the same columns.
func (c *Client) Create(ctx context.Context, table tuple.Table) error {
	return c.ask(ctx, request{"create", 1, wire.AppendTable(nil, table)}, nil)
}

// Insert adds all of rows to a table or none, and returns the time given to the last.
// Columns match by position. The rows' own times are ignored; a [Feed] keeps them.
func (c *Client) Insert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	return c.write(ctx, "insert", table, rows)
}

// Upsert is Insert, except that in a persistent table a row replaces one with the same key.
func (c *Client) Upsert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	return c.write(ctx, "upsert", table, rows)
}

func (c *Client) write(ctx context.Context, method, table string, rows *tuple.Batch) (tuple.Time, error) {
	var result wire.Result
	err := c.call(ctx, request{method, 2, wire.AppendBatch(wire.AppendText(nil, table), rows)}, &result)
	return tuple.TimeOf(result.Time), err
}

// Drain returns when automata and queries have finished with everything inserted so far.
func (c *Client) Drain(ctx context.Context) error { return c.ask(ctx, newRequest("drain"), nil) }

// Backup has the server write a copy of what it stores to path, which is on the server's machine.
func (c *Client) Backup(ctx context.Context, path string) error {
	return c.call(ctx, newRequest("backup", path), nil)
}
