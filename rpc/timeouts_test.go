package rpc

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A timedFixture is a server that uses pipes and synctest's clock, so that timeouts can be tested exactly.
type timedFixture struct {
	*fixture
	rpc, web *pipeListener
}

func timed(t *testing.T, test func(t *testing.T, f timedFixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := timedFixture{newFixtureWithoutListeners(t, cache.Options{Clock: cache.NewManualClock(time.Unix(1e9, 0))}, tokens), newPipeListener("tcp"), newPipeListener("tcp")}
		f.serve(f.rpc)
		go func() { _ = f.server.ServeWeb(f.web, WebOptions{}) }()
		test(t, f)
	})
}

// happensAfter requires happened to be false just before wait has passed, and true once it has.
func happensAfter(t *testing.T, wait time.Duration, happened func() bool) {
	t.Helper()
	time.Sleep(wait - 1)
	synctest.Wait()
	if happened() {
		t.Fatalf("it happened before %v", wait)
	}
	time.Sleep(time.Nanosecond)
	synctest.Wait()
	if !happened() {
		t.Fatalf("it had not happened after %v", wait)
	}
}

func (f timedFixture) cutOff(reason string) func() bool {
	return func() bool { return strings.Contains(fmt.Sprint(f.server.core.Status().CutOffs), reason) }
}

// hangsUp discards all that the server sends. The returned function reports
// whether the server has closed the connection.
func hangsUp(socket io.Reader) func() bool {
	ended := make(chan struct{}, 1)
	go func() {
		_, _ = io.Copy(io.Discard, socket)
		ended <- struct{}{}
	}()
	return func() bool { return len(ended) > 0 }
}

func TestTimeToShowAToken(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		guest, reader := f.connectOn(f.rpc.dial()), f.connectOn(f.rpc.dial())
		reader.call("auth", "look")
		happensAfter(t, 10*time.Second, f.cutOff("showed no token within 10s"))
		guest.expectClosing("denied")
		time.Sleep(time.Hour)
		reader.call("ping")
	})
}

// leaveUnread makes the server send v a response of size bytes, which v does not read.
func (f timedFixture) leaveUnread(v *rawClient, size int) {
	v.write(requestFrame(1, "exec", f.selectBytes(size)...))
	overhead := len(must(wire.NewReader(v.socket, wire.MaxResponse).Next())) - size
	v.write(requestFrame(1, "exec", f.selectBytes(size-overhead)...))
	synctest.Wait()
	prints(f.t, f.server.core.Status().Connections[0].Backlog, fmt.Sprint(size))
}

func TestTimeToReadABacklog(t *testing.T) {
	for _, role := range []backend.Role{backend.Reader, backend.Admin} {
		for over, wait := range []time.Duration{30 * time.Second, 2 * time.Second} {
			size := documented(t, "Backlog", role) + over
			timed(t, func(t *testing.T, f timedFixture) {
				v := f.connectOn(f.rpc.dial())
				v.call("auth", tokenOf[role])
				f.leaveUnread(v, size)
				happensAfter(t, wait, f.cutOff(fmt.Sprintf("stopped reading, with %d bytes unread", size)))
			})
		}
	}
}

// backlogAfter inserts a row with size bytes of text into T, and returns the only client's backlog.
func (f timedFixture) backlogAfter(size int) int {
	f.insertText(size)
	synctest.Wait()
	return int(f.server.core.Status().Connections[0].Backlog)
}

func TestLimitOnAReadersUnreadSelect(t *testing.T) {
	const limit, probe = 4 << 20, 64 << 10 // Strings of these lengths have headers of the same size.
	for over, want := range []string{"false", "true"} {
		timed(t, func(t *testing.T, f timedFixture) {
			f.exec(createNumbered)
			v := f.connectOn(f.rpc.dial())
			v.call("auth", "look")
			v.call("subscribe", "select istream(s) from T")
			before := f.backlogAfter(0)
			backlog := f.backlogAfter(probe)
			overhead := backlog - before - probe
			f.insertText(limit + over - backlog - overhead)
			synctest.Wait()
			prints(t, f.cutOff("stopped reading, with 4194305 bytes unread")(), want)
			if over == 0 {
				prints(t, f.server.core.Clients.CutOffs(), "0")
				prints(t, f.server.core.Status().Connections[0].Backlog, "4194304")
			}
		})
	}
}

func TestTimeToReadWhyOneWasCutOff(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		quick, slow := f.connectOn(f.rpc.dial()), f.connectOn(f.rpc.dial())
		quick.write([]byte{0})
		slow.write([]byte{0})
		time.Sleep(5*time.Second - 1)
		quick.expectClosing("a frame must be")
		time.Sleep(time.Nanosecond)
		synctest.Wait()
		prints(t, len(must(io.ReadAll(slow.socket))), "0")
	})
}

func TestCutOffsThatAreKeptAndLogged(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		cutOff := func(count int) string {
			for range count {
				v := f.connectOn(f.rpc.dial())
				v.write([]byte{0})
				v.expectClosing("a frame must be")
			}
			check(f.cache.Drain(t.Context()))
			kept := f.server.core.Status().CutOffs
			logged := f.exec("select count(*) from Sys where message like '%cut off%'").Rows.Int(0, 0)
			return fmt.Sprint(len(kept), " from ", kept[0].Client, ", logged ", logged)
		}
		prints(t, cutOff(5), "5 from #1 pipe, logged 5")
		prints(t, cutOff(27), "32 from #1 pipe, logged 5")
		time.Sleep(time.Second)
		prints(t, cutOff(1), "32 from #2 pipe, logged 6")
		prints(t, f.exec("select count(*) from Sys where message like '%others_not_logged=27%'").Rows.Int(0, 0), "1")
	})
}

