package rpc

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// A site is a server's HTTP listener on loopback.
type site struct {
	*fixture
	address string
	client  *http.Client
}

func openSite(t testing.TB, options cache.Options) *site {
	return newFixture(t, options).openSite(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "page ", r.URL.Path) }))
}

func (f *fixture) openSite(pages http.Handler) *site {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	// Without this, the client sends a rejected body anyway, into a closed socket..
	transport := &http.Transport{ExpectContinueTimeout: time.Minute}
	s := &site{fixture: f, address: listener.Addr().String(), client: &http.Client{Transport: transport, Timeout: 2 * time.Minute}}
	go func() { _ = f.server.ServeWeb(listener, WebOptions{Hosts: []string{"router.example"}, Pages: pages}) }()
	f.t.Cleanup(s.client.CloseIdleConnections)
	return s
}

// open sends "METHOD PATH" as an admin. Each header is "Name: value", and an empty value removes it.
func (s *site) open(request, body string, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequest(method, "http://"+s.address+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer touch")
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); {
		case name == "Host":
			r.Host = value
		case value == "":
			r.Header.Del(name)
		default:
			r.Header.Set(name, value)
		}
	}
	response, err := s.client.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	return response
}

const (
	asReader = "Authorization: Bearer look"
	asGuest  = "Authorization: "
)

var timesInJSON = regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"`)

// expect requires a status, and a body that contains want after its timestamps are replaced by T.
func (s *site) expect(status int, want, request, body string, headers ...string) http.Header {
	s.t.Helper()
	response := s.open(request, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if got := timesInJSON.ReplaceAllString(string(text), "T"); err != nil || response.StatusCode != status || !strings.Contains(got, want) {
		s.t.Errorf("%s %.60q %q:\ngot  %d %.400s %v\nwant %d %s", request, body, headers, response.StatusCode, got, err, status, want)
	}
	if err := checkBody(response.Header.Get("Content-Type"), string(text)); err != nil {
		s.t.Errorf("%s: %v: %.400s", request, err, text)
	}
	return response.Header
}

func (s *site) run(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		s.expect(200, `"changed"`, "POST /api/query", statement)
	}
}

// fill inserts rows into a table (n integer, s varchar).
func (s *site) fill(table string, first, count int, text string) {
	s.t.Helper()
	var rows strings.Builder
	for n := range count {
		fmt.Fprintf(&rows, "[%d,%q]\n", first+n, text)
	}
	s.expect(200, fmt.Sprintf(`"changed":%d`, count), "POST /api/tables/"+table, rows.String())
}

func TestWebQuery(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table T (n integer, s varchar)")
	s.expect(200, `{"changed":1,"time":T}`, "POST /api/query", `{"cql": "insert into T values (?, ?)", "params": [9007199254740993, "it's <b>"]}`)
	s.expect(200, `{"columns":["n","n_2","s"],"types":["integer","integer","varchar"],"rows":[`+"\n"+
		`{"n":9007199254740993,"n_2":9007199254740993,"s":"it's <b>"}],`+"\n"+`"changed":0,"time":T}`, "POST /api/query", "select n, n, s from T")
	s.expect(200, `"rows":[],`, "GET /api/query?cql=select+n+from+T+where+n=0", "")
	s.expect(200, "s\nit's <b>\n", "POST /api/query?format=csv", "select s from T")
	s.expect(200, `{"s":"it's <b>"}`+"\n", "POST /api/query?format=jsonl", "select s from T")
	s.expect(200, "s\n--------\nit's <b>\n", "POST /api/query?format=table", "select s from T")

	s.expect(400, `"line":2,"column":3`, "POST /api/query", "select\n  nope from T")
	s.expect(400, `"code":"continuous"`, "POST /api/query", "select istream(n) from T")
	s.expect(400, "the formats are", "POST /api/query?format=xml", "select n from T")
	s.expect(400, `no parameter \"fromat\"`, "POST /api/query?fromat=csv", "select n from T")
	s.expect(400, `unknown field \"sql\"`, "POST /api/query", `{"sql": "select n from T"}`)
	s.expect(400, "parameter 1 must", "POST /api/query", `{"cql": "select ?", "params": [9223372036854775808]}`)
	s.expect(405, "needs POST", "GET /api/query?cql=drop+table+T", "")
	prints(t, s.expect(405, "not PUT", "PUT /api/query", "").Get("Allow"), "GET, HEAD, POST")
	s.expect(405, "not POST", "POST /metrics", "")
	s.expect(404, "there is no route", "GET /api/queries", "")
	s.expect(400, "there are: none", "GET /api/status?format=csv", "")
}

