package backend

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync/atomic"
)

// tlsHandshake is the first byte from a TLS client. Neither an HTTP request nor a MessagePack-RPC frame begins with it.
const tlsHandshake = 0x16

// Secure returns a listener whose clients can speak TLS, if the policy asks it of any of them. Clients that
// speak in the clear get through too, so that their protocol can tell them what to do.
func (g *Gate) Secure(listener net.Listener) net.Listener {
	if !g.requiresTLSAt(PeerAt(listener.Addr().String(), nil).Address) {
		return listener
	}
	return dualListener{listener, g.policy.TLS}
}

// TLSOf returns the state of a connection's TLS, or nil if it is in the clear. The connection must have been read from.
func TLSOf(conn net.Conn) *tls.ConnectionState {
	if dual, ok := conn.(*dualConn); ok {
		conn = dual.current()
	}
	if secure, ok := conn.(*tls.Conn); ok {
		return new(secure.ConnectionState())
	}
	return nil
}

type dualListener struct {
	net.Listener
	config *tls.Config
}

func (l dualListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &dualConn{Conn: socket, config: l.config}, nil
}

// A dualConn becomes a TLS connection if its first byte starts a handshake. It finds out in its first
// Read, so that a silent client is under its protocol's timeouts and limits like any other guest.
type dualConn struct {
	net.Conn
	config *tls.Config
	input  io.Reader // nil until the first byte has come
	secure atomic.Pointer[tls.Conn]
}

func (c *dualConn) Read(into []byte) (int, error) {
	if c.input == nil {
		first := make([]byte, 1)
		if _, err := io.ReadFull(c.Conn, first); err != nil {
			return 0, err
		}
		c.input = io.MultiReader(bytes.NewReader(first), c.Conn)
		if first[0] == tlsHandshake {
			c.secure.Store(tls.Server(rewoundConn{c.Conn, c.input}, c.config))
			c.input = c.current()
		}
	}
	return c.input.Read(into)
}

func (c *dualConn) current() net.Conn {
	if secure := c.secure.Load(); secure != nil {
		return secure
	}
	return c.Conn
}

func (c *dualConn) Write(data []byte) (int, error) { return c.current().Write(data) }

func (c *dualConn) Close() error { return c.current().Close() }

// CloseWrite shuts down the sending side.
func (c *dualConn) CloseWrite() error {
	if half, ok := c.current().(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// NetConn returns the socket beneath any TLS.
func (c *dualConn) NetConn() net.Conn { return c.Conn }

// A rewoundConn is a connection with its first byte put back.
type rewoundConn struct {
	net.Conn
	input io.Reader
}

func (c rewoundConn) Read(into []byte) (int, error) { return c.input.Read(into) }