func (f timedFixture) request(text string) net.Conn {
	v := f.connectOn(f.web.dial())
	v.write([]byte(text))
	return v.socket
}

const readerHeaders = " HTTP/1.1\r\nHost: localhost\r\n" + asReader + "\r\n"

func TestTimeToSendARequest(t *testing.T) {
	for sent, wait := range map[string]time.Duration{
		"GET /healthz" + readerHeaders:                                   10 * time.Second,
		"POST /api/query" + readerHeaders + "Content-Length: 9\r\n\r\ns": time.Minute,
		"GET /healthz" + readerHeaders + "\r\n":                          time.Minute, // and then nothing
	} {
		timed(t, func(t *testing.T, f timedFixture) { happensAfter(t, wait, hangsUp(f.request(sent))) })
	}
}

func TestTimeToReadEvents(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		f.exec(createNumbered)
		response := must(http.ReadResponse(bufio.NewReader(f.request("GET /api/events?topic=T"+readerHeaders+"\r\n")), nil)) //nolint:bodyclose // that would read it
		events := &eventReader{t: t, lines: bufio.NewScanner(response.Body)}
		events.expect("start", "")
		for range 10 { // This is far longer than the timeout for reading a request.
			began := time.Now()
			events.expect("comment", "")
			prints(t, time.Since(began), "15s")
		}
		f.exec("insert into T values (1, 'unread')")
		happensAfter(t, 30*time.Second, f.cutOff("it read nothing for 30s [T]"))
	})
}

func TestLimitOnUnreadSelectsOverHTTP(t *testing.T) {
	for role, limit := range map[backend.Role]int{backend.Reader: 4 << 20, backend.Admin: 64 << 20} {
		t.Run(role.String(), func(t *testing.T) {
			if role == backend.Admin {
				large(t)
			}
			for over := range 2 {
				timed(t, func(t *testing.T, f timedFixture) {
					f.exec(createNumbered)
					socket := f.request("GET /api/events?query=select+istream(s)+from+T HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + tokenOf[role] + "\r\n\r\n")
					response := must(http.ReadResponse(bufio.NewReader(socket), nil)) //nolint:bodyclose // that would read it
					(&eventReader{t: t, lines: bufio.NewScanner(response.Body)}).expect("start", "")
					f.backlogAfter(0) // The server blocks on writing this row.
					overhead := f.backlogAfter(0) - len("\n\n")
					f.backlogAfter(limit/2 - 2*overhead)
					f.backlogAfter(limit/2 - overhead + over)
					f.insertText(0) // The limit is checked when the next row arrives.
					synctest.Wait()
					prints(t, f.server.core.Clients.CutOffs(), fmt.Sprint(over))
					prints(t, f.cutOff(fmt.Sprintf("it left %d bytes of results unread, and the limit is %d", limit+1, limit))(), fmt.Sprint(over > 0))
				})
			}
		})
	}
}

func TestTimeThatASessionLasts(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		handler, signedIn := f.server.WebHandler(WebOptions{}), httptest.NewRecorder()
		handler.ServeHTTP(signedIn, httptest.NewRequest(http.MethodPost, "http://localhost/api/session", strings.NewReader(`{"token":"look"}`)))
		happensAfter(t, 30*24*time.Hour, func() bool {
			r, w := httptest.NewRequest(http.MethodGet, "http://localhost/api/session", nil), httptest.NewRecorder()
			r.AddCookie(must(http.ParseSetCookie(signedIn.Header().Get("Set-Cookie"))))
			handler.ServeHTTP(w, r)
			return w.Code == http.StatusUnauthorized
		})
	})
}

// readerWithCursors connects a reader that opens some cursors, and fetches none.
func (f timedFixture) readerWithCursors(count int) *rawClient {
	v := f.connectOn(f.rpc.dial())
	v.call("auth", "look")
	for range count {
		v.call("query", wideSelect)
	}
	return v
}

func TestTimeToFetchACursor(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		f.populate()
		v := f.readerWithCursors(1)
		happensAfter(t, 5*time.Minute, func() bool { return f.server.core.Access.Used(backend.Reader, backend.Cursors) == 0 })
		v.refused("stalled: the cursor was closed, because it was not fetched for 5m", "fetch", 1)
	})
}

func TestIdleCursorsLockNoReaderOut(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		f.populate()
		idle, other := f.readerWithCursors(8), f.readerWithCursors(0)
		other.call("exec", "select count(*) from P")
		other.call("query", "select count(*) from P")
		time.Sleep(5*time.Second - 1)
		other.refused("quota: too many open cursors", "query", wideSelect)
		time.Sleep(time.Nanosecond)
		other.call("query", wideSelect)
		idle.refused("stalled: the cursor was closed to make room for another", "fetch", 1)
		idle.call("fetch", 2)
	})
}

func TestLimitOnRunningSelects(t *testing.T) {
	for _, role := range []backend.Role{backend.Reader, backend.Admin} {
		timed(t, func(t *testing.T, f timedFixture) {
			f.populate()
			limit := documented(t, "Running selects", role)
			for range limit { // Each of these runs until its client, which reads nothing, is cut off.
				request := must(http.NewRequest(http.MethodPost, "http://localhost/api/query", strings.NewReader(wideSelect)))
				request.Header.Set("Authorization", "Bearer "+tokenOf[role])
				socket := f.web.dial()
				defer socket.Close()
				check(request.Write(socket))
			}
			synctest.Wait()
			v := f.connectOn(f.rpc.dial())
			v.call("auth", tokenOf[role])
			v.refused(fmt.Sprintf("quota: too many running queries: this would make %d", limit+1), "exec", "select 1")
		})
	}
}
