// Package clients is the Go client of an hwcache server. It links neither cgo nor a parser.
//
// [Dial] connects. [Client.Exec] runs a statement and [Client.Query] iterates over a result
// of any size. Rows go in through [Client.Insert], or fastest through a [Batcher].
// [Client.Subscribe] and [Client.Register] deliver events as they happen.
//
// A Client is safe for concurrent use, and calls from several goroutines share one pipelined
// connection. If that breaks, the next call dials again. A call that was in flight is retried
// only if it changes nothing; any other returns [ErrInterrupted]. Each subscription has a
// connection of its own, so a slow one holds up nothing else.
package clients

import (
	"context"
	"crypto/tls"
	"errors"
	"sync/atomic"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// Options say how to reach a server.
type Options struct {
	Token string // needed over TCP; a Unix socket is guarded by its file mode

	// TLS says which certificates to trust. The token is sent to any server that has one. It is
	// needed only where TLS ends at a proxy: if it is nil, Encryption applies.
	TLS        *tls.Config
	Encryption Encryption

	// Patience is the redial timeout: how long a call keeps trying to reconnect to a server that has
	// gone away. Zero means 5 seconds, and a negative value means a single attempt.
	Patience time.Duration
}

// A Client talks to one server.
type Client struct {
	address string
	options Options
	life    context.Context // ends at Close
	end     context.CancelCauseFunc
	dialing chan struct{} // a lock that can be waited for with a context
	shared  atomic.Pointer[sharedConn]
}

// Dial connects to the server at address, which is the path of a Unix socket or host:port.
// ctx bounds only the connecting.
func Dial(ctx context.Context, address string, options Options) (*Client, error) {
	if options.Patience == 0 {
		options.Patience = defaultRedialTimeout
	}
	c := &Client{address: address, options: options, dialing: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancelCause(context.Background())
	conn, err := c.dial(ctx)
	if err != nil {
		c.end(err)
		return nil, err
	}
	c.shared.Store(newSharedConn(conn))
	return c, nil
}

// Close ends the client's calls and subscriptions. Call [Batcher.Flush] and [Pipeline.Wait] first.
func (c *Client) Close() error {
	c.end(ErrClosed)
	c.dialing <- struct{}{}
	defer func() { <-c.dialing }()
	<-c.shared.Load().done
	return nil
}

// connected returns the shared connection, and dials if that has broken.
func (c *Client) connected(ctx context.Context) (*sharedConn, error) {
	if c.life.Err() != nil {
		return nil, ErrClosed
	}
	if sc := c.shared.Load(); sc.alive() {
		return sc, nil
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if sc := c.shared.Load(); sc.alive() {
		return sc, nil
	}
	conn, err := c.redial(ctx, time.Now().Add(c.options.Patience))
	if err != nil {
		return nil, err
	}
	c.shared.Store(newSharedConn(conn))
	return c.shared.Load(), nil
}

// A request is a method with its encoded params. Its id is added when it is sent.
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

// call sends a request once, and decodes the response into result unless that is nil.
func (c *Client) call(ctx context.Context, r request, result any) error {
	sc, err := c.connected(ctx)
	if err != nil {
		return err
	}
	return sc.call(ctx, r, result)
}

// callIdempotent is like call, but retries once if the connection breaks. The request must be safe to repeat.
func (c *Client) callIdempotent(ctx context.Context, r request, result any) error {
	err := c.call(ctx, r, result)
	if errors.Is(err, ErrInterrupted) {
		err = c.call(ctx, r, result)
	}
	return err
}

// Table returns the definition of a table.
func (c *Client) Table(ctx context.Context, name string) (tuple.Table, error) {
	var encoded msgpack.RawMessage
	if err := c.callIdempotent(ctx, newRequest("table", name), &encoded); err != nil {
		return tuple.Table{}, err
	}
	d := wire.NewDecoder(encoded)
	table := d.Table(wire.Lenient)
	return table, d.Err()
}

// Create makes a table, unless there is one with that name and the same columns.
func (c *Client) Create(ctx context.Context, table tuple.Table) error {
	return c.callIdempotent(ctx, request{"create", 1, wire.AppendTable(nil, table)}, nil)
}

// Insert adds all of the rows to a table or none of them, and returns the timestamp of the last.
// Columns match by position. The rows' own times are ignored; a [Feed] keeps them.
func (c *Client) Insert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	return c.write(ctx, "insert", table, rows)
}

// Upsert is Insert, except that in a persistent table a row replaces one with the same key.
func (c *Client) Upsert(ctx context.Context, table string, rows *tuple.Batch) (tuple.Time, error) {
	return c.write(ctx, "upsert", table, rows)
}

func (c *Client) write(ctx context.Context, method, table string, rows *tuple.Batch) (tuple.Time, error) {
	sc, err := c.connected(ctx)
	if err != nil {
		return 0, err
	}
	var result wire.Result
	err = sc.call(ctx, request{method, 2, wire.AppendBatchFor(wire.AppendText(nil, table), rows, sc.conn.packed && rows.Len() >= minPackedRows)}, &result)
	return tuple.TimeOf(result.Time), err
}

// Drain returns when automata and queries have finished with everything inserted so far.
func (c *Client) Drain(ctx context.Context) error {
	return c.callIdempotent(ctx, newRequest("drain"), nil)
}

// Backup has the server write a copy of what it stores to path, which is on the server's machine.
func (c *Client) Backup(ctx context.Context, path string) error {
	return c.call(ctx, newRequest("backup", path), nil)
}
