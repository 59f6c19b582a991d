package rpc

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// An eventReader reads server-sent events as a browser does.
type eventReader struct {
	t      testing.TB
	body   io.Closer
	lines  *bufio.Scanner
	lastID string
}

func (s *site) follow(query string, headers ...string) *eventReader {
	s.t.Helper()
	response := s.open("GET /api/events?"+query, "", headers...)
	s.t.Cleanup(func() { response.Body.Close() })
	if response.Header.Get("Content-Type") != "text/event-stream" {
		s.t.Fatalf("%s: %s", response.Status, must(io.ReadAll(response.Body)))
	}
	r := &eventReader{t: s.t, body: response.Body, lines: bufio.NewScanner(response.Body)}
	r.lines.Buffer(nil, 64<<20)
	return r
}

// next returns "comment" for a comment, and "" at the end.
func (r *eventReader) next() (event, data string) {
	for r.lines.Scan() && r.lines.Text() != "" {
		switch field, value, _ := strings.Cut(r.lines.Text(), ": "); field {
		case "":
			event = "comment"
		case "event":
			event = value
		case "id":
			r.lastID = value
		case "data":
			data = value
			if !json.Valid([]byte(data)) {
				r.t.Errorf("not JSON: %.300s", data)
			}
		}
	}
	return event, data
}

func (r *eventReader) expect(event, want string) {
	r.t.Helper()
	if got, data := r.next(); got != event || !strings.Contains(timesInJSON.ReplaceAllString(data, "T"), want) {
		r.t.Fatalf("got %s %.400s, want %s %s", got, data, event, want)
	}
}

func TestWebOneStreamCarriesEveryKindOfSource(t *testing.T) {
	clock := cache.NewManualClock(time.Unix(1e9, 0))
	s := openSite(t, cache.Options{Clock: clock})
	s.run("create table A (n integer, s varchar)", "create table B (n integer, s varchar)", "create table C (n integer, s varchar)",
		"create stream Sums as select sum(n) as total from C [range 1 second slide 1 second]")
	s.expect(200, "", "PUT /api/automata/echo", "subscribe b to B; behavior { send(b.n, b.s); }")
	events := s.follow("topic=A&topic=echo&topic=Sums&query="+url.QueryEscape(`{"cql":"select istream(n) from C where n > ?","params":[5]}`), asReader)
	events.expect("start", `{"topic":"A","resumed":false,"columns":["n","s"],"types":["integer","varchar"]}`)
	events.expect("start", `{"topic":"echo","resumed":false}`)
	events.expect("start", `"topic":"Sums"`)
	events.expect("start", `{"query":0,"resumed":false,"columns":["n"]`)
	s.expect(200, `"role":"reader","since":T,"requests":1,"backlog":0,"following":["A","echo","Sums",`, "GET /api/status", "")

	s.fill("A", 1, 1, "x\n\nevent: forged")
	events.expect("rows", `{"topic":"A","seq":1,"lost":0,"rows":[{"timestamp":T,"n":1,"s":"x\n\nevent: forged"}]}`)
	s.fill("B", 2, 1, "y")
	events.expect("sends", `{"topic":"echo","seq":1,"lost":0,"sends":[{"automaton":"echo","time":T,"values":[2,"y"]}]}`)
	s.fill("C", 5, 2, "z")
	events.expect("rows", `{"query":0,"seq":1,"lost":0,"rows":[{"timestamp":T,"n":6}]}`)
	clock.Add(time.Second)
	events.expect("rows", `"total":11`)

	s.run("drop table A")
	events.expect("end", `{"topic":"A","error":{"code":"not_found","message":"A has been dropped"}}`)
	go s.server.Close()
	events.expect("closing", `"code":"shutdown"`)
	events.expect("", "")
}

func TestWebEventsResume(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table A (n integer, s varchar)", "create persistenttable P (n integer primary key, s varchar)")
	s.fill("A", 1, 1, "before")
	s.fill("P", 1, 1, "held")
	const sources = "topic=A&snapshot=P"
	events := s.follow(sources)
	events.expect("start", "")
	events.expect("start", "")
	events.expect("rows", `"snapshot":true,"rows":[{"timestamp":T,"n":1,"s":"held"}]`)
	midSnapshot := events.lastID
	events.expect("rows", `"lost":0,"rows":[]`)
	s.fill("P", 2, 1, "live")
	events.expect("rows", `"lost":0,"rows":[{"timestamp":T,"n":2,"s":"live"}]`)
	events.body.Close()

	s.fill("A", 2, 1, "missed")
	events = s.follow(sources+"&from="+midSnapshot, "Last-Event-ID: "+events.lastID)
	events.expect("start", `"topic":"A","resumed":true`)
	events.expect("start", `"topic":"P","resumed":true`)
	events.expect("rows", `"seq":2,"lost":0,"rows":[{"timestamp":T,"n":2,"s":"missed"}]`)

	events = s.follow(sources + "&from=" + midSnapshot)
	events.expect("start", `"topic":"A","resumed":true`)
	events.expect("start", `"topic":"P","resumed":false`)

	events = s.follow("topic=A&from=77.900") // This id is from before a restart.
	events.expect("start", `"resumed":false`)
	events.expect("rows", `"s":"before"`)
	s.follow(fmt.Sprintf("topic=A&from=%d.900", s.cache.Epoch())).expect("start", `"resumed":false`)

	s.expect(400, "is not the id", "GET /api/events?topic=A&from="+midSnapshot, "")
	s.expect(404, "there is no table or automaton", "GET /api/events?topic=A&topic=nothing", "")
	s.expect(400, "only a continuous select", "GET /api/events?topic=A&query=select+n+from+A", "")
	s.expect(400, "say what to follow", "GET /api/events", "")
}

