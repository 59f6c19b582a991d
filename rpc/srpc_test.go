package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc/internal/hwdb"
	"github.com/hwcache/hwcache/rpc/internal/srpc"
	"github.com/hwcache/hwcache/rpc/internal/srpc/srpctest"
)

func openSRPC(t testing.TB) (*fixture, netip.AddrPort) {
	f := newFixture(t, cache.Options{})
	return f, f.openSRPC()
}

// openSRPC starts an SRPC listener and returns its address. The next port was free when it was chosen.
func (f *fixture) openSRPC() netip.AddrPort {
	for {
		socket, address := srpctest.Listen(f.t, "127.0.0.1")
		if next, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(address.Port()) + 1}); err == nil {
			next.Close()
			go func() { _ = f.server.ServeSRPC(socket) }()
			return address
		}
	}
}

// An oldClient behaves like the original Cache's clients: it calls HWDB, and receives events on the same socket.
type oldClient struct {
	t       testing.TB
	conn    *srpc.Conn
	port    uint16
	service string
	events  chan oldEvent
}

type oldEvent struct {
	text string
	conn context.Context
}

// dialHWDB connects to the server. Unless seed is 0, it simulates an unreliable network.
func dialHWDB(t testing.TB, server netip.AddrPort, service string, seed uint64) *oldClient {
	t.Helper()
	socket, address := srpctest.Listen(t, "127.0.0.1")
	c := &oldClient{t: t, port: address.Port(), service: service, events: make(chan oldEvent, 1000)}
	endpoint := srpctest.Serve(t, socket, seed, service, func(ctx context.Context, r *srpc.Request) {
		select {
		case c.events <- oldEvent{string(r.Message), ctx}:
			_ = r.Reply([]byte("OK\x00"))
		case <-ctx.Done():
		}
	})
	c.conn = must(endpoint.Dial(t.Context(), srpc.Path{Peer: server}, "HWDB"))
	return c
}

var hexTimes = regexp.MustCompile(`@[0-9a-f]{16}@`)

// call returns the reply, with each timestamp replaced by @T@.
func (c *oldClient) call(request string) string {
	c.t.Helper()
	reply, err := c.conn.Call(c.t.Context(), []byte(request+"\x00"))
	if err != nil {
		c.t.Errorf("%.80q: %v", request, err)
	}
	return hexTimes.ReplaceAllString(string(reply), "@T@")
}

// expect sends a request and matches the whole reply. In want, | stands for <|>, and ~ for the rest of a field.
func (c *oldClient) expect(request, want string) {
	c.t.Helper()
	matchOld(c.t, c.call(request), want)
}

func matchOld(t testing.TB, got, want string) {
	t.Helper()
	pattern := strings.NewReplacer(`\|`, `<\|>`, "~", `[^|\n]*`).Replace(regexp.QuoteMeta(want))
	if !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
		t.Errorf("got %.300q, want %q", got, want)
	}
}

func (c *oldClient) register(program string) string {
	return fmt.Sprintf(`SQL:register "%s" 127.0.0.1 %d %s`, strings.ReplaceAll(program, "\n", "\r"), c.port, c.service)
}

func (c *oldClient) event() oldEvent {
	c.t.Helper()
	select {
	case event := <-c.events:
		event.text = hexTimes.ReplaceAllString(event.text, "@T@")
		return event
	case <-time.After(time.Minute):
		c.t.Fatal("no event came")
		return oldEvent{}
	}
}

const (
	oldSuccess  = "0|Success|0|0|\n"
	oldInserted = "0|@T@|0|0|\n"
)

