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
	"github.com/hwcache/hwcache/rpc/internal/door"
	"github.com/hwcache/hwcache/rpc/internal/msgrpc"
	"github.com/hwcache/hwcache/rpc/internal/web"
)

// TestAccess is the whole of who may do what. Each request is a good one, so it must
// succeed in the role that it needs, and below that be denied and change nothing.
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
}

// wideSelect has a result of more than one chunk.
var wideSelect = "select '" + strings.Repeat("x", 4<<10) + "' from T a, T b, T c, T d"

var methodAccess = map[string]struct {
	needs  door.Role
	first  []any // a call that opens handle 1
	params []any
}{
	"auth":         {door.Guest, nil, []any{"look"}},
	"ping":         {door.Reader, nil, nil},
	"exec":         {door.Reader, nil, []any{"select * from P"}},
	"query":        {door.Reader, nil, []any{"select * from P"}},
	"fetch":        {door.Reader, []any{"query", wideSelect}, []any{1}},
	"prepare":      {door.Reader, nil, []any{"drop table P"}},
	"close":        {door.Reader, nil, []any{1}},
	"cancel":       {door.Reader, nil, []any{1}},
	"subscribe":    {door.Reader, nil, []any{"echo"}},
	"table":        {door.Reader, nil, []any{"P"}},
	"status":       {door.Reader, nil, nil},
	"create":       {door.Admin, nil, []any{object{"name": "N", "columns": []any{object{"name": "n", "type": "integer"}}}}},
	"insert":       {door.Admin, nil, []any{"P", [][]any{{"b", 1}}}},
	"upsert":       {door.Admin, nil, []any{"P", [][]any{{"a", 2}}}},
	"drain":        {door.Admin, nil, nil},
	"register":     {door.Admin, nil, []any{echoNumbers}},
	"unregister":   {door.Admin, nil, []any{"echo"}},
	"backup":       {door.Admin, nil, nil}, // its path is the test's to give
	"feed":         {door.Admin, nil, nil},
	"feed.insert":  {door.Admin, []any{"feed"}, []any{1, "P", [][]any{{"b", 1}}}},
	"feed.advance": {door.Admin, []any{"feed"}, []any{1, 1}},
	"feed.wants":   {door.Admin, []any{"feed"}, []any{1, "T"}},
}

var routeAccess = map[string]struct {
	needs             door.Role
	name, query, body string
}{
	"GET /healthz":                {needs: door.Guest},
	"POST /api/session":           {needs: door.Guest, body: `{"token":"look"}`},
	"DELETE /api/session":         {needs: door.Guest},
	"GET /api/session":            {needs: door.Reader},
	"GET /metrics":                {needs: door.Reader},
	"GET /api/status":             {needs: door.Reader},
	"GET /api/query":              {needs: door.Reader, query: "?cql=select+*+from+P"},
	"POST /api/query":             {needs: door.Reader, body: "select * from P"},
	"GET /api/events":             {needs: door.Reader, query: "?topic=echo&snapshot=P&query=select+istream(n)+from+T"},
	"GET /api/tables":             {needs: door.Reader},
	"GET /api/tables/{name}":      {needs: door.Reader, name: "P"},
	"GET /api/automata":           {needs: door.Reader},
	"GET /api/automata/{name}":    {needs: door.Reader, name: "echo"},
	"POST /api/tables/{name}":     {needs: door.Admin, name: "P", body: `["b",1]`},
	"PUT /api/automata/{name}":    {needs: door.Admin, name: "other", body: echoNumbers},
	"DELETE /api/automata/{name}": {needs: door.Admin, name: "echo"},
	"POST /api/check":             {needs: door.Admin, body: echoNumbers},
}

// statementAccess has every kind of statement but register, which only SRPC runs.
var statementAccess = map[string]door.Role{
	"select * from P":                                door.Reader,
	"show tables":                                    door.Reader,
	"explain select * from P":                        door.Reader,
	"insert into P values ('b', 1)":                  door.Admin,
	"insert into P select s, 1.0 from T where n = 1": door.Admin,
	"update P set r = 2.0":                           door.Admin,
	"delete from P":                                  door.Admin,
	"create table N (n integer)":                     door.Admin,
	"create stream S as select istream(n) from T":    door.Admin,
	"alter table T capacity 1 MiB":                   door.Admin,
	"drop table P":                                   door.Admin,
	"unregister echo":                                door.Admin,
}

// attempt gives try a furnished server. If the role is less than needed, nothing in it may change.
func attempt(t *testing.T, name string, options cache.Options, role, needs door.Role, try func(f *fixture, allowed bool)) {
	t.Run(name, func(t *testing.T) {
		f := newClosedFixture(t, options, tokens)
		before := f.furnish()
		if try(f, role >= needs); role < door.Admin || needs < door.Admin {
			prints(t, f.contents(), before)
		}
	})
}

