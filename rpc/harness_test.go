package rpc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"go.uber.org/goleak"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A fixture is a server on a Unix socket and on loopback. Its test fails if it leaks a goroutine or any quota.
type fixture struct {
	t             testing.TB
	cache         *cache.Cache
	options       cache.Options
	server        *Server
	local, remote net.Addr
}

// tokens holds the tokens that every fixture uses.
var tokens = Options{MetricsToken: "count", ReadToken: "look", AdminToken: "touch"}

func newFixture(t testing.TB, options cache.Options) *fixture {
	before := goleak.IgnoreCurrent()
	folder := must(os.MkdirTemp("/tmp", "rpc")) // The path must be short enough for a Unix socket.
	t.Cleanup(func() {
		check(os.RemoveAll(folder))
		goleak.VerifyNone(t, before)
	})
	f := newFixtureWithoutListeners(t, options, tokens)
	f.local, f.remote = f.serve(must(net.Listen("unix", filepath.Join(folder, "s")))), f.serve(must(net.Listen("tcp", "127.0.0.1:0")))
	return f
}

// newFixtureWithoutListeners returns a server that is not listening yet.
func newFixtureWithoutListeners(t testing.TB, options cache.Options, tokens Options) *fixture {
	f := &fixture{t: t, cache: must(cache.Open(options)), options: options}
	f.server = NewServer(f.cache, tokens)
	t.Cleanup(func() {
		if err := errors.Join(f.server.Close(), f.cache.Close()); err != nil {
			t.Error(err)
		}
		for role := range backend.Roles {
			for what := range backend.Resources {
				if n := f.server.core.Access.Used(role, what); n != 0 {
					t.Errorf("%ss still hold %d %s", role, n, what)
				}
			}
		}
	})
	return f
}

func (f *fixture) serve(listener net.Listener) net.Addr {
	go func() { _ = f.server.ServeRPC(listener) }()
	return listener.Addr()
}

func (f *fixture) clock() *cache.ManualClock { return f.options.Clock.(*cache.ManualClock) }

// exec runs statements directly on the cache.
func (f *fixture) exec(statements ...string) (last cache.Result) {
	for _, statement := range statements {
		last = must(f.cache.Exec(f.t.Context(), statement))
	}
	return last
}

// populate creates one object of each kind in the cache, and returns the result of contents.
func (f *fixture) populate() string {
	f.exec(createNumbered, "insert into T values (1, 'a\r\nb'), (2, ''), (3, '')",
		"create persistenttable P (k varchar primary key, r real default 0.5)", "insert into P values ('a', 1.5)")
	must(f.cache.Register(f.t.Context(), cache.AutomatonSpec{Name: "echo", Source: echoNumbers, Save: true}))
	return f.contents()
}

