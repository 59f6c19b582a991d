package msgrpc

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

func (c *conn) cutOffStalled() {
	c.cutOff(wire.Errorf(wire.CodeStalled, "stopped reading, with %d bytes unread", c.out.Backlog()))
}

// cutOff ends the connection, and gives the reason to the client, the log and the status.
func (c *conn) cutOff(reason error) {
	c.ending.Do(func() {
		if c.life.Err() != nil {
			return
		}
		c.core.Clients.NoteCutOff(c.name, reason, c.handles.following())
		c.end(reason)
	})
}

// closeGracefully sends the backlog and the reason for closing, for as long as the client keeps reading.
func (c *conn) closeGracefully() {
	defer closeAbruptly(c.socket)
	defer c.stopLingering()
	defer context.AfterFunc(c.core.Life, func() { time.AfterFunc(backend.ShutdownGrace, c.stopLingering) })()
	reason := context.Cause(c.life)
	if !errors.Is(reason, errHungUp) {
		c.out.Queue(wire.Append(wire.AppendNotification(nil, wire.NoteClosing, 1), backend.Message(reason)))
	}
	// Input is discarded meanwhile: a client may finish writing before it reads, and
	// closing with input unread resets a TCP connection, which destroys what was sent.
	_ = c.socket.SetReadDeadline(time.Time{})
	discarded := make(chan struct{})
	c.core.Go(func() {
		defer close(discarded)
		_, _ = io.Copy(io.Discard, c.socket)
	})
	if c.out.Wait(c.lingering, 0, lingerTimeout) != nil {
		return
	}
	defer time.AfterFunc(hangUpTimeout, c.stopLingering).Stop()
	defer context.AfterFunc(c.lingering, func() { closeAbruptly(c.socket) })()
	if half, ok := c.socket.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		<-discarded
	}
}

// closeAbruptly closes the socket without TLS's close_notify, whose write could block.
func closeAbruptly(socket net.Conn) {
	if secure, ok := socket.(interface{ NetConn() net.Conn }); ok {
		socket = secure.NetConn()
	}
	socket.Close()
}
