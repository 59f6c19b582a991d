package clients

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/hwcache/hwcache/internal/wire"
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

// Query runs one statement and yields its result in chunks, fetching at most one
// ahead of the loop. There is at least one chunk, which may have no rows. Only the last
// has Changed, Time and Warnings. An error ends the sequence, so no result is cut in silence.
func (c *Client) Query(ctx context.Context, cql string, params ...tuple.Value) iter.Seq2[Result, error] {
	return c.query(ctx, params, func(*link) ([]byte, error) { return wire.AppendText(nil, cql), nil })
}

// query runs the statement that name encodes for a link: its text or its handle.
func (c *Client) query(ctx context.Context, params []tuple.Value, name func(*link) ([]byte, error)) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		l, err := c.connected(ctx)
		var statement []byte
		if err == nil {
			statement, err = name(l)
		}
		if err == nil {
			encoded := wire.Append(wire.AppendValues(statement, params), wire.QueryOptions{Typed: true})
			err = c.chunks(ctx, l, request{"query", 3, encoded}, yield)
		}
		if err != nil {
			yield(Result{}, err)
		}
	}
}

func (c *Client) chunks(ctx context.Context, l *link, query request, yield func(Result, error) bool) error {
	var cursor uint64
	defer func() {
		if cursor != 0 {
			l.notify("close", cursor)
		}
	}()
	next, err := l.start(ctx, query)
	for err == nil {
		var chunk wire.Result
		if err := next.wait(ctx, &chunk); err != nil {
			return err
		}
		cursor = chunk.Cursor
		result := Result{Changed: chunk.Changed, Time: tuple.TimeOf(chunk.Time), Warnings: chunk.Warnings}
		if rows := wire.NewDecoder(chunk.Rows); rows.More() {
			if result.Rows = rows.Batch(nil, chunk.Columns); rows.Err() != nil {
				return rows.Err()
			}
		}
		if cursor != 0 {
			next, err = l.start(ctx, newRequest("fetch", cursor))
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
	link   *link
	number uint64
	closed bool
}

func (h *handle) on(l *link, open func() (uint64, error)) (uint64, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return 0, ErrClosed
	}
	if h.link != l {
		number, err := open()
		if err != nil {
			return 0, err
		}
		h.link, h.number = l, number
	}
	return h.number, nil
}

func (h *handle) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.closed && h.link != nil {
		h.link.notify("close", h.number)
	}
	h.closed = true
}

// A Statement is parsed once and run many times. It is safe for concurrent use, and
// is prepared again after a reconnection.
type Statement struct {
	client *Client
	cql    string
	about  wire.Prepared
	handle handle
}

// Prepare parses one statement. Close it when done: a server holds a limited number.
func (c *Client) Prepare(ctx context.Context, cql string) (*Statement, error) {
	s := &Statement{client: c, cql: cql}
	for retried := false; ; retried = true {
		l, err := c.connected(ctx)
		if err != nil {
			return nil, err
		}
		switch _, err = s.number(ctx, l, &s.about); {
		case err == nil:
			return s, nil
		case retried || !errors.Is(err, ErrInterrupted):
			return nil, err
		}
	}
}

func (s *Statement) number(ctx context.Context, l *link, about *wire.Prepared) (uint64, error) {
	return s.handle.on(l, func() (uint64, error) {
		err := l.call(ctx, newRequest("prepare", s.cql), about)
		return about.Statement, err
	})
}

// Kind returns what the statement does: "select", "insert", "create" and so on.
func (s *Statement) Kind() string { return s.about.Kind }

// Params returns how many parameters the statement takes.
func (s *Statement) Params() int { return s.about.Params }

// ReadOnly reports whether the statement changes nothing, so that a reading token may run it.
func (s *Statement) ReadOnly() bool { return s.about.ReadOnly }

// Continuous reports whether the statement is a select to pass to [Client.Subscribe].
func (s *Statement) Continuous() bool { return s.about.Continuous }

// Exec is like [Client.Exec].
func (s *Statement) Exec(ctx context.Context, params ...tuple.Value) (Result, error) {
	return collect(s.Query(ctx, params...))
}

// Query is like [Client.Query].
func (s *Statement) Query(ctx context.Context, params ...tuple.Value) iter.Seq2[Result, error] {
	return s.client.query(ctx, params, func(l *link) ([]byte, error) {
		number, err := s.number(ctx, l, new(wire.Prepared))
		return wire.AppendUint(nil, number), err
	})
}

// Close lets the server forget the statement.
func (s *Statement) Close() error {
	s.handle.close()
	return nil
}
