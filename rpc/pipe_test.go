package rpc

import (
	"net"
	"sync"
)

// A pipeListener accepts connections in memory, for tests that must be quick or that run on synctest's clock.
type pipeListener struct {
	network string // This is the network that Addr reports.
	sockets chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func newPipeListener(network string) *pipeListener {
	return &pipeListener{network: network, sockets: make(chan net.Conn), closed: make(chan struct{})}
}

// dial returns an unbuffered connection: the server's writes block until the client reads.
func (l *pipeListener) dial() net.Conn {
	client, server := net.Pipe()
	l.sockets <- server
	return client
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case socket := <-l.sockets:
		return socket, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: l.network, Name: "pipe"} }
