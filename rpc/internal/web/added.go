package web

import (
	"mime"
	"net/http"
	"strings"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// addedRoute turns a route that the server adds into one of the API's own.
func addedRoute(added wire.Route) route {
	needs := backend.Admin
	if strings.HasPrefix(added.Pattern, http.MethodGet+" ") {
		needs = backend.Reader
	}
	return route{added.Pattern, needs, added.Action, added.Parameters, func(x *exchange) error {
		answer, err := added.Serve(x.Context(), addedRequest{x})
		if err != nil {
			return err
		}
		if file, ok := answer.(wire.File); ok {
			x.out.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
			x.send(http.StatusOK, file.ContentType, file.Content)
			return nil
		}
		return x.answer(answer)
	}}
}

// An addedRequest is an exchange as a [wire.RouteRequest].
type addedRequest struct{ *exchange }

func (r addedRequest) Parameter(name string) string { return r.options.Get(name) }

func (r addedRequest) Flag(name string) (bool, error) { return r.flag(name) }

func (r addedRequest) Body() ([]byte, error) { return r.body() }

func (r addedRequest) Decode(into any) error {
	body, err := r.body()
	if err != nil {
		return err
	}
	return decodeJSON(body, into)
}
