package rpc

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

// sameHost gives every server's cookie the same name.
const sameHost = "Host: localhost"

// signIn returns the header of a new session.
func (s *site) signIn(token string) string {
	cookie, _, _ := strings.Cut(s.expect(200, "", "POST /api/session", `{"token":"`+token+`"}`, asGuest, sameHost).Get("Set-Cookie"), ";")
	return "Cookie: " + cookie
}

func (s *site) expectSession(status int, cookie string) {
	s.t.Helper()
	s.expect(status, "", "GET /api/session", "", asGuest, sameHost, cookie)
}

func TestSigningOutEndsASessionAndItsEvents(t *testing.T) {
	s := openSite(t, cache.Options{})
	leaving, staying := s.signIn("touch"), s.signIn("touch")
	events := s.open("GET /api/events?topic=Urls", "", asGuest, sameHost, leaving)
	defer events.Body.Close()
	s.expect(200, "", "DELETE /api/session", "", asGuest, sameHost, leaving)
	if text := string(must(io.ReadAll(events.Body))); !strings.Contains(text, "the session has ended") {
		t.Errorf("the events end with %s", text)
	}
	s.expectSession(http.StatusUnauthorized, leaving)
	s.expectSession(http.StatusOK, staying)
}

func TestSessionsAcrossRestarts(t *testing.T) {
	options := Options{ReadToken: "look", AdminToken: "touch", SessionFile: filepath.Join(t.TempDir(), "sessions")}
	start := func() *site { return newFixtureWithoutListeners(t, cache.Options{}, options).openSite(nil) }
	s := start()
	reader, admin := s.signIn("look"), s.signIn("touch")
	if _, ticket, _ := strings.Cut(admin, "="); strings.Contains(string(must(os.ReadFile(options.SessionFile))), ticket) {
		t.Error("the file has the ticket")
	}

	options.AdminToken = "changed"
	s = start()
	s.expectSession(http.StatusUnauthorized, admin)
	s.expectSession(http.StatusOK, reader)

	// A folder in the way of the draft makes saving fail, as a full disk does.
	check(os.MkdirAll(filepath.Join(options.SessionFile+".partial", "x"), 0o700))
	s.expect(200, "", "DELETE /api/session", "", asGuest, sameHost, reader)
	start().expectSession(http.StatusUnauthorized, reader)

	check(os.WriteFile(options.SessionFile, []byte("[null,{"), 0o600))
	s = start()
	s.expectSession(http.StatusOK, s.signIn("look"))
}

func TestLimitOnSessions(t *testing.T) {
	s := openSite(t, cache.Options{})
	admin, oldest, second := s.signIn("touch"), s.signIn("look"), s.signIn("look")
	for range 256 - 1 {
		s.signIn("look")
	}
	s.expectSession(http.StatusUnauthorized, oldest)
	s.expectSession(http.StatusOK, second)
	s.expectSession(http.StatusOK, admin)
}