func TestWebInsert(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table T (n integer, s varchar default 'none')", "create persistenttable P (k varchar primary key, v integer)")
	for _, body := range []string{
		`[{"n":1,"s":"a"},{"s":"b","n":2}]`, `[[1,"a"],[2,"b"]]`, "{\"n\":1}\n{\"n\":2}\n", `{"n":1}{"n":2}`, "s,n\r\na,1\r\nb,2\r\n",
	} {
		s.expect(200, `{"changed":2,"time":T}`, "POST /api/tables/t", body, "Content-Type: application/x-www-form-urlencoded")
	}
	s.expect(200, `"changed":0`, "POST /api/tables/T", "[]")
	s.expect(200, "own times were ignored", "POST /api/tables/T", `{"tstamp":"2020-01-01T00:00:00Z","n":0}`)
	s.expect(400, `"line":3`, "POST /api/tables/T", "n,s\n100,a\nx,b\n")
	s.expect(400, "--data-binary", "POST /api/tables/T", "n,s1,a2,b")
	s.expect(404, "did you mean Flows", "POST /api/tables/Flowz", "[1]")
	s.expect(200, `{"rows":11,"total":15}`, "POST /api/query", "\ufeffselect count(*) as `rows`, sum(n) as total from T")

	s.expect(200, `"changed":1`, "POST /api/tables/P", `{"k":"a","v":1}`)
	s.expect(409, "duplicate key", "POST /api/tables/P", `{"k":"b","v":1}{"k":"a","v":2}`)
	s.expect(200, `"changed":1`, "POST /api/tables/P?upsert", `{"k":"a","v":3}`)
	s.expect(200, "[\n"+`{"k":"a","v":3}]`, "POST /api/query", "select k, v from P")
	s.expect(200, `{"name":"T","persistent":false,"columns":[{"name":"n","type":"integer"},{"name":"s","type":"varchar","default":"none"}]}`, "GET /api/tables", "")
	s.expect(200, `"persistent":true`, "GET /api/tables/p", "")
}

func TestWebInsertReadsTheCharset(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table T (s varchar)")
	const insert, body = "POST /api/tables/T", "s\nK\xfcche\n"
	s.expect(400, "add charset=windows-1252 to the Content-Type", insert, body, "Content-Type: text/csv")
	s.expect(400, "expected utf-8", insert, body, "Content-Type: text/csv; charset=klingon")
	s.expect(200, `"changed":1`, insert, body, "Content-Type: text/csv; charset=ISO-8859-1")
	s.expect(200, `"changed":1`, insert, body, `Content-Type: text/csv; Charset="windows-1252"`)
	s.expect(200, `"changed":1`, insert, "\ufeffs\nKüche\n", "Content-Type: text/csv; charset=windows-1252")
	s.expect(200, `{"n":3}`, "POST /api/query", "select count(*) as n from T where s = 'Küche'")
}

func TestWebTellsAWriterOfItsLateRows(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table T (at tstamp) time at")
	s.expect(200, `{"changed":1,"time":T}`, "POST /api/tables/T", "at\n2020-06-01\n")
	s.expect(200, "2 rows came too late or too early for T, and went to T_late", "POST /api/tables/T", "at\n2020-01-01\n2020-07-01\n2500-01-01\n")
	s.expect(200, "1 row came too late", "POST /api/query", "insert into T values ('2020-01-01')")
	s.expect(200, "3 rows came too late", "POST /api/query", "insert into T select at from T_late")
}

func TestWebLateErrorBreaksTheResponse(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table T (n integer, s varchar)")
	s.fill("T", 0, 20000, "1")
	s.fill("T", 0, 1, "one")
	for _, format := range []string{"json", "jsonl", "csv", "table"} {
		const columns = "select *, 'padding padding padding', "
		whole := s.open("POST /api/query?format="+format, columns+"n from T")
		text, err := io.ReadAll(whole.Body)
		whole.Body.Close()
		if lines := strings.Count(string(text), "\n"); err != nil || lines < 20001 || format == "json" && !json.Valid(text) {
			t.Errorf("%s: %d lines, %v", format, lines, err)
		}

		cut := s.open("POST /api/query?format="+format, columns+"cast(s as integer) from T")
		text, err = io.ReadAll(cut.Body)
		cut.Body.Close()
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		if last := lines[len(lines)-1]; cut.StatusCode != http.StatusOK || err == nil || json.Valid(text) || !strings.HasPrefix(last, `{"error":`) {
			t.Errorf("%s: status %d, %v, after %.200s", format, cut.StatusCode, err, last)
		}
	}
}

func TestWebAutomata(t *testing.T) {
	s := openSite(t, cache.Options{})
	const source = "subscribe f to Flows;\nbehavior { send(f.nbytes); }"
	s.expect(200, "{}", "POST /api/check", source)
	s.expect(200, `{"automata":[]}`, "GET /api/automata", "")
	for _, request := range []string{"POST /api/check", "PUT /api/automata/a"} {
		s.expect(400, `"line":2,"column":17,"message"`, request, strings.Replace(source, "f.nbytes", "nope", 1))
	}
	s.expect(200, `{"name":"a b"}`, "PUT /api/automata/a%20b", source)
	s.expect(200, `"source":"subscribe f to Flows;\nbehavior { send(f.nbytes); }","saved":true`, "GET /api/automata/a%20b", "", asReader)
	s.expect(200, `"automata":[{"name":"a b"`, "GET /api/status", "", asReader)
	s.expect(200, "{}", "DELETE /api/automata/a%20b", "")
	s.expect(404, "no automaton", "DELETE /api/automata/a%20b", "")
	s.expect(404, "no automaton", "GET /api/automata/a%20b", "")
}

