package rpc

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

// large marks a test that handles 64 MiB. Such tests have Limit in their names, so
// that a run without the race detector can select them.
func large(t *testing.T) {
	t.Helper()
	if raceDetector {
		t.Skip("64 MiB take too long under the race detector")
	}
}

func manual(t testing.TB, page string) string {
	return string(must(os.ReadFile(filepath.Join(testenv.Checkout(t), "docs", "reference", page))))
}

// documented returns a figure from the manual's table of quotas, so that the tests check the documented values.
func documented(t testing.TB, row string, role backend.Role) int {
	t.Helper()
	if role < backend.Reader {
		row += " of " + role.String() + "s"
	}
	_, quotas, _ := strings.Cut(manual(t, "limits.md"), "\n## Clients\n")
	for line := range strings.Lines(quotas) {
		if strings.HasPrefix(line, "| "+row) {
			figures := strings.Split(strings.Split(line, " | ")[1], " / ")
			number, unit, _ := strings.Cut(figures[max(0, int(role)-int(backend.Reader))], " ")
			return must(strconv.Atoi(strings.ReplaceAll(number, ",", ""))) << map[string]int{"KiB": 10, "MiB": 20}[unit]
		}
	}
	t.Fatalf("limits.md has no limit %q", row)
	return 0
}

var tokenOf = [backend.Roles]string{backend.Monitor: tokens.MetricsToken, backend.Reader: tokens.ReadToken, backend.Admin: tokens.AdminToken}

func (f *fixture) connectAs(role backend.Role) *rawClient {
	v := f.connect(f.remote)
	if role > backend.Guest {
		v.call("auth", tokenOf[role])
	}
	return v
}

func forEachToken(t *testing.T, test func(t *testing.T, f *fixture, role backend.Role)) {
	for _, role := range []backend.Role{backend.Reader, backend.Admin} {
		t.Run(role.String(), func(t *testing.T) { test(t, newFixture(t, cache.Options{}), role) })
	}
}

func TestLimitsOnWhatIsOpen(t *testing.T) {
	for _, test := range []struct {
		row, what string
		call      []any
	}{
		{"Subscriptions", "subscriptions", []any{"subscribe", "P"}},
		{"Of those, continuous", "continuous queries", []any{"subscribe", "select istream(k) from P"}},
		{"Open cursors", "open cursors", []any{"query", wideSelect}},
		{"Handles", "statements, cursors, feeds and subscriptions", []any{"prepare", "select 1"}},
	} {
		t.Run(test.row, func(t *testing.T) {
			forEachToken(t, func(t *testing.T, f *fixture, role backend.Role) {
				f.populate()
				limit, method, v := documented(t, test.row, role), test.call[0].(string), f.connectAs(role)
				if test.what == "continuous queries" && limit == documented(t, "Subscriptions", role) {
					prints(t, role.Quota().Shared[backend.ContinuousQueries], fmt.Sprint(limit))
					return // The limit on subscriptions is reached first.
				}
				for range limit {
					v.call(method, test.call[1:]...)
				}
				next := f.connectAs(role)
				if test.row == "Handles" {
					next = v
				}
				failure := next.refused(fmt.Sprintf("quota: too many %s: this would make %d, and the limit", test.what, limit+1), method, test.call[1:]...)
				prints(t, strings.HasSuffix(failure["message"].(string), fmt.Sprint(" is ", limit)), "true")
				f.connectAs(backend.Reader+backend.Admin-role).call(method, test.call[1:]...)
				v.call("close", 1)
				next.call(method, test.call[1:]...)
			})
		})
	}
}

func TestLimitOnPreparedStatements(t *testing.T) {
	forEachToken(t, func(t *testing.T, f *fixture, role backend.Role) {
		const size = 32 << 10
		limit, v, other := documented(t, "Text of prepared", role), f.connectAs(role), f.connectAs(role)
		long := fmt.Sprintf("%-*s", size, "select 1")
		v.refused("failed: ", "prepare", "selct") // A failed prepare uses no quota.
		for range limit / size {
			v.call("prepare", long)
		}
		other.refused(fmt.Sprintf("quota: too many bytes of prepared statements: this would make %d, and the limit for %ss is %d", limit+1, role, limit), "prepare", " ")
		v.call("close", 2)
		other.call("prepare", long)
	})
}

func TestLimitOnConnections(t *testing.T) {
	forEachToken(t, func(t *testing.T, f *fixture, role backend.Role) {
		limit := documented(t, "Connections", role)
		for range limit {
			f.connectAs(role)
		}
		want := fmt.Sprintf("quota: too many connections: this would make %d, and the limit for %ss is %d", limit+1, role, limit)
		surplus := f.connect(f.remote)
		surplus.refused(want, "auth", tokenOf[role])
		surplus.expectClosing(want)
		f.openSite(nil).expect(http.StatusTooManyRequests, "too many connections", "GET /api/status", "", "Authorization: Bearer "+tokenOf[role])
		f.connectAs(backend.Reader + backend.Admin - role)
		if role == backend.Admin {
			f.connect(f.local).expectClosing(want)
		}
	})
}

