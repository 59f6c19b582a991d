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
	"github.com/hwcache/hwcache/internal/prompt"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
	"github.com/hwcache/hwcache/tuple"
)

// A conn is one client.
type conn struct {
	core      *door.Core
	lobby     *door.Lobby[*conn] // holds it while no quota does
	socket    net.Conn
	name      string
	since     time.Time
	life      context.Context // its cause is why the connection ends
	prompt    context.Context // life, as package prompt marks it
	end       context.CancelCauseFunc
	ending    sync.Once
	lingering context.Context // ends when the client may no longer take its time to leave
	hurry     context.CancelFunc
	out       *wire.Writer

	granted  atomic.Int32 // a door.Role
	requests atomic.Int64
	handles  handles

	// Only the goroutine that runs requests uses these.
	release    func() // gives back the quota of its role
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

func newConn(core *door.Core, socket net.Conn, lobby *door.Lobby[*conn]) *conn {
	c := &conn{core: core, lobby: lobby, socket: socket, name: core.Clients.Name(describePeer(socket)), since: core.Cache.Now().UTC()}
	c.life, c.end = context.WithCancelCause(core.Life)
	c.lingering, c.hurry = context.WithCancel(context.Background())
	c.prompt, c.release = prompt.With(c.life), func() {}
	c.frames = wire.NewReader(socket, c.quota().RequestBytes)
	c.out = wire.NewWriter(socket, door.StallTimeout, func(err error) {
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

func (c *conn) role() door.Role { return door.Role(c.granted.Load()) }

func (c *conn) quota() *door.Quota { return c.role().Quota() }

// Describe implements door.Client.
func (c *conn) Describe() clients.ConnectionStatus {
	return clients.ConnectionStatus{
		Client: c.name, Role: c.role().String(), Since: c.since,
		Requests: c.requests.Load(), Backlog: int64(c.out.Backlog()), Following: c.handles.following(),
	}
}

// admit starts to serve the connection: as an admin's if it is trusted, and else as a guest's.
func (c *conn) admit(trusted bool) {
	if trusted {
		if err := c.grant(door.Admin); err != nil {
			c.cutOff(err)
		}
	}
	if c.role() == door.Guest {
		if oldest, full := c.lobby.Add(c); full {
			oldest.cutOff(wire.Errorf(wire.CodeQuota, "too many connections have yet to show a token: the limit is %d, and this was the oldest", door.LobbySeats))
			oldest.hurry()
		}
	}
	c.core.Go(c.serve)
}

// grant gives a guest a role, if that has room for another connection.
func (c *conn) grant(role door.Role) error {
	release, err := c.core.Access.Acquire(role, door.Connections)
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
	if c.role() == door.Guest {
		_ = c.socket.SetReadDeadline(time.Now().Add(door.AuthTimeout))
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
	c.farewell()
	c.lobby.Remove(c)
	c.release()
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
		c.cutOff(wire.Errorf(wire.CodeDenied, "showed no token within %s", door.AuthTimeout))
	case partial > 0:
		c.cutOff(wire.Errorf(wire.CodeRequest, "vanished %d bytes into a frame", partial))
	case c.role() == door.Guest && !errors.Is(err, io.EOF): // a failed TLS handshake, above all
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
	limit := c.quota().BacklogBytes
	if c.out.Queue(frames...) <= limit {
		return nil
	}
	err := c.out.Wait(ctx, limit, fullPatience)
	if errors.Is(err, wire.ErrStalled) {
		c.cutOffStalled()
	}
	return err
}
