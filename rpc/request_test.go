package rpc

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/wire"
)

func TestDoorExecAndInsert(t *testing.T) {
	d := openDoor(t, cache.Options{})
	v := d.visit(d.local)
	v.call("exec", "create table T (n integer, r real, s varchar, at tstamp)")
	at := time.Date(2026, 1, 5, 10, 0, 0, 5, time.UTC)
	inserted := v.call("insert", "t", [][]any{{1, 2, []byte("a"), at}, {"2", 0.5, "b", at.UnixNano()}})
	prints(t, inserted["changed"], "2")
	prints(t, v.call("exec", "insert into T values (?, 1.5, ?, ?)", []any{3, "it's", at})["changed"], "1")
	v.refused("row 2: column n", "insert", "T", [][]any{{4, 1, "c", at}, {"four", 1, "d", at}})

	result := v.call("exec", "select n, r, s from T where at = ?", []any{at})
	prints(t, []any{result["columns"], result["types"], result["rows"]}, "[[n r s] [integer real varchar] [[1 2 a] [2 0.5 b] [3 1.5 it's]]]")
	prints(t, v.call("exec", "select tstamp from T where n = 2", nil)["rows"], fmt.Sprint([][]any{{inserted["time"]}}))
	prints(t, v.call("exec", "select n from T where n > 9")["rows"], "[]")
	prints(t, v.call("table", "t")["name"], "T")

	statement := v.call("prepare", "select s from T where n = ?")
	prints(t, statement, "map[continuous:false kind:select params:1 read_only:true statement:1]")
	prints(t, v.call("exec", 1, []any{2})["rows"], "[[b]]")
	v.call("close", 1)
	v.refused("no statement 1", "exec", 1, []any{2})

	v.call("upsert", "Allowances", [][]any{{"a", 1}, {"a", 2}})
	v.refused("duplicate key", "insert", "Allowances", [][]any{{"b", 1}, {"a", 3}})
	prints(t, v.call("exec", "select ipaddr, bytes from Allowances")["rows"], "[[a 2]]")
}

func TestDoorErrorsLeaveTheConnectionUsable(t *testing.T) {
	d := openDoor(t, cache.Options{})
	v := d.visit(d.local)
	position := v.refused("failed: ", "exec", "select\n  nbites from Flows")["position"].(object)
	prints(t, []any{position["line"], position["column"]}, "[2 3]")
	position = v.refused("x.gapl:2:", "register", "subscribe t to Timer;\nbehavior { n = 1; }", object{"file": "x.gapl"})["position"].(object)
	prints(t, position["file"], "x.gapl")
	v.refused("request: there is no method \"exce\"", "exce")
	v.refused("the params of exec are [cql, params?]", "exec")
	v.refused("expected a string, but got a boolean", "exec", true)
	v.refused("expected an array, but got a map", "exec", "select 1", object{})
	v.refused("unknown field \"snapshoot\"", "subscribe", "Flows", object{"snapshoot": true})
	v.refused("did you mean Flows", "insert", "Flowz", []any{})
	v.refused("did you mean Flows", "subscribe", "Flowz")
	v.refused("typed batch is cut short", "insert", "Flows", []byte{0, 9})
	v.refused("continuous: ", "exec", "select count(*) from Flows [range 1 seconds slide 1 seconds]")
	v.refused("only a continuous select", "subscribe", "select * from Flows")
	v.refused("no cursor 7", "fetch", 7)
	prints(t, v.call("ping"), "map[protocol:1 role:admin]")
}

