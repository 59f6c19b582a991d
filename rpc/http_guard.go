package rpc

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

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

func unauthorized(message string) error {
	return refusal(http.StatusUnauthorized, wire.CodeDenied, "%s", message)
}

// authenticate returns the role of the request's token or, failing one, of its cookie.
func (x *exchange) authenticate() (role, error) {
	if header := x.Header.Get("Authorization"); header != "" {
		scheme, token, _ := strings.Cut(header, " ")
		if granted := x.door.access.authenticate(strings.TrimSpace(token)); granted != guest && strings.EqualFold(scheme, "Bearer") {
			return granted, nil
		}
		return guest, unauthorized("the token is wrong")
	}
	for _, cookie := range x.CookiesNamed(x.cookie().Name) {
		if granted := x.door.access.redeem(cookie.Value, time.Now()); granted != guest {
			return granted, nil
		}
	}
	return guest, unauthorized("a token is needed: send the header 'Authorization: Bearer TOKEN', or sign in")
}

// cookie returns an empty session cookie. Browsers share cookies among a host's ports, hence its name.
func (x *exchange) cookie() *http.Cookie {
	return &http.Cookie{
		Name: "hwcache" + (&url.URL{Host: x.Host}).Port(), Path: "/",
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: x.TLS != nil,
	}
}

// signIn trades the token in the body for a cookie, which a page's scripts cannot read.
func (x *exchange) signIn() error {
	body, err := x.body()
	if err != nil {
		return err
	}
	var request struct {
		Token string `json:"token"`
	}
	if err := decodeJSON(bytes.TrimSpace(body), &request); err != nil {
		return err
	}
	if x.role = x.door.access.authenticate(strings.TrimSpace(request.Token)); x.role == guest {
		return unauthorized("the token is wrong")
	}
	cookie := x.cookie()
	cookie.Value, cookie.MaxAge = x.door.access.ticket(x.role, time.Now().Add(sessionLife).Unix()), int(sessionLife.Seconds())
	http.SetCookie(x.out, cookie)
	return x.session()
}

func (x *exchange) signOut() error {
	cookie := x.cookie()
	cookie.MaxAge = -1
	http.SetCookie(x.out, cookie)
	return x.answer(struct{}{})
}

func (x *exchange) session() error { return x.answer(map[string]string{"role": x.role.String()}) }

// ticket returns a cookie's value. It is signed with the role's token, so the server
// keeps nothing for it, and it outlasts a restart but not a change of token.
func (a *access) ticket(r role, expiry int64) string {
	until := strconv.FormatInt(expiry, 10)
	signature := hmac.New(sha256.New, a.tokens[r])
	signature.Write([]byte("session until " + until))
	return until + "." + base64.RawURLEncoding.EncodeToString(signature.Sum(nil))
}

// redeem returns the role that a ticket grants, or guest.
func (a *access) redeem(ticket string, now time.Time) role {
	until, _, _ := strings.Cut(ticket, ".")
	expiry, err := strconv.ParseInt(until, 10, 64)
	if err != nil || expiry <= now.Unix() {
		return guest
	}
	for _, r := range []role{admin, reader} {
		if a.tokens[r] != nil && hmac.Equal([]byte(ticket), []byte(a.ticket(r, expiry))) {
			return r
		}
	}
	return guest
}
