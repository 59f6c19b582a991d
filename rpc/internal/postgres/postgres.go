// Package postgres serves PostgreSQL's protocol, as docs/reference/postgres.md describes it.
//
// [Serve] gives each connection one goroutine, which reads its messages and answers them in order. A
// statement becomes a command (command.go), of one of three sorts:
//
//   - CQL, once translate.go has replaced the spellings that only PostgreSQL has, such as $1;
//   - a select from pg_catalog or information_schema, which package catalog answers;
//   - one that concerns the connection itself: SET, BEGIN, DECLARE, FETCH, COPY and the like.
//
// A portal (portal.go) is a command with its parameters. One that is read in parts, as a cursor is, runs in a
// goroutine of its own and hands its rows over through a queue.
package postgres

import (
	"crypto/subtle"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A server is what the connections of one listener share.
type server struct {
	core   *backend.Core
	guests backend.GuestList[*conn]

	mu     sync.Mutex
	conns  map[uint32]*conn // those that have a role, by their numbers
	serial uint32
}

// Serve answers on listener, which it closes. It returns nil when the core has closed.
func Serve(core *backend.Core, listener net.Listener) error {
	s := &server{core: core, conns: map[uint32]*conn{}}
	return core.Accept(listener, func(socket net.Conn) {
		c := newConn(s, socket)
		if oldest, full := s.guests.Add(c); full {
			oldest.end(backend.ErrOldestGuest)
		}
		core.Go(c.serve)
	})
}

// register numbers a connection, so that a client can cancel its statements from another.
func (s *server) register(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c.key.ProcessID == 0 || s.conns[c.key.ProcessID] != nil {
		s.serial++
		c.key.ProcessID = s.serial
	}
	s.conns[c.key.ProcessID] = c
}

func (s *server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.key.ProcessID)
}

// cancel stops the statement that a request names. The protocol has no answer, whether or not there is one.
func (s *server) cancel(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	c := s.conns[request.ProcessID]
	s.mu.Unlock()
	if c != nil && subtle.ConstantTimeCompare(c.key.SecretKey, request.SecretKey) == 1 {
		if stop := c.stopStatement.Load(); stop != nil {
			(*stop)(errCanceled)
		}
	}
}
