package msgrpc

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
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

// A conn is one client.
type conn struct {
	core          *backend.Core
	guests        *backend.GuestList[*conn] // lists the connection until it has a role
	socket        net.Conn
	name          string
	since         time.Time
	life          context.Context // its cause is why the connection ends
	end           context.CancelCauseFunc
	ending        sync.Once
	lingering     context.Context // ends when a closing connection may wait no longer for its client
	stopLingering context.CancelFunc
	out           *wire.Writer

	granted  atomic.Int32 // a backend.Role
	requests atomic.Int64
	handles  handles

	// Only the goroutine that runs requests uses these.
	release    func() // gives back the quota of its role
	frames     *wire.Reader
	frame      wire.Frame   // the request that is running
	method     *method      // the method of the latest request, kept because the next usually repeats it
	methodName string       // that method's name
	result     []byte       // the running request's result, which its method appends to
	replies    []byte       // responses not yet queued
	opened     *stream      // a new stream, which starts once the running request's response is queued
	rows       *tuple.Batch // the last insert's, for reuse
	inserts    gatheredInserts
	written    int64 // rows inserted since the last read
}

// errHungUp ends a connection that the client closed cleanly, so no closing notice is sent.
var errHungUp = errors.New("the client hung up")

// longAgo is a deadline that interrupts a read or a write.
var longAgo = time.Unix(1, 0)

func newConn(core *backend.Core, socket net.Conn, guests *backend.GuestList[*conn]) *conn {
	c := &conn{core: core, guests: guests, socket: socket, name: core.Clients.Name(describePeer(socket)), since: core.Cache.Now().UTC()}
	c.life, c.end = context.WithCancelCause(core.Life)
	c.lingering, c.stopLingering = context.WithCancel(context.Background())
	c.release = func() {}
	c.frames = wire.NewReader(socket, c.quota().RequestBytes)
	c.out = wire.NewWriter(socket, backend.StallTimeout, func(err error) {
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

func (c *conn) role() backend.Role { return backend.Role(c.granted.Load()) }

func (c *conn) quota() *backend.Quota { return c.role().Quota() }

// Describe implements backend.Client.
func (c *conn) Describe() clients.ConnectionStatus {
	return clients.ConnectionStatus{
		Client: c.name, Role: c.role().String(), Since: c.since,
		Requests: c.requests.Load(), Backlog: int64(c.out.Backlog()), Following: c.handles.following(),
	}
}

// admit starts to serve the connection, with the admin role if it is trusted and otherwise as a guest.
func (c *conn) admit(trusted bool) {
	if trusted {
		if err := c.grant(backend.Admin); err != nil {
			c.cutOff(err)
		}
	}
	if c.role() == backend.Guest {
		if oldest, full := c.guests.Add(c); full {
			oldest.cutOff(backend.ErrOldestGuest)
			oldest.stopLingering()
		}
	}
	c.core.Go(c.serve)
}

// grant gives a guest a role, if that has room for another connection.
func (c *conn) grant(role backend.Role) error {
	release, err := c.core.Access.Acquire(role, backend.Connections)
	if err != nil {
		return err
	}
	c.granted.Store(int32(role))
	c.release, c.frames.Limit = release, role.Quota().RequestBytes
	return nil
}

// serve runs the connection to its end.
func (c *conn) serve() {
	c.core.Clients.Add(c)
	if c.role() == backend.Guest {
		_ = c.socket.SetReadDeadline(time.Now().Add(backend.AuthTimeout))
	}
	interrupted := make(chan struct{})
	context.AfterFunc(c.life, func() {
		defer close(interrupted)
		_ = c.socket.SetReadDeadline(longAgo)
	})
	c.runRequests()
	<-interrupted
	c.handles.closeAll()
	c.core.Clients.Remove(c)
	c.closeGracefully()
	c.guests.Remove(c)
	c.release()
}

// runRequests returns when the connection's life has ended.
func (c *conn) runRequests() {
	defer c.queueReplies()
	for c.life.Err() == nil {
		data, err := c.frames.Buffered()
		if data != nil && c.gatherInsert(data) {
			continue
		}
		c.runInserts()
		switch {
		case c.life.Err() != nil: // One of those was a notification, and has failed.
		case err != nil:
			c.rejectFrame(err)
		case data != nil:
			c.handle(data)
		default:
			c.yieldToSubscribers()
			c.queueReplies()
			c.out.Flush()
			if err := c.frames.Fill(); err != nil {
				c.readFailed(err)
			}
		}
	}
}

// rejectFrame ends a connection whose input can no longer be split into frames. If the bad frame began
// as a request, it also gets a response, since some libraries ignore notifications.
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
		c.cutOff(wire.Errorf(wire.CodeDenied, "showed no token within %s", backend.AuthTimeout))
	case partial > 0:
		c.cutOff(wire.Errorf(wire.CodeRequest, "vanished %d bytes into a frame", partial))
	case c.role() == backend.Guest && !errors.Is(err, io.EOF): // usually a failed TLS handshake
		c.cutOff(wire.Errorf(wire.CodeRequest, "%v", err))
	default:
		c.end(errHungUp)
	}
}

func (c *conn) queueReplies() {
	if len(c.replies) > 0 {
		_ = c.queue(c.life, c.replies) // on an error the connection has already ended
		c.replies = c.replies[:0]
	}
}

// queue adds frames to the backlog, and waits while that is full and the client is reading.
func (c *conn) queue(ctx context.Context, frames ...[]byte) error {
	limit := c.quota().BacklogBytes
	if c.out.Queue(frames...) <= limit {
		return nil
	}
	err := c.out.Wait(ctx, limit, fullBacklogTimeout)
	if errors.Is(err, wire.ErrStalled) {
		c.cutOffStalled()
	}
	return err
}
