// Package web is the HTTP door, which docs/http.md describes.
//
// routes.go lists what it serves. A request passes the guards of guard.go, and is then
// an exchange, whose route answers it or returns an error for reply.go to send.
package web

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

// A handler guards the routes and the pages.
type handler struct {
	core  *door.Core
	hosts []string
	mux   *http.ServeMux
}

// An exchange is a request to the API, with its response.
type exchange struct {
	*http.Request
	core    *door.Core
	role    door.Role
	options url.Values // the parameters in the URL
	out     http.ResponseWriter
}

// NewHandler returns the door. It goes by the names in hosts, and leaves the paths that are not the API's to pages, if any.
func NewHandler(core *door.Core, hosts []string, pages http.Handler) http.Handler {
	h := &handler{core: core, hosts: hosts, mux: http.NewServeMux()}
	methods := map[string][]string{}
	for _, r := range routes {
		h.mux.HandleFunc(r.pattern, h.api(func(x *exchange) error { return x.follow(r) }))
		method, path, _ := strings.Cut(r.pattern, " ")
		if methods[path] = append(methods[path], method); method == http.MethodGet {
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
		return refusal(http.StatusNotFound, wire.CodeRequest, "there is no route %.100q; there are %s", x.URL.Path, strings.Join(Routes(), ", "))
	})
	if pages == nil {
		pages = unknown
	}
	h.mux.Handle("/api/", unknown)
	h.mux.Handle("/", pages)
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setSecurityHeaders(w.Header())
	x := &exchange{Request: r, core: h.core, out: w}
	x.allowWriting()
	if err := checkHost(r.Host, h.hosts); err != nil {
		x.fail(err)
		return
	}
	h.mux.ServeHTTP(w, r)
}

// api returns a handler that makes an exchange of each request.
func (h *handler) api(serve func(*exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancelCause(r.Context())
		defer cancel(nil)
		defer context.AfterFunc(h.core.Life, func() { cancel(door.ErrShutdown) })()
		w.Header().Set("Cache-Control", "no-store")
		x := &exchange{Request: r.WithContext(ctx), core: h.core, out: w}
		if err := serve(x); err != nil {
			x.fail(door.WithCause(ctx, err))
		}
	}
}

// follow takes a request through a route's guards, and then serves it.
func (x *exchange) follow(route route) (err error) {
	if err := checkOrigin(x.Request); err != nil {
		return err
	}
	if !x.core.Enter() {
		return door.ErrShutdown
	}
	defer x.core.Leave()
	if route.needs > door.Guest {
		if x.role, err = x.authenticate(); err != nil {
			return err
		}
		if err := x.role.Permit(route.needs, route.action); err != nil {
			return err
		}
		release, err := x.core.Access.Acquire(x.role, door.Connections)
		if err != nil {
			return err
		}
		defer release()
		defer leaveLobby(x.Context())()
	}
	if err := x.readOptions(route.options); err != nil {
		return err
	}
	return route.serve(x)
}

func (x *exchange) quota() *door.Quota { return x.role.Quota() }
