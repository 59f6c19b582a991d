package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

const (
	createHits   = "create table Hits (n integer)"
	createTotals = "create persistenttable Totals (name varchar primary key, total integer)"

	addToTotal = `subscribe hit to Hits; associate totals with Totals; identifier all;
		behavior {
			all = Identifier('all');
			insert(totals, all, Sequence('all', seqElement(lookup(totals, all), 1) + hit.n));
		}`

	// Between two events the totals and the debts sum to zero.
	keepBooks = `subscribe hit to Hits; associate totals with Totals; associate debts with Debts; identifier all; int turn;
		behavior {
			all = Identifier('all');
			insert(totals, all, Sequence('all', seqElement(lookup(totals, all), 1) + hit.n));
			turn = 0;
			while (turn < 200) turn += 1;
			insert(debts, all, Sequence('all', seqElement(lookup(debts, all), 1) - hit.n));
		}`
)

func hits(count int) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.Int}))
	for range count {
		rows.SetInt(rows.Extend(1), 0, 1)
	}
	return rows
}

func TestServeSurvivesBeingKilled(t *testing.T) {
	t.Parallel()
	const kills = 25 // internal/testing/chaos has a longer soak, which needs root
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var acknowledged, total, saves int64
	for kill := range kills + 1 {
		p := startServe(t, nil, "--data", folder)
		writer, hitter := p.dial(), p.dial()
		if kill == 0 {
			p.exec(writer, createHits, createTotals, "create persistenttable Debts (name varchar primary key, total integer)",
				"create persistenttable Writes (n integer primary key, half integer)",
				"insert into Totals values ('all', 0)", "insert into Debts values ('all', 0)")
			p.save(writer, "books", keepBooks)
		}
		// Each write is two rows. The write that was in flight may be there too, but only whole.
		rows := p.number(writer, "select count(*) from Writes")
		if rows != 2*acknowledged && rows != 2*acknowledged+2 || p.number(writer, fmt.Sprint("select count(*) from Writes where n < ", rows)) != rows {
			t.Fatalf("after kill %d there are %d rows of %d acknowledged writes", kill, rows, acknowledged)
		}
		saved, debt := p.number(writer, "select total from Totals where name = 'all'"), p.number(writer, "select total from Debts")
		if saved+debt != 0 || saved < total {
			t.Fatalf("after kill %d the total is %d, was %d, and the debt is %d", kill, saved, total, debt)
		}
		if saved > total {
			saves++
		}
		acknowledged, total = rows/2, saved

		var group sync.WaitGroup
		group.Go(func() {
			for err := error(nil); err == nil; {
				_, err = hitter.Insert(p.ctx, "Hits", hits(20))
				if err == nil { // A client's write to the automaton's table forces a save while the automaton is busy.
					_, err = hitter.Exec(p.ctx, "insert into Totals values ('other', 0) on duplicate key update")
				}
			}
		})
		flowing := make(chan struct{})
		noteFlow := sync.OnceFunc(func() { close(flowing) })
		group.Go(func() {
			defer noteFlow()
			for {
				n := 2 * acknowledged
				_, err := writer.Exec(p.ctx, "insert into Writes values (?, 1), (?, 2)", tuple.IntValue(n), tuple.IntValue(n+1))
				if errors.As(err, new(*clients.Error)) {
					t.Error(err)
				}
				if err != nil {
					return
				}
				acknowledged++
				noteFlow()
			}
		})
		<-flowing
		time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond)))) // Kill the server at a random moment.
		p.kill()
		group.Wait()
	}
	t.Logf("%d writes were acknowledged, and the automaton's work was saved in %d runs", acknowledged, saves)
	if acknowledged == 0 || saves == 0 {
		t.Error("so the test has shown nothing")
	}
}

