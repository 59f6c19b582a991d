package rpc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc/internal/web"
)

type webTranscript struct {
	*transcript
	site *site
}

func (r webTranscript) json(path string, text []byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var decoded any
	check(decoder.Decode(&decoded))
	r.value(path, decoded)
}

// ask records a request and its response.
func (r webTranscript) ask(request, body string, headers ...string) {
	response := r.site.open(request, body, headers...)
	defer response.Body.Close()
	label, text := request, must(io.ReadAll(response.Body))
	if body != "" || len(headers) > 0 {
		label = fmt.Sprintf("%s %.120q", request, append([]string{body}, headers...))
	}
	contentType := response.Header.Get("Content-Type")
	r.note("%s: %d %s", label, response.StatusCode, contentType)
	for _, name := range []string{"Set-Cookie", "WWW-Authenticate", "Allow", "Hwcache-Warning"} {
		if response.Header.Get(name) != "" {
			r.note("%s: has the header %s", label, name)
		}
	}
	switch {
	case contentType == "application/json":
		r.json(label+": body", text)
	case request == "GET /metrics":
		for _, family := range regexp.MustCompile(`# TYPE (\w+) (\w+)\n\w+(?:\{(\w+)=)?`).FindAllStringSubmatch(string(text), -1) {
			r.note("metric %s is a %s with the labels [%s]", family[1], family[2], family[3])
		}
		prints(r.t, strings.Count(strings.Join(r.facts, "\n"), "\nmetric "), fmt.Sprint(bytes.Count(text, []byte("# TYPE"))))
	case !strings.Contains(request, "format=table"): // The table format is for people, so it is not promised.
		r.note("%s: body is %q", label, text)
	}
}

// follow opens an event stream. The returned function records the next event and
// returns the last event id, whose format is not promised.
func (r webTranscript) follow(query string, headers ...string) func(label string) string {
	events := r.site.follow(query, headers...)
	return func(label string) string {
		event, data := events.next()
		label = fmt.Sprintf("GET /api/events?%s: %s", query, label)
		r.note("%s is the event %s", label, event)
		r.json(label+": data", []byte(data))
		return events.lastID
	}
}

func TestReleasedWeb(t *testing.T) {
	r := &transcript{t: t}
	for _, part := range []func(webTranscript){recordRoutes, recordServerSentEvents} {
		part(webTranscript{r, openSite(t, morningOptions())})
	}
	recordStatuses(webTranscript{r, openSite(t, cache.Options{Dir: refusingFolder(t)})})

	routes := web.Routes()
	for i, route := range routes {
		routes[i] = strings.TrimSuffix(route, "{name}")
	}
	r.covers("\n%s", routes)
	r.covers("is the event %s", listed(t, "http.md", "Event"))
	r.covers("metric hwcache_%s ", listed(t, "http.md", "Metric"))
	prints(t, strings.Count(strings.Join(r.facts, "\n"), "\nmetric "), fmt.Sprint(len(listed(t, "http.md", "Metric"))))
	prints(t, strings.ReplaceAll(fmt.Sprint(listed(t, "http.md", "Route")), "NAME", "{name}"), fmt.Sprint(slices.Sorted(slices.Values(web.Routes()))))
	r.hold("web.txt")
}

