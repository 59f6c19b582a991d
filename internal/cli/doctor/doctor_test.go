package doctor_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/doctor"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

// A ward is a real server, which doctor reaches with a token that can only read.
// The checks of the machine are tested with the command, in network namespaces.
type ward struct {
	*testing.T
	cache  *cache.Cache
	client *clients.Client
	setup  *endpoint.Setup
}

func newWard(t *testing.T, options cache.Options) *ward {
	w := &ward{T: t}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.check(err)
	options.Logger = slog.New(slog.DiscardHandler)
	w.cache, err = cache.Open(options)
	w.check(err)
	server := rpc.NewServer(w.cache, rpc.Options{ReadToken: "read"})
	go func() { _ = server.ServeRPC(listener) }()
	w.client, err = clients.Dial(t.Context(), listener.Addr().String(), clients.Options{Token: "read"})
	w.check(err)
	t.Cleanup(func() { _, _, _ = w.client.Close(), server.Close(), w.cache.Close() })
	return w
}

func (w *ward) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *ward) exec(statements ...string) {
	w.Helper()
	for _, statement := range statements {
		_, err := w.cache.Exec(w.Context(), statement)
		w.check(err)
	}
	w.check(w.cache.Drain(w.Context()))
}

// expect requires the problems to be just these, each given by how it begins.
func (w *ward) expect(problems ...string) {
	w.Helper()
	var found []string
	doctor.Examine(w.Context(), doctor.Subject{Client: w.client, Setup: w.setup}, func(f doctor.Finding) {
		if f.Verdict == doctor.Problem {
			found = append(found, f.Check+": "+f.Text)
		}
		if f.Verdict == doctor.Problem && f.Advice == "" || strings.HasPrefix(f.Text, "cannot read") {
			w.Errorf("unhelpful: %+v", f)
		}
	})
	for i := range max(len(found), len(problems)) {
		if len(found) != len(problems) || !strings.HasPrefix(found[i], problems[i]) {
			w.Fatalf("found %q, want %q", found, problems)
		}
	}
}

// expectNote requires a note that begins so.
func (w *ward) expectNote(start string) {
	w.Helper()
	var notes []string
	doctor.Examine(w.Context(), doctor.Subject{Client: w.client, Setup: w.setup}, func(f doctor.Finding) {
		if f.Verdict == doctor.Note {
			notes = append(notes, f.Check+": "+f.Text)
		}
	})
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, start) }) {
		w.Errorf("noted %q, want %q", notes, start)
	}
}

func TestAPlainServerIsSoundAndLeftAsItWas(t *testing.T) {
	w := newWard(t, cache.Options{})
	before := fmt.Sprint(w.cache.Status().Tables)
	w.expect()
	if after := fmt.Sprint(w.cache.Status().Tables); after != before {
		t.Errorf("the tables were %s, and are %s", before, after)
	}
}

func TestAWrongClock(t *testing.T) {
	clock := cache.NewManualClock(time.Unix(60, 0))
	w := newWard(t, cache.Options{Clock: clock})
	w.expect("clock: the server's clock has not been set: it reads 1970-01-01T00:01:00Z")
	clock.Set(time.Date(2024, 12, 31, 23, 59, 59, 0, time.UTC))
	w.expect("clock: the server's clock has not been set")
	clock.Set(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))
	w.expect("clock: the server's clock reads 2025")
	clock.Set(time.Now().Add(time.Minute)) // and a little less when it is looked at
	w.expect()
	clock.Set(time.Now().Add(90 * time.Second))
	w.expect("clock: the server's clock reads")
}