func TestServeEightAutomataShareACounter(t *testing.T) {
	const writers, batches, rows = 4, 50, 100
	p := startServe(t, nil)
	client := p.dial()
	p.exec(client, createHits, createTotals, "insert into Totals values ('all', 0)")
	for n := range 8 {
		p.save(client, fmt.Sprint("add", n), addToTotal)
	}
	var group sync.WaitGroup
	for range writers {
		writer := p.dial()
		group.Go(func() {
			for range batches {
				if _, err := writer.Insert(p.ctx, "Hits", hits(rows)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	p.check(client.Drain(p.ctx))
	if total := p.number(client, "select total from Totals"); total != 8*writers*batches*rows {
		t.Errorf("the total is %d", total)
	}
}

func TestServeIsolatesMisbehavingAutomataAndClients(t *testing.T) {
	t.Parallel()
	p := startServe(t, nil, "--automaton-bytes", "8MiB")
	client := p.dial()
	p.exec(client, createHits, createTotals, "insert into Totals values ('all', 0)", "create table Echo (n integer)")
	p.save(client, "bystander", addToTotal)
	for name, source := range map[string]string{
		"looper":      "subscribe hit to Hits; int n; behavior { while (true) n += 1; }",
		"hog":         "subscribe hit to Hits; string s; behavior { s = 'x'; while (true) s = String(s, s); }",
		"republisher": "subscribe e to Echo; behavior { publish('Echo', e.n + 1); }",
		"unread":      "subscribe hit to Hits; behavior { send('" + strings.Repeat("x", 1000) + "'); }",
	} {
		sends, err := client.Register(p.ctx, clients.AutomatonSpec{Name: name, File: name + ".gapl", Source: source})
		p.check(err)
		defer sends.Close()
	}
	vanishing, err := net.Dial("unix", p.printed["socket"])
	p.check(err)
	_, err = vanishing.Write(wire.AppendBatch(wire.AppendText(wire.AppendRequest(nil, 1, "insert", 2), "Hits"), hits(100))[:40])
	p.check(errors.Join(err, vanishing.Close()))

	p.exec(client, "insert into Echo values (0)")
	for range 100 {
		_, err := client.Insert(p.ctx, "Hits", hits(100))
		p.check(err)
	}
	p.check(client.Drain(p.ctx))
	if total := p.number(client, "select total from Totals"); total != 100*100 {
		t.Errorf("the bystander's total is %d", total)
	}

	status, err := client.Status(p.ctx)
	p.check(err)
	for name, fault := range map[string]string{"looper": "loop", "hog": "memory", "republisher": "1000000", "bystander": ""} {
		if !slices.ContainsFunc(status.Automata, func(a clients.WorkerStatus) bool {
			_, reason, placed := strings.Cut(a.LastFault, name+".gapl:1:")
			return a.Name == name && a.Stopped == (fault != "") && placed == a.Stopped && strings.Contains(reason, fault)
		}) {
			t.Errorf("status does not show %s with the fault %q: %+v", name, fault, status.Automata)
		}
	}
	for reason, following := range map[string]string{"stopped reading": "[unread]", "vanished 40 bytes into a frame": "[]"} {
		if !slices.ContainsFunc(status.CutOffs, func(cut clients.CutOff) bool {
			return strings.Contains(cut.Reason, reason) && fmt.Sprint(cut.Following) == following &&
				(strings.HasSuffix(cut.Client, fmt.Sprint("pid ", os.Getpid())) || strings.HasSuffix(cut.Client, "local"))
		}) {
			t.Errorf("status does not show who %s: %+v", reason, status.CutOffs)
		}
	}
	p.terminate()
}

func TestServeRefusesAFloodInBoundedMemory(t *testing.T) {
	p := startServe(t, nil, "--listen", "0")
	client := p.dial()
	before := residentBytes(p)
	head := wire.AppendRequest(nil, 1, "exec", 1)
	var refusals strings.Builder
	visit := func(network, address, tail string) net.Conn {
		socket, err := net.Dial(network, address)
		p.check(err)
		t.Cleanup(func() { socket.Close() })
		_, _ = socket.Write(append(slices.Clone(head), tail...))
		return socket
	}
	awaitRefusal := func(socket net.Conn) {
		p.check(socket.SetReadDeadline(time.Now().Add(time.Minute)))
		frame, err := wire.NewReader(socket, 1<<10).Next()
		p.check(err)
		refusals.Write(frame)
		socket.Close()
	}
	for range 20 {
		awaitRefusal(visit("unix", p.printed["socket"], "\xdb\xff\xff\xff\xff"))
		awaitRefusal(visit("unix", p.printed["socket"], strings.Repeat("\x91", 200_000)))
		visit("unix", p.printed["socket"], "\xdb\x00\xff\x00\x00 is allowed, and never comes")
	}
	var guests []net.Conn
	for n := range 200 {
		guests = append(guests, visit("tcp", p.printed["rpc"], ""))
		if n >= 128 {
			awaitRefusal(guests[n-128])
		}
	}
	for want, count := range map[string]int{"too many bytes": 20, "too many levels": 20, "too many connections": 72} {
		if got := strings.Count(refusals.String(), want); got != count {
			t.Errorf("%d refusals said %q, want %d", got, want, count)
		}
	}
	p.check(client.Drain(p.ctx))
	if grown := residentBytes(p) - before; grown > 100<<20 { // the declared lengths come to 80 GiB
		t.Errorf("the server grew by %d bytes", grown)
	}
	p.terminate()
}

// residentBytes returns 0 where there is no /proc.
func residentBytes(p *serveProcess) int64 {
	var size, resident int64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.command.Process.Pid))
	_, _ = fmt.Sscan(string(text), &size, &resident)
	return resident * int64(os.Getpagesize())
}
