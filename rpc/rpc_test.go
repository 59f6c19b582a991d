package rpc

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

func TestRPCExecAndInsert(t *testing.T) {
	f := newFixture(t, cache.Options{})
	v := f.connect(f.local)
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
	v.refused("duplicate_key: ", "insert", "Allowances", [][]any{{"b", 1}, {"a", 3}})
	prints(t, v.call("exec", "select ipaddr, bytes from Allowances")["rows"], "[[a 2]]")
}

func TestRPCErrorsLeaveTheConnectionUsable(t *testing.T) {
	f := newFixture(t, cache.Options{})
	v := f.connect(f.local)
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
	v.refused("not_found: ", "table", "Flowz")
	v.refused("not_found: ", "exec", "select * from Flowz")
	v.refused("not_found: ", "exec", "drop table Flowz")
	v.refused("not_found: ", "exec", "insert into Flowz values (1)")
	v.refused("not_found: ", "unregister", "nobody")
	v.refused("params are for a select", "subscribe", "Flows", object{"params": []any{1}})
	column := func(c object) object { return object{"name": "N", "columns": []any{c}} }
	v.refused(`unknown field "persistant"`, "create", object{"name": "N", "persistant": true})
	v.refused("expected a map, but got an array", "create", []any{"N", false, []any{}})
	v.refused(`column "n": there is no type "int"`, "create", column(object{"name": "n", "type": "int"}))
	v.refused(`column "n": expected a plain value`, "create", column(object{"name": "n", "type": "real", "default": []any{1}}))
	v.call("create", column(object{"name": "n", "type": "real", "default": 1}))
	v.refused("no cursor 7", "fetch", 7)
	prints(t, v.call("ping"), "map[packed:true protocol:1 role:admin]")
}

func TestRPCAnswersAPipelineInOrderAfterAHalfClose(t *testing.T) {
	const count = 3000
	f := newFixture(t, cache.Options{})
	v := f.connect(f.local)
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

func TestRPCStreamsWhatExecRefuses(t *testing.T) {
	const count = 6000
	f := newFixture(t, cache.Options{})
	writer, v := f.connect(f.local), f.connectAsReader()
	writer.call("exec", createNumbered)
	writer.call("insert", "T", numberedRows(0, count, strings.Repeat("x", 1000)))
	v.refused("limit: too many bytes in the rows of a result of exec", "exec", "select n, s from T")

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
	for range backend.Reader.Quota().Shared[backend.Cursors] {
		cursor = v.call("query", "select n, s from T")["cursor"]
	}
	v.refused("quota: too many open cursors", "query", "select n, s from T")
	writer.call("query", "select n, s from T")
	v.call("close", cursor)
	v.call("query", "select n, s from T")
}

func TestRPCCancelsARunningRequest(t *testing.T) {
	f := newFixture(t, cache.Options{QueryTimeout: time.Hour})
	v := f.connect(f.local)
	v.call("exec", createNumbered)
	v.call("insert", "T", numberedRows(0, 5000, ""))
	for _, method := range []string{"exec", "query"} {
		v.write(append(requestFrame(1, "ping"), requestFrame(2, method, "select count(*) from T a, T b, T c where a.n + b.n + c.n < 0")...))
		prints(t, v.frame()[1], "1") // The slow request does not delay this response.
		v.write(wire.Append(requestFrame(3, "ping"), []any{2, "cancel", []any{2}}))
		v.requireError(v.frame()[2], "canceled")
		prints(t, v.frame()[1:3], "[3 <nil>]")
	}
}

func TestRPCFeedKeepsTimes(t *testing.T) {
	start := time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	f := newFixture(t, cache.Options{Clock: cache.NewManualClock(start)})
	v := f.connect(f.local)
	v.call("exec", createNumbered)
	feed := v.call("feed", object{"tables": []string{"T"}})["feed"]
	v.refused("2 times do not fit 1 rows", "feed.insert", feed, "T", numberedRows(0, 1, ""), []any{start, start})
	v.call("feed.insert", feed, "T", numberedRows(0, 1, ""), []any{start.Add(time.Second)})
	v.call("feed.advance", feed, start)
	prints(t, v.call("exec", "select time from T")["rows"], "[[1767607201]]")
	v.write(requestFrame(1, "feed.wants", feed, "T"))
	prints(t, v.response()[3], "false")
}

func TestRPCRefusesFramesThatBreakALimit(t *testing.T) {
	f := newFixture(t, cache.Options{})
	head := wire.AppendRequest(nil, 5, "exec", 1)
	for _, test := range []struct {
		connect func() *rawClient
		tail    []byte
		want    string
	}{
		{func() *rawClient { return f.connect(f.local) }, []byte("\xdb\xff\xff\xff\xff"), "limit: too many bytes in a frame"},
		{func() *rawClient { return f.connect(f.local) }, []byte("\xdd\x7f\xff\xff\xff"), "the limit is 16777216"},
		{func() *rawClient { return f.connect(f.local) }, wire.Append(nil, make([]byte, wire.MaxRequest)), "the limit is 16777216"},
		{func() *rawClient { return f.connect(f.local) }, bytes.Repeat([]byte{0x91}, 200_000), "levels of nesting"},
		{func() *rawClient { return f.connect(f.local) }, []byte{0xc1}, "not MessagePack"},
		{f.connectAsReader, wire.Append(nil, make([]byte, 64<<10)), "the limit is 65536"},
		{func() *rawClient { return f.connect(f.remote) }, wire.Append(nil, make([]byte, 4<<10)), "the limit is 4096"},
	} {
		v := test.connect()
		_, _ = v.socket.Write(append(bytes.Clone(head), test.tail...)) // The server may close before reading it all.
		response := v.frame()
		prints(t, response[1], "5")
		v.requireError(response[2], test.want)
		v.requireError(v.note("closing"), test.want)
	}
	v := f.connect(f.remote)
	v.write([]byte("GET / HTTP/1.1\r\n\r\n"))
	v.expectClosing("a frame must be")

	v = f.connect(f.local)
	v.refused("failed: ", "exec", "select "+strings.Repeat("(", 200_000))
	v.refused("failed: ", "register", "subscribe t to Timer; behavior { send("+strings.Repeat("(", 200_000))
	v.write(wire.Append(nil, []any{2, "insert", []any{"Nowhere", []any{}}}))
	v.expectClosing("a notification failed: there is no table")
}

func TestRPCTellsClientsThatItIsClosing(t *testing.T) {
	f := newFixture(t, cache.Options{})
	v := f.connect(f.local)
	v.call("register", "subscribe f to Flows; behavior { send(1); }")
	closed := make(chan error)
	go func() { closed <- f.server.Close() }()
	v.expectClosing("shutdown")
	if err := <-closed; err != nil || len(f.server.core.Status().Automata) != 0 {
		t.Errorf("%v, and the automata %v", err, f.server.core.Status().Automata)
	}
}
