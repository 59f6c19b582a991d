// Package srpc is the original Homework Cache's transport: remote calls over UDP,
// each run at most once, in pieces of 1024 bytes that are acknowledged one by one.
//
// An [Endpoint] owns a socket, which carries connections in both directions: it
// answers those that others open to its service, and [Endpoint.Dial] opens its own.
// On a connection only the side that opened it calls, and one call at a time.
//
// Each connection is a state machine with one timer. One mutex covers all of an
// endpoint's, and packets are written under it, so they leave in the order of the states.
package srpc

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
)

// The ways in which a connection ends.
var (
	ErrNoAnswer     = errors.New("the peer does not answer")
	ErrDisconnected = errors.New("the peer disconnected")
	ErrClosed       = errors.New("the connection is closed")
)

// A Handler serves one request, on a goroutine of its own, and must reply to it.
// The context ends with the connection.
type Handler func(context.Context, *Request)

// An Endpoint offers one service on a socket, and calls others from it.
type Endpoint struct {
	socket   Socket
	service  string
	handler  Handler
	handlers sync.WaitGroup

	mu     sync.Mutex
	conns  map[connKey]*Conn
	closed bool
	buf    []byte // the packet being written
}

type connKey struct {
	peer    netip.AddrPort
	subport uint32
}

// NewEndpoint returns an endpoint, which does nothing until [Endpoint.Serve] runs.
func NewEndpoint(socket Socket, service string, handler Handler) *Endpoint {
	return &Endpoint{socket: socket, service: service, handler: handler, conns: map[connKey]*Conn{}}
}

// Serve reads the socket until [Endpoint.Close], and then waits for the handlers.
func (e *Endpoint) Serve() error {
	defer e.handlers.Wait()
	defer e.Close()
	buf := make([]byte, dataHeaderSize+pieceSize)
	for {
		n, path, err := e.socket.Read(buf)
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		if p, ok := parsePacket(buf[:n]); ok {
			e.receive(p, path)
		}
	}
}

// Close tells each peer, once, that its connection is over, and closes the socket.
func (e *Endpoint) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	e.closed = true
	for _, c := range e.conns {
		if c.state != lingering {
			c.write(c.control(cmdDisconnect))
		}
		c.forget(ErrClosed)
	}
	e.socket.Close()
}

// Dial opens a connection to a service.
func (e *Endpoint) Dial(ctx context.Context, path Path, service string) (*Conn, error) {
	c, opened, err := e.connect(path, service)
	if err != nil {
		return nil, err
	}
	if err := c.wait(ctx, opened); err != nil {
		return nil, err
	}
	return c, nil
}

func (e *Endpoint) connect(path Path, service string) (*Conn, <-chan struct{}, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, nil, ErrClosed
	}
	if !e.makeRoom() {
		return nil, nil, fmt.Errorf("all %d connections are in use", maxConns)
	}
	// The original's subports have a byte below 0x80, so these cannot be mistaken for them.
	key := connKey{peer: path.Peer}
	for key.subport == 0 || e.conns[key] != nil {
		key.subport = rand.Uint32() | 0x80808080
	}
	c := e.newConn(key.subport, path, 1)
	c.caller = true
	opened := c.begin(connecting)
	connect := c.control(cmdConnect)
	connect.data = []byte(service)
	c.transmit(connect)
	return c, opened, nil
}

func (e *Endpoint) receive(p packet, path Path) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	c := e.conns[connKey{path.Peer, p.subport}]
	switch {
	case p.command == cmdDisconnect:
		e.write(p.ack(), path)
		if c != nil {
			c.disconnected()
		}
	case c != nil:
		c.receive(p)
	case p.command == cmdConnect && string(p.data) == e.service && e.makeRoom():
		e.newConn(p.subport, path, p.seq).write(p.ack())
	}
}

// makeRoom reports whether there is room for one more connection. It evicts only a closed or
// unused one, oldest first, so a flood of CONNECTs cannot displace a working client.
func (e *Endpoint) makeRoom() bool {
	if len(e.conns) < maxConns {
		return true
	}
	var victim *Conn
	for _, c := range e.conns {
		spare := c.state == lingering || !c.caller && !c.used
		if spare && (victim == nil || c.deadline.Before(victim.deadline)) {
			victim = c
		}
	}
	if victim != nil {
		victim.forget(ErrClosed)
	}
	return victim != nil
}

func (e *Endpoint) write(p packet, path Path) {
	e.buf = p.append(e.buf[:0])
	e.socket.Write(e.buf, path)
}
