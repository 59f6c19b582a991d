package rpc

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/msgrpc"
	"github.com/hwcache/hwcache/rpc/internal/web"
)

// TestAccess checks every permission. Each request is valid, so it must succeed with the role
// that it needs. With a lower role it must be denied and change nothing.
func TestAccess(t *testing.T) {
	prints(t, slices.Sorted(maps.Keys(methodAccess)), fmt.Sprint(msgrpc.Methods()))
	prints(t, slices.Sorted(maps.Keys(routeAccess)), fmt.Sprint(slices.Sorted(slices.Values(web.Routes()))))
	for name, who := range rpcCallers {
		t.Run("RPC, "+name, who.tryEverything)
	}
	for name, who := range webCallers {
		t.Run("HTTP, "+name, who.tryEverything)
	}
	t.Run("SRPC", tryEverythingOverSRPC)
	t.Run("PostgreSQL", tryEverythingOverPostgres)
}

// wideSelect has a result of more than one chunk.
var wideSelect = "select '" + strings.Repeat("x", 4<<10) + "' from T a, T b, T c, T d"

var methodAccess = map[string]struct {
	needs  backend.Role
	first  []any // a call that opens handle 1
	params []any
}{
	"auth":         {backend.Guest, nil, []any{"look"}},
	"prove":        {backend.Roles, nil, []any{"00"}}, // It needs TLS, so tls_test.go has it.
	"ping":         {backend.Reader, nil, nil},
	"exec":         {backend.Reader, nil, []any{"select * from P"}},
	"query":        {backend.Reader, nil, []any{"select * from P"}},
	"fetch":        {backend.Reader, []any{"query", wideSelect}, []any{1}},
	"prepare":      {backend.Reader, nil, []any{"drop table P"}},
	"close":        {backend.Reader, nil, []any{1}},
	"cancel":       {backend.Reader, nil, []any{1}},
	"subscribe":    {backend.Reader, nil, []any{"echo"}},
	"table":        {backend.Reader, nil, []any{"P"}},
	"status":       {backend.Reader, nil, nil},
	"create":       {backend.Admin, nil, []any{object{"name": "N", "columns": []any{object{"name": "n", "type": "integer"}}}}},
	"insert":       {backend.Admin, nil, []any{"P", [][]any{{"b", 1}}}},
	"upsert":       {backend.Admin, nil, []any{"P", [][]any{{"a", 2}}}},
	"drain":        {backend.Admin, nil, nil},
	"register":     {backend.Admin, nil, []any{echoNumbers}},
	"unregister":   {backend.Admin, nil, []any{"echo"}},
	"backup":       {backend.Admin, nil, nil}, // The test supplies the path.
	"feed":         {backend.Admin, nil, nil},
	"feed.insert":  {backend.Admin, []any{"feed"}, []any{1, "P", [][]any{{"b", 1}}}},
	"feed.advance": {backend.Admin, []any{"feed"}, []any{1, 1}},
	"feed.wants":   {backend.Admin, []any{"feed"}, []any{1, "T"}},
}

var routeAccess = map[string]struct {
	needs             backend.Role
	name, query, body string
}{
	"GET /healthz":                {needs: backend.Guest},
	"POST /api/session":           {needs: backend.Guest, body: `{"token":"look"}`},
	"DELETE /api/session":         {needs: backend.Guest},
	"GET /api/session":            {needs: backend.Reader},
	"GET /metrics":                {needs: backend.Monitor},
	"GET /api/status":             {needs: backend.Reader},
	"GET /api/query":              {needs: backend.Reader, query: "?cql=select+*+from+P"},
	"POST /api/query":             {needs: backend.Reader, body: "select * from P"},
	"GET /api/events":             {needs: backend.Reader, query: "?topic=echo&snapshot=P&query=select+istream(n)+from+T"},
	"GET /api/tables":             {needs: backend.Reader},
	"GET /api/tables/{name}":      {needs: backend.Reader, name: "P"},
	"GET /api/automata":           {needs: backend.Reader},
	"GET /api/automata/{name}":    {needs: backend.Reader, name: "echo"},
	"POST /api/tables/{name}":     {needs: backend.Admin, name: "P", body: `["b",1]`},
	"PUT /api/automata/{name}":    {needs: backend.Admin, name: "other", body: echoNumbers},
	"DELETE /api/automata/{name}": {needs: backend.Admin, name: "echo"},
	"POST /api/check":             {needs: backend.Admin, body: echoNumbers},
}