func TestDoorAnswersAPipelineInOrderAfterAHalfClose(t *testing.T) {
	const count = 3000
	d := openDoor(t, cache.Options{})
	v := d.visit(d.local)
	frames := requestFrame(0, "exec", createNumbered)
	frames = wire.Append(frames, []any{2, "insert", []any{"T", numberedRows(0, 1, "notified")}})
	for id := 1; id < count; id++ {
		frames = append(frames, requestFrame(id, "exec", fmt.Sprintf("insert into T values (%d, 'x')", id))...)
	}
	v.write(append(frames, requestFrame(count, "exec", "select count(*), max(n) from T")...))
	if err := v.socket.(*net.UnixConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	for id := range count {
		prints(t, v.frame()[1:3], fmt.Sprint([]any{id, nil}))
	}
	prints(t, v.frame()[3].(object)["rows"], "[[3000 2999]]")
}

func TestDoorStreamsWhatExecRefuses(t *testing.T) {
	const count = 6000
	d := openDoor(t, cache.Options{})
	writer, v := d.visit(d.local), d.visitAsReader()
	writer.call("exec", createNumbered)
	writer.call("insert", "T", numberedRows(0, count, strings.Repeat("x", 1000)))
	v.refused("limit: the result is larger than the 4194304 bytes", "exec", "select n, s from T")

	next, chunks := 0, 1
	for chunk := v.call("query", "select n, s from T"); ; chunk, chunks = v.call("fetch", chunk["cursor"]), chunks+1 {
		for _, row := range chunk["rows"].([]any) {
			prints(t, row.([]any)[0], fmt.Sprint(next))
			next++
		}
		writer.call("insert", "T", numberedRows(-1, 1, "after the snapshot"))
		if chunk["cursor"] == nil {
			break
		}
	}
	if next != count || chunks < 20 {
		t.Errorf("%d rows in %d chunks", next, chunks)
	}

	var cursor any
	for range d.server.access.quotas[reader].shared[runningQueries] {
		cursor = v.call("query", "select n, s from T")["cursor"]
	}
	v.refused("limit: too many running queries", "exec", "select count(*) from T")
	writer.call("exec", "select count(*) from T")
	v.call("close", cursor)
	v.call("exec", "select count(*) from T")
}

func TestDoorCancelsARunningRequest(t *testing.T) {
	d := openDoor(t, cache.Options{QueryTimeout: time.Hour})
	v := d.visit(d.local)
	v.call("exec", createNumbered)
	v.call("insert", "T", numberedRows(0, 5000, ""))
	for _, method := range []string{"exec", "query"} {
		v.write(append(requestFrame(1, "ping"), requestFrame(2, method, "select count(*) from T a, T b, T c where a.n + b.n + c.n < 0")...))
		prints(t, v.frame()[1], "1") // not held back by the slow one
		v.write(wire.Append(requestFrame(3, "ping"), []any{2, "cancel", []any{2}}))
		v.requireError(v.frame()[2], "canceled")
		prints(t, v.frame()[1:3], "[3 <nil>]")
	}
}

func TestDoorFeedKeepsTimes(t *testing.T) {
	start := time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	d := openDoor(t, cache.Options{Clock: cache.NewManualClock(start)})
	v := d.visit(d.local)
	v.call("exec", createNumbered)
	feed := v.call("feed", object{"tables": []string{"T"}})["feed"]
	v.refused("2 times do not fit 1 rows", "feed.insert", feed, "T", numberedRows(0, 1, ""), []any{start, start})
	v.call("feed.insert", feed, "T", numberedRows(0, 1, ""), []any{start.Add(time.Second)})
	v.call("feed.advance", feed, start)
	prints(t, v.call("exec", "select time from T")["rows"], "[[1767607201]]")
	v.write(requestFrame(1, "feed.wants", feed, "T"))
	prints(t, v.response()[3], "false")
}

func TestDoorTokens(t *testing.T) {
	d := openDoor(t, cache.Options{})
	for want, request := range map[string][]any{
		"denied: cannot exec without a token": {"exec", "select * from Urls"},
		"denied: the token is wrong":          {"auth", "touc"},
		"the token is wrong":                  {"auth", ""},
	} {
		v := d.visit(d.remote)
		v.refused(want, request[0].(string), request[1])
		v.shownOut(want)
	}
	v := d.visitAsReader()
	for name, m := range methods {
		if m.needs == admin {
			v.refused("denied: a reading token cannot "+name, name)
		}
	}
	for _, cql := range []string{
		"insert into Allowances values ('a', 1)", "delete from Allowances", "update Allowances set bytes = 1", createNumbered,
		"create stream S as select nbytes from Flows",
	} {
		v.refused("denied", "exec", cql)
		v.refused("denied", "query", v.call("prepare", cql)["statement"])
		v.refused("only a continuous select", "subscribe", cql)
	}
	prints(t, v.call("auth", "touch")["role"], "reader")
	prints(t, v.call("exec", "select count(*) from Allowances")["rows"], "[[0]]")
	prints(t, d.visit(d.remote).call("auth", "touch")["role"], "admin")
	if granted := newAccess("", "").authenticate(""); granted != guest {
		t.Errorf("no token made a %s", granted)
	}
}

func TestDoorRefusesFramesThatBreakALimit(t *testing.T) {
	d := openDoor(t, cache.Options{})
	head := wire.AppendRequest(nil, 5, "exec", 1)
	for _, test := range []struct {
		visit func() *visitor
		tail  []byte
		want  string
	}{
		{func() *visitor { return d.visit(d.local) }, []byte("\xdb\xff\xff\xff\xff"), "limit: too many bytes in a frame"},
		{func() *visitor { return d.visit(d.local) }, []byte("\xdd\x7f\xff\xff\xff"), "the limit is 16777216"},
		{func() *visitor { return d.visit(d.local) }, wire.Append(nil, make([]byte, wire.MaxRequest)), "the limit is 16777216"},
		{func() *visitor { return d.visit(d.local) }, bytes.Repeat([]byte{0x91}, 200_000), "levels of nesting"},
		{func() *visitor { return d.visit(d.local) }, []byte{0xc1}, "not MessagePack"},
		{d.visitAsReader, wire.Append(nil, make([]byte, 64<<10)), "the limit is 65536"},
		{func() *visitor { return d.visit(d.remote) }, wire.Append(nil, make([]byte, 4<<10)), "the limit is 4096"},
	} {
		v := test.visit()
		_, _ = v.socket.Write(append(bytes.Clone(head), test.tail...)) // the server need not take it all
		response := v.frame()
		prints(t, response[1], "5")
		v.requireError(response[2], test.want)
		v.requireError(v.note("closing"), test.want)
	}
	v := d.visit(d.remote)
	v.write([]byte("GET / HTTP/1.1\r\n\r\n"))
	v.shownOut("a frame must be")

	v = d.visit(d.local)
	v.refused("failed: ", "exec", "select "+strings.Repeat("(", 200_000))
	v.refused("failed: ", "register", "subscribe t to Timer; behavior { send("+strings.Repeat("(", 200_000))
	v.write(wire.Append(nil, []any{2, "insert", []any{"Nowhere", []any{}}}))
	v.shownOut("a notification failed: there is no table")
}

func TestDoorQuotasAreSeparate(t *testing.T) {
	d := openDoor(t, cache.Options{})
	quotas := d.server.access.quotas
	var last *visitor
	for range quotas[reader].shared[connections] {
		last = d.visitAsReader()
		last.call("subscribe", "Flows")
	}
	last.refused("limit: too many subscriptions: 64 are open, and the limit for readers is 64", "subscribe", "Flows")
	for range quotas[reader].handles - 1 {
		last.call("prepare", "select * from Flows")
	}
	last.refused("limit: this connection has 64", "prepare", "select * from Flows")
	surplus := d.visit(d.remote)
	surplus.refused("limit: too many connections", "auth", "look")
	surplus.shownOut("too many connections")
	prints(t, d.visit(d.remote).call("auth", "touch")["role"], "admin")

	d.await("no guest", func(clients.Status) bool { return d.server.access.used[guest][connections].Load() == 0 })
	for range quotas[guest].shared[connections] {
		d.visit(d.remote)
	}
	d.visit(d.remote).shownOut("the limit for guests is 128")
	d.visit(d.local).call("subscribe", "Flows")
}

func TestDoorTellsClientsThatItIsClosing(t *testing.T) {
	d := openDoor(t, cache.Options{})
	v := d.visit(d.local)
	v.call("register", "subscribe f to Flows; behavior { send(1); }")
	closed := make(chan error)
	go func() { closed <- d.server.Close() }()
	v.shownOut("shutdown")
	if err := <-closed; err != nil || len(d.server.status().Automata) != 0 {
		t.Errorf("%v, and the automata %v", err, d.server.status().Automata)
	}
}

// FuzzDoor requires the server to come to the end of any input, and to leak nothing.
func FuzzDoor(f *testing.F) {
	f.Add(append(requestFrame(1, "exec", createNumbered), requestFrame(2, "insert", "T", numberedRows(0, 2, "x"))...))
	f.Add(append(requestFrame(1, "query", "select * from Sys", nil, object{"typed": true}), requestFrame(2, "fetch", 1)...))
	f.Add(append(requestFrame(1, "subscribe", "Sys", object{"snapshot": true}), requestFrame(2, "close", 1)...))
	f.Add(append(requestFrame(1, "feed"), requestFrame(2, "feed.insert", 1, "Sys", []byte("\x00\x01\x01\x05\x01x"), []any{1})...))
	f.Add(requestFrame(1, "register", "subscribe t to Sys; initialization { send(1); } behavior { send(t.message); }"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if bytes.Contains(data, []byte("backup")) {
			t.Skip("it would write a file wherever the input says")
		}
		d := openDoor(t, cache.Options{})
		v := d.visit(d.local)
		_, _ = v.socket.Write(data)
		_ = v.socket.(*net.UnixConn).CloseWrite()
		for frames := wire.NewReader(v.socket, wire.MaxResponse); ; {
			frame, err := frames.Next()
			if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // Next does not wrap
				t.Fatal("the server hung")
			} else if err != nil {
				return
			}
			if _, err := wire.Parse(frame); err != nil {
				t.Fatalf("the server sent %x: %v", frame, err)
			}
		}
	})
}