func recordRoutes(r webTranscript) {
	r.site.populate()
	r.site.connect(r.site.local).call("create", everyType)
	r.ask("GET /healthz", "", asGuest)
	r.ask("POST /api/session", `{"token":"look"}`, asGuest)
	r.ask("GET /api/session", "")
	r.ask("DELETE /api/session", "", asGuest)
	r.ask("GET /api/tables/All", "")
	r.ask("GET /api/tables", "")
	r.ask("POST /api/tables/All", `[{"host":"a","bytes":9007199254740993,"rssi":null,"up":true}]`)
	r.ask("POST /api/tables/All", `[["b",-1,"NaN",false,"2026-01-05T11:00:00.5+01:00"]]`)
	r.ask("POST /api/tables/All", `{"hst":"c","bytes":0,"rssi":1,"up":true,"tstamp":"2020-01-01T00:00:00Z"}`+"\n")
	r.ask("POST /api/tables/All", "up,host,bytes,rssi\ntrue,\"d,\"\"\",4,0.5\n")
	r.ask("POST /api/tables/P?upsert", `["a",2.5]`)
	for _, format := range []string{"json", "jsonl", "csv", "table"} {
		r.ask("POST /api/query?format="+format, "select host, bytes, rssi, up, seen, host from All")
	}
	r.ask("GET /api/query?cql=select+k+from+P", "")
	r.ask("POST /api/query", `{"cql":"select ? as a, ? as b, ? as c, ? as d, ? as e","params":["x",1,1.0,true,null]}`)
	r.ask("POST /api/query", "update P set r = 0.25")
	r.site.exec("create table Small (n integer, s varchar) capacity 64 KiB")
	r.site.fill("Small", 0, 30_000, "x")
	r.ask("POST /api/query?format=csv", "select max(s) as s from Small")
	r.ask("POST /api/query", "select max(s) as s from Small")

	r.ask("POST /api/check", echoNumbers)
	r.ask("PUT /api/automata/divide?from_oldest", "subscribe t to T; behavior { send(1 / (t.n - 1)); }")
	r.site.exec("create stream Sums as select count(*) as n from T [range 2 seconds slide 1 second]")
	r.site.clock().Add(10 * time.Second)
	check(r.site.cache.Drain(r.t.Context()))
	r.site.connect(r.site.local).call("subscribe", "T")
	rude := r.site.connect(r.site.local)
	rude.call("subscribe", "T")
	rude.write([]byte{0})
	rude.expectClosing("")
	r.ask("GET /api/automata/divide", "")
	r.ask("GET /api/automata", "")
	r.ask("POST /api/query", "create table Timed (at tstamp) time at")
	r.ask("POST /api/query", "insert into Timed values ('2026-01-05T10:00:00Z'), ('2036-01-05T10:00:00Z')")
	r.ask("GET /api/tables/Timed", "")
	r.site.server.ShowSources(func() []clients.SourceStatus {
		return []clients.SourceStatus{{Kind: "follow", Table: "Timed", Where: "timed.csv", Rows: 2, LagUnit: "bytes"}}
	})
	r.ask("GET /api/status", "")
	r.ask("GET /metrics", "")
	r.ask("DELETE /api/automata/divide", "")
}

func recordServerSentEvents(r webTranscript) {
	r.site.exec(createNumbered, "insert into T values (1, 'a\r\nb')")
	next := r.follow("snapshot=T")
	next("the start")
	next("a snapshot")
	id := next("the end of a snapshot")
	r.site.exec("insert into T values (2, 'c')")
	next("rows")
	resumed := r.follow("topic=T", "Last-Event-ID: "+id)
	resumed("the start of a resumption")
	resumed("rows")

	selected := r.follow("query=" + url.QueryEscape(`{"cql":"select istream(n) from T where n > ?","params":[2]}`))
	selected("the start")
	must(r.site.cache.Register(r.t.Context(), cache.AutomatonSpec{Name: "w", Save: true,
		Source: "subscribe t to T; window w; initialization { w = Window(int, ROWS, 2); } behavior { append(w, t.n); send(t.s); send(w); }"}))
	sent := r.follow("topic=w")
	sent("the start")
	r.site.exec("insert into T values (3, 'd')")
	selected("rows")
	sent("sends")

	r.site.exec("create table Brief (n integer)")
	brief := r.follow("topic=Brief")
	brief("the start")
	r.site.exec("drop table Brief")
	brief("the end")
	brief("the end of all")
	r.ask("GET /api/events?topic=Brief", "", "Last-Event-ID: end")
	go r.site.server.Close()
	sent("a shutdown")
}

func recordStatuses(r webTranscript) {
	r.ask("POST /api/query", "select\n  nope from P")
	r.ask("POST /api/query", "select istream(k) from P")
	r.ask("GET /api/status?nonsense", "")
	r.ask("GET /api/status", "", asGuest)
	r.ask("POST /api/tables/P", "[1]", asReader)
	r.ask("GET /api/nonsense", "")
	r.ask("GET /api/tables/Nowhere", "")
	r.ask("GET /api/query?cql=drop+table+P", "")
	r.ask("POST /api/tables/P", "[0]")
	r.ask("POST /api/session", strings.Repeat("x", 5000), asGuest)
	r.ask("GET /api/events?"+strings.Repeat("query=select+istream(k)+from+P&", 17), "", asReader)
	r.ask("POST /api/tables/P", "[1]")
	r.ask("GET /healthz", "")
	r.site.exec("delete from P")

	handler := httptest.NewServer(r.site.server.WebHandler(WebOptions{})) // This listener stays open after Server.Close.
	defer handler.Close()
	check(r.site.server.Close())
	r.site.address = handler.Listener.Addr().String()
	r.ask("GET /api/session", "", asReader)
}
