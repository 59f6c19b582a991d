package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/wire"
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

// checkHost defeats DNS rebinding, in which a page's own name is made to lead here.
func checkHost(host string, allowed []string) error {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	named := func(other string) bool { return strings.EqualFold(name, strings.TrimSuffix(other, ".")) }
	if _, err := netip.ParseAddr(name); err == nil || host == "" || named("localhost") || slices.ContainsFunc(allowed, named) {
		return nil
	}
	return refusal(http.StatusForbidden, wire.CodeDenied,
		"this server does not go by the name %.100q: use its IP address, or start it with --http-host and that name", name)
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