func TestAHouseholdWithNoSourceFirewallOrWebhook(t *testing.T) {
	w := newWard(t, cache.Options{})
	w.check(household.Install(t.Context(), w.cache))
	w.expect("source: nothing has written to Flows")
	w.exec("insert into Flows values (6, '192.168.1.2', 1, '203.0.113.1', 443, 1, 1)")
	w.expect()
	w.exec("insert into Enforcer values ('firewall', 'failed', 'no nftables')",
		"create persistenttable Notifiers (name varchar primary key, last_alert integer, lost integer, gaps integer, problem varchar)",
		"insert into Notifiers values ('mqtt', 0, 3, 0, ''), ('webhook', 0, 0, 0, 'refused')")
	w.expect("firewall: nothing is being enforced: no nftables", "alerts: webhook cannot deliver: refused")
	w.expectNote("alerts: mqtt has lost alerts (3)")
	w.exec("update Notifiers set lost = 0, gaps = 1", "update Enforcer set mode = 'dry-run'")
	w.expectNote("alerts: mqtt may have lost sends in a crash")
	w.expectNote("firewall: allowances are counted, but not enforced")
}

func TestAnExporterThatSendsNothing(t *testing.T) {
	w := newWard(t, cache.Options{})
	w.setup = &endpoint.Setup{NetFlow: true}
	w.expect("source: no NetFlow has arrived")
	w.exec("insert into Flows values (6, '192.168.1.2', 1, '203.0.113.1', 443, 1, 1)")
	w.expect()
	w.expectNote("source: Flows has rows, but they are not charged to devices")
}

func TestAutomataThatHaveStopped(t *testing.T) {
	const source = "subscribe t to T; behavior { send(1 / t.n); }"
	w := newWard(t, cache.Options{})
	w.exec("create table T (n integer)")
	_, err := w.cache.Register(t.Context(), cache.AutomatonSpec{Name: "clients", Source: source})
	w.check(err)
	w.exec("insert into T values (0)")
	w.expect()
	w.expectNote("automata: clients, which a client was running, stopped at a fault")

	// This one starts only while the table is empty.
	dir := t.TempDir()
	w = newWard(t, cache.Options{Dir: dir})
	w.exec("create persistent table P (k varchar primary key)")
	_, err = w.cache.Register(t.Context(), cache.AutomatonSpec{Name: "saved", Save: true,
		Source: "subscribe t to Timer; associate p with P; int n; initialization { if (hasEntry(p, 'k')) n = 1 / n; } behavior { n = 0; }"})
	w.check(err)
	w.exec("insert into P values ('k')")
	w.check(w.cache.Close())
	newWard(t, cache.Options{Dir: dir}).expect("automata: saved is not running")
}

func TestAFaultyAutomaton(t *testing.T) {
	w := newWard(t, cache.Options{})
	w.exec("create table T (n integer)")
	_, err := w.cache.Register(t.Context(), cache.AutomatonSpec{
		Name: "divide", File: "divide.gapl", Source: "subscribe t to T; behavior { send(1 / t.n); }", Save: true,
	})
	w.check(err)
	w.exec("insert into T values (1)")
	w.expect()
	w.exec("insert into T values (0)")
	w.expect("automata: divide has skipped events at a fault (1), last at divide.gapl:1:")
}

func TestAnAutomatonThatLagsAndThenLoses(t *testing.T) {
	w := newWard(t, cache.Options{})
	w.exec("create table T (n integer)")
	stuck, release := context.WithCancel(t.Context())
	defer release()
	entered := make(chan struct{})
	enter := sync.OnceFunc(func() { close(entered) })
	_, err := w.cache.Register(t.Context(), cache.AutomatonSpec{
		Name: "slow", Source: "subscribe t to T; behavior { if (t.n < 1) send(t.n); }",
		OnSend: func([]cache.Send) error { enter(); <-stuck.Done(); return nil },
	})
	w.check(err)
	feed, err := w.cache.Feed(t.Context(), cache.FeedOptions{Live: true})
	w.check(err)
	table, _ := w.cache.Table("T")
	insert := func(count int) {
		rows := tuple.NewBatch(table.Schema)
		rows.Extend(count)
		w.check(feed.Insert("T", rows))
	}
	insert(2)
	<-entered
	insert(999)
	w.expect()
	insert(1)
	w.expect("automata: slow is 1000 events behind")
	for range 25 { // more than an inbox holds
		insert(100_000)
	}
	release()
	w.exec()
	w.expect("automata: slow fell so far behind that it missed events")
}