func TestWebEventsCountWhatWasLost(t *testing.T) {
	s := openSite(t, cache.Options{StreamBytes: 1 << 20})
	s.run("create table A (n integer, s varchar)")
	const count = 4000
	for n := range int64(count) {
		must(s.cache.Exec(t.Context(), "insert into A values (?, ?)", tuple.IntValue(n+1), tuple.StringValue(fmt.Sprintf("%1000d", n))))
	}
	events := s.follow(fmt.Sprintf("topic=A&from=%d.1", s.cache.Epoch()))
	events.expect("start", `"resumed":true`)
	for next := 1; next <= count; {
		var got struct {
			Seq, Lost int
			Rows      []struct{ N int }
		}
		_, data := events.next()
		if err := json.Unmarshal([]byte(data), &got); err != nil || got.Seq != next+got.Lost || got.Rows[0].N != got.Seq || (got.Lost > 0) != (next == 1) {
			t.Fatalf("at %d: %.100s", next, data)
		}
		next = got.Seq + len(got.Rows)
	}
}

func TestWebCutsOffAClientThatFallsBehindItsSelect(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table A (n integer, s varchar)")
	deaf := s.connect(must(net.ResolveTCPAddr("tcp", s.address)))
	deaf.write([]byte("GET /api/events?query=select+istream(s)+from+A HTTP/1.1\r\nHost: localhost\r\n" + asReader + "\r\n\r\n"))
	must(deaf.socket.Read(make([]byte, 1)))
	for deadline := time.Now().Add(time.Minute); s.server.core.Clients.CutOffs() == 0 && time.Now().Before(deadline); {
		must(s.cache.Exec(t.Context(), "insert into A values (0, ?)", tuple.StringValue(strings.Repeat("x", 10_000))))
		check(s.cache.Drain(t.Context())) // Without this, a busy machine could cancel the query first, for lagging.
	}
	cut := s.awaitCutOff("results unread, and the limit is 4194304")
	if !strings.HasSuffix(cut.Client, " HTTP "+deaf.socket.LocalAddr().String()) || len(cut.Following) != 1 {
		t.Errorf("status blames %+v", cut)
	}
}

func TestWebTellsAnEventSourceWhetherToComeBack(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run(createNumbered)
	events := s.follow("topic=T")
	events.expect("start", "")
	first := "Last-Event-ID: " + events.lastID
	s.run("drop table T")
	events.expect("end", "dropped")
	events.expect("done", "{}")
	events.expect("", "")
	s.expect(http.StatusNoContent, "", "GET /api/events?topic=T", "", "Last-Event-ID: "+events.lastID)

	s.run(createNumbered)
	s.follow(strings.Repeat("topic=T&", 64), asReader)
	s.expect(http.StatusTooManyRequests, `"code":"quota"`, "GET /api/events?topic=T", "", asReader)
	s.follow("topic=T", asReader, first).expect("closing", `"code":"quota"`)
}

func TestWebReadersCannotExhaustTheServer(t *testing.T) {
	s := openSite(t, cache.Options{})
	const query = "query=select+istream(nbytes)+from+Flows&"
	s.expect(http.StatusTooManyRequests, "too many continuous queries", "GET /api/events?"+strings.Repeat(query, 17), "", asReader)
	s.expect(414, "at least 65, and the limit is 64", "GET /api/events?"+strings.Repeat("topic=Flows&", 65), "")
	if running := s.cache.Status().Queries; len(running) > 0 {
		t.Errorf("a refused request left %d queries", len(running))
	}
	for range 64 {
		s.follow("topic=Flows", asReader)
	}
	s.expect(http.StatusTooManyRequests, "the limit for readers is 64", "GET /api/status", "", asReader)
	s.follow(query).expect("start", "")
}

func TestWebEventsOfChanges(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create persistenttable P (n integer primary key, s varchar)")
	s.fill("P", 1, 1, "held")
	events := s.follow("changes=P")
	events.expect("start", "")
	events.expect("rows", `"snapshot":true,"rows":[{"timestamp":T,"_change":"insert","n":1,"s":"held"}]`)
	events.expect("rows", `"rows":[]`)
	events.body.Close()

	s.run("delete from P")
	events = s.follow("changes=P", "Last-Event-ID: "+events.lastID)
	events.expect("start", `"resumed":true`)
	events.expect("rows", `"lost":0,"rows":[{"timestamp":T,"_change":"delete","n":1,"s":"held"}]`)
}