func TestGuestsLockNobodyOut(t *testing.T) {
	f := newFixture(t, cache.Options{})
	limit, guests := documented(t, "Connections", backend.Guest), []*rawClient{}
	for range limit {
		guests = append(guests, f.connectAs(backend.Guest))
	}
	f.await("every guest", func(status clients.Status) bool { return len(status.Connections) == limit })
	prints(t, f.server.core.Clients.CutOffs(), "0")
	f.connectAs(backend.Admin)
	guests[0].expectClosing(fmt.Sprintf("quota: too many connections have yet to show a token: the limit is %d", limit))
	guests[1].call("auth", "look")
}

// padded returns a request of the given size, whose only param is text padded with spaces.
func padded(size int, method, text string) []byte {
	head := append(wire.AppendRequest(nil, 1, method, 1), 0xdb)
	length := size - len(head) - 4
	return append(append(head, byte(length>>24), byte(length>>16), byte(length>>8), byte(length)), text+strings.Repeat(" ", length-len(text))...)
}

func TestLimitOnARequest(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.exec(createNumbered)
	for role, route := range map[backend.Role][2]string{
		backend.Guest: {"POST /api/session", `{"token":"look"}`}, backend.Reader: {"POST /api/query", "select 1"}, backend.Admin: {"POST /api/tables/T", "[]"},
	} {
		limit, v := documented(t, "A request", role), s.connectAs(role)
		want := fmt.Sprintf("at least %d, and the limit is %d", limit+1, limit)
		v.write(padded(limit, "auth", ""))
		if failure := v.response()[2]; role == backend.Guest {
			v.requireError(failure, "the token is wrong")
			v = s.connectAs(role)
		} else {
			prints(t, failure, "<nil>")
		}
		v.write(padded(limit+1, "auth", "")[:100])
		v.requireError(v.response()[2], want)
		v.expectClosing("limit: too many bytes in a frame")

		bearer, body := "Authorization: Bearer "+tokenOf[role], route[1]+strings.Repeat(" ", limit-len(route[1]))
		s.expect(http.StatusOK, "", route[0], body, bearer)
		s.expect(http.StatusRequestEntityTooLarge, want, route[0], body+" ", bearer, "Expect: 100-continue")
	}
}

// selectBytes returns the params of an exec whose rows take size bytes in a frame.
func (f *fixture) selectBytes(size int) []any {
	const rowBytes, overhead = 8 << 10, 4 // The overhead is the headers of an array and a long string.
	f.exec("drop table if exists Count", "create table Count (n integer)")
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.Int}))
	for n := range size / rowBytes {
		check(rows.Append(0, tuple.IntValue(int64(n))))
	}
	must(f.cache.Insert(f.t.Context(), "Count", rows))
	return []any{"select case when n = 0 then ? else ? end as s from Count",
		[]any{strings.Repeat("x", rowBytes-overhead+size%rowBytes), strings.Repeat("x", rowBytes-overhead)}}
}

func TestLimitOnAResult(t *testing.T) {
	forEachToken(t, func(t *testing.T, f *fixture, role backend.Role) {
		limit, v := documented(t, "A result of", role), f.connectAs(role)
		prints(t, role.Quota().ResultBytes, fmt.Sprint(limit))
		if role == backend.Admin {
			large(t)
		}
		prints(t, len(v.call("exec", f.selectBytes(limit)...)["rows"].([]any)), fmt.Sprint(limit/(8<<10)))
		v.refused(fmt.Sprintf("limit: too many bytes in the rows of a result of exec: at least %d, and the limit is %d", limit+1, limit),
			"exec", f.selectBytes(limit+1)...)
	})
}

func TestLimitOnAReadersQuery(t *testing.T) {
	f := newFixture(t, cache.Options{})
	limit, reader := documented(t, "Memory of one query", backend.Reader), f.connectAsReader()
	sorting := func(size int) []any {
		params := f.selectBytes(size)
		return []any{"select count(distinct ? || cast(n as varchar)) from Count", params[1].([]any)[1:]}
	}
	reader.call("exec", sorting(limit-limit/64)...) // The remainder is used by the index of the values.
	reader.refused(fmt.Sprint(limit), "exec", sorting(limit+1)...)
	f.connect(f.local).call("exec", sorting(limit+1)...)
}

func TestLimitOnRowsThatWaitForAReadersSelect(t *testing.T) {
	const limit, slack = 16 << 20, 16 << 10 // The slack allows for bookkeeping.
	f := newFixtureWithoutListeners(t, cache.Options{}, tokens)
	f.exec(createNumbered)
	for size, want := range map[int]string{
		limit - slack: "<nil>",
		limit + 1:     "it fell more than 16777216 bytes of rows behind, and writers do not wait for it",
	} {
		entered, released := make(chan struct{}), make(chan struct{})
		stall := sync.OnceFunc(func() { close(entered); <-released })
		statement := must(f.server.core.Prepare(backend.Reader, "select istream(n) from T"))
		query := must(statement.Start(t.Context(), nil, func(*tuple.Batch) error { stall(); return nil }))
		f.insertText(1 << 20) // This row fills its block, so later rows are charged for new blocks.
		<-entered
		f.insertText(size / 2)
		f.insertText(size - size/2)
		close(released)
		check(f.cache.Drain(t.Context()))
		query.Stop()
		<-query.Done()
		prints(t, query.Err(), want)
	}
}