func TestWebMetrics(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.run("create table `a\"b\\` (n integer)", "insert into `a\"b\\` values (1), (2)")
	s.expect(200, "", "PUT /api/automata/idle", "subscribe f to Flows; behavior { send(1); }")
	for _, want := range []string{
		"# TYPE hwcache_table_inserted_total counter\n", `hwcache_table_rows{table="a\"b\\"} 2` + "\n",
		`hwcache_automaton_lost_total{automaton="idle"} 0` + "\n", "\nhwcache_storage_failing 0\n",
	} {
		s.expect(200, want, "GET /metrics", "", asReader)
	}
	s.expect(200, "ok\n", "GET /healthz", "", asGuest)
}

func TestWebOriginsAndHosts(t *testing.T) {
	s := openSite(t, cache.Options{})
	for header, status := range map[string]int{
		"Origin: http://" + s.address: 200, "Sec-Fetch-Site: same-origin": 200, "Sec-Fetch-Site: none": 200,
		"Origin: null": 403, "Origin: http://127.0.0.1:1": 403, "Sec-Fetch-Site: same-site": 403, "Sec-Fetch-Site: cross-site": 403,
		"Host: localhost:80": 200, "Host: [::1]:80": 200, "Host: Router.Example.": 200,
		"Host: localhost.example": 403, "Host: 127.0.0.1.example": 403, "Host: a.router.example": 403,
	} {
		s.expect(status, "", "GET /api/status", "", header)
	}
	// A cross-site link may open the dashboard, but DNS rebinding must not.
	header := s.expect(200, "page /devices", "GET /devices", "", asGuest, "Sec-Fetch-Site: cross-site")
	if policy := header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	s.expect(403, "does not go by", "GET /", "", "Host: rebound.example")
}

func TestWebSessions(t *testing.T) {
	s := openSite(t, cache.Options{})
	s.expect(401, "wrong", "POST /api/session", `{"token":""}`, asGuest)
	cookie, err := http.ParseSetCookie(s.expect(200, `{"role":"reader"}`, "POST /api/session", `{"token":"look"}`, asGuest).Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, "look") {
		t.Fatalf("got %v, %v", cookie, err)
	}
	with := func(ticket string) string { return "Cookie: " + cookie.Name + "=" + ticket }
	s.expect(200, `{"role":"reader"}`, "GET /api/session", "", asGuest, with(cookie.Value))
	s.expect(403, "reading token", "POST /api/tables/Sys", `["a"]`, asGuest, with(cookie.Value))

	for _, bad := range []string{"", "9" + cookie.Value, "touch"} {
		s.expect(401, "", "GET /api/session", "", asGuest, with(bad))
	}
	if cleared := s.expect(200, "", "DELETE /api/session", "", asGuest).Get("Set-Cookie"); !strings.Contains(cleared, "Max-Age=0") {
		t.Errorf("signing out sets %q", cleared)
	}
}

func TestWebLimitsABodyOfUnstatedLength(t *testing.T) {
	s := openSite(t, cache.Options{})
	padded := func(size int) string { return fmt.Sprintf("%-*s", size, "show tables") }
	unsized := httptest.NewRequest(http.MethodPost, "http://localhost/api/query", io.MultiReader(strings.NewReader(padded(100<<10))))
	unsized.Header.Set("Authorization", "Bearer look")
	response := httptest.NewRecorder()
	s.server.WebHandler(WebOptions{}).ServeHTTP(response, unsized)
	if response.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("a body of unstated length got %d", response.Code)
	}
}

func TestWebIdleConnectionsLockNobodyOut(t *testing.T) {
	s := openSite(t, cache.Options{})
	events := s.follow("topic=Sys")
	events.expect("start", "")
	var idle []*rawClient
	for range 128 + 1 {
		idle = append(idle, s.connect(must(net.ResolveTCPAddr("tcp", s.address))))
	}
	_ = idle[0].socket.SetReadDeadline(time.Now().Add(backend.AuthTimeout / 2))
	if _, err := idle[0].socket.Read(make([]byte, 1)); err != io.EOF { //nolint:errorlint // Read returns it bare
		t.Errorf("the oldest connection got %v", err)
	}
	idle[1].write([]byte("GET /healthz HTTP/1.0\r\n\r\n"))
	prints(t, strings.HasSuffix(string(must(io.ReadAll(idle[1].socket))), "ok\n"), "true")
	s.run("insert into Sys values ('still here')")
	events.expect("rows", "still here")
}
