package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/web"
)

// newFuzzFixture returns a populated server. Unless the role is admin, the test fails if the server's contents change.
func newFuzzFixture(t *testing.T, role backend.Role) *fixture {
	f := newFixtureWithoutListeners(t, cache.Options{QueryTimeout: time.Second, QueryBytes: 1 << 20, AutomatonBytes: 1 << 20, StreamBytes: 1 << 20}, tokens)
	if before := f.populate(); role < backend.Admin {
		t.Cleanup(func() { prints(t, f.contents(), before) })
	}
	return f
}

// A replayConn is a connection that reads from a fixed input.
type replayConn struct {
	net.Conn
	input io.Reader
}

func (c replayConn) Read(buf []byte) (int, error) { return c.input.Read(buf) }

// FuzzRPC sends arbitrary bytes in any role. The server must answer the requests in order, in
// standard MessagePack, until it sends a reason for closing. It must leak nothing.
func FuzzRPC(f *testing.F) {
	at := time.Unix(1767614400, 5)
	for _, session := range [][][]any{
		{{"auth", "touch"}, {"ping"}, {"status"}, {"table", "P"}, {"drain"}, {"cancel", 1}},
		{{"insert", "T", numberedRows(0, 2, "x")}, {"upsert", "P", [][]any{{"\xff", 1.5}, {at}}}, {"exec", "select * from P"}},
		{{"insert", "T", []byte("\x01\x02\x02\x81\x05\x02\x02\x00\x02\x01\x01a\x02bc")}},
		{{"prepare", "select n as `\xff` from T where s = ?"}, {"exec", 1, []any{"a"}}, {"close", 1}},
		{{"exec", "insert into T values (?, 'x')", []any{2}}, {"exec", "drop table P"}, {"exec", "explain select * from Sys"}},
		{{"query", "select * from T", nil, object{"typed": true}}, {"fetch", 1}},
		{{"subscribe", "T", object{"snapshot": true}}, {"subscribe", "echo", object{"from": 1, "epoch": 2}}, {"close", 1}},
		{{"subscribe", "select istream(s) from T where n > ?", object{"params": []any{0}, "typed": true}}, {"insert", "T", numberedRows(1, 1, "")}, {"drain"}},
		{{"feed", object{"tables": []string{"T"}, "live": true}}, {"feed.insert", 1, "T", numberedRows(0, 1, ""), []any{at}}, {"feed.advance", 1, at}, {"feed.wants", 1, "T"}},
		{{"register", "subscribe t to T; initialization { send(1); } behavior { send(t); }", object{"name": "\xff", "from_oldest": true}}, {"status"}},
		{{"register", "behavior {", object{"file": "\xff", "save": true}}, {"unregister", "echo"}},
		{{"create", object{"name": "N", "persistent": true, "columns": []any{object{"name": "k", "type": "integer"},
			object{"name": "t", "type": "tstamp", "alias": "u", "nullable": true, "default": at}}}}, {"table", "N"}},
	} {
		var data []byte
		for id, call := range session {
			data = append(data, requestFrame(id, call[0].(string), call[1:]...)...)
		}
		f.Add(uint8(backend.Admin), data)
		f.Add(uint8(backend.Reader), data)
	}
	f.Add(uint8(backend.Guest), wire.Append(requestFrame(1, "auth", "look"), []any{2, "exec", []any{"delete from P"}}))
	f.Fuzz(func(t *testing.T, roleNumber uint8, data []byte) {
		if bytes.Contains(data, []byte("backup")) {
			t.Skip("it could write a file wherever the input says")
		}
		role, listener := backend.Role(roleNumber)%backend.Roles, newPipeListener("tcp")
		switch {
		case role == backend.Admin:
			listener.network = "unix"
		case role == backend.Reader:
			data = append(requestFrame(0, "auth", "look"), data...)
		case bytes.Contains(data, []byte("touch")):
			role = backend.Admin
		}
		newFuzzFixture(t, role).serve(listener)
		client, server := net.Pipe()
		defer client.Close()
		listener.sockets <- replayConn{server, bytes.NewReader(data)}
		_ = client.SetDeadline(time.Now().Add(time.Minute))
		asked, answered, closing := requestIDs(data), []uint32{}, false
		for frames := wire.NewReader(client, wire.MaxResponse); ; {
			encoded, err := frames.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			frame, malformed := wire.Parse(encoded)
			var decoded any
			err = errors.Join(err, malformed, msgpack.Unmarshal(encoded, &decoded))
			if err != nil || closing || !onlyUTF8(decoded) {
				t.Fatalf("the server sent %q: %v", encoded, err)
			}
			closing = string(frame.Method) == wire.NoteClosing
			if frame.Kind == wire.Response {
				answered = append(answered, frame.ID)
			}
		}
		if closing {
			asked = asked[:min(len(asked), len(answered))]
		}
		if !slices.Equal(asked, answered) {
			t.Fatalf("asked %v, answered %v", asked, answered)
		}
	})
}

// requestIDs returns the ids of the requests in data, including a truncated last one.
func requestIDs(data []byte) (ids []uint32) {
	for frames := wire.NewReader(bytes.NewReader(data), wire.MaxRequest); ; {
		frame, err := frames.Next()
		if err != nil {
			frame = frames.Partial()
		}
		if id, ok := wire.RequestID(frame); ok {
			ids = append(ids, id)
		}
		if err != nil {
			return ids
		}
	}
}

