package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/clients"
)

func readToken(t *testing.T, data, name string) string {
	text, err := os.ReadFile(filepath.Join(data, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

// request sends a request such as "GET /metrics" with one header, requires a status, and returns the response's headers and body.
func (p *serveProcess) request(status int, request, header, body string) (http.Header, string) {
	p.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(p.ctx, method, p.printed["http"]+path, strings.NewReader(body))
	p.check(err)
	r.Host = "localhost" // so that the cookie's name does not change with the port
	if name, value, ok := strings.Cut(header, ": "); ok {
		r.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	p.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	p.check(err)
	if response.StatusCode != status {
		p.t.Errorf("%s: got %d, want %d: %.300s", request, response.StatusCode, status, answer)
	}
	return response.Header, string(answer)
}

func (p *serveProcess) bearer(file string) string {
	return "Authorization: Bearer " + readToken(p.t, p.printed["data"], file)
}

func TestSigningOutOutlastsAKill(t *testing.T) {
	p := startServe(t, nil, "--http", "0")
	signIn := func() string {
		header, _ := p.request(200, "POST /api/session", "", `{"token":"`+readToken(t, p.printed["data"], adminTokenName)+`"}`)
		cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
		return "Cookie: " + cookie
	}
	leaving, staying := signIn(), signIn()
	p.request(200, "DELETE /api/session", leaving, "")
	p.request(401, "GET /api/session", leaving, "")
	p.kill()
	p = startServe(t, nil, "--http", "0", "--data", p.printed["data"])
	p.request(401, "GET /api/session", leaving, "")
	p.request(200, "GET /api/session", staying, "")
}

func TestTheMetricsTokenReadsNothingElse(t *testing.T) {
	p := startServe(t, nil, "--http", "0")
	events, err := p.dial().Subscribe(p.ctx, "select istream(hst) from Urls where hst = 'secret.example'", clients.SubscribeOptions{})
	p.check(err)
	defer events.Close()
	if _, page := p.request(200, "GET /metrics", p.bearer("metrics.token"), ""); strings.Contains(page, "secret") || !strings.Contains(page, "query_bytes{") {
		t.Errorf("the metrics are:\n%s", page)
	}
	for _, path := range []string{"/api/status", "/api/query?cql=select+*+from+Urls", "/api/events?topic=Urls"} {
		p.request(403, "GET "+path, p.bearer("metrics.token"), "")
	}
}
