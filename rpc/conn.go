package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/prompt"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// A conn is one client of the MessagePack-RPC door.
type conn struct {
	server *Server
	socket net.Conn
	number int64
	name   string
	since  time.Time
	life   context.Context // its cause is why the connection ends
	prompt context.Context // life, as package prompt marks it
	end    context.CancelCauseFunc
	ending sync.Once
	out    *wire.Writer

	granted  atomic.Int32 // a role
	requests atomic.Int64
	handles  handles

	// Only the goroutine that runs requests uses these.
	frames     *wire.Reader
	frame      wire.Frame   // the request that is running
	method     *method      // of the latest request,
	methodName string       // which the next mostly repeats
	result     []byte       // its result, which a method appends to
	replies    []byte       // responses not yet queued
	opened     *stream      // starts when the running request's response is queued
	rows       *tuple.Batch // the last insert's, for reuse
}

// errHungUp ends a connection that has nothing more to say or to be told.
var errHungUp = errors.New("the client hung up")

// longAgo is a deadline that interrupts a read or a write.
var longAgo = time.Unix(1, 0)

func newConn(s *Server, socket net.Conn, granted role) *conn {
	c := &conn{server: s, socket: socket, number: s.clients.number(), since: s.cache.Now().UTC()}
	c.name = fmt.Sprintf("#%d %s", c.number, describePeer(socket))
	c.life, c.end = context.WithCancelCause(s.life)
	c.prompt = prompt.With(c.life)
	c.granted.Store(int32(granted))
	c.frames = wire.NewReader(socket, c.quota().request)
	c.out = wire.NewWriter(socket, stallTimeout, func(err error) {
		// After any other failure the requests that have arrived still run, and then the read fails.
		if errors.Is(err, wire.ErrStalled) {
			c.cutOffStalled()
		}
	})
	return c
}

func describePeer(socket net.Conn) string {
	local, ok := socket.(*net.UnixConn)
	if !ok {
		return socket.RemoteAddr().String()
	}
	if pid := peerProcess(local); pid != 0 {
		return fmt.Sprint("pid ", pid)
	}
	return "local"
}

func (c *conn) role() role { return role(c.granted.Load()) }

func (c *conn) quota() *quota { return &c.server.access.quotas[c.role()] }

// serve runs the connection, which holds one of its role's quota, to its end.
func (c *conn) serve() {
	c.server.clients.add(c, c.number)
	if c.role() == guest {
		_ = c.socket.SetReadDeadline(time.Now().Add(authTimeout))
	}
	interrupted := make(chan struct{})
	context.AfterFunc(c.life, func() {
		defer close(interrupted)
		_ = c.socket.SetReadDeadline(longAgo)
	})
	c.runRequests()
	<-interrupted
	c.handles.closeAll()
	c.server.clients.remove(c)
	c.farewell()
	c.server.access.release(c.role(), connections)
}

// runRequests returns when the connection's life has ended.
func (c *conn) runRequests() {
	defer c.queueReplies()
	for c.life.Err() == nil {
		data, err := c.frames.Buffered()
		switch {
		case err != nil:
			c.rejectFrame(err)
		case data != nil:
			c.handle(data)
		default:
			c.queueReplies()
			c.out.Flush()
			if err := c.frames.Fill(); err != nil {
				c.readFailed(err)
			}
		}
	}
}

// inserting returns the context for an insert. If no request follows it, there is
// nothing to gain by batching, and the automaton that it wakes may run right here.
func (c *conn) inserting() context.Context {
	if len(c.frames.Partial()) == 0 {
		return c.prompt
	}
	return c.life
}

// rejectFrame ends a stream in which no further frame can be found. If the bad one
// began as a request, that is answered too, since some libraries ignore notifications.
func (c *conn) rejectFrame(err error) {
	failure := requestError(err)
	if id, ok := wire.RequestID(c.frames.Partial()); ok {
		c.replies = wire.AppendFailure(c.replies, id, failure)
	}
	c.cutOff(failure)
}

func (c *conn) readFailed(err error) {
	switch partial := len(c.frames.Partial()); {
	case c.life.Err() != nil:
	case errors.Is(err, os.ErrDeadlineExceeded):
		c.cutOff(wire.Errorf(wire.CodeDenied, "showed no token within %s", authTimeout))
	case partial > 0:
		c.cutOff(wire.Errorf(wire.CodeRequest, "vanished %d bytes into a frame", partial))
	case c.role() == guest && !errors.Is(err, io.EOF): // a failed TLS handshake, above all
		c.cutOff(wire.Errorf(wire.CodeRequest, "%v", err))
	default:
		c.end(errHungUp)
	}
}

func (c *conn) queueReplies() {
	if len(c.replies) > 0 {
		_ = c.queue(c.life, c.replies) // an error has ended the connection's life
		c.replies = c.replies[:0]
	}
}

// queue adds frames to the backlog, and waits while that is full and the client is reading.
func (c *conn) queue(ctx context.Context, frames ...[]byte) error {
	limit := c.quota().backlog
	if c.out.Queue(frames...) <= limit {
		return nil
	}
	err := c.out.Wait(ctx, limit, fullPatience)
	if errors.Is(err, wire.ErrStalled) {
		c.cutOffStalled()
	}
	return err
}

func (c *conn) cutOffStalled() {
	c.cutOff(wire.Errorf(wire.CodeStalled, "stopped reading, with %d bytes unread", c.out.Backlog()))
}

// cutOff ends the connection for a reason that the client, the log and status are told.
func (c *conn) cutOff(reason error) {
	c.ending.Do(func() {
		if c.life.Err() != nil {
			return
		}
		c.server.clients.noteCutOff(clients.CutOff{
			Client:    c.name,
			Time:      c.server.cache.Now().UTC(),
			Reason:    reason.Error(),
			Following: c.handles.following(),
		})
		c.end(reason)
	})
}

func (c *conn) refuse(reason error) {
	c.cutOff(reason)
	c.farewell()
}

// refuseCurtly does not wait, so the reason may not arrive.
func (c *conn) refuseCurtly(reason error) {
	c.cutOff(reason)
	c.out.Queue(closingNotice(reason))
	c.out.Flush()
	closeAbruptly(c.socket)
}

func closingNotice(reason error) []byte {
	return wire.Append(wire.AppendNotification(nil, wire.NoteClosing, 1), errorMessage(reason))
}

// farewell sends the backlog and the reason for closing, for as long as the client keeps reading.
func (c *conn) farewell() {
	defer closeAbruptly(c.socket)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(c.server.life, func() { time.AfterFunc(shutdownGrace, cancel) })()
	reason := context.Cause(c.life)
	if !errors.Is(reason, errHungUp) {
		c.out.Queue(closingNotice(reason))
	}
	// Input is discarded meanwhile: a client may finish writing before it reads, and
	// closing with input unread resets a TCP connection, which destroys what was sent.
	_ = c.socket.SetReadDeadline(time.Time{})
	discarded := make(chan struct{})
	c.server.running.Go(func() {
		defer close(discarded)
		_, _ = io.Copy(io.Discard, c.socket)
	})
	if c.out.Wait(ctx, 0, lingerTimeout) != nil {
		return
	}
	defer time.AfterFunc(hangUpTimeout, func() { closeAbruptly(c.socket) }).Stop()
	if half, ok := c.socket.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		<-discarded
	}
}

// closeAbruptly skips TLS's goodbye, which could block.
func closeAbruptly(socket net.Conn) {
	if secure, ok := socket.(interface{ NetConn() net.Conn }); ok {
		socket = secure.NetConn()
	}
	socket.Close()
}
