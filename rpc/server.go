// Package rpc opens doors onto a cache. A [Server] answers MessagePack-RPC
// ([Server.ServeRPC]) and HTTP ([Server.ServeWeb]), each on any number of listeners. It
// can also speak the original cache's protocol, which has no tokens ([Server.ServeSRPC]).
//
// The first two apply one policy: a reading token may select and subscribe, an
// administering token may do anything, and each has its own quotas. A Unix socket
// needs no token, since its file mode guards it.
//
// What a client has yet to read has a limit. One that leaves it full is cut off, and
// the status tells why.
//
// A Server is safe for concurrent use.
package rpc

import (
	"net"
	"net/http"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/rpc/internal/door"
	"github.com/hwcache/hwcache/rpc/internal/msgrpc"
	"github.com/hwcache/hwcache/rpc/internal/original"
	"github.com/hwcache/hwcache/rpc/internal/web"
)

// Options configure a [Server]. Nothing slows the guessing of a token, so each should be long and random.
type Options struct {
	ReadToken  string // lets a client select and subscribe; empty for none
	AdminToken string // lets a client do anything; empty for none
}

// WebOptions configure the HTTP door, which docs/http.md describes.
type WebOptions struct {
	// Hosts are the names that clients may call the server, besides localhost and
	// any IP address. Others are refused, since anyone can point a name at it.
	Hosts []string

	// Pages serves the paths that the API does not: all but /healthz, /metrics and
	// those under /api/. Its clients need no token. It may be nil.
	Pages http.Handler
}

// A Server serves one cache.
type Server struct {
	core     *door.Core
	original *original.Service
}

// NewServer returns a server that is not yet listening. Close it before the cache.
func NewServer(c *cache.Cache, options Options) *Server {
	core := door.NewCore(c, door.NewAccess(options.ReadToken, options.AdminToken))
	return &Server{core: core, original: original.NewService(core)}
}

// ServeRPC answers MessagePack-RPC on listener, which it closes, and which may be a TLS
// one. It returns nil after Close.
//
// The clients of a Unix socket administer, so give its file a mode that only they pass.
// All others must show a token, as must those of an abstract socket, which has no file.
func (s *Server) ServeRPC(listener net.Listener) error { return msgrpc.Serve(s.core, listener) }

// ServeWeb answers HTTP on listener, which it closes, and which may be a TLS one. It returns nil after Close.
func (s *Server) ServeWeb(listener net.Listener, options WebOptions) error {
	return web.Serve(s.core, listener, s.WebHandler(options))
}

// WebHandler returns the HTTP door, to mount at the root of a server of your own. That
// server must bound its connections and the time to read a request, as [Server.ServeWeb] does.
func (s *Server) WebHandler(options WebOptions) http.Handler {
	return web.NewHandler(s.core, options.Hosts, options.Pages)
}

// ServeSRPC answers the original Homework Cache's clients on socket, which must be
// IPv4, and which it closes. It returns nil after Close. The protocol has no
// authentication: anyone who can reach the socket administers the cache. A client's
// SNAPSHOT opens the next port too.
func (s *Server) ServeSRPC(socket *net.UDPConn) error { return s.original.Serve(socket) }

// Close closes every door, tells each client why it is being disconnected, and stops
// the automata of theirs that were not saved.
func (s *Server) Close() error {
	s.core.Close()
	return nil
}
