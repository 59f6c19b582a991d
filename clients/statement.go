package clients

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// A Result is what a statement returns, or one chunk of that.
type Result struct {
	Rows     *tuple.Batch // nil unless the statement returns rows; the caller may keep it
	Changed  int64        // rows inserted, updated or deleted
	Time     tuple.Time   // the time of the change, or of the snapshot
	Warnings []string
}

// Exec runs one statement and returns all of its result. Each ? in cql takes the next of params.
func (c *Client) Exec(ctx context.Context, cql string, params ...tuple.Value) (Result, error) {
	return collect(c.Query(ctx, cql, params...))
}

// Query runs one statement and yields its result in chunks, fetching at most one ahead of the
// loop. There is at least one chunk, which may have no rows. Only the last has Changed, Time
// and Warnings. A result that is cut short always ends with an error.
func (c *Client) Query(ctx context.Context, cql string, params ...tuple.Value) iter.Seq2[Result, error] {
	return c.query(ctx, params, func(*sharedConn) ([]byte, error) { return wire.AppendText(nil, cql), nil })
}

// query runs a statement. The function identify encodes it for a connection, as its text or its handle.
func (c *Client) query(ctx context.Context, params []tuple.Value, identify func(*sharedConn) ([]byte, error)) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		sc, err := c.connected(ctx)
		var statement []byte
		if err == nil {
			statement, err = identify(sc)
		}
		if err == nil {
			encoded := wire.Append(wire.AppendValues(statement, params), wire.QueryOptions{Typed: true})
			err = c.chunks(ctx, sc, request{"query", 3, encoded}, yield)
		}
		if err != nil {
			yield(Result{}, err)
		}
	}
}

func (c *Client) chunks(ctx context.Context, sc *sharedConn, query request, yield func(Result, error) bool) error {
	var cursor uint64
	defer func() {
		if cursor != 0 {
			sc.notify("close", cursor)
		}
	}()
	next, err := sc.start(ctx, query)
	for err == nil {
		var chunk wire.Result
		if err := next.wait(ctx, &chunk); err != nil {
			return err
		}
		cursor = chunk.Cursor
		result := Result{Changed: chunk.Changed, Time: tuple.TimeOf(chunk.Time), Warnings: chunk.Warnings}
		if rows := wire.NewDecoder(chunk.Rows); rows.More() {
			result.Rows = rows.Batch(nil, chunk.Columns)
			if rows.Err() != nil {
				return rows.Err()
			}
		}
		if cursor != 0 {
			next, err = sc.start(ctx, newRequest("fetch", cursor))
		}
		if !yield(result, nil) || cursor == 0 {
			return nil
		}
	}
	return err
}

func collect(chunks iter.Seq2[Result, error]) (Result, error) {
	var all Result
	for chunk, err := range chunks {
		if err == nil && all.Rows != nil && chunk.Rows != nil {
			err = all.Rows.AppendRows(chunk.Rows, 0, chunk.Rows.Len())
			chunk.Rows = all.Rows
		}
		if err != nil {
			return Result{}, err
		}
		all = chunk
	}
	return all, nil
}

// A handle is the number of something that the server holds for one connection.
// It is opened again when the connection has changed.
type handle struct {
	mu     sync.Mutex
	shared *sharedConn
	number uint64
	closed bool
}

func (h *handle) on(sc *sharedConn, open func() (uint64, error)) (uint64, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return 0, ErrClosed
	}
	if h.shared != sc {
		number, err := open()
		if err != nil {
			return 0, err
		}
		h.shared, h.number = sc, number
	}
	return h.number, nil
}

func (h *handle) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed && h.shared != nil {
		h.shared.notify("close", h.number)
	}
	h.closed = true
}

// A Statement is parsed once and run many times. It is safe for concurrent use, and
// is prepared again after a reconnection.
type Statement struct {
	client *Client
	cql    string
	info   wire.Prepared
	handle handle
}

// Prepare parses one statement. Close it when done: a server holds a limited number.
func (c *Client) Prepare(ctx context.Context, cql string) (*Statement, error) {
	s := &Statement{client: c, cql: cql}
	for retried := false; ; retried = true {
		sc, err := c.connected(ctx)
		if err != nil {
			return nil, err
		}
		_, err = s.number(ctx, sc, &s.info)
		switch {
		case err == nil:
			return s, nil
		case retried || !errors.Is(err, ErrInterrupted):
			return nil, err
		}
	}
}

func (s *Statement) number(ctx context.Context, sc *sharedConn, info *wire.Prepared) (uint64, error) {
	return s.handle.on(sc, func() (uint64, error) {
		err := sc.call(ctx, newRequest("prepare", s.cql), info)
		return info.Statement, err
	})
}

// Kind returns what the statement does: "select", "insert", "create" and so on.
func (s *Statement) Kind() string { return s.info.Kind }

// Params returns how many parameters the statement takes.
func (s *Statement) Params() int { return s.info.Params }

// ReadOnly reports whether the statement changes nothing, so that a reading token may run it.
func (s *Statement) ReadOnly() bool { return s.info.ReadOnly }

// Continuous reports whether the statement is a select to pass to [Client.Subscribe].
func (s *Statement) Continuous() bool { return s.info.Continuous }

// Exec is like [Client.Exec].
func (s *Statement) Exec(ctx context.Context, params ...tuple.Value) (Result, error) {
	return collect(s.Query(ctx, params...))
}

// Query is like [Client.Query].
func (s *Statement) Query(ctx context.Context, params ...tuple.Value) iter.Seq2[Result, error] {
	return s.client.query(ctx, params, func(sc *sharedConn) ([]byte, error) {
		number, err := s.number(ctx, sc, new(wire.Prepared))
		return wire.AppendUint(nil, number), err
	})
}

// Close lets the server forget the statement.
func (s *Statement) Close() error {
	s.handle.close()
	return nil
}
