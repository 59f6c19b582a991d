package clients

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// A connection is an authenticated socket that one goroutine at a time reads.
type connection struct {
	socket net.Conn
	frames *wire.Reader
	frame  wire.Frame      // the latest
	life   context.Context // ends when the client is closed
	detach func() bool     // stops the client's Close from closing the socket

	packed bool // The server takes packed columns.
}

func (c *Client) dial(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	socket, err := c.dialSocket(ctx)
	if err != nil {
		return nil, err
	}
	proves := c.options.provesToken(socket)
	if proves {
		if socket, err = startTLS(ctx, socket); err != nil {
			return nil, fmt.Errorf("%s: %w", c.address, err)
		}
	}
	conn := &connection{socket: socket, frames: wire.NewReader(socket, wire.MaxResponse), life: c.life}
	conn.detach = context.AfterFunc(c.life, func() { socket.Close() })
	var greeting wire.Greeting
	if proves {
		err = conn.prove(ctx, c.options.Token, &greeting)
	} else {
		err = conn.call(ctx, newRequest("auth", c.options.Token), &greeting)
	}
	if err != nil {
		conn.close()
		return nil, fmt.Errorf("%s: %w", c.address, err)
	}
	if greeting.Protocol != wire.Version {
		conn.close()
		return nil, fmt.Errorf("%s speaks version %d of the protocol, and this client %d", c.address, greeting.Protocol, wire.Version)
	}
	conn.packed = greeting.Packed
	return conn, nil
}

func (c *Client) dialSocket(ctx context.Context) (socket net.Conn, err error) {
	var dialer net.Dialer
	switch {
	case wire.IsSocketPath(c.address):
		err = wire.WithSocketPath(c.address, func(short string) (err error) {
			socket, err = dialer.DialContext(ctx, "unix", short)
			return err
		})
		if failure, ok := errors.AsType[*net.OpError](err); ok {
			failure.Addr = &net.UnixAddr{Net: "unix", Name: c.address}
		}
		return socket, err
	case c.options.TLS != nil:
		return (&tls.Dialer{Config: c.options.TLS}).DialContext(ctx, "tcp", c.address)
	default:
		return dialer.DialContext(ctx, "tcp", c.address)
	}
}

// redial dials with exponential backoff until it succeeds, is denied, or passes
// the deadline. A zero deadline never passes.
func (c *Client) redial(ctx context.Context, deadline time.Time) (*connection, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	for pause := firstRetryPause; c.life.Err() == nil; pause = min(2*pause, maxRetryPause) {
		conn, err := c.dial(ctx)
		if err == nil || errors.Is(err, ErrDenied) {
			return conn, err
		}
		if !deadline.IsZero() && time.Now().After(deadline) {
			// Not wrapped: the caller's request was never sent, so it must not look interrupted.
			return nil, errors.New("cannot reach the server: " + err.Error())
		}
		if !sleep(ctx, pause) {
			return nil, cmp.Or(context.Cause(c.life), ctx.Err())
		}
	}
	return nil, ErrClosed
}

// sleep waits for up to pause, with jitter so that clients do not return all at once. It returns false if ctx ends first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause/2 + rand.N(pause/2)):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *connection) close() {
	c.detach()
	c.socket.Close()
}

// next waits for a frame, which is valid until the next call. The server's notice that it is closing becomes an error.
func (c *connection) next() (*wire.Frame, error) {
	data, err := c.frames.Next()
	if err != nil {
		if _, unreadable := c.frames.Buffered(); unreadable != nil {
			err = fmt.Errorf("%w: %w", errMalformed, unreadable)
		}
		return nil, cmp.Or(context.Cause(c.life), err)
	}
	frame := &c.frame
	if err := frame.Parse(data); err != nil {
		return nil, fmt.Errorf("%w: %w", errMalformed, err)
	}
	if string(frame.Method) == wire.NoteClosing {
		frame.Body.Array()
		return nil, cmp.Or(readError(&frame.Body), net.ErrClosed)
	}
	return frame, nil
}

// call sends a request on a connection that has no other in flight, and skips notifications
// until the response comes. After an error the connection must be closed.
func (c *connection) call(ctx context.Context, r request, result any) error {
	request := r.frame(0)
	if err := checkSize(request); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { c.socket.Close() })
	defer stop()
	_, _ = c.socket.Write(request) // if the write fails, the read below reports the server's reason or fails too
	for {
		frame, err := c.next()
		switch {
		case err == nil && frame.Kind != wire.Response:
			continue
		case !stop():
			return ctx.Err()
		case errors.Is(err, ErrClosed):
			return err
		case err != nil:
			return interrupted(err)
		}
		if err := readError(&frame.Body); err != nil || result == nil {
			return err
		}
		frame.Body.Struct(result)
		return frame.Body.Err()
	}
}
