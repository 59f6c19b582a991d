package fleet

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/cache"
)

var flows = []string{"Flows"}

const countFlows = "select count(*), count(distinct sport) from Flows"

func TestMirrorsDoNotLoop(t *testing.T) {
	w := newWorld(t, "")
	a := w.join(Options{Site: "a", Export: flows, Import: flows})
	b := w.join(Options{Site: "b", Export: flows, Import: flows})
	a.addFlows(0, 100)
	b.addFlows(100, 50)
	const bySite = "select source_site, count(*) from Flows group by 1 order by 1"
	a.await(bySite, " 100\nb 50")
	b.await(bySite, " 50\na 100")
	// If any row had looped back, it would arrive before these.
	a.addFlows(200, 1)
	b.addFlows(201, 1)
	a.await(bySite, " 101\nb 51")
	b.await(bySite, " 51\na 101")
	a.awaitLink("export Flows", "up, moved, lag, lost", "true 101 0 0")
	b.await("select source_time, tstamp > source_time from Flows where sport = 7", a.ask("select tstamp, true from Flows where sport = 7"))
}

func TestImportCreatesTablesAndCountsRejectedRows(t *testing.T) {
	w := newWorld(t, "max_payload: 16KB")
	hub := w.join(Options{Import: []string{"Notes=AllNotes"}})
	a := w.join(Options{Site: "a", Export: []string{"Notes"}}, "create table Notes (n integer, text varchar)")
	a.ask(fmt.Sprintf("insert into Notes values (1, '%s'), (2, '%s'), (3, 'c')", strings.Repeat("a", 12_000), strings.Repeat("b", 20_000)))
	hub.await("select n, length(text), source_site from AllNotes", "1 12000 a\n3 1 a")
	a.awaitLink("export Notes", "moved, lag, lost", "2 0 1")

	_, err := w.session().js.Publish(t.Context(), rowsSubject("0", "Notes", "x"), []byte("nonsense"))
	w.Check(err)
	w.join(Options{Site: "b", Export: []string{"Notes"}}, "create table Notes (other real)", "insert into Notes values (1), (2)")
	w.join(Options{Site: "c", Export: []string{"Notes"}}, "create table Notes (text varchar, n real)", "insert into Notes values ('d', 4)")
	hub.await("select sum(n) from AllNotes", "8")
	hub.awaitLink("import Notes=AllNotes", "moved, lost, gaps", "3 3 1")
}

func TestARowThatDoesNotFitCostsOnlyItself(t *testing.T) {
	w := newWorld(t, "")
	hub := w.join(Options{Import: []string{"T"}}, "create table T (n integer, v integer, source_site varchar, source_time tstamp)")
	w.join(Options{Site: "a", Export: []string{"T"}}, "create table T (n integer, v integer null)", "insert into T values (1, 1), (2, null), (3, 3)")
	hub.await("select n from T", "1\n3")
	hub.awaitLink("import T", "moved, lost", "2 1")
}

func TestAPersistentTableIsSplitOnlyByItsKey(t *testing.T) {
	w := newWorld(t, "")
	c, err := cache.Open(cache.Options{})
	w.Check(err)
	defer c.Close()
	_, err = c.Exec(t.Context(), "create table K (k varchar primary key, v integer)")
	w.Check(err)
	member, err := Join(t.Context(), c, Options{URL: w.broker.URL, Site: "a", Export: []string{"K"}, Partitions: 4, PartitionKeys: []string{"K=v"}})
	w.Check(err)
	defer member.Close()
	if err := member.Start(); err == nil || !strings.Contains(err.Error(), "only by columns of its key") {
		t.Errorf("got %v", err)
	}
}

func TestAnOutageLosesOnlyWhatTheRingCannotHold(t *testing.T) {
	w := newWorld(t, "")
	hub := w.join(Options{Import: flows})
	site := w.join(Options{Site: "a", Export: flows}, "alter table Flows capacity 256 KiB")
	outage := func(first, count int) {
		w.broker.Kill()
		site.awaitLink("export Flows", "up, problem contains 'no connection'", "false true")
		for i := first; i < first+count; i += 1000 {
			site.addFlows(i, 1000)
		}
		site.awaitLink("export Flows", "lag", fmt.Sprint(count))
		w.broker.Restart()
		site.awaitLink("export Flows", "up, lag, moved + lost", fmt.Sprint("true 0 ", first+count))
	}
	outage(0, 2000)
	hub.await(countFlows, "2000 2000")
	outage(2000, 100_000)
	held := site.ask("select count(*) + 2000 from Flows")
	site.awaitLink("export Flows", "moved, lost > 0", held+" true")
	hub.awaitLink("import Flows", "moved, moved + lost, gaps", held+" 102000 0")
	hub.await(countFlows, held+" "+held)
	site.await("select count(*) from Sys where message contains 'overwrote'", "1")
}

