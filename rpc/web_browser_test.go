package rpc

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// ownScript signs in, inserts a row, waits for its event, and navigates to another origin.
const ownScript = `
await fetch("/api/session", {method: "POST", body: '{"token": "touch"}'});
const events = new EventSource("/api/events?topic=T");
const next = name => new Promise(resolve => events.addEventListener(name, resolve));
await next("start");
const rows = next("rows");
await fetch("/api/tables/T", {method: "POST", body: "[[1]]"});
const seen = JSON.parse((await rows).data).rows[0].n;
location = %q + "?" + new URLSearchParams({seen, cookie: document.cookie, inline: "ran" in window});`

// otherPage is on another port of the same host, so the browser sends the cookie with its request.
const otherPage = `<script type="module">
await fetch("http://%s/api/tables/T", {method: "POST", body: "[[2]]", mode: "no-cors", credentials: "include"}).catch(() => {});
await fetch("/report", {method: "POST", body: location.search});
</script>`

func TestWebInChromium(t *testing.T) {
	chromium, reports := testenv.Program(t, "chromium"), make(chan string, 1)
	own, other := http.NewServeMux(), http.NewServeMux()
	elsewhere := httptest.NewServer(other)
	defer elsewhere.Close()
	s := newFixture(t, cache.Options{}).openSite(own)
	s.run("create table T (n integer)")
	serve := func(mux *http.ServeMux, path, contentType, text string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, text)
		})
	}
	serve(own, "/own/", "text/html", `<script>ran = true</script><script type="module" src="own.js"></script>`)
	serve(own, "/own/own.js", "text/javascript", fmt.Sprintf(ownScript, elsewhere.URL))
	serve(other, "/", "text/html", fmt.Sprintf(otherPage, s.address))
	other.HandleFunc("/report", func(_ http.ResponseWriter, r *http.Request) { reports <- string(must(io.ReadAll(r.Body))) })

	profile := must(os.MkdirTemp("", "chromium")) // not TempDir, which fails if a dying process still writes there
	defer os.RemoveAll(profile)
	browser := exec.Command(chromium, "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-port=0", "--user-data-dir="+profile, "http://"+s.address+"/own/")
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		_ = browser.Wait()
	}()
	select {
	case report := <-reports:
		if report != "?seen=1&cookie=&inline=false" {
			t.Errorf("the page reports %s", report)
		}
	case <-time.After(2 * time.Minute):
		t.Fatal("the page reports nothing")
	}
	s.expect(200, "[\n"+`{"n":1}]`, "POST /api/query", "select n from T")
}