// contents summarizes the state that only an admin may change. It omits what a
// reader can affect: the use of a standard table, and rows in Sys.
func (f *fixture) contents() string {
	status := f.cache.Status()
	text := fmt.Sprint(f.cache.TableNames())
	for _, table := range status.Tables {
		if table.Inserted > 0 && table.Name != "Sys" && table.Name != "Timer" {
			text += fmt.Sprint(table.Name, table.Inserted, table.Rows, table.Capacity)
		}
	}
	for _, automaton := range status.Automata {
		text += automaton.Name + automaton.Source
	}
	return text
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// A rawClient speaks the protocol using only the msgpack library, so that it shares no code with the server.
type rawClient struct {
	t       testing.TB
	socket  net.Conn
	decoder *msgpack.Decoder
	notes   [][]any // These notifications arrived while waiting for a response.
}

type object = map[string]any

func (f *fixture) connect(address net.Addr) *rawClient {
	socket := must(net.Dial(address.Network(), address.String()))
	_ = socket.SetDeadline(time.Now().Add(2 * time.Minute))
	return f.connectOn(socket)
}

func (f *fixture) connectOn(socket net.Conn) *rawClient {
	f.t.Cleanup(func() { socket.Close() })
	v := &rawClient{t: f.t, socket: socket, decoder: msgpack.NewDecoder(bufio.NewReader(socket))}
	v.decoder.UseLooseInterfaceDecoding(true)
	return v
}

func (f *fixture) connectAsReader() *rawClient {
	v := f.connect(f.remote)
	v.call("auth", "look")
	return v
}

func requestFrame(id int, method string, params ...any) []byte {
	return wire.Append(nil, []any{0, id, method, append([]any{}, params...)})
}

func (v *rawClient) write(data []byte) {
	v.t.Helper()
	if _, err := v.socket.Write(data); err != nil {
		v.t.Fatal(err)
	}
}

func (v *rawClient) frame() []any {
	v.t.Helper()
	frame, err := v.decoder.DecodeSlice()
	if err != nil {
		v.t.Fatal(err)
	}
	return frame
}

func (v *rawClient) response() []any {
	v.t.Helper()
	for {
		frame := v.frame()
		if len(frame) == 4 {
			return frame
		}
		v.notes = append(v.notes, frame)
	}
}

// call sends a request and returns its result, or nil if the result is not a map.
func (v *rawClient) call(method string, params ...any) object {
	v.t.Helper()
	v.write(requestFrame(1, method, params...))
	response := v.response()
	if response[2] != nil {
		v.t.Fatalf("%s: %v", method, response[2])
	}
	result, _ := response[3].(object)
	return result
}

// refused sends a request and requires an error whose "code: message" contains want.
func (v *rawClient) refused(want, method string, params ...any) object {
	v.t.Helper()
	v.write(requestFrame(1, method, params...))
	return v.requireError(v.response()[2], want)
}

func (v *rawClient) requireError(got any, want string) object {
	v.t.Helper()
	failure, _ := got.(object)
	if !strings.Contains(fmt.Sprint(failure["code"], ": ", failure["message"]), want) {
		v.t.Fatalf("got the error %v, want %q", got, want)
	}
	return failure
}

// note returns the last param of the next notification.
func (v *rawClient) note(method string) any {
	v.t.Helper()
	if len(v.notes) == 0 {
		v.notes = append(v.notes, v.frame())
	}
	frame := v.notes[0]
	v.notes = v.notes[1:]
	if frame[1] != method {
		v.t.Fatalf("got %.200v, want %s", fmt.Sprint(frame), method)
	}
	params := frame[2].([]any)
	return params[len(params)-1]
}

func (v *rawClient) events() object { v.t.Helper(); return v.note("events").(object) }

// expectClosing requires a closing notification, followed by the end of the stream.
func (v *rawClient) expectClosing(want string) {
	v.t.Helper()
	v.requireError(v.note("closing"), want)
	if _, err := v.decoder.DecodeInterface(); !errors.Is(err, io.EOF) {
		v.t.Fatalf("after closing: %v", err)
	}
	v.socket.Close()
}

// prints requires a decoded value to print as want.
func prints(t testing.TB, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Fatalf("got %.500s, want %s", text, want)
	}
}

// await polls the status until a condition holds. There is no other way to learn that a client has disconnected.
func (f *fixture) await(what string, holds func(clients.Status) bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(f.server.core.Status()); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("status never showed %s: %+v", what, f.server.core.Status())
		}
	}
}

func (f *fixture) awaitCutOff(reason string) (found clients.CutOff) {
	f.t.Helper()
	f.await(reason, func(status clients.Status) bool {
		for _, found = range status.CutOffs {
			if strings.Contains(found.Reason, reason) {
				return true
			}
		}
		return false
	})
	return found
}

// numberedRows returns rows (n, text) from first on.
func numberedRows(first, count int, text string) (rows [][]any) {
	for n := range count {
		rows = append(rows, []any{first + n, text})
	}
	return rows
}

const createNumbered = "create table T (n integer, s varchar)"
