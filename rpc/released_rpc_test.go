package rpc

import (
	"bytes"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/rpc/internal/msgrpc"
)

// An rpcTranscript encodes and decodes with the msgpack library alone.
type rpcTranscript struct {
	*transcript
	*rawClient
}

func (r *transcript) over(v *rawClient) rpcTranscript {
	v.decoder.UseLooseInterfaceDecoding(false) // Loose decoding would hide the difference between bin and str.
	return rpcTranscript{r, v}
}

func (r rpcTranscript) send(label string, frame ...any) {
	var encoded bytes.Buffer
	encoder := msgpack.NewEncoder(&encoded)
	encoder.SetSortMapKeys(true)
	check(encoder.Encode(frame))
	r.transcript.note("%s: send %x", label, &encoded)
	r.write(encoded.Bytes())
}

// ask records a request and its response. The label begins with the method.
func (r rpcTranscript) ask(label string, params ...any) {
	method, _, _ := strings.Cut(label, " ")
	r.send(label, 0, uint32(math.MaxUint32), method, append([]any{}, params...))
	r.value(label+": response", r.response())
}

// hear records the next notification.
func (r rpcTranscript) hear(label string) {
	if len(r.notes) == 0 {
		r.notes = append(r.notes, r.frame())
	}
	r.value(label+": notification", r.notes[0])
	r.notes = r.notes[1:]
}

func TestReleasedRPC(t *testing.T) {
	r := &transcript{t: t}
	for _, part := range []func(*transcript){recordStatements, recordEvents, recordRefusals} {
		part(r)
	}
	prints(t, listed(t, "protocol.md", "Method"), fmt.Sprint(msgrpc.Methods()))
	r.covers("\n%s ", slices.DeleteFunc(msgrpc.Methods(), func(name string) bool { return name == "prove" })) // TestReleasedProofOfAToken holds that.
	r.covers(".code is str %q", listed(t, "protocol.md", "Code"))
	r.covers("notification[1] is str %q", listed(t, "protocol.md", "Notification"))
	r.hold("rpc.txt")
}

// typedRows are ["tv", 300, -61.5, true, 2026-01-05T10:00:00Z] and ["\xff", -1, NULL, false, 1 ns], at 10:00:01 and 1 ns later.
const typedRows = "\x01\x02\x05\x05\x01\x82\x03\x04" + "\x80\xa8\xb8\xe0\xca\xd8\xe6\x87\x31\x02" + "\x02tv\x01\xff" + "\xd8\x04\x01" +
	"\x02\x00\x00\x00\x00\x00\xc0\x4e\xc0\x00\x00\x00\x00\x00\x00\x00\x00" + "\x01\x00" +
	"\x00\x40\x6c\x1a\x62\xcd\x87\x18\x01\x00\x00\x00\x00\x00\x00\x00"

// packedRows are ["tv", 300, NULL, true, 1 ns], ["pc", -1, NULL, false, 1 ns] and ["tv", 0, NULL, true, 1 ns], in packed columns.
const packedRows = "\x00\x03\x05\x45\x41\xc2\x03\x44" + "\x02\x02tv\x02pc\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x01\x00" +
	"\xff\xff\xff\xff\xff\xff\xff\xff\x02\x2d\x01\x00\x00\x01\x00" + "\x07\x00\x00\x00\x00\x00\x00\x00\x00\x00" + "\x01\x00\x01" +
	"\x01\x00\x00\x00\x00\x00\x00\x00\x00"

var everyType = object{"name": "All", "persistent": false, "columns": []any{
	object{"name": "host", "type": "varchar", "alias": "hst"},
	object{"name": "bytes", "type": "integer"},
	object{"name": "rssi", "type": "real", "nullable": true},
	object{"name": "up", "type": "boolean"},
	object{"name": "seen", "type": "tstamp", "default": morning},
}}