// onlyUTF8 reports whether every str in a decoded value is valid UTF-8, as MessagePack requires.
func onlyUTF8(decoded any) bool {
	switch v := decoded.(type) {
	case string:
		return utf8.ValidString(v)
	case []any:
		return !slices.ContainsFunc(v, func(element any) bool { return !onlyUTF8(element) })
	case object:
		for _, element := range v {
			if !onlyUTF8(element) {
				return false
			}
		}
	}
	return true
}

// A disconnectingRecorder disconnects from an event stream at the fourth write, or soon after the first.
type disconnectingRecorder struct {
	*httptest.ResponseRecorder
	flushes int
	hangUp  func()
}

func (r *disconnectingRecorder) Flush() {
	r.flushes++
	switch r.flushes {
	case 1:
		time.AfterFunc(5*time.Millisecond, r.hangUp)
	case 4:
		r.hangUp()
	}
}

// FuzzHTTP sends arbitrary requests in any role. The response must match its
// content type, and so must the status and metrics afterwards.
func FuzzHTTP(f *testing.F) {
	routes := web.Routes()
	for _, seed := range [][4]string{
		{"POST /api/query", "", "format=json", `{"cql":"select ?, ?, ?, n from T","params":[1.5e3,"\u2028",null]}`},
		{"POST /api/query", "", "format=csv", "select s as `a\"`, 0.0 / 0.0 from T"},
		{"POST /api/query", "", "", "create table `a\"b\\` (n integer default 1)"},
		{"GET /api/query", "", "cql=insert+into+T+values+(1,'')&format=table", ""},
		{"GET /api/events", "", "topic=echo&snapshot=T&snapshot=P&from=1.2.3.4", ""},
		{"GET /api/events", "", "query=select+istream(s+as+%60a%0Db%60)+from+T&snapshot=T", ""},
		{"POST /api/session", "", "", `{"token":"look"}`},
		{"POST /api/tables/{name}", "P", "upsert=1", `[{"k":"a","r":1e9},["b"]]`},
		{"POST /api/tables/{name}", "T", "", "s,n,tstamp\r\n\"a\"\"\",1,2026-01-05T10:00:00Z\r\n"},
		{"GET /api/tables/{name}", "P", "", ""},
		{"PUT /api/automata/{name}", "a\"\n\\\xff", "from_oldest", echoNumbers},
		{"DELETE /api/automata/{name}", "echo", "", ""},
		{"POST /api/check", "", "", "subscribe t to T; behavior { \xff }"},
	} {
		f.Add(uint8(backend.Admin), uint8(slices.Index(routes, seed[0])), seed[1], seed[2], seed[3])
		f.Add(uint8(backend.Reader), uint8(slices.Index(routes, seed[0])), seed[1], seed[2], seed[3])
	}
	f.Fuzz(func(t *testing.T, roleNumber, route uint8, name, query, body string) {
		role := backend.Role(roleNumber) % backend.Roles
		handler := newFuzzFixture(t, role).server.WebHandler(WebOptions{})
		send := func(token, pattern, query, body string) {
			defer func() {
				if r := recover(); r != nil && r != http.ErrAbortHandler { //nolint:errorlint // it is the panic's very value
					panic(r)
				}
			}()
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			method, path, _ := strings.Cut(pattern, " ")
			r := httptest.NewRequestWithContext(ctx, method, "http://localhost", strings.NewReader(body))
			r.URL.Path, r.URL.RawQuery = strings.Replace(path, "{name}", name, 1), query
			r.Header.Set("Authorization", "Bearer "+token)
			w := httptest.NewRecorder()
			if path == "/api/events" {
				handler.ServeHTTP(&disconnectingRecorder{ResponseRecorder: w, hangUp: hangUp}, r)
			} else {
				handler.ServeHTTP(w, r)
			}
			if err := checkBody(w.Header().Get("Content-Type"), w.Body.String()); err != nil || w.Code >= 500 {
				t.Errorf("%s: %d, %v, in %q", pattern, w.Code, err, w.Body)
			}
		}
		send(tokenOf[role], routes[int(route)%len(routes)], query, body)
		send("look", "GET /metrics", "", "")
		send("look", "GET /api/status", "", "")
	})
}

var (
	// An event's data must be one line with no CR, because browsers treat a CR as a line end too.
	eventBlock = regexp.MustCompile(`\A(?:event: [a-z]+\ndata: (\{[^\r\n]*\})(?:\nid: (?:[\d.]+|end))?|: alive)\n\n\z`)
	metricLine = regexp.MustCompile(`\A(?:(# (?:HELP|TYPE) [a-z_]+) [^\\\n]+|([a-z_]+(?:\{[a-z]+="(?:[^"\\\n]|\\["\\n])*"\})?) [\d.]+)\n\z`)
)

// checkBody checks that a body is valid JSON, server-sent events or Prometheus text, according to its content type.
func checkBody(contentType, body string) error {
	valid := func(text string) bool { return json.Valid([]byte(text)) && utf8.ValidString(text) }
	switch {
	case contentType == "application/json" && !valid(body):
		return errors.New("not JSON")
	case contentType == "text/event-stream":
		for block := range strings.SplitAfterSeq(body, "\n\n") {
			if match := eventBlock.FindStringSubmatch(block); block != "" && (match == nil || match[1] != "" && !valid(match[1])) {
				return fmt.Errorf("a bad event: %q", block)
			}
		}
	case strings.Contains(contentType, "version=0.0.4"):
		seen := map[string]bool{}
		for line := range strings.Lines(body) {
			match := metricLine.FindStringSubmatch(line)
			if match == nil || seen[match[1]+match[2]] || !utf8.ValidString(line) {
				return fmt.Errorf("a bad or repeated line: %q", line)
			}
			seen[match[1]+match[2]] = true
		}
	}
	return nil
}
