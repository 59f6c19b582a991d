package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// awaitLog polls until the log has some text.
func (p *serveProcess) awaitLog(text string) {
	p.t.Helper()
	for !strings.Contains(p.log(), text) {
		p.check(p.ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
}

func TestFaultsPutNoRowsInTheLog(t *testing.T) {
	const site = "secret.example"
	p := startServe(t, nil, "--log-level", "debug")
	client := p.dial()
	p.exec(client, "create table Visits (site varchar)", "create persistenttable Seen (site varchar primary key)",
		"insert into Seen values ('"+site+"')", "create stream Named as select istream(cast(site as integer) as n) from Visits")
	const faulty = "subscribe v to Visits; behavior { send(toInt(v.site)); }"
	p.save(client, "saved", faulty)
	unsaved, err := client.Register(p.ctx, clients.AutomatonSpec{Name: "unsaved", Source: faulty})
	p.check(err)
	defer unsaved.Close()
	p.exec(client, "insert into Visits values ('"+site+"')")

	socket, err := net.Dial("unix", p.printed["socket"])
	p.check(err)
	defer socket.Close()
	_, err = socket.Write(wire.Append(nil, []any{2, "exec", []any{"insert into Seen select site from Visits"}}))
	p.check(err)

	for _, line := range []string{"automaton=saved faults=1 error=\"saved.gapl:1:", "automaton=unsaved", "query=Named", "cut off a client"} {
		p.awaitLog(line)
	}
	if strings.Contains(p.log(), "secret") {
		t.Errorf("the log names the site:\n%s", p.log())
	}
	if status := p.client(0, "", "status", "--format", "jsonl").stdout; strings.Count(status, site) < 4 {
		t.Errorf("the status should have each of the four causes:\n%s", status)
	}
}

// hostileName would set a terminal's title, clear its screen in two ways, and overwrite its line.
const hostileName = "tv\x1b]0;title\x07\x1b[2J\u009b2J\x7f\rfake"

func requireNoControls(t *testing.T, what, text string) {
	t.Helper()
	if strings.ContainsAny(text, "\x1b\x07\u009b\x7f\r") || !strings.Contains(text, "fake") {
		t.Errorf("%s: %q", what, text)
	}
}

func TestAHostNameCannotDriveATerminal(t *testing.T) {
	p := startServe(t, nil, "--household", "--http", "0")
	client := p.dial()
	_, err := client.Exec(p.ctx, "insert into Leases values ('02:00:00:00:00:01', '192.168.1.20', ?, 'add')", tuple.StringValue(hostileName))
	p.check(errors.Join(err, client.Drain(p.ctx)))
	p.save(client, "echo", "subscribe e to UserEvents; behavior { send(e.logdata); } # "+strings.ReplaceAll(hostileName, "\r", ""))
	_, err = client.Exec(p.ctx, "insert into UserEvents values ('a', 'b', ?)", tuple.StringValue(hostileName))
	p.check(err)
	for _, format := range []string{"table", "csv", "jsonl"} {
		for _, command := range [][]string{{"device", "list"}, {"query", "select * from Leases"}, {"watch", "--from-oldest", "-n1", "echo"}} {
			requireNoControls(t, fmt.Sprint(command, format), p.client(0, "", append(command, "--format", format)...).stdout)
		}
		_, body := p.request(200, "POST /api/query?format="+format, p.bearer(readTokenName), "select * from Leases")
		requireNoControls(t, "HTTP "+format, body)
	}
	_, body := p.request(200, "GET /api/automata/echo", p.bearer(readTokenName), "")
	requireNoControls(t, "an automaton over HTTP", body)
	requireNoControls(t, "status", p.client(0, "", "status", "--format", "jsonl").stdout)
	requireNoControls(t, "an error", p.client(1, "", "insert", "Leases", hostileName).stderr)
}

func TestPrintCannotForgeALogLine(t *testing.T) {
	const forged = `{"level":"ERROR","msg":"forged"}`
	p := startServe(t, nil, "--log-format", "json", "--log-level", "error")
	client := p.dial()
	p.save(client, "talk", "subscribe e to UserEvents; behavior { print(e.logdata); }")
	for _, text := range []string{forged, "a\tb\n" + forged, hostileName} {
		_, err := client.Exec(p.ctx, "insert into UserEvents values ('a', 'b', ?)", tuple.StringValue(text))
		p.check(err)
	}
	p.terminate()
	requireNoControls(t, "the log", p.log())
	var got []string
	for line := range strings.Lines(p.log()) {
		var record struct{ Msg, Text string }
		p.check(json.Unmarshal([]byte(line), &record))
		got = append(got, record.Msg+" "+record.Text)
	}
	if len(got) != 3 || got[0] != "print "+forged || got[1] != "print a\tb\\n"+forged {
		t.Errorf("the log has %q", got)
	}
}

func TestAGzippedInsertIsRefusedInLittleMemory(t *testing.T) {
	p := startServe(t, nil, "--http", "0")
	p.exec(p.dial(), "create table T (n integer)")
	pack := func(text string) string {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err := packer.Write([]byte(text))
		p.check(errors.Join(err, packer.Close()))
		return packed.String()
	}
	for line, limit := range map[string]string{"1\n": "the limit is 67108864", "\n\n": "the limit is 268435456"} {
		gibibyte := pack("n\n"+strings.Repeat("1\n", 200)) + strings.Repeat(pack(strings.Repeat(line, 1<<19)), 1<<10)
		if _, answer := p.request(413, "POST /api/tables/T", p.bearer(adminTokenName), gibibyte); !strings.Contains(answer, limit) {
			t.Errorf("%q: %s", line, answer)
		}
		_, page := p.request(200, "GET /metrics", p.bearer("metrics.token"), "")
		_, value, _ := strings.Cut(page, "\nhwcache_memory_bytes ")
		if held, err := strconv.Atoi(strings.Fields(value)[0]); err != nil || held > 64<<20 {
			t.Errorf("after lines of %q the server holds %d bytes: %v", line, held, err)
		}
	}
}