// statementAccess covers every kind of statement except register, which only SRPC runs.
var statementAccess = map[string]backend.Role{
	"select * from P":                                backend.Reader,
	"show tables":                                    backend.Reader,
	"explain select * from P":                        backend.Reader,
	"insert into P values ('b', 1)":                  backend.Admin,
	"insert into P select s, 1.0 from T where n = 1": backend.Admin,
	"update P set r = 2.0":                           backend.Admin,
	"delete from P":                                  backend.Admin,
	"create table N (n integer)":                     backend.Admin,
	"create stream S as select istream(n) from T":    backend.Admin,
	"alter table T capacity 1 MiB":                   backend.Admin,
	"drop table P":                                   backend.Admin,
	"unregister echo":                                backend.Admin,
}

// attempt runs try against a populated server. If role is lower than needs, the server's contents must not change.
func attempt(t *testing.T, name string, options cache.Options, role, needs backend.Role, try func(f *fixture, allowed bool)) {
	t.Run(name, func(t *testing.T) {
		f := newFixtureWithoutListeners(t, options, tokens)
		before := f.populate()
		try(f, role >= needs)
		if role < backend.Admin || needs < backend.Admin {
			prints(t, f.contents(), before)
		}
	})
}

// An rpcCaller is one way of connecting to the RPC listener, with the role that results.
type rpcCaller struct {
	role           backend.Role
	network, token string
}

var rpcCallers = map[string]rpcCaller{
	"no token":        {backend.Guest, "tcp", ""},
	"read token":      {backend.Reader, "tcp", "look"},
	"admin token":     {backend.Admin, "tcp", "touch"},
	"Unix socket":     {backend.Admin, "unix", ""},
	"abstract socket": {backend.Guest, "abstract", ""},
}

func (c rpcCaller) connect(f *fixture) *rawClient {
	network, address := c.network, "127.0.0.1:0"
	if network != "tcp" {
		folder := must(os.MkdirTemp("/tmp", "rpc"))
		f.t.Cleanup(func() { os.RemoveAll(folder) })
		network, address = "unix", filepath.Join(folder, "s")
	}
	if c.network == "abstract" {
		address = "@" + address
	}
	v := f.connect(f.serve(must(net.Listen(network, address))))
	if c.token != "" {
		v.call("auth", c.token)
	}
	return v
}

func (c rpcCaller) tryEverything(t *testing.T) {
	if c.network == "abstract" && runtime.GOOS != "linux" {
		t.Skip("only Linux has abstract sockets")
	}
	try := func(v *rawClient, allowed bool, method string, params ...any) {
		if allowed {
			v.call(method, params...)
			return
		}
		v.refused("denied: ", method, params...)
		if c.role == backend.Guest {
			v.expectClosing("denied: ")
		}
	}
	for name, method := range methodAccess {
		if method.needs == backend.Roles {
			continue
		}
		var options cache.Options
		if name == "backup" {
			options.Dir, method.params = t.TempDir(), []any{filepath.Join(t.TempDir(), "copy")}
		}
		attempt(t, name, options, c.role, method.needs, func(f *fixture, allowed bool) {
			v := c.connect(f)
			if allowed && method.first != nil {
				v.call(method.first[0].(string), method.first[1:]...)
			}
			try(v, allowed, name, method.params...)
		})
	}
	for cql, needs := range statementAccess {
		for _, method := range []string{"exec", "query"} {
			attempt(t, method+" "+cql, cache.Options{}, c.role, needs, func(f *fixture, allowed bool) { try(c.connect(f), allowed, method, cql) })
		}
		if c.role == backend.Guest {
			continue
		}
		attempt(t, "prepared "+cql, cache.Options{}, c.role, needs, func(f *fixture, allowed bool) {
			v := c.connect(f)
			refusal := "only a continuous select"
			if !allowed {
				refusal = "a reading token cannot"
			}
			v.refused(refusal, "subscribe", cql)
			try(v, allowed, "exec", v.call("prepare", cql)["statement"])
		})
	}
}

// A webCaller authenticates with a token, or with the session cookie issued for the token.
type webCaller struct {
	role   backend.Role
	token  string
	cookie bool
}

var webCallers = map[string]webCaller{
	"no token":        {backend.Guest, "", false},
	"wrong token":     {backend.Guest, "touc", false},
	"metrics token":   {backend.Monitor, "count", false},
	"read token":      {backend.Reader, "look", false},
	"reader's cookie": {backend.Reader, "look", true},
	"admin token":     {backend.Admin, "touch", false},
	"admin's cookie":  {backend.Admin, "touch", true},
}

