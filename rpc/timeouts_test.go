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
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

// A timedFixture is a server on pipes and on synctest's clock, so that a limit in time is tested to the nanosecond.
type timedFixture struct {
	*fixture
	rpc, web *pipeListener
}

func timed(t *testing.T, test func(t *testing.T, f timedFixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := timedFixture{newClosedFixture(t, cache.Options{Clock: cache.NewManualClock(time.Unix(1e9, 0))}, tokens), newPipeListener("tcp"), newPipeListener("tcp")}
		f.serve(f.rpc)
		go func() { _ = f.server.ServeWeb(f.web, WebOptions{}) }()
		test(t, f)
	})
}

// happensAfter requires something not to have happened just before the wait is over, and to have happened when it is.
func happensAfter(t *testing.T, wait time.Duration, happened func() bool) {
	t.Helper()
	time.Sleep(wait - 1)
	if synctest.Wait(); happened() {
		t.Fatalf("it happened before %v", wait)
	}
	time.Sleep(time.Nanosecond)
	if synctest.Wait(); !happened() {
		t.Fatalf("it had not happened after %v", wait)
	}
}

func (f timedFixture) cutOff(reason string) func() bool {
	return func() bool { return strings.Contains(fmt.Sprint(f.server.core.Status().CutOffs), reason) }
}

// hangsUp reads all that the server sends, and tells whether that has ended.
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
		guest, reader := f.visitOn(f.rpc.dial()), f.visitOn(f.rpc.dial())
		reader.call("auth", "look")
		happensAfter(t, 10*time.Second, f.cutOff("showed no token within 10s"))
		guest.shownOut("denied")
		time.Sleep(time.Hour)
		reader.call("ping")
	})
}

// leaveUnread has the server answer v with size bytes.
func (f timedFixture) leaveUnread(v *visitor, size int) {
	v.write(requestFrame(1, "exec", f.selectBytes(size)...))
	overhead := len(must(wire.NewReader(v.socket, wire.MaxResponse).Next())) - size
	v.write(requestFrame(1, "exec", f.selectBytes(size-overhead)...))
	synctest.Wait()
	prints(f.t, f.server.core.Status().Connections[0].Backlog, fmt.Sprint(size))
}

func TestTimeToReadABacklog(t *testing.T) {
	for _, role := range []door.Role{door.Reader, door.Admin} {
		for over, wait := range []time.Duration{30 * time.Second, 2 * time.Second} {
			size := documented(t, "Backlog", role) + over
			timed(t, func(t *testing.T, f timedFixture) {
				v := f.visitOn(f.rpc.dial())
				v.call("auth", tokenOf[role])
				f.leaveUnread(v, size)
				happensAfter(t, wait, f.cutOff(fmt.Sprintf("stopped reading, with %d bytes unread", size)))
			})
		}
	}
}

// backlogAfter returns the one client's backlog once T has got a row with size bytes of text.
func (f timedFixture) backlogAfter(size int) int {
	f.insertText(size)
	synctest.Wait()
	return int(f.server.core.Status().Connections[0].Backlog)
}

func TestLimitOnAReadersUnreadSelect(t *testing.T) {
	const limit, probe = 4 << 20, 64 << 10 // the lengths of such strings take the same room
	for over, want := range []string{"false", "true"} {
		timed(t, func(t *testing.T, f timedFixture) {
			f.exec(createNumbered)
			v := f.visitOn(f.rpc.dial())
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
		quick, slow := f.visitOn(f.rpc.dial()), f.visitOn(f.rpc.dial())
		quick.write([]byte{0})
		slow.write([]byte{0})
		time.Sleep(5*time.Second - 1)
		quick.shownOut("a frame must be")
		time.Sleep(time.Nanosecond)
		synctest.Wait()
		prints(t, len(must(io.ReadAll(slow.socket))), "0")
	})
}

func TestCutOffsThatAreKeptAndLogged(t *testing.T) {
	timed(t, func(t *testing.T, f timedFixture) {
		cutOff := func(count int) string {
			for range count {
				v := f.visitOn(f.rpc.dial())
				v.write([]byte{0})
				v.shownOut("a frame must be")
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
	v := f.visitOn(f.web.dial())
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
		for range 10 { // far longer than a request may take to arrive
			began := time.Now()
			events.expect("comment", "")
			prints(t, time.Since(began), "15s")
		}
		f.exec("insert into T values (1, 'unread')")
		happensAfter(t, 30*time.Second, f.cutOff("it read nothing for 30s [T]"))
	})
}

func TestLimitOnUnreadSelectsOverHTTP(t *testing.T) {
	for role, limit := range map[door.Role]int{door.Reader: 4 << 20, door.Admin: 64 << 20} {
		t.Run(role.String(), func(t *testing.T) {
			if role == door.Admin {
				large(t)
			}
			for over := range 2 {
				timed(t, func(t *testing.T, f timedFixture) {
					f.exec(createNumbered)
					socket := f.request("GET /api/events?query=select+istream(s)+from+T HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + tokenOf[role] + "\r\n\r\n")
					response := must(http.ReadResponse(bufio.NewReader(socket), nil)) //nolint:bodyclose // that would read it
					(&eventReader{t: t, lines: bufio.NewScanner(response.Body)}).expect("start", "")
					f.backlogAfter(0) // the write that sticks
					overhead := f.backlogAfter(0) - len("\n\n")
					f.backlogAfter(limit/2 - 2*overhead)
					f.backlogAfter(limit/2 - overhead + over)
					f.insertText(0) // the limit is looked at when more comes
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
