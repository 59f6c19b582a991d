package web

import "github.com/hwcache/hwcache/rpc/internal/backend"

// A route is one method and path of the API. Its serve function either answers, or
// returns an error before writing anything.
type route struct {
	pattern string
	needs   backend.Role
	action  string   // completes "cannot ..."
	options []string // the parameters that its URL may have
	serve   func(*exchange) error
}

var routes = []route{
	{"GET /healthz", backend.Guest, "", nil, (*exchange).health},
	{"POST /api/session", backend.Guest, "", nil, (*exchange).signIn},
	{"DELETE /api/session", backend.Guest, "", nil, (*exchange).signOut},
	{"GET /api/session", backend.Reader, "see a session", nil, (*exchange).session},
	{"GET /metrics", backend.Monitor, "read metrics", nil, (*exchange).metrics},
	{"GET /api/status", backend.Reader, "read the status", nil, (*exchange).status},
	{"GET /api/query", backend.Reader, "query", []string{"cql", "format"}, (*exchange).query},
	{"POST /api/query", backend.Reader, "query", []string{"cql", "format"}, (*exchange).query},
	{"GET /api/events", backend.Reader, "follow events", []string{"topic", "snapshot", "changes", "query", "from"}, (*exchange).events},
	{"GET /api/tables", backend.Reader, "list tables", nil, (*exchange).tables},
	{"GET /api/tables/{name}", backend.Reader, "describe a table", nil, (*exchange).table},
	{"POST /api/tables/{name}", backend.Admin, "insert", []string{"upsert"}, (*exchange).insert},
	{"GET /api/automata", backend.Reader, "list automata", nil, (*exchange).automata},
	{"GET /api/automata/{name}", backend.Reader, "read an automaton", nil, (*exchange).automaton},
	{"PUT /api/automata/{name}", backend.Admin, "register", []string{"from_oldest"}, (*exchange).register},
	{"DELETE /api/automata/{name}", backend.Admin, "unregister", nil, (*exchange).unregister},
	{"POST /api/check", backend.Admin, "compile", nil, (*exchange).check},
}

// Routes returns the method and the path of each route, as in "GET /api/tables/{name}".
func Routes() []string { return patternsOf(routes) }

func patternsOf(routes []route) []string {
	patterns := make([]string, len(routes))
	for i, r := range routes {
		patterns[i] = r.pattern
	}
	return patterns
}
