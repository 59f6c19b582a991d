package web

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// authenticate returns the role of the request's token or, failing one, of its cookie.
// A request that relies on a cookie ends when its session does.
func (x *exchange) authenticate() (backend.Role, error) {
	if header := x.Header.Get("Authorization"); header != "" {
		scheme, token, _ := strings.Cut(header, " ")
		if !strings.EqualFold(scheme, "Bearer") {
			token = ""
		}
		return x.roleOf(token)
	}
	for _, cookie := range x.CookiesNamed(x.cookie().Name) {
		if granted, life := x.core.Sessions.Find(cookie.Value); granted != backend.Guest {
			stop := context.AfterFunc(life, func() { x.cancel(statusError{http.StatusUnauthorized, backend.ErrSignedOut}) })
			context.AfterFunc(x.Context(), func() { stop() })
			return granted, nil
		}
	}
	return backend.Guest, refusal(http.StatusUnauthorized, wire.CodeDenied, "a token is needed: send the header 'Authorization: Bearer TOKEN', or sign in")
}

func (x *exchange) roleOf(token string) (backend.Role, error) {
	role, err := x.core.Gate.Authenticate(x.Context(), x.peer(), strings.TrimSpace(token))
	if errors.Is(err, backend.ErrWrongToken) {
		err = statusError{http.StatusUnauthorized, err}
	}
	return role, err
}

// peer returns the client. Behind a proxy, that is the address which the proxy itself has added last.
func (x *exchange) peer() backend.Peer {
	peer := backend.PeerAt(x.RemoteAddr, x.TLS)
	if x.core.Gate.BehindProxy() {
		hops := strings.Join(x.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])); err == nil {
			peer.Address = last.Unmap().WithZone("")
		}
	}
	return peer
}

// cookie returns an empty session cookie. Its name includes the port, because
// browsers share cookies among a host's ports.
func (x *exchange) cookie() *http.Cookie {
	secure := x.TLS != nil || strings.HasPrefix(x.Header.Get("Origin"), "https://") // TLS may end at a proxy
	return &http.Cookie{
		Name: "hwcache" + (&url.URL{Host: x.Host}).Port(), Path: "/",
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: secure,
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
	if x.role, err = x.roleOf(request.Token); err != nil {
		return err
	}
	if err := x.role.Permit(backend.Reader, "sign in"); err != nil {
		return err
	}
	if err := x.endSessions(); err != nil { // the browser is about to drop the old cookie, and could then never end it
		return err
	}
	cookie := x.cookie()
	cookie.Value, cookie.MaxAge = x.core.Sessions.Start(x.role), int(backend.SessionLifetime.Seconds())
	http.SetCookie(x.out, cookie)
	return x.session()
}

func (x *exchange) signOut() error {
	cookie := x.cookie()
	cookie.MaxAge = -1
	http.SetCookie(x.out, cookie)
	if err := x.endSessions(); err != nil {
		return err
	}
	return x.answer(struct{}{})
}

func (x *exchange) endSessions() (err error) {
	for _, cookie := range x.CookiesNamed(x.cookie().Name) {
		err = errors.Join(err, x.core.Sessions.End(cookie.Value))
	}
	return err
}

func (x *exchange) session() error { return x.answer(map[string]string{"role": x.role.String()}) }