func recordStatements(r *transcript) {
	f := newFixture(r.t, morningOptions())
	f.populate()
	r.over(f.connect(f.remote)).ask("auth as a reader", "look")
	c := r.over(f.connect(f.remote))
	c.ask("auth as an admin", "touch")
	c.ask("ping alone")
	c.ask("create a stream", everyType)
	c.ask("table of every type", "all")
	c.ask("table that is persistent", "P")
	c.ask("insert plain rows", "All", [][]any{{"a", int64(math.MinInt64), 0.5, true, time.Unix(1<<34, 1)}, {[]byte("b"), int64(math.MaxInt64), nil, false}})
	c.ask("insert other forms", "All", [][]any{{7, 3.0, float32(0.5), 1, uint64(5e9)}, {"c", "4", 2, "false", "2026-01-05T11:00:00+01:00"}})
	c.ask("insert a typed batch", "All", []byte(typedRows))
	c.send("insert as a notification", 2, "insert", []any{"All", [][]any{{"d", 0, 0, true}}})
	c.ask("upsert a row", "P", [][]any{{"a", 2.5}})
	c.ask("exec an insert", "insert into P values (?, ?)", []any{"b", 1})
	c.ask("exec an update", "update P set r = 0.25", nil)
	c.ask("exec a select", "select host, bytes, rssi, up, seen from All")
	c.ask("exec with no rows", "select k from P where r > 1.0")
	c.ask("exec with params", "select ? as a, ? as b, ? as c, ? as d, ? as e, ? as f", []any{"x", 1, 1.5, true, morning, nil})
	c.ask("query plain", "select k, r from P order by k")
	c.ask("query typed", "select host, bytes, rssi, up, seen from All where bytes in (300, -1)", nil, object{"typed": true})
	c.ask("insert packed columns", "All", []byte(packedRows))
	c.ask("exec a select of packed columns", "select host, bytes, rssi, up, seen from All [rows 3]")
	c.ask("drain everything")

	c = r.over(f.connect(f.local))
	c.ask("prepare a select", "select s from T where n = ?")
	c.ask("exec a prepared statement", 1, []any{1})
	c.ask("close a statement", 1)
	c.ask("prepare a continuous select", "select istream(n) from T")
	c.ask("cancel what is over", 7)
	c.send("query in chunks", 0, 1, "query", []any{"select ? as s from T a, T b, T c, T d, T e, T f, T g, T h", []any{strings.Repeat("x", 50)}})
	for _, label := range []string{"query in chunks", "fetch the last chunk"} {
		response := c.response()
		response[3].(object)["rows"] = []any{} // The number of rows in a chunk is not part of the protocol.
		r.value(label+": response", response)
		if response[3].(object)["cursor"] != nil {
			c.send("fetch the last chunk", 0, 2, "fetch", []any{response[3].(object)["cursor"]})
		}
	}
	f.exec("create table Small (s varchar) capacity 64 KiB")
	for n := range 20 {
		f.exec(fmt.Sprintf("insert into Small values ('%10000d')", n))
	}
	c.ask("exec with a warning", "select max(length(s)) as n from Small")
}

