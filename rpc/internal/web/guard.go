package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// contentSecurityPolicy lets a page use the server's own files and API, and nothing inline.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
}

// checkHost defeats DNS rebinding, in which another site points its own host name at this server.
func checkHost(host string, allowed []string) error {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	named := func(other string) bool { return strings.EqualFold(name, strings.TrimSuffix(other, ".")) }
	if _, err := netip.ParseAddr(name); err == nil || host == "" || named("localhost") || slices.ContainsFunc(allowed, named) {
		return nil
	}
	return refusal(http.StatusForbidden, wire.CodeDenied,
		"this server does not go by the name %.100q: use its IP address, or start it with --http-host and that name", name)
}

// answersInTheClear reports whether a request is served without TLS to anyone. Its route must need no token.
func (h *handler) answersInTheClear(r *http.Request) bool {
	return r.URL.Path == "/healthz" || r.URL.Path == wire.VisitorPath && h.added.Visitors != nil
}

// leadToHTTPS answers a request that has come in the clear. A visitor is redirected. A program that sent a token
// or a body is refused: it would go on sending those in the clear, and many take a redirection for success.
func (x *exchange) leadToHTTPS() {
	target := url.URL{Scheme: "https", Host: x.Host, Path: x.URL.Path, RawPath: x.URL.RawPath, RawQuery: x.URL.RawQuery}
	if target.Port() == "" {
		target.Host += ":80"
	}
	x.out.Header().Set("Location", target.String())
	if x.Header.Get("Authorization") == "" && (x.Method == http.MethodGet || x.Method == http.MethodHead) {
		x.send(http.StatusTemporaryRedirect, "text/plain; charset=utf-8", []byte("This server speaks HTTPS.\n"))
		return
	}
	x.core.Clients.NoteCutOff(x.clientName(), backend.ErrNeedsTLS, nil)
	x.fail(wire.Errorf(wire.CodeDenied, "use https://%s: %v", target.Host, backend.ErrNeedsTLS))
}

// checkOrigin refuses what a browser sends for a page of another origin. Unlike
// [http.CrossOriginProtection] it refuses GET too, which here can start a query.
func checkOrigin(r *http.Request) error {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	switch {
	case site == "same-origin" || site == "none":
		return nil
	case site != "":
	case origin == "": // not a browser, or a GET over plain HTTP whose answer the page cannot read
		return nil
	case strings.EqualFold(origin, "http://"+r.Host) && r.TLS == nil, strings.EqualFold(origin, "https://"+r.Host):
		return nil
	}
	return refusal(http.StatusForbidden, wire.CodeDenied, "requests from the pages of other sites are refused")
}
