package web

import "github.com/hwcache/hwcache/rpc/internal/door"

// A route's function answers the request, or returns an error without having begun to.
type route struct {
	pattern string
	needs   door.Role
	action  string   // completes "cannot ..."
	options []string // the parameters that its URL may have
	serve   func(*exchange) error
}

var routes = []route{
	{"GET /healthz", door.Guest, "", nil, (*exchange).health},
	{"POST /api/session", door.Guest, "", nil, (*exchange).signIn},
	{"DELETE /api/session", door.Guest, "", nil, (*exchange).signOut},
	{"GET /api/session", door.Reader, "see a session", nil, (*exchange).session},
	{"GET /metrics", door.Reader, "read metrics", nil, (*exchange).metrics},
	{"GET /api/status", door.Reader, "read the status", nil, (*exchange).status},
	{"GET /api/query", door.Reader, "query", []string{"cql", "format"}, (*exchange).query},
	{"POST /api/query", door.Reader, "query", []string{"cql", "format"}, (*exchange).query},
	{"GET /api/events", door.Reader, "follow events", []string{"topic", "snapshot", "query", "from"}, (*exchange).events},
	{"GET /api/tables", door.Reader, "list tables", nil, (*exchange).tables},
	{"GET /api/tables/{name}", door.Reader, "describe a table", nil, (*exchange).table},
	{"POST /api/tables/{name}", door.Admin, "insert", []string{"upsert"}, (*exchange).insert},
	{"GET /api/automata", door.Reader, "list automata", nil, (*exchange).automata},
	{"GET /api/automata/{name}", door.Reader, "read an automaton", nil, (*exchange).automaton},
	{"PUT /api/automata/{name}", door.Admin, "register", []string{"from_oldest"}, (*exchange).register},
	{"DELETE /api/automata/{name}", door.Admin, "unregister", nil, (*exchange).unregister},
	{"POST /api/check", door.Admin, "compile", nil, (*exchange).check},
}

// Routes returns the method and the path of each route, as in "GET /api/tables/{name}".
func Routes() []string {
	patterns := make([]string, len(routes))
	for i, r := range routes {
		patterns[i] = r.pattern
	}
	return patterns
}
