package postgres

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A conn is one client.
type conn struct {
	*server
	raw   net.Conn // beneath any TLS
	name  string
	since time.Time
	life  context.Context // its cause is why the connection ends
	end   context.CancelCauseFunc

	// These are set during start-up, before other goroutines can find the connection.
	role backend.Role
	key  pgproto3.BackendKeyData

	requests      atomic.Int64
	stopStatement atomic.Pointer[context.CancelCauseFunc] // nil unless one is running
	queues        queueSet

	// Only the connection's own goroutine uses the rest.
	socket     net.Conn
	input      *bufio.Reader
	messages   *pgproto3.Backend
	out        []byte // whole messages that have yet to be written
	cannotSend bool   // a write has failed, perhaps within a message

	settings    settings
	transaction transaction
	statements  map[string]*statement
	portals     map[string]*portal
	skipping    bool // An extended query has failed, so messages are dropped up to the next Sync.
}

// longAgo is a deadline that interrupts a read.
var longAgo = time.Unix(1, 0)

func newConn(s *server, socket net.Conn) *conn {
	c := &conn{
		server: s, raw: socket, name: s.core.Clients.Name(socket.RemoteAddr().String() + " (PostgreSQL)"), since: s.core.Cache.Now().UTC(),
		statements: map[string]*statement{}, portals: map[string]*portal{},
	}
	c.life, c.end = context.WithCancelCause(s.core.Life)
	c.speakOn(socket)
	return c
}

// speakOn drops whatever was read ahead, so that nothing sent in the clear can pass for a part of a TLS session.
func (c *conn) speakOn(socket net.Conn) {
	c.socket, c.input = socket, bufio.NewReader(socket)
	c.messages = pgproto3.NewBackend(c.input, nil)
	c.messages.SetMaxBodyLen(c.role.Quota().RequestBytes)
}

// Describe implements backend.Client.
func (c *conn) Describe() clients.ConnectionStatus {
	status := clients.ConnectionStatus{Client: c.name, Role: c.role.String(), Since: c.since, Requests: c.requests.Load()}
	status.Following, status.Backlog = c.queues.describe()
	return status
}

// serve runs the connection to its end.
func (c *conn) serve() {
	_ = c.raw.SetDeadline(time.Now().Add(backend.AuthTimeout))
	interrupted := make(chan struct{})
	context.AfterFunc(c.life, func() {
		defer close(interrupted)
		_ = c.raw.SetReadDeadline(longAgo)
		_ = c.raw.SetWriteDeadline(time.Now().Add(backend.ShutdownGrace))
	})
	release, err := c.startUp()
	if err == nil {
		defer release()
		c.guests.Remove(c)
		err = c.converse()
	}
	c.end(err)
	<-interrupted
	c.sayGoodbye(context.Cause(c.life))
	c.guests.Remove(c)
}

// converse answers a client that has a role, and returns why it has stopped.
func (c *conn) converse() error {
	c.register(c)
	defer c.unregister(c)
	c.core.Clients.Add(c)
	defer c.core.Clients.Remove(c)
	defer c.discardAll()

	c.setReadDeadline(time.Time{})
	c.send(&pgproto3.AuthenticationOk{})
	c.send(&c.key)
	c.sendReady()
	for c.life.Err() == nil {
		message, err := c.receive()
		if err != nil {
			return err
		}
		c.handle(message)
	}
	return context.Cause(c.life)
}

// setReadDeadline never undoes the interruption of a connection that has ended.
func (c *conn) setReadDeadline(deadline time.Time) {
	_ = c.raw.SetReadDeadline(deadline)
	if c.life.Err() != nil {
		_ = c.raw.SetReadDeadline(longAgo)
	}
}

// receive returns the next message, which is valid until the next call. An error ends the connection.
func (c *conn) receive() (pgproto3.FrontendMessage, error) {
	message, err := c.messages.Receive()
	if err != nil {
		c.end(c.explainReadError(err))
		return nil, context.Cause(c.life)
	}
	return message, nil
}

func (c *conn) explainReadError(err error) error {
	if long, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return &wire.LimitError{What: "bytes in a message", Seen: int64(long.ActualBodyLen), Allowed: int64(long.MaxExpectedBodyLen)}
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return failf(invalidAuthorization, "showed no token within %s", backend.AuthTimeout)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, new(*net.OpError)):
		return errHungUp
	default:
		return failf(protocolViolation, "this is not PostgreSQL's protocol, version 3: %v", err)
	}
}

// send adds a message to the output.
func (c *conn) send(message pgproto3.BackendMessage) {
	out, err := message.Encode(c.out)
	if err != nil {
		c.end(err)
		return
	}
	c.out = out
}

// flush writes the output. A failure ends the connection.
func (c *conn) flush() error {
	for rest := c.out; len(rest) > 0 && !c.cannotSend; {
		if c.life.Err() == nil {
			_ = c.raw.SetWriteDeadline(time.Now().Add(backend.StallTimeout))
		}
		if c.life.Err() != nil { // It may have ended just now, and lost its shorter deadline.
			_ = c.raw.SetWriteDeadline(time.Now().Add(backend.ShutdownGrace))
		}
		n, err := c.socket.Write(rest[:min(len(rest), 2*flushBytes)])
		rest, c.cannotSend = rest[n:], err != nil
		if errors.Is(err, os.ErrDeadlineExceeded) {
			c.end(wire.Errorf(wire.CodeStalled, "read nothing for %s", backend.StallTimeout))
		} else if err != nil {
			c.end(errHungUp)
		}
	}
	if c.out = c.out[:0]; cap(c.out) > 2*flushBytes {
		c.out = nil
	}
	return context.Cause(c.life)
}

func (c *conn) flushIfFull() error {
	if len(c.out) < flushBytes {
		return nil
	}
	return c.flush()
}

// watchForHangUp ends the connection if the client leaves while a slow select runs, which might otherwise never
// find out. Nothing else may read from the client until stop has been called.
func (c *conn) watchForHangUp() (stop func()) {
	stopped := make(chan struct{})
	timer := time.AfterFunc(slowStatement, func() {
		defer close(stopped)
		_, err := c.input.Peek(c.input.Size())
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			c.end(errHungUp)
		}
	})
	return func() {
		if !timer.Stop() {
			c.setReadDeadline(longAgo)
			<-stopped
			c.setReadDeadline(time.Time{})
		}
	}
}

// sayGoodbye tells the client why the connection ends, and closes it.
func (c *conn) sayGoodbye(reason error) {
	defer c.raw.Close()
	if errors.Is(reason, errHungUp) {
		_ = c.flush()
		return
	}
	if !errors.Is(reason, backend.ErrShutdown) {
		c.core.Clients.NoteCutOff(c.name, reason, nil)
	}
	c.send(asFailure(reason, protocolViolation).response("FATAL"))
	_ = c.flush()
	// Closing with unread input would reset the connection, and the client might never see the reason.
	if half, ok := c.socket.(interface{ CloseWrite() error }); ok && !errors.Is(reason, backend.ErrOldestGuest) && c.core.Life.Err() == nil {
		_ = half.CloseWrite()
		_ = c.raw.SetReadDeadline(time.Now().Add(lingerTimeout))
		_, _ = io.Copy(io.Discard, c.raw)
	}
}
