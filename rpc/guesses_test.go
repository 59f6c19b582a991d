package rpc

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hwcache/hwcache/cache"
)

// A tokenTester shows tokens over HTTP from any address, on synctest's clock.
type tokenTester struct{ handler http.Handler }

func withTokenTester(t *testing.T, options Options, test func(*testing.T, tokenTester)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixtureWithoutListeners(t, cache.Options{Clock: cache.NewManualClock(time.Unix(1e9, 0))}, options)
		test(t, tokenTester{f.server.WebHandler(WebOptions{})})
	})
}

// show returns the status, and how long it took.
func (g tokenTester) show(from, token string, forwardedFor ...string) string {
	r, w, start := httptest.NewRequest(http.MethodGet, "http://localhost/api/session", nil), httptest.NewRecorder(), time.Now()
	r.RemoteAddr, r.Header["X-Forwarded-For"] = from+":1", forwardedFor
	r.Header.Set("Authorization", "Bearer "+token)
	g.handler.ServeHTTP(w, r)
	return fmt.Sprint(w.Code, " ", time.Since(start))
}

func TestGuessesAreSlowedByAddress(t *testing.T) {
	withTokenTester(t, tokens, func(t *testing.T, g tokenTester) {
		for i := range 10 {
			prints(t, g.show("10.0.0.1", "guess", fmt.Sprint("10.1.0.", i)), "401 0s")
		}
		prints(t, g.show("[::ffff:10.0.0.1]", "guess"), "401 1s")
		prints(t, g.show("10.0.0.2", "look"), "200 0s")
		prints(t, g.show("10.0.0.1", "look"), "200 1s")
		prints(t, g.show("10.0.0.1", "guess"), "401 0s") // The right token has taken no turn,
		prints(t, g.show("10.0.0.1", "guess"), "401 1s") // and has paid no debt.
		time.Sleep(time.Second)
		prints(t, g.show("10.0.0.1", "look"), "200 0s")
	})
}

func TestParallelGuessesAreNoFaster(t *testing.T) {
	withTokenTester(t, tokens, func(t *testing.T, g tokenTester) {
		const guessers, seconds = 50, 600
		var tried atomic.Int64
		var all sync.WaitGroup
		for range guessers {
			all.Go(func() {
				for end := time.Now().Add(seconds * time.Second); time.Now().Before(end); time.Sleep(3 * time.Second) {
					if strings.HasPrefix(g.show("10.0.0.1", "guess"), "401") {
						tried.Add(1)
					}
				}
			})
		}
		all.Wait()
		if n := tried.Load(); n < seconds-guessers || n > 10+seconds+2*guessers {
			t.Errorf("%d guesses in %d seconds", n, seconds)
		}
	})
}

func TestTooManyGuessersLockNobodyOut(t *testing.T) {
	withTokenTester(t, tokens, func(t *testing.T, g tokenTester) {
		for i := range 1024 {
			g.show(fmt.Sprintf("[fd00::%x]", i), "guess")
		}
		prints(t, g.show("10.0.0.1", "guess"), "401 0s")
		prints(t, g.show("10.0.0.2", "guess"), "401 1s")
		prints(t, g.show("10.0.0.3", "look"), "200 1s")
		time.Sleep(time.Minute)
		prints(t, g.show("10.0.0.3", "look"), "200 0s")
	})
}

func TestAProxysClientsAreSlowedApart(t *testing.T) {
	withTokenTester(t, Options{ReadToken: "look", BehindProxy: true}, func(t *testing.T, g tokenTester) {
		for i := range 10 {
			g.show("127.0.0.1", "guess", fmt.Sprintf("10.1.0.%d, 10.0.0.1", i))
		}
		prints(t, g.show("127.0.0.1", "look", "10.0.0.2"), "200 0s")
		prints(t, g.show("127.0.0.1", "guess", "10.0.0.2", "10.0.0.1"), "401 1s")
	})
}