// swallowAcks starts a proxy that breaks the connection instead of forwarding each
// of the first few acknowledgements of rows.
func swallowAcks(w *world, left *atomic.Int32) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.Check(err)
	w.Cleanup(func() { listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", w.broker.Address)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		for buffer := make([]byte, 1<<16); ; {
			n, err := server.Read(buffer)
			if err != nil || bytes.Contains(buffer[:n], []byte(`{"stream":"hwcache",`)) && left.Add(-1) >= 0 {
				return
			}
			_, _ = client.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestALostAcknowledgementDoublesNothing(t *testing.T) {
	w := newWorld(t, "")
	var left atomic.Int32
	left.Store(2)
	site := w.join(Options{URL: swallowAcks(w, &left), Site: "a", Export: flows})
	site.addFlows(0, 10_000)
	site.awaitLink("export Flows", "moved, lag", "10000 0")
	hub := w.join(Options{Import: flows})
	hub.await("select max(sport) from Flows", "9999")
	if got := hub.ask(countFlows); got != "10000 10000" || left.Load() >= 0 {
		t.Errorf("rows and distinct rows: %s; acknowledgements still to swallow: %d", got, left.Load())
	}
}

func TestAnImportResumesAndReportsGaps(t *testing.T) {
	w, dir := newWorld(t, ""), t.TempDir()
	site := w.join(Options{Site: "a", Export: flows})
	export := func(first int) {
		site.addFlows(first, 10)
		site.awaitLink("export Flows", "moved", fmt.Sprint(first+10))
	}
	const span = "select min(sport), count(*) from Flows"
	hub := w.joinAt(dir, Options{Import: flows})
	export(0)
	hub.await(span, "0 10")
	hub.leave()
	export(10)
	export(20)
	w.Check(w.session().stream.Purge(t.Context(), jetstream.WithPurgeKeep(1)))
	hub = w.joinAt(dir, Options{Import: flows})
	hub.await(span, "20 10")
	hub.awaitLink("import Flows", "gaps", "1")

	// A broker that has lost its disk numbers its messages from 1 again.
	w.broker.Kill()
	w.Check(os.RemoveAll(w.broker.Store))
	w.broker.Restart()
	site.addFlows(30, 10)
	hub.await(span, "20 20")
	site.awaitLink("export Flows", "gaps", "1")
	hub.awaitLink("import Flows", "gaps", "3") // The hub detects this gap itself, and the exporter reports it too.
}

func TestAStopSendsWhatIsLeft(t *testing.T) {
	w := newWorld(t, "")
	site := w.join(Options{Site: "a", Export: flows})
	site.awaitLink("export Flows", "up", "true")
	site.addFlows(0, 5000)
	site.leave()
	w.join(Options{Import: flows}).await(countFlows, "5000 5000")
}

func TestRowsLeftAtAStopAreCountedByTheNextRunsReaders(t *testing.T) {
	w, dir := newWorld(t, ""), t.TempDir()
	w.broker.Kill()
	for range 2 {
		site := w.joinAt(dir, Options{Site: "a", Export: flows})
		site.addFlows(0, 7)
		site.leave()
	}
	w.broker.Restart()
	hub := w.join(Options{Import: flows})
	w.joinAt(dir, Options{Site: "a", Export: flows})
	hub.awaitLink("import Flows", "lost, gaps", "14 0")
}

func TestASiteThatGoesBackToItsLastSaveSendsNoRowTwice(t *testing.T) {
	w, dir, saved, exporting := newWorld(t, ""), t.TempDir(), t.TempDir(), Options{Site: "a", Export: []string{"T"}}
	hub := w.join(Options{Import: []string{"T"}})
	w.joinAt(dir, exporting, "create table T (seen tstamp, n integer) time seen lateness 1 hour archived for 36500 days",
		"insert into T values ('2026-01-05 10:00:00', 1), ('2026-01-05 10:00:01', 2), ('2026-01-05 10:00:01', 3)").leave()
	w.Check(os.CopyFS(saved, os.DirFS(dir)))

	site := w.joinAt(dir, exporting, "insert into T values ('2026-01-05 12:00:00', 0)") // which releases the first three
	hub.await("select n from T", "1\n2\n3")
	site.leave()

	site = w.joinAt(saved, exporting, "update FleetPositions set running = true")
	site.ask("insert into T values ('2026-01-05 10:00:01', 4), ('2026-01-05 12:00:00', 5), ('2026-01-05 14:00:00', 0)")
	hub.await("select n from T", "1\n2\n3\n4\n5")
	site.awaitLink("export T", "moved, lag, lost, gaps", "2 0 0 1")
}

func TestAnOversizedRowDoesNotBlockAPushedTable(t *testing.T) {
	w, tables := newWorld(t, "max_payload: 16KB"), []string{"Allowances"}
	office := w.join(Options{Push: tables}, fmt.Sprintf("insert into Allowances values ('%s', 1), ('%s', 2), ('c', 3)",
		strings.Repeat("a", 20_000), strings.Repeat("b", 10_000)))
	w.join(Options{Pull: tables}).await("select bytes from Allowances order by 1", "2\n3")
	office.awaitLink("push Allowances", "problem contains 'max_payload leaves room for 16128'", "true")
	office.ask("delete from Allowances where bytes = 1")
	office.awaitLink("push Allowances", "up", "true")
}

func TestALayoutThatDiffersIsRefused(t *testing.T) {
	w := newWorld(t, "")
	w.join(Options{Site: "a", Export: flows, Partitions: 4}).awaitLink("export Flows", "up", "true")
	b := w.join(Options{Site: "b", Export: flows, Partitions: 4, PartitionKeys: []string{"Flows=daddr"}})
	b.addFlows(0, 5)
	b.awaitLink("export Flows", "lag, problem", "5 the fleet splits Flows into 4 by source_site, and this member into 4 by daddr")
}

func TestPushedTablesFollow(t *testing.T) {
	w := newWorld(t, "")
	tables, all := []string{"Allowances", "Rates"}, "select ipaddr, bytes from Allowances order by 1"
	early := w.join(Options{Pull: tables}, "insert into Allowances values ('own', 1)")
	early.awaitLink("pull Allowances", "up", "true")
	early.await(all, "own 1")
	office := w.join(Options{Push: tables}, "insert into Allowances values ('10.0.0.1', 5), ('a *.>', 6), ('', 7)",
		"create persistenttable Rates (plan integer primary key, price real)", "insert into Rates values (1, 2.5)")
	early.await("select count(*) from Allowances where ipaddr <> 'own'", "3")
	early.await(all, office.ask(all))
	early.await("select plan, price from Rates", "1 2.5")

	office.ask("update Allowances set bytes = 50 where bytes = 5")
	early.await(all, office.ask(all))
	w.broker.Kill()
	office.ask("delete from Allowances where bytes = 6")
	w.broker.Restart()
	early.await(all, " 7\n10.0.0.1 50")
	early.awaitLink("pull Rates", "up, moved", "true 1") // An unchanged row is not written again.

	late := w.join(Options{Pull: tables}, "insert into Allowances values ('stale', 1), ('10.0.0.1', 2)")
	late.await(all, office.ask(all))
	office.ask("delete from Allowances")
	late.await(all, "")
}

func TestATableThatIsDroppedAndMadeAgainIsStillSent(t *testing.T) {
	const createRates, createSales = "create persistenttable Rates (plan integer primary key, price real)", "create table Sales (n integer)"
	w := newWorld(t, "")
	reader := w.join(Options{Pull: []string{"Rates"}, Import: []string{"Sales"}})
	writer := w.join(Options{Site: "a", Push: []string{"Rates"}, Export: []string{"Sales"}},
		createRates, createSales, "insert into Rates values (1, 2.5)", "insert into Sales values (1)")
	reader.await("select plan, price from Rates", "1 2.5")
	reader.await("select n from Sales", "1")
	for _, statement := range []string{
		"drop table Rates", createRates, "insert into Rates values (1, 3.5)", "drop table Sales", createSales, "insert into Sales values (2)",
	} {
		writer.ask(statement)
	}
	reader.await("select plan, price from Rates", "1 3.5")
	reader.await("select n from Sales", "1\n2")
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"needs a name":                    {Export: flows},
		`which "a.>", of 3 bytes, is not`: {Site: "a.>"},
		"flows is exported twice":         {Site: "a", Export: []string{"Flows", "flows"}},
		"TOPIC=COLUMN":                    {PartitionKeys: flows},
		"a job is needed":                 {Collect: true},
		"no partition 2":                  {Partitions: 2, Job: flows, Work: []int{2}, Dir: "x"},
		"go together":                     {Key: "x"},
	} {
		options.URL = "unused"
		if _, err := Join(t.Context(), (*cache.Cache)(nil), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnExportedTableFollowsUpdatesAndDeletes(t *testing.T) {
	const all = "select ipaddr, bytes, source_site from Allowances order by 1"
	w, dir, exporting := newWorld(t, ""), t.TempDir(), Options{Site: "a", Export: []string{"Allowances"}}
	office := w.join(Options{Import: []string{"Allowances"}})
	office.ask("insert into Allowances (ipaddr, bytes) values ('own', 1)")
	site := w.joinAt(dir, exporting, "insert into Allowances values ('x', 1), ('y', 2), ('z', 3)")
	office.await(all, "own 1 \nx 1 a\ny 2 a\nz 3 a")
	for _, statement := range []string{
		"update Allowances set bytes = 10 where ipaddr = 'x'", "delete from Allowances where ipaddr <> 'x'", "insert into Allowances values ('z', 30)",
	} {
		site.ask(statement)
	}
	office.await(all, "own 1 \nx 10 a\nz 30 a")

	site.leave()
	w.joinAt(dir, Options{Site: "a"}, "delete from Allowances where ipaddr = 'z'").leave() // Nothing exports this.
	w.joinAt(dir, exporting)
	office.await(all, "own 1 \nx 10 a")
}
