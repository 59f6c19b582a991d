package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// awaitNumber polls a query, because the other process gives no signal when it has acted.
func (p *serveProcess) awaitNumber(client *clients.Client, query string, want int64) {
	p.t.Helper()
	for poll := time.Tick(20 * time.Millisecond); ; <-poll {
		result, err := client.Exec(p.ctx, query)
		if err != nil {
			p.t.Fatalf("%s never gave %d: %v\n%s", query, want, err, p.log())
		}
		if result.Rows.Len() > 0 && result.Rows.Int(0, 0) == want {
			return
		}
	}
}

// A fleetMember can be killed, and started again on its folder.
type fleetMember struct {
	*serveProcess
	client *clients.Client
	flags  []string
}

func startMember(t *testing.T, broker *fleetlab.Broker, flags ...string) *fleetMember {
	m := &fleetMember{serveProcess: &serveProcess{t: t}, flags: slices.Concat([]string{"--data", shortTempDir(t), "--nats", broker.URL}, flags)}
	m.start()
	return m
}

func (m *fleetMember) start() {
	m.serveProcess = startServe(m.t, nil, m.flags...)
	m.client = m.dial()
}

func (m *fleetMember) addEvents(count int) {
	m.exec(m.client, "insert into UserEvents values "+strings.Repeat("('', '', ''), ", count-1)+"('', '', '')")
}

func startBroker(t *testing.T) *fleetlab.Broker {
	t.Parallel()
	return (&fleetlab.Lab{Host: t}).StartBroker(testenv.Program(t, "nats-server"), "")
}

func TestServeCountsAKilledSitesRingAsAGap(t *testing.T) {
	broker := startBroker(t)
	site, office := startMember(t, broker, "--site", "a", "--export", "UserEvents"), startMember(t, broker, "--import", "UserEvents")
	site.terminate() // A clean stop does not count as a gap.
	site.start()
	site.kill()
	site.start()
	site.addEvents(1)
	for _, m := range []*fleetMember{site, office} {
		m.awaitNumber(m.client, "select moved from Fleet [rows 1]", 1)
		m.awaitNumber(m.client, "select gaps from Fleet [rows 1]", 1)
	}
}

func TestServeResumesAKilledReaderAtItsSavedPosition(t *testing.T) {
	job := filepath.Join(t.TempDir(), "job.cql")
	if err := os.WriteFile(job, []byte("create stream Copies as select istream(logdata) from UserEvents"), 0o600); err != nil {
		t.Fatal(err)
	}
	for table, flags := range map[string][]string{"UserEvents": {"--import", "UserEvents"}, "Copies": {"--collect", "--work", "all", "--job", job}} {
		t.Run(flags[0], func(t *testing.T) {
			broker := startBroker(t)
			site, reader := startMember(t, broker, "--site", "a", "--export", "UserEvents"), startMember(t, broker, flags...)
			reader.save(reader.client, "count", "subscribe e to "+table+`; associate usage with BWUsage;
				behavior { insert(usage, Identifier('n'), Sequence('n', 1 + seqElement(lookup(usage, Identifier('n'), Sequence('', 0)), 1))); }`)
			const counted = "select bytes from BWUsage"
			site.addEvents(100)
			reader.awaitNumber(reader.client, counted, 100)
			reader.awaitNumber(reader.client, `select count(*) from FleetPositions where not position contains '"seq":0'`, 1)
			reader.exec(reader.client, "insert into Allowances values ('which saves every table', 1)")
			reader.kill()

			site.addEvents(10)
			reader.start()
			reader.awaitNumber(reader.client, "select count(*) from "+table, 10)
			reader.awaitNumber(reader.client, counted, 110)
			if strings.Contains(reader.log(), "level=WARN") {
				t.Errorf("nothing was lost or repeated, yet the log warns:\n%s", reader.log())
			}
		})
	}
}

func TestServeRefusesAFleetThatCannotWork(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string]string{
		"--site needs --nats":        "--site a",
		"--partitions cannot be 0":   "--nats 127.0.0.1:1 --partitions 0",
		`"2-1" is neither`:           "--nats 127.0.0.1:1 --work 0,2-1",
		"1024 partitions, not 1025":  "--nats 127.0.0.1:1 --partitions 1025",
		"there is no partition 1024": "--nats 127.0.0.1:1 --partitions 1024 --work 1023-1024 --job x.cql",
	} {
		printed, err := serveCommand(t, nil, strings.Fields(flags)...).CombinedOutput()
		if err == nil || !strings.Contains(string(printed), want) {
			t.Errorf("%s: %v, want %q in:\n%s", flags, err, want, printed)
		}
	}
}