// An rpcCaller reaches the door in one way, and so has a role.
type rpcCaller struct {
	role           door.Role
	network, token string
}

var rpcCallers = map[string]rpcCaller{
	"no token":        {door.Guest, "tcp", ""},
	"read token":      {door.Reader, "tcp", "look"},
	"admin token":     {door.Admin, "tcp", "touch"},
	"Unix socket":     {door.Admin, "unix", ""},
	"abstract socket": {door.Guest, "abstract", ""},
}

func (c rpcCaller) visit(f *fixture) *visitor {
	network, address := c.network, "127.0.0.1:0"
	if network != "tcp" {
		folder := must(os.MkdirTemp("/tmp", "door"))
		f.t.Cleanup(func() { os.RemoveAll(folder) })
		network, address = "unix", filepath.Join(folder, "s")
	}
	if c.network == "abstract" {
		address = "@" + address
	}
	v := f.visit(f.serve(must(net.Listen(network, address))))
	if c.token != "" {
		v.call("auth", c.token)
	}
	return v
}

func (c rpcCaller) tryEverything(t *testing.T) {
	if c.network == "abstract" && runtime.GOOS != "linux" {
		t.Skip("only Linux has abstract sockets")
	}
	try := func(v *visitor, allowed bool, method string, params ...any) {
		if allowed {
			v.call(method, params...)
		} else if v.refused("denied: ", method, params...); c.role == door.Guest {
			v.shownOut("denied: ")
		}
	}
	for name, method := range methodAccess {
		var options cache.Options
		if name == "backup" {
			options.Dir, method.params = t.TempDir(), []any{filepath.Join(t.TempDir(), "copy")}
		}
		attempt(t, name, options, c.role, method.needs, func(f *fixture, allowed bool) {
			v := c.visit(f)
			if allowed && method.first != nil {
				v.call(method.first[0].(string), method.first[1:]...)
			}
			try(v, allowed, name, method.params...)
		})
	}
	for cql, needs := range statementAccess {
		for _, method := range []string{"exec", "query"} {
			attempt(t, method+" "+cql, cache.Options{}, c.role, needs, func(f *fixture, allowed bool) { try(c.visit(f), allowed, method, cql) })
		}
		if c.role == door.Guest {
			continue
		}
		attempt(t, "prepared "+cql, cache.Options{}, c.role, needs, func(f *fixture, allowed bool) {
			v := c.visit(f)
			v.refused("only a continuous select", "subscribe", cql)
			try(v, allowed, "exec", v.call("prepare", cql)["statement"])
		})
	}
}

// A webCaller shows a token, or the cookie that it gets for it.
type webCaller struct {
	role   door.Role
	token  string
	cookie bool
}

var webCallers = map[string]webCaller{
	"no token":        {door.Guest, "", false},
	"wrong token":     {door.Guest, "touc", false},
	"read token":      {door.Reader, "look", false},
	"reader's cookie": {door.Reader, "look", true},
	"admin token":     {door.Admin, "touch", false},
	"admin's cookie":  {door.Admin, "touch", true},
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
	if response.Body.Close(); response.StatusCode != status {
		s.t.Errorf("%s %q: got %d, want %d", request, headers, response.StatusCode, status)
	}
}

func (c webCaller) tryEverything(t *testing.T) {
	// status is that of a request which, if it is allowed, gets the given one.
	status := func(allowed bool, given int) int {
		if allowed {
			return given
		}
		return [...]int{door.Guest: http.StatusUnauthorized, door.Reader: http.StatusForbidden}[c.role]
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
			if needs == door.Admin {
				byGet = http.StatusMethodNotAllowed
			}
			c.expect(s, status(allowed, byGet), "GET /api/query?cql="+url.QueryEscape(cql), "")
			c.expect(s, status(allowed, http.StatusBadRequest), "GET /api/events?query="+url.QueryEscape(cql), "")
			c.expect(s, status(allowed, http.StatusOK), "POST /api/query", cql)
		})
	}
}

// tryEverythingOverSRPC shows no token. The first port administers, and that of a snapshot only reads.
func tryEverythingOverSRPC(t *testing.T) {
	for cql, needs := range statementAccess {
		for port, role := range []door.Role{door.Admin, door.Reader} {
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
		v := f.visit(f.remote)
		v.refused("denied: the token is wrong", "auth", token)
		v.shownOut("the token is wrong")
	}
	prints(t, f.visitAsReader().call("auth", "touch")["role"], "reader")

	tokenless := newClosedFixture(t, cache.Options{}, Options{})
	tokenless.visit(tokenless.serve(must(net.Listen("tcp", "127.0.0.1:0")))).refused("denied", "auth", "")
	tokenless.openSite(nil).expect(http.StatusUnauthorized, "", "GET /api/status", "", "Authorization: Bearer")
}