// expect sends a request, and reads only its status.
func (c webCaller) expect(s *site, status int, request, body string, headers ...string) {
	s.t.Helper()
	switch {
	case c.cookie:
		cookie, _, _ := strings.Cut(s.expect(200, "", "POST /api/session", `{"token":"`+c.token+`"}`, asGuest).Get("Set-Cookie"), ";")
		headers = append(headers, asGuest, "Cookie: "+cookie)
	case c.token == "":
		headers = append(headers, asGuest)
	default:
		headers = append(headers, "Authorization: Bearer "+c.token)
	}
	response := s.open(request, body, headers...)
	response.Body.Close()
	if response.StatusCode != status {
		s.t.Errorf("%s %q: got %d, want %d", request, headers, response.StatusCode, status)
	}
}

func (c webCaller) tryEverything(t *testing.T) {
	// status returns the expected HTTP status: given if the request is allowed, and a denial otherwise.
	status := func(allowed bool, given int) int {
		if allowed {
			return given
		}
		return [...]int{backend.Guest: http.StatusUnauthorized, backend.Monitor: http.StatusForbidden, backend.Reader: http.StatusForbidden}[c.role]
	}
	for pattern, route := range routeAccess {
		attempt(t, pattern, cache.Options{}, c.role, route.needs, func(f *fixture, allowed bool) {
			s, request := f.openSite(nil), strings.Replace(pattern, "{name}", route.name, 1)+route.query
			c.expect(s, http.StatusForbidden, request, route.body, "Origin: http://elsewhere.example")
			c.expect(s, http.StatusForbidden, request, route.body, "Host: rebound.example")
			c.expect(s, status(allowed, http.StatusOK), request, route.body)
		})
	}
	for cql, needs := range statementAccess {
		attempt(t, cql, cache.Options{}, c.role, needs, func(f *fixture, allowed bool) {
			s, byGet := f.openSite(nil), http.StatusOK
			if needs == backend.Admin {
				byGet = http.StatusMethodNotAllowed
			}
			c.expect(s, status(allowed, byGet), "GET /api/query?cql="+url.QueryEscape(cql), "")
			c.expect(s, status(allowed, http.StatusBadRequest), "GET /api/events?query="+url.QueryEscape(cql), "")
			c.expect(s, status(allowed, http.StatusOK), "POST /api/query", cql)
		})
	}
}

// tryEverythingOverSRPC uses no token, because SRPC has none. The main port grants
// the admin role, and a snapshot's port the reader role.
func tryEverythingOverSRPC(t *testing.T) {
	for cql, needs := range statementAccess {
		for port, role := range []backend.Role{backend.Admin, backend.Reader} {
			attempt(t, fmt.Sprint("port +", port, " ", cql), cache.Options{}, role, needs, func(f *fixture, allowed bool) {
				address := f.openSRPC()
				dialHWDB(f.t, address, "Handler", 0).expect("SNAPSHOT:\n", "0|Snapshot success~|0|0|\n\x00")
				reply := dialHWDB(f.t, netip.AddrPortFrom(address.Addr(), address.Port()+uint16(port)), "Handler", 0).call("SQL:" + cql)
				if strings.HasPrefix(reply, "0<|>") != allowed || strings.Contains(reply, "read-only") == allowed {
					f.t.Errorf("got %q", reply)
				}
			})
		}
	}
}

func TestOnlyTheRightTokenGivesARole(t *testing.T) {
	f := newFixture(t, cache.Options{})
	for _, token := range []string{"", "touc", "touch ", "LOOK"} {
		v := f.connect(f.remote)
		v.refused("denied: the token is wrong", "auth", token)
		v.expectClosing("the token is wrong")
	}
	f.connect(f.remote).refused("denied: the token for metrics cannot", "auth", "count")
	f.openSite(nil).expect(http.StatusForbidden, "cannot sign in", "POST /api/session", `{"token":"count"}`, asGuest)
	prints(t, f.connectAsReader().call("auth", "touch")["role"], "reader")

	tokenless := newFixtureWithoutListeners(t, cache.Options{}, Options{})
	tokenless.connect(tokenless.serve(must(net.Listen("tcp", "127.0.0.1:0")))).refused("denied", "auth", "")
	tokenless.openSite(nil).expect(http.StatusUnauthorized, "", "GET /api/status", "", "Authorization: Bearer")
}