// insertText inserts a row with size bytes of text into T.
func (f *fixture) insertText(size int) {
	must(f.cache.Exec(f.t.Context(), "insert into T values (0, ?)", tuple.StringValue(strings.Repeat("x", size))))
}

func TestLimitsOnAFrame(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.exec("create table B (b boolean)")
	v := s.connect(s.local)

	const params = 65536 // More than can fit in a statement's text.
	v.refused("given 65536 parameters", "exec", "select ?", make([]any, params))
	v.refused("limit: exec [cql, params?]: too many values in a list: at least 65537, and the limit is 65536", "exec", "select ?", make([]any, params+1))
	call := func(count int) string { return `{"cql":"select ?","params":[1` + strings.Repeat(",1", count-1) + "]}" }
	s.expect(http.StatusBadRequest, "given 65536 parameters", "POST /api/query", call(params))
	s.expect(http.StatusRequestEntityTooLarge, "at least 65537, and the limit is 65536", "POST /api/query", call(params+1))

	const rows = 4194304 / 2 // each has a time and a cell
	typed := func(count int) []byte {
		return append(append(binary.AppendUvarint([]byte{0}, uint64(count)), 1, 3), make([]byte, count)...)
	}
	prints(t, v.call("insert", "B", typed(rows))["changed"], fmt.Sprint(rows))
	const tooMany = "too many cells in the rows of a frame: at least 4194306, and the limit is 4194304"
	v.refused(tooMany, "insert", "B", typed(rows+1))
	v.write(append(wire.AppendArray(wire.AppendText(wire.AppendRequest(nil, 1, "insert", 2), "B"), rows+1), bytes.Repeat([]byte{0x90}, rows+1)...))
	v.requireError(v.response()[2], tooMany)

	nested := func(depth int) []byte {
		return append(append(wire.AppendRequest(nil, 1, "table", 1), bytes.Repeat([]byte{0x91}, depth-2)...), 0)
	}
	v.write(nested(32))
	v.requireError(v.response()[2], "expected a string")
	v.write(nested(33))
	v.requireError(v.response()[2], "limit: too many levels of nesting in a frame: at least 33, and the limit is 32")
}

func TestLimitOnHeaders(t *testing.T) {
	s := openSite(t, cache.Options{})
	for size, status := range map[int]string{68 << 10: "200", 68<<10 + 1: "431"} {
		const start, end = "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nPad: ", "\r\n\r\n"
		v := s.connect(must(net.ResolveTCPAddr("tcp", s.address)))
		v.write([]byte(start + strings.Repeat("x", size-len(start)-len(end)) + end))
		response, _ := io.ReadAll(v.socket) // a refusal may end in a reset
		prints(t, strings.HasPrefix(string(response), "HTTP/1.1 "+status), "true")
	}
}

func TestLimitOnTheRowsOfAnInsertOverHTTP(t *testing.T) {
	large(t)
	s := openSite(t, cache.Options{})
	s.exec("create table W (s varchar) capacity 1 MiB")
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write([]byte(strings.Repeat(`["`+strings.Repeat("x", 32<<10)+"\"]\n", 32))))
	check(packer.Close())
	mebibytes := func(n int) string { return strings.Repeat(packed.String(), n) }
	s.expect(http.StatusOK, `"changed":2016`, "POST /api/tables/W", mebibytes(63))
	s.expect(http.StatusRequestEntityTooLarge, "the limit is 67108864", "POST /api/tables/W", mebibytes(64))
}

func TestAResultOverHTTPStreamsPastAChunk(t *testing.T) {
	s := openSite(t, cache.Options{})
	for size, length := range map[int]int{256<<10 - 1: 256<<10 - 1, 256 << 10: -1} {
		response := s.open("POST /api/query?format=csv", `{"cql":"select ? as s","params":["`+strings.Repeat("x", size-len("s\n\n"))+`"]}`)
		prints(t, []any{response.ContentLength, len(must(io.ReadAll(response.Body)))}, fmt.Sprint([]any{length, size}))
		response.Body.Close()
	}
}

func TestAResultOfExecCountsAsMemory(t *testing.T) {
	f := newFixture(t, cache.Options{Memory: 48 << 20})
	v := f.connectAsReader()
	v.call("exec", f.selectBytes(500_000)...)
	v.refused("quota: memory is short", "exec", f.selectBytes(2_000_000)...)
	v.call("query", f.selectBytes(2_000_000)...)
}
