// Package web serves the HTTP API, which docs/reference/http.md describes.
//
// routes.go lists the routes. A request first passes the checks in guard.go, and then becomes an
// exchange. Its route either answers it, or returns an error for reply.go to send.
package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A handler guards the routes and the pages.
type handler struct {
	core  *backend.Core
	hosts []string
	added Additions
	mux   *http.ServeMux
}

// Additions are what other parts of the server add to the API. Each may be nil.
type Additions struct {
	Routes   []wire.Route
	Metrics  func(context.Context) []wire.Metric
	Visitors wire.VisitorPage
}

// An exchange is a request to the API, with its response.
type exchange struct {
	*http.Request
	core    *backend.Core
	added   *Additions
	cancel  context.CancelCauseFunc // ends the request's context
	role    backend.Role
	options url.Values // the parameters in the URL
	out     http.ResponseWriter
}

// NewHandler returns the API's handler. It accepts the host names in hosts, and
// passes paths outside the API to pages, which may be nil.
func NewHandler(core *backend.Core, hosts []string, pages http.Handler, added Additions) http.Handler {
	h := &handler{core: core, hosts: hosts, added: added, mux: http.NewServeMux()}
	methods := map[string][]string{}
	all := slices.Clone(routes)
	for _, r := range added.Routes {
		all = append(all, addedRoute(r))
	}
	for _, r := range all {
		h.mux.HandleFunc(r.pattern, h.api(func(x *exchange) error { return x.serveRoute(r) }))
		method, path, _ := strings.Cut(r.pattern, " ")
		methods[path] = append(methods[path], method)
		if method == http.MethodGet {
			methods[path] = append(methods[path], http.MethodHead)
		}
	}
	for path, allowed := range methods {
		h.mux.HandleFunc(path, h.api(func(x *exchange) error {
			x.out.Header().Set("Allow", strings.Join(allowed, ", "))
			return refusal(http.StatusMethodNotAllowed, wire.CodeRequest, "%s takes %s, not %.20s", path, strings.Join(allowed, ", "), x.Method)
		}))
	}
	unknown := h.api(func(x *exchange) error {
		return refusal(http.StatusNotFound, wire.CodeRequest, "there is no route %.100q; there are %s", x.URL.Path, strings.Join(patternsOf(all), ", "))
	})
	if pages == nil {
		pages = unknown
	}
	if added.Visitors != nil {
		h.mux.HandleFunc("GET "+wire.VisitorPath, h.api((*exchange).visit))
		h.mux.HandleFunc("POST "+wire.VisitorPath, h.api((*exchange).visit))
	}
	h.mux.Handle("/api/", unknown)
	h.mux.Handle("/", pages)
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setSecurityHeaders(w.Header())
	x := &exchange{Request: r, core: h.core, out: w}
	x.extendWriteDeadline()
	if local, diverted := h.divertedTo(x); diverted {
		x.leadToVisitorPage(local)
		return
	}
	if err := checkHost(r.Host, h.hosts); err != nil {
		x.fail(err)
		return
	}
	if h.core.Gate.NeedsTLS(x.peer()) && !h.answersInTheClear(r) {
		x.leadToHTTPS()
		return
	}
	h.mux.ServeHTTP(w, r)
}

// api returns a handler that makes an exchange of each request.
func (h *handler) api(serve func(*exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(h.core.Life, func() { cancel(backend.ErrShutdown) })()
		w.Header().Set("Cache-Control", "no-store")
		x := &exchange{Request: r.WithContext(ctx), core: h.core, added: &h.added, cancel: cancel, out: w}
		if err := serve(x); err != nil {
			x.fail(backend.WithCause(ctx, err))
		}
	}
}

// serveRoute checks a request's origin, token and quota, and then serves it.
func (x *exchange) serveRoute(route route) (err error) {
	if err := checkOrigin(x.Request); err != nil {
		return err
	}
	if !x.core.Enter() {
		return backend.ErrShutdown
	}
	defer x.core.Leave()
	if route.needs > backend.Guest {
		if x.role, err = x.authenticate(); err != nil {
			return err
		}
		if err := x.role.Permit(route.needs, route.action); err != nil {
			return err
		}
		release, err := x.core.Access.Acquire(x.role, backend.Connections)
		if err != nil {
			return err
		}
		defer release()
		defer suspendGuest(x.Context())()
	}
	if err := x.readOptions(route.options); err != nil {
		return err
	}
	return route.serve(x)
}

func (x *exchange) quota() *backend.Quota { return x.role.Quota() }