func TestSRPCStatements(t *testing.T) {
	_, address := openSRPC(t)
	c := dialHWDB(t, address, "Handler", 0)
	for _, step := range [][2]string{
		{"SQL:create persistenttable P (k varchar(8) primary key, b boolean, r real, t tstamp)\n", oldSuccess},
		{"SQL:create table P (n integer)", "2|Create_failed: ~|0|0|\n"},
		{`SQL:insert into P values ("a b", 'true', '1.5', '@0000000000000001@')` + "\nignored", oldInserted},
		{`SQL:insert into P values ("a b", 'true', '1.5', '@0000000000000001@')`, "3|Insert_failed: duplicate key~|0|0|\n"},
		{"SQL:select * from P", "0|Success|5|1|\ntimestamp:timestamp|varchar:k|boolean:b|real:r|timestamp:t|\n@T@|a b|1|1.5|@T@|\n"},
		{"SQL:select sum(r), count(*) from P", "0|Success|2|1|\nreal:sum(r)|integer:count(*)|\n1.500000|1|\n"},
		{`SQL:select k from P where k = "k"`, oldSuccess}, // Double quotes always make a string here.
		{"SQL:select * from Missing", "8|Select_failed: ~|0|0|\n"},
		{"SQL:select istream(nbytes) from Flows", "8|Select_failed: this select is continuous~|0|0|\n"},
		{`SQL:update P set r += 1.0 where k = "a b"`, oldSuccess},
		{"SQL:update Missing set r = 1 where k = 1", "13|Update_failed: ~|0|0|\n"},
		{"SQL:delete from P where r > 2.0", oldSuccess},
		{"SQL:delete from Missing where r > 2.0", "16|Delete_failed: ~|0|0|\n"},
		{"SQL:select * from P", oldSuccess},
		{"SQL:select max(r) from P", oldSuccess},
		{"SQL:show table P", "0|Success|3|4|\nvarchar:column|varchar:type|varchar:primary key|\nk|varchar|yes|\nb|boolean||\nr|real||\nt|timestamp||\n"},
		{"SQL:show table Missing", "1|Error: ~|0|0|\n\x00"},
		{"SQL:unregister 7", "15|Unregister_failed: ~|0|0|\n"},
		{"SQL:selct", "1|Error: ~|0|0|\n"},
		{"SQL:register \"a\nb\" 127.0.0.1 1 Handler", "1|Error|0|0|\n"},
		{"sql:show tables", "1|Illegal query|0|0|\n\x00"},
		{"", "1|Illegal query|0|0|\n\x00"},
		{"BULK:0\n", "1|Illegal query: ~|0|0|\n\x00"},
		{"BULK:4\ninsert into Sys values ('a')\nshow table Missing\ninsert into Sys values ('b')", oldInserted + "1|Error: ~|0|0|\n" + oldInserted + "1|Error: ~|0|0|\n"},
	} {
		c.expect(step[0], step[1])
	}
}

func TestSRPCRepliesFitOneMessage(t *testing.T) {
	_, address := openSRPC(t)
	c := dialHWDB(t, address, "Handler", 0)
	c.expect("SQL:create table T (s varchar(9))", oldSuccess)
	for range 2 {
		c.expect("BULK:50\n"+strings.Repeat(`insert into T values ("`+strings.Repeat("x", 1000)+"\")\n", 50), strings.Repeat(oldInserted, 50))
	}
	reply := c.call("SQL:select s from T")
	if head, _, _ := strings.Cut(reply, "\n"); head != "0<|>Success; cut to the last 65 of 100 rows<|>1<|>65<|>" || strings.Count(reply, "\n") != 67 {
		t.Errorf("%d lines under %q", strings.Count(reply, "\n"), head)
	}
	reply = c.call(fmt.Sprintf("BULK:%d\nselect s from T\nselect s from T\n", hwdb.MaxBulk))
	if cuts, errs := strings.Count(reply, "; cut"), strings.Count(reply, "1<|>Error"); cuts != 2 || errs != hwdb.MaxBulk-2 {
		t.Errorf("%d cuts and %d errors", cuts, errs)
	}
	c.expect("BULK:1928\n", "1|Illegal query: BULK takes from 1 to 1927 statements, not \"1928\"|0|0|\n\x00")

	largest := fmt.Sprintf("%-*s", 65534, "SQL:select * from T where s = ''")
	matchOld(t, string(must(c.conn.Call(t.Context(), []byte(largest)))), oldSuccess)
}

