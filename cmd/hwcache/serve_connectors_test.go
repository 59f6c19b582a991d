package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testbroker"
)

// awaitAtLeast returns once a select gives at least some number.
func (p *serveProcess) awaitAtLeast(query string, least int64) {
	p.t.Helper()
	for client := p.dial(); p.number(client, query) < least; {
		time.Sleep(2 * time.Millisecond)
	}
}

func TestSourcesCountEachRowOnceThroughKills(t *testing.T) {
	t.Parallel()
	const rounds, each = 4, 3001
	broker, folder := testbroker.New(t), t.TempDir()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader(`[{"n":1},{"n":2}]`))
	}))
	t.Cleanup(web.Close)
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("tables.cql", "create table M (n integer) archived; create table F (n integer) archived; create table U (n integer) archived;"+
		"create persistenttable Saves (n integer primary key)")
	write("hwcache.toml", fmt.Sprintf("script = 'tables.cql'\nmqtt = %q\nmqtt-subscribe = 'M=n'\nfollow = ['F=log']\npoll = 'U=%s'", broker.URL, web.URL))
	flags := []string{"--data", shortTempDir(t), "--config", filepath.Join(folder, "hwcache.toml")}
	server := startServe(t, nil, flags...)
	server.awaitAtLeast("select count(*) from SourcePositions where position like '%subscribed%'", 1)

	for round := range rounds {
		var lines strings.Builder
		for n := range each {
			fmt.Fprintf(&lines, "{\"n\":%d}\n", round*each+n)
		}
		write(fmt.Sprint("next", round), lines.String()+"{bad\n")
		_ = os.Rename(filepath.Join(folder, "log"), filepath.Join(folder, fmt.Sprint("log.", round))) // at first there is none
		server.check(os.Rename(filepath.Join(folder, fmt.Sprint("next", round)), filepath.Join(folder, "log")))
		server.awaitAtLeast("select count(*) from F", int64(round*each+1))
		publisher := broker.Client("mosquitto_pub", "-t", "n", "-l")
		publisher.Stdin = strings.NewReader(lines.String())
		server.check(publisher.Start())
		server.awaitAtLeast("select count(*) from M", int64(round*each+1))
		if round%2 == 0 { // A client's write saves rows whose messages are not yet acknowledged.
			server.exec(server.dial(), fmt.Sprintf("insert into Saves values (%d)", round))
		}
		server.kill()
		server.check(publisher.Wait())
		server = startServe(t, nil, flags...)
	}

	client := server.dial()
	for table, want := range map[string]int64{"M": rounds * each, "F": rounds * each, "U": 2} {
		server.awaitAtLeast("select count(distinct n) from "+table, want)
		if got := server.number(client, "select count(*) from "+table); got != want {
			t.Errorf("%s has %d rows, want %d", table, got, want)
		}
	}
	server.awaitAtLeast("select count(*) from SourceBadRows", rounds)
	status, err := client.Status(server.ctx)
	server.check(err)
	if s := status.Sources; len(s) != 3 || s[0].Rows != rounds*each || s[1].Bad != rounds {
		t.Errorf("the status has %+v", s)
	}
	server.client(0, "", "status").shows("mqtt-subscribe M=n")
	server.terminate()
}
