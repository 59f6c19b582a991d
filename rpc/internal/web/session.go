package web

import (
	"bytes"
	"crypto/hmac"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

func unauthorized(message string) error {
	return refusal(http.StatusUnauthorized, wire.CodeDenied, "%s", message)
}

// authenticate returns the role of the request's token or, failing one, of its cookie.
func (x *exchange) authenticate() (door.Role, error) {
	if header := x.Header.Get("Authorization"); header != "" {
		scheme, token, _ := strings.Cut(header, " ")
		if granted := x.core.Access.Authenticate(strings.TrimSpace(token)); granted != door.Guest && strings.EqualFold(scheme, "Bearer") {
			return granted, nil
		}
		return door.Guest, unauthorized("the token is wrong")
	}
	for _, cookie := range x.CookiesNamed(x.cookie().Name) {
		if granted := redeem(x.core.Access, cookie.Value); granted != door.Guest {
			return granted, nil
		}
	}
	return door.Guest, unauthorized("a token is needed: send the header 'Authorization: Bearer TOKEN', or sign in")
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
	if x.role = x.core.Access.Authenticate(strings.TrimSpace(request.Token)); x.role == door.Guest {
		return unauthorized("the token is wrong")
	}
	cookie := x.cookie()
	cookie.Value, _ = ticket(x.core.Access, x.role, time.Now().Add(sessionLife).Unix())
	cookie.MaxAge = int(sessionLife.Seconds())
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
func ticket(access *door.Access, role door.Role, expiry int64) (value string, ok bool) {
	until := strconv.FormatInt(expiry, 10)
	signature, ok := access.Sign(role, "session until "+until)
	return until + "." + base64.RawURLEncoding.EncodeToString(signature), ok
}

// redeem returns the role that a cookie's value grants, or Guest.
func redeem(access *door.Access, value string) door.Role {
	until, _, _ := strings.Cut(value, ".")
	expiry, err := strconv.ParseInt(until, 10, 64)
	if err != nil || expiry <= time.Now().Unix() {
		return door.Guest
	}
	for _, role := range []door.Role{door.Admin, door.Reader} {
		if genuine, ok := ticket(access, role, expiry); ok && hmac.Equal([]byte(value), []byte(genuine)) {
			return role
		}
	}
	return door.Guest
}
