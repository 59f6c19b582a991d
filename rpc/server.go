// Package rpc serves a cache over the network. A [Server] answers MessagePack-RPC
// ([Server.ServeRPC]), HTTP ([Server.ServeWeb]) and PostgreSQL's protocol ([Server.ServePostgres]), each on any
// number of listeners. It can also speak the original cache's protocol, which has no tokens ([Server.ServeSRPC]).
//
// The first three apply one policy: a reading token may select and subscribe, an administering token may do
// anything, and each has its own quotas. A Unix socket needs no token, since its file mode guards it.
//
// Each client has a bounded backlog of unread output. A client that lets it stay
// full is disconnected, and the status says why.
//
// A Server is safe for concurrent use.
package rpc

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/msgrpc"
	"github.com/hwcache/hwcache/rpc/internal/original"
	"github.com/hwcache/hwcache/rpc/internal/postgres"
	"github.com/hwcache/hwcache/rpc/internal/web"
)

// Options configure a [Server]. Each token should be long and random. An address that shows wrong ones is slowed and logged.
type Options struct {
	MetricsToken string // lets a client read /metrics; empty for none
	ReadToken    string // also lets it select and subscribe; empty for none
	AdminToken   string // lets a client do anything; empty for none

	// TLS makes ServeRPC, ServeWeb and ServePostgres speak TLS, and refuse a token that comes without it from any
	// address but loopback. Plain HTTP is led to HTTPS. If TLS is nil, listeners are served as they are.
	TLS *tls.Config

	// TLSOnLoopback asks TLS of clients on loopback too.
	TLSOnLoopback bool

	// BehindProxy takes an HTTP client's address from X-Forwarded-For, so that one guesser does not slow
	// all the proxy's clients. Set it only if nobody can go around the proxy. With TLS it is ignored.
	BehindProxy bool

	// SessionFile keeps browsers signed in across restarts. Without one, sessions end with the server.
	SessionFile string
}

// WebOptions configure the HTTP API, which docs/reference/http.md describes.
type WebOptions struct {
	// Hosts are the names that clients may call the server, besides localhost and
	// any IP address. Others are refused, since anyone can point a name at it.
	Hosts []string

	// Pages serves the paths that the API does not: all but /healthz, /metrics and
	// those under /api/. Its clients need no token. It may be nil.
	Pages http.Handler

	// Only this module can make these, so they are not part of the stable API.
	Routes   []wire.Route                        // are added to the API
	Metrics  func(context.Context) []wire.Metric // are added to /metrics
	Visitors wire.VisitorPage                    // is served at /me, with neither a token nor TLS
}

// A Server serves one cache.
type Server struct {
	core     *backend.Core
	original *original.Service
}

// NewServer returns a server that is not yet listening. Close it before the cache.
func NewServer(c *cache.Cache, options Options) *Server {
	core := backend.NewCore(c, backend.Policy{
		Tokens: [backend.Roles]string{backend.Monitor: options.MetricsToken, backend.Reader: options.ReadToken, backend.Admin: options.AdminToken},
		TLS:    options.TLS, TLSOnLoopback: options.TLSOnLoopback, BehindProxy: options.BehindProxy && options.TLS == nil, SessionFile: options.SessionFile,
	})
	return &Server{core: core, original: original.NewService(core)}
}

// ServeRPC answers MessagePack-RPC on listener, which may be a TLS listener. After
// Close it closes the listener and returns nil.
//
// Every client of a Unix socket is an admin, so restrict the socket file's mode. All other clients
// must show a token, including those of an abstract socket, which has no file.
func (s *Server) ServeRPC(listener net.Listener) error { return msgrpc.Serve(s.core, listener) }

// ServeWeb answers HTTP on listener, which may be a TLS listener. After Close it closes the listener and returns nil.
func (s *Server) ServeWeb(listener net.Listener, options WebOptions) error {
	return web.Serve(s.core, listener, s.WebHandler(options))
}

// WebHandler returns the HTTP API, to mount at the root of a server of your own. That server must
// bound its connections and the time to read a request, as [Server.ServeWeb] does.
func (s *Server) WebHandler(options WebOptions) http.Handler {
	return web.NewHandler(s.core, options.Hosts, options.Pages, web.Additions{Routes: options.Routes, Metrics: options.Metrics, Visitors: options.Visitors})
}

// ServePostgres answers PostgreSQL's clients on listener, as docs/reference/postgres.md describes. They show a token as
// their password, on a Unix socket too. After Close it closes the listener and returns nil.
func (s *Server) ServePostgres(listener net.Listener) error { return postgres.Serve(s.core, listener) }

// ServeSRPC answers the original Homework Cache's clients on socket, which must be
// IPv4, and which it closes. It returns nil after Close. The protocol has no
// authentication: anyone who can reach the socket administers the cache. A client's
// SNAPSHOT opens the next port too.
func (s *Server) ServeSRPC(socket *net.UDPConn) error { return s.original.Serve(socket) }

// Close closes every listener, tells each client why it is being disconnected, and stops the clients' unsaved automata.
func (s *Server) Close() error {
	s.core.Close()
	return nil
}

// StatusOf converts a cache's status to the form that its clients receive, with no connections listed.
func StatusOf(status cache.Status) clients.Status { return backend.StatusOf(status) }

// ShowSources adds to the status and the metrics what describe returns. Any goroutine may call that.
func (s *Server) ShowSources(describe func() []clients.SourceStatus) { s.core.Sources.Store(&describe) }
