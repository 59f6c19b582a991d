// Package rpc opens doors onto a cache. A [Server] answers MessagePack-RPC on any
// number of listeners ([Server.ServeRPC]) and HTTP ([Server.ServeWeb]). It can also
// speak the original cache's protocol, which has no tokens ([Server.ServeSRPC]).
//
// The first two apply one policy: a reading token may select and subscribe, an
// administering token may do anything, and each has its own quotas. A Unix socket
// needs no token, since its file mode guards it.
//
// One goroutine reads a connection's requests and runs them in order. Automata and
// subscriptions write their events from their own goroutines, into a backlog with a
// limit: a client that leaves it full is cut off, and status tells why.
//
// A Server is safe for concurrent use.
package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
)

// Options configure a [Server].
type Options struct {
	ReadToken  string // lets a client select and subscribe; empty for none
	AdminToken string // lets a client do anything; empty for none
}

// A Server serves one cache.
type Server struct {
	cache   *cache.Cache
	access  *access
	life    context.Context // ends at Close
	end     context.CancelCauseFunc
	clients roster

	automatonIDs atomic.Int64 // how many SRPC has given out

	refusing atomic.Int64
	mu       sync.Mutex // orders additions to running before Close's wait
	running  sync.WaitGroup
}

var errShutdown = wire.Errorf(wire.CodeShutdown, "the server is stopping")

// NewServer returns a server that is not yet listening. Close it before the cache.
func NewServer(c *cache.Cache, options Options) *Server {
	s := &Server{cache: c, access: newAccess(options.ReadToken, options.AdminToken)}
	s.life, s.end = context.WithCancelCause(context.Background())
	s.clients.logger = c.Logger()
	return s
}

// Close closes the listeners of ServeRPC, tells each client why it is being
// disconnected, and stops the automata that were not saved.
func (s *Server) Close() error {
	s.mu.Lock()
	s.end(errShutdown)
	s.mu.Unlock()
	s.running.Wait()
	return nil
}

// enter reports whether the server is open, and if so makes Close wait for running.Done.
func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return false
	}
	s.running.Add(1)
	return true
}

// ServeRPC answers MessagePack-RPC on listener, which it closes. It returns nil after
// Close. The clients of a Unix socket administer; all others must show a token.
func (s *Server) ServeRPC(listener net.Listener) error {
	if !s.enter() {
		return listener.Close()
	}
	defer s.running.Done()
	defer listener.Close()
	defer context.AfterFunc(s.life, func() { listener.Close() })()
	role := guest
	if listener.Addr().Network() == "unix" {
		role = admin
	}
	for failing := false; ; {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			failing = false
			s.admit(socket, role)
		case s.life.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accepting on %s: %w", listener.Addr(), err)
		default: // out of file descriptors, most likely, which passes
			if !failing {
				s.cache.Logger().Warn("cannot accept clients", "address", listener.Addr().String(), "error", err)
			}
			failing = true
			time.Sleep(acceptPause)
		}
	}
}

func (s *Server) admit(socket net.Conn, role role) {
	c := newConn(s, socket, role)
	refusal := s.access.acquire(role, connections)
	switch {
	case refusal == nil:
		s.running.Go(c.serve)
	case s.refusing.Add(1) <= maxRefusing:
		s.running.Go(func() {
			defer s.refusing.Add(-1)
			c.refuse(refusal)
		})
	default:
		s.refusing.Add(-1)
		c.refuseCurtly(refusal)
	}
}