func TestSRPCSnapshot(t *testing.T) {
	_, address := openSRPC(t)
	live := dialHWDB(t, address, "Handler", 0)
	live.call("BULK:4\ncreate table T (n integer)\ninsert into T values ('1')\n" +
		"create persistenttable P (n integer primary key)\ninsert into P values ('2')\n")
	success := fmt.Sprintf("0|Snapshot success, port=%d, ~ ms|0|0|\n\x00", address.Port()+1)
	live.expect("SNAPSHOT:\n", success)
	live.expect("BULK:3\ninsert into T values ('3')\ndrop table P\ncreate table Later (n integer)\n", oldInserted+oldSuccess+oldSuccess)

	frozen := dialHWDB(t, netip.AddrPortFrom(address.Addr(), address.Port()+1), "Handler", 0)
	frozen.expect("SQL:select n from T", "0|Success|1|1|\ninteger:n|\n1|\n")
	frozen.expect("SQL:select n from P", "0|Success|1|1|\ninteger:n|\n2|\n")
	frozen.expect("SQL:select * from Flows", oldSuccess)
	frozen.expect("SQL:select n from Later", "8|Select_failed: ~|0|0|\n")
	if tables := frozen.call("SQL:show tables"); !strings.Contains(tables, "\nP<|>") || strings.Contains(tables, "Later") {
		t.Errorf("the snapshot has %q", tables)
	}
	frozen.expect("SQL:insert into T values ('4')", "3|Insert_failed: a snapshot is read-only|0|0|\n")
	frozen.expect("SQL:create table U (n integer)", "2|Create_failed: ~|0|0|\n")
	frozen.expect(frozen.register("subscribe t to T; behavior { send(1); }"), "14|Register_failed|1|1|\nvarchar:why|\na snapshot is read-only|\n")
	frozen.expect("SNAPSHOT:\n", "1|Snapshot fork err~|0|0|\n\x00")

	live.expect("SQL:select n from T", "0|Success|1|2|\ninteger:n|\n1|\n3|\n")
	live.expect("SNAPSHOT:\n", success)
	frozen.expect("SQL:select n from T", "0|Success|1|2|\ninteger:n|\n1|\n3|\n")
}

func TestSRPCSnapshotPortTaken(t *testing.T) {
	_, address := openSRPC(t)
	taken := must(net.ListenUDP("udp4", &net.UDPAddr{IP: address.Addr().AsSlice(), Port: int(address.Port()) + 1}))
	c := dialHWDB(t, address, "Handler", 0)
	c.expect("SNAPSHOT:\n", "1|Snapshot fork err: ~in use|0|0|\n\x00")
	taken.Close()
	c.expect("SNAPSHOT:\n", "0|Snapshot success~|0|0|\n\x00")
}

func TestSRPCCallbacks(t *testing.T) {
	f, address := openSRPC(t)
	c := dialHWDB(t, address, "autozone", 0)
	c.expect("SQL:create table T (n integer)", oldSuccess)
	c.expect(c.register("subscribe t to T; window w;\ninitialization { w = Window(int, ROWS, 2); send('hello'); }\n"+
		"behavior {\n append(w, 6 / t.n);\n send(w); }"), "0|12345|0|0|\n")
	matchOld(t, c.event().text, "0|12345|2|1|\nc0:timestamp|c1:varchar|\n@T@|hello|\n\x00")

	c.conn.Close() // does not stop the automaton
	other := dialHWDB(t, address, "Handler", 0)
	other.expect("SQL:insert into T values (1), (2), (0)", oldInserted)
	matchOld(t, c.event().text, "0|12345|1|1|\nc0:integer|\n6|\n\x00")
	matchOld(t, c.event().text, "0|12345|1|2|\nc0:integer|\n6|\n3|\n\x00")
	last := c.event()
	matchOld(t, last.text, "100|behavior execution error: cache: ~ near line 4\n|0|0|\x00")
	<-last.conn.Done()

	other.expect(other.register("subscribe t to T; int n;\ninitialization { n = 1 / n; } behavior { send(n); }"), "0|12346|0|0|\n")
	matchOld(t, other.event().text, "100|initialization execution error: cache: ~ near line 2\n|0|0|\x00")
	other.expect(other.register("subscribe t to T;\nbehavior { send(nope); }"), "14|Register_failed|1|1|\nvarchar:why|\n2:17: ~|\n")

	other.expect(other.register("subscribe t to T; behavior { send(t); }"), "0|12348|0|0|\n")
	other.expect("SQL:insert into T values (5)", oldInserted)
	last = other.event()
	matchOld(t, last.text, "0|12348|2|1|\nc0:timestamp|c1:integer|\n@T@|5|\n\x00")
	other.expect("SQL:unregister 12348", oldSuccess)
	if <-last.conn.Done(); !errors.Is(context.Cause(last.conn), srpc.ErrDisconnected) {
		t.Error(context.Cause(last.conn))
	}
	for _, automaton := range f.cache.Status().Automata {
		if !automaton.Stopped {
			t.Errorf("%s is still running", automaton.Name)
		}
	}
}

