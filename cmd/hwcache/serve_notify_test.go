package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestServePostsEachAlertOnceThoughItIsKilled(t *testing.T) {
	t.Parallel()
	posted, answers := make(chan string), make(chan int)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case posted <- r.Header.Get("Authorization") + string(body):
			w.WriteHeader(<-answers)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(hook.Close)
	data, tokenFile := shortTempDir(t), filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(tokenFile, []byte("\ufeffhunter2\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var server *serveProcess
	start := func() {
		server = startServe(t, []string{"HWCACHE_WEBHOOK=" + hook.URL + "/hunter2"}, "--data", data, "--household", "--webhook-token-file", tokenFile)
	}
	expect := func(id string, status int) {
		t.Helper()
		select {
		case got := <-posted:
			if status != http.StatusOK {
				server.kill()
			}
			if answers <- status; !strings.HasPrefix(got, `Bearer hunter2{"id":"`) || !strings.Contains(got, `"alert":`+id+",") {
				t.Fatalf("got %s, want the alert %s", got, id)
			}
		case <-server.ctx.Done():
			t.Fatalf("the alert %s did not come:\n%s", id, server.log())
		}
	}

	start()
	server.exec(server.dial(), "insert into Leases values ('02:00:00:00:00:0a', '192.168.1.10', 'tablet', 'add')")
	expect("1", http.StatusServiceUnavailable)
	start()
	expect("1", http.StatusOK)
	server.terminate()
	start()
	server.exec(server.dial(), "insert into Leases values ('02:00:00:00:00:0b', '192.168.1.11', 'tablet', 'add')")
	expect("2", http.StatusOK)
	server.terminate()
	if server.printed["alerts"] != hook.URL || strings.Contains(server.log(), "hunter2") {
		t.Errorf("it printed %q, and logged:\n%s", server.printed, server.log())
	}
}

func TestServeRefusesANotifierThatCannotWork(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"there is nothing to send":     {"--webhook", "http://127.0.0.1:1/hunter2"},
		"--webhook: expected a URL":    {"--webhook", "hunter2"},
		"--mqtt: expected a URL":       {"--mqtt", "tcp://me:hunter2@127.0.0.1:1"},
		"needs --webhook or --mqtt":    {"--notify-sends", "x"},
		"must hold one line of UTF-8 ": {"--mqtt", "mqtt://me@127.0.0.1:1", "--mqtt-password-file", os.DevNull},
	} {
		printed, err := serveCommand(t, nil, args...).CombinedOutput()
		if err == nil || !strings.Contains(string(printed), want) || strings.Contains(string(printed), "hunter2") {
			t.Errorf("%q: %v, want %q in:\n%s", args, err, want, printed)
		}
	}
}

func TestServeCountsTheSendsThatAKillMayHaveLost(t *testing.T) {
	t.Parallel()
	hook := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(hook.Close)
	flags := []string{"--data", shortTempDir(t), "--webhook", hook.URL, "--notify-sends", "echo"}
	startServe(t, nil, flags...).terminate() // A clean stop does not count as a gap.
	startServe(t, nil, flags...).kill()
	server := startServe(t, nil, flags...)
	if gaps := server.number(server.dial(), "select gaps from Notifiers"); gaps != 1 || !strings.Contains(server.log(), "cut short") {
		t.Errorf("it counted %d gaps, and logged:\n%s", gaps, server.log())
	}
}

func TestATestAlertSaysWhoTookIt(t *testing.T) {
	t.Parallel()
	services := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/services/") {
			http.Error(w, "no_service at "+r.URL.Path, http.StatusNotFound)
		}
	}))
	t.Cleanup(services.Close)
	p := startServe(t, []string{"HWCACHE_SLACK=" + services.URL + "/services/hunter2"}, "--household", "--http", "0", "--ntfy", services.URL+"/hunter2")
	outcome := p.client(1, "", "alert", "test")
	outcome.says("--ntfy: " + services.URL + " took the test.")
	outcome.says("--slack: " + services.URL + " did not take the test: the webhook answered 404 Not Found: no_service\n")

	_, tested := p.ask("admin", "POST notifiers/test")
	_, listed := p.ask("read", "GET notifiers")
	if want := `{"name":"ntfy","to":"` + services.URL + `","error":""}`; !strings.Contains(tested, want) || !strings.Contains(listed, `"name":"slack"`) {
		t.Errorf("the routes answered %s and %s", tested, listed)
	}
	if status, _ := p.ask("read", "POST notifiers/test"); status != http.StatusForbidden {
		t.Errorf("a reader's test got %d", status)
	}
	if strings.Contains(tested+listed+p.log()+fmt.Sprint(p.printed), "hunter2") {
		t.Errorf("a secret shows in %s, %s, %s or %s", tested, listed, p.log(), p.printed)
	}
	startServe(t, nil).client(1, "", "alert", "test").says("the server sends alerts nowhere")
}
