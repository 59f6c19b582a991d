package rpc

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/wire"
)

// WebOptions configure the HTTP door, which docs/http.md describes.
type WebOptions struct {
	// Hosts are the names that clients may call the server, besides localhost and
	// any IP address. Others are refused, since anyone can point a name at it.
	Hosts []string

	// Pages serves the paths that the API does not. Its clients need no token.
	Pages http.Handler
}

// An httpDoor is the handler that [Server.WebHandler] returns.
type httpDoor struct {
	*Server
	hosts []string
	mux   *http.ServeMux

	stallTimeout, keepAlive time.Duration
}

// An exchange is a request to the API, with its response.
type exchange struct {
	*http.Request
	door *httpDoor
	role role
	out  http.ResponseWriter
}

// A route's function answers the request, or returns an error without having begun to.
type route struct {
	pattern string
	needs   role
	action  string // completes "cannot ..."
	serve   func(*exchange) error
}

var routes = []route{
	{"GET /healthz", guest, "", (*exchange).health},
	{"POST /api/session", guest, "", (*exchange).signIn},
	{"DELETE /api/session", guest, "", (*exchange).signOut},
	{"GET /api/session", reader, "see a session", (*exchange).session},
	{"GET /metrics", reader, "read metrics", (*exchange).metrics},
	{"GET /api/status", reader, "read the status", (*exchange).status},
	{"GET /api/query", reader, "query", (*exchange).query},
	{"POST /api/query", reader, "query", (*exchange).query},
	{"GET /api/events", reader, "follow events", (*exchange).events},
	{"GET /api/tables", reader, "list tables", (*exchange).tables},
	{"GET /api/tables/{name}", reader, "describe a table", (*exchange).table},
	{"POST /api/tables/{name}", admin, "insert", (*exchange).insert},
	{"GET /api/automata", reader, "list automata", (*exchange).automata},
	{"GET /api/automata/{name}", reader, "read an automaton", (*exchange).automaton},
	{"PUT /api/automata/{name}", admin, "register", (*exchange).register},
	{"DELETE /api/automata/{name}", admin, "unregister", (*exchange).unregister},
	{"POST /api/check", admin, "compile", (*exchange).check},
}

// WebHandler returns the HTTP door, to mount at the root of a server of your own. That
// server must bound its connections and the time to read a request, as [Server.ServeWeb] does.
func (s *Server) WebHandler(options WebOptions) http.Handler { return s.newHTTPDoor(options) }

func (s *Server) newHTTPDoor(options WebOptions) *httpDoor {
	d := &httpDoor{Server: s, hosts: options.Hosts, mux: http.NewServeMux(), stallTimeout: stallTimeout, keepAlive: keepAliveEvery}
	var patterns []string
	for _, r := range routes {
		d.mux.Handle(r.pattern, d.api(r))
		patterns = append(patterns, r.pattern)
	}
	unknown := d.api(route{serve: func(x *exchange) error {
		return refusal(http.StatusNotFound, wire.CodeRequest, "there is no route %.20s %.100q; there are %s",
			x.Method, x.URL.Path, strings.Join(patterns, ", "))
	}})
	d.mux.Handle("/api/", unknown)
	if options.Pages != nil {
		unknown = options.Pages
	}
	d.mux.Handle("/", unknown)
	return d
}

func (d *httpDoor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setSecurityHeaders(w.Header())
	x := &exchange{Request: r, door: d, out: w}
	x.allowWriting()
	if err := checkHost(r.Host, d.hosts); err != nil {
		x.fail(err)
		return
	}
	d.mux.ServeHTTP(w, r)
}

// api returns the handler of a route.
func (d *httpDoor) api(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(d.life, func() { cancel(errShutdown) })()
		w.Header().Set("Cache-Control", "no-store")
		x := &exchange{Request: r.WithContext(ctx), door: d, out: w}
		if err := x.follow(route); err != nil {
			x.fail(withCause(ctx, err))
		}
	})
}

func (x *exchange) follow(route route) (err error) {
	if err := checkOrigin(x.Request); err != nil {
		return err
	}
	if !x.door.enter() {
		return errShutdown
	}
	defer x.door.running.Done()
	if route.needs == guest {
		return route.serve(x)
	}
	if x.role, err = x.authenticate(); err != nil {
		return err
	}
	if err := x.role.permit(route.needs, route.action); err != nil {
		return err
	}
	if err := x.door.access.acquire(x.role, connections); err != nil {
		return err
	}
	defer x.door.access.release(x.role, connections)
	defer leaveLobby(x.Context())()
	return route.serve(x)
}

func (x *exchange) quota() *quota { return &x.door.access.quotas[x.role] }

// body reads the request's body, whatever its Content-Type: curl calls everything a form.
func (x *exchange) body() ([]byte, error) {
	limit := int64(x.quota().request)
	tooLarge := func(seen int64) error {
		return refusal(http.StatusRequestEntityTooLarge, wire.CodeLimit, "%v", &wire.LimitError{What: "bytes in a request", Seen: seen, Allowed: limit})
	}
	if x.ContentLength > limit {
		return nil, tooLarge(x.ContentLength)
	}
	body, err := io.ReadAll(http.MaxBytesReader(x.out, x.Body, limit))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge(limit + 1)
	case err != nil:
		return nil, wire.Errorf(wire.CodeRequest, "reading the request: %v", err)
	default:
		return body, nil
	}
}

// ServeWeb answers HTTP on listener, which it closes, and which may be a TLS one. It returns nil after Close.
func (s *Server) ServeWeb(listener net.Listener, options WebOptions) error {
	return s.newHTTPDoor(options).serve(listener)
}

func (d *httpDoor) serve(listener net.Listener) error {
	if !d.enter() {
		return listener.Close()
	}
	defer d.running.Done()
	var lobby lobby
	server := &http.Server{
		Handler:           d,
		ReadHeaderTimeout: authTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnContext:       lobby.admit,
		ConnState:         lobby.track,
		// Anyone can cause a failed handshake, so those must not fill Sys.
		ErrorLog: slog.NewLogLogger(d.cache.Logger().Handler(), slog.LevelDebug),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer server.Close()
	select {
	case err := <-served:
		return err
	case <-d.life.Done():
		grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		_ = server.Shutdown(grace) // Close deals with whoever is left
		return nil
	}
}