func TestSRPCCallsBackOnlyTheMachineThatAsked(t *testing.T) {
	_, address := openSRPC(t)
	c := dialHWDB(t, address, "Handler", 0)
	c.expect(strings.Replace(c.register("subscribe t to Timer; initialization { send(1); } behavior { }"), "127.0.0.1", "127.0.0.2", 1), "0|12345|0|0|\n")
	matchOld(t, c.event().text, "0|12345|2|1|\nc0:timestamp|c1:integer|\n@T@|1|\n\x00")
}

func TestSRPCStopsAnAutomatonWhoseClientIsGone(t *testing.T) {
	f, address := openSRPC(t)
	socket, back := srpctest.Listen(t, "127.0.0.1")
	handler := srpctest.Serve(t, socket, 0, "Handler", nil)
	c := dialHWDB(t, address, "Handler", 0)
	c.port = back.Port()
	c.expect(c.register("subscribe f to Flows; behavior { send(1); }"), "0|12345|0|0|\n")
	log := must(f.cache.Subscribe(t.Context(), "Sys", cache.SubscribeOptions{}))
	defer log.Close()
	handler.Close()
	for !strings.Contains(must(log.Next(t.Context())).Rows.Text(0, 0), "cannot call") {
	}
	if running := f.cache.Status().Automata; len(running) > 0 {
		t.Errorf("left %v", running)
	}
}

func TestSRPCStopsAnAutomatonWhoseClientTakesNothing(t *testing.T) {
	f, address := openSRPC(t)
	c := dialHWDB(t, address, "Handler", 0) // Nothing reads this client's events, so it soon stops acknowledging them.
	c.expect(c.register("subscribe f to UserEvents; int n; behavior { while (n < 4000) { send(f.logdata); n += 1; } }"), "0|12345|0|0|\n")
	c.expect(`SQL:insert into UserEvents values ("", "", "`+strings.Repeat("x", 1000)+`")`, oldInserted)
	f.await("the automaton stopped", func(status clients.Status) bool { return len(status.Automata) == 1 && status.Automata[0].Stopped })
	if fault := f.server.core.Status().Automata[0].LastFault; !strings.Contains(fault, "bytes of events unread") {
		t.Error(fault)
	}
}

func TestSRPCOverABadNetwork(t *testing.T) {
	const clients, rounds = 6, 10
	_, address := openSRPC(t)
	var running sync.WaitGroup
	for seed := range uint64(clients) {
		c, table := dialHWDB(t, address, "Handler", seed+1), fmt.Sprint("T", seed)
		running.Go(func() {
			c.expect("SQL:create table "+table+" (n integer, s varchar(9))", oldSuccess)
			c.expect(c.register("subscribe t to "+table+"; behavior { send(t.n, t.s); }"), "0|1~|0|0|\n")
			text := strings.Repeat("x", 900)
			for round := range rounds {
				c.expect(fmt.Sprintf("BULK:2\ninsert into %s values ('%d', '%s')\ninsert into %[1]s values ('%[4]d', '%[3]s')\n",
					table, 2*round, text, 2*round+1), oldInserted+oldInserted)
			}
			want := fmt.Sprintf("0|Success|2|%d|\ninteger:n|varchar:s|\n", 2*rounds)
			for n := range 2 * rounds {
				row := fmt.Sprintf("%d|%s|\n", n, text)
				matchOld(t, c.event().text, "0|1~|3|1|\nc0:timestamp|c1:integer|c2:varchar|\n@T@|"+row+"\x00")
				want += row
			}
			c.expect("SQL:select n, s from "+table, want)
		})
	}
	running.Wait()
}