func recordEvents(r *transcript) {
	f := newFixture(r.t, morningOptions())
	c, writer := r.over(f.connect(f.local)), r.over(f.connect(f.local))
	writer.call("create", everyType)
	writer.ask("feed with options", object{"tables": []string{"All"}, "live": true})
	writer.ask("feed.wants when nothing reads", 1, "All")
	writer.ask("feed.insert a typed batch", 1, "All", []byte(typedRows))

	c.ask("subscribe with a snapshot", "All", object{"snapshot": true})
	c.hear("a snapshot")
	c.hear("the end of a snapshot")
	writer.ask("feed.insert with times", 1, "All", [][]any{{"e", 1, 1.5, true}}, []any{morning.Add(2 * time.Second)})
	c.hear("rows")
	writer.ask("feed.advance to a time", 1, morning.Add(3*time.Second))
	writer.ask("close a feed", 1)
	c.ask("close a subscription", 1)
	c.ask("subscribe from an event", "All", object{"from": 3, "typed": true})
	c.hear("typed rows")
	c.call("close", 2)
	c.ask("subscribe from another epoch", "All", object{"from": 3, "epoch": 1})
	c.hear("rows since a restart")
	f.exec("drop table All", createNumbered)
	c.hear("the end of a table")

	c.ask("subscribe to a select", "select istream(n * 2 as twice) from T where n > ?", object{"params": []any{1}})
	feed := writer.call("feed")["feed"]
	writer.call("feed.insert", feed, "T", numberedRows(2, 1, "x"), []any{morning.Add(4 * time.Second)})
	c.hear("rows of a select")
	c.call("close", 4)

	c.ask("register with options", "subscribe t to T; window w;\ninitialization { w = Window(int, ROWS, 2); append(w, 7); append(w, 8); }\n"+
		"behavior { send(6 / t.n, t.s); send(w); }", object{"name": "divide", "file": "divide.gapl", "from_oldest": true})
	c.hear("sends")
	f.exec("insert into T values (0, '')")
	c.hear("a fault")
	c.ask("register and save", echoNumbers, object{"name": "echo", "save": true})
	c.ask("subscribe to an automaton", "echo")
	c.call("register", echoNumbers, object{"name": "brief"})
	c.ask("unregister by name", "brief")
	c.hear("the end of an automaton")

	f.exec("create stream Sums as select count(*) as n from T [range 2 seconds slide 1 second]")
	f.clock().Add(10 * time.Second)
	check(f.cache.Drain(r.t.Context()))
	rude := f.connect(f.local)
	rude.call("subscribe", "T")
	rude.write([]byte{0})
	rude.expectClosing("")
	c.ask("status of everything")
}

func recordRefusals(r *transcript) {
	f := newFixture(r.t, cache.Options{Dir: refusingFolder(r.t), QueryTimeout: time.Hour})
	c := r.over(f.connect(f.local))
	r.t.Run("backup", func(t *testing.T) {
		t.Chdir(t.TempDir())
		c.ask("backup to a path", "copy")
	})
	c.ask("exec a mistake", "select\n  nope from P")
	c.ask("nonsense as a method")
	c.ask("table that is missing", "Nowhere")
	c.ask("exec on a table that is missing", "select * from Nowhere")
	c.ask("insert a key that is taken", "P", [][]any{{0}})
	c.ask("exec a continuous select", "select istream(k) from P")
	f.exec(createNumbered)
	c.call("insert", "T", numberedRows(0, 5000, ""))
	c.send("exec and cancel", 0, 9, "exec", []any{"select count(*) from T a, T b, T c where a.n + b.n + c.n < 0"})
	c.send("cancel a running request", 2, "cancel", []any{9})
	r.value("exec and cancel: response", c.response())
	c.ask("insert on a failing disk", "P", [][]any{{1}})
	r.note("status: storage_error is a %T", c.call("status")["storage_error"])
	f.exec("delete from P")

	guest := r.over(f.connect(f.remote))
	guest.ask("ping without a token")
	guest.hear("closing on a guest")

	reader := r.over(f.connectAsReader())
	for range 64 {
		reader.call("prepare", "select 1")
	}
	reader.ask("prepare too many", "select 1")
	reader.write([]byte("\x94\x00\x05\xa4exec\x91\xdb\x7f\xff\xff\xff"))
	r.value("a frame that is too large: response", reader.response())
	reader.hear("closing on a large frame")

	pipes := newPipeListener("tcp")
	f.serve(pipes)
	deaf := r.over(f.connectOn(pipes.dial()))
	deaf.call("auth", "look")
	deaf.call("subscribe", "select istream(s) from T")
	c.call("insert", "T", numberedRows(0, 150, strings.Repeat("x", 32<<10)))
	f.awaitCutOff("stopped reading")
	last := deaf.frame()
	for last[1] != "closing" {
		last = deaf.frame()
	}
	r.value("closing on a client that stalls: notification", last)

	go f.server.Close()
	c.hear("closing at a shutdown")
	for _, socket := range []net.Conn{c.socket, guest.socket, reader.socket} {
		socket.Close()
	}
}
