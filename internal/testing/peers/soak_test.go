package peers

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/tuple"
)

var soakLength = flag.Duration("soak", 0, "how long TestSoak runs; 0 skips it")

// The named streams get few rows, and would take hours to fill rings of the default size.
var soakStatements = []string{
	"create persistent table Totals (name varchar primary key, bytes integer)",
	"create stream PerSecond capacity 16 KiB as select daddr, sum(nbytes) as bytes from Flows [range 1 second slide 1 second] group by daddr",
	"create stream Peaks capacity 16 KiB as select daddr, max(nbytes) as most from Flows [range 3 seconds slide 1 second] group by daddr",
	"create table Large (daddr varchar, nbytes integer, mean real) capacity 64 KiB",
}

var soakAutomata = map[string]string{
	"allowance": workload.Allowance,
	"totals": `subscribe s to PerSecond; associate totals with Totals; int sum;
		behavior { sum += s.bytes; insert(totals, 'all', Sequence('all', sum)); }`,
	// This automaton discards windows, strings and map entries, to show that they are freed.
	"large": `subscribe f to Flows; map recent = Map(window); string key; window w;
		behavior {
			if (f.nbytes < 69000) return;
			key = String(f.daddr, ':', f.npkts);
			if (!hasEntry(recent, key)) insert(recent, key, Window(int, ROWS, 8));
			w = lookup(recent, key);
			append(w, f.nbytes);
			if (winSize(w) == 8) { publish('Large', f.daddr, f.nbytes, average(w)); remove(recent, key); }
		}`,
}

// TestSoak writes flows to a server as fast as it takes them, under automata, continuous queries and snapshots.
func TestSoak(t *testing.T) {
	if *soakLength == 0 {
		t.Skip("make soak runs it")
	}
	server, ctx := startHwcache(t), t.Context()
	for _, statement := range soakStatements {
		server.exec(statement)
	}
	for i := range workload.Addresses / 2 {
		server.exec("insert into Allowances values (?, ?)", tuple.StringValue(fmt.Sprint("192.168.1.", i)), tuple.IntValue(1<<60))
	}
	for name, source := range soakAutomata {
		_, err := server.client.Save(ctx, clients.AutomatonSpec{Name: name, Source: source})
		server.check(err)
	}
	watched := watchTotal(server)

	var written soakWriter
	written.allow(server.exec("select ipaddr from Allowances"))
	done, writer := make(chan error, 1), server.dial("unix")
	go func() { done <- written.write(ctx, writer, *soakLength) }()
	resident := sampleMemory(t, server, done, &written)

	server.check(server.client.Drain(ctx))
	totals := func() [3]int64 {
		sums := server.exec("select (select sum(bytes) from BWUsage), (select sum(bytes) from Totals)")
		return [3]int64{sums.Int(0, 0), sums.Int(0, 1), watched.Load()}
	}
	want := [3]int64{written.charged, written.bytes, written.bytes}
	for deadline := time.Now().Add(30 * time.Second); totals() != want && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond) // The last slide waits for the server's clock.
	}
	if got := totals(); got != want {
		t.Errorf("the bytes charged, summed through a named stream and watched are %v, want %v", got, want)
	}
	troubled := server.exec(`select name from hwcache.automata where lost + faults > 0 union select name from hwcache.queries where lost + faults > 0`)
	for row := range troubled.Len() {
		t.Errorf("%s lost events or faulted", troubled.Text(row, 0))
	}
	if verdict, flat := checkMemoryIsStable(resident); flat {
		t.Log(verdict)
	} else {
		t.Error(verdict)
	}
}

// watchTotal adds up the rows of a client's continuous select.
func watchTotal(server *hwcacheServer) *atomic.Int64 {
	ctx, total := server.b.Context(), new(atomic.Int64)
	sums, err := server.client.Subscribe(ctx, workload.Sliding("sum", 1), clients.SubscribeOptions{})
	server.check(err)
	go func() {
		defer sums.Close()
		for events, err := range sums.All(ctx) {
			for row := 0; err == nil && events.Rows != nil && row < events.Rows.Len(); row++ {
				total.Add(events.Rows.Int(row, 1))
			}
		}
	}()
	return total
}

type soakWriter struct {
	allowed        map[string]bool
	rows           atomic.Int64
	bytes, charged int64
}

func (w *soakWriter) allow(addresses *tuple.Batch) {
	w.allowed = map[string]bool{}
	for row := range addresses.Len() {
		w.allowed[addresses.Text(row, 0)] = true
	}
}

func (w *soakWriter) write(ctx context.Context, client *clients.Client, length time.Duration) error {
	pool, pipeline := workload.Flows(100), client.Pipeline(ctx)
	var bytes, charged int64
	for _, rows := range pool {
		for row := range rows.Len() {
			n := rows.Int(row, workload.NbytesColumn)
			bytes += n
			if w.allowed[rows.Text(row, workload.DaddrColumn)] {
				charged += n
			}
		}
	}
	for start := time.Now(); time.Since(start) < length; w.bytes, w.charged = w.bytes+bytes, w.charged+charged {
		for _, rows := range pool {
			if err := pipeline.Insert("Flows", rows); err != nil {
				return err
			}
			w.rows.Add(int64(rows.Len()))
		}
	}
	return pipeline.Wait()
}

// sampleMemory samples the server's resident memory, from when its rings are full until the writer is done.
func sampleMemory(t *testing.T, server *hwcacheServer, done <-chan error, written *soakWriter) (resident []float64) {
	start := time.Now()
	samples, snapshots, reports := time.Tick(100*time.Millisecond), time.Tick(time.Second), time.Tick(*soakLength/20)
	for full := false; ; {
		select {
		case err := <-done:
			server.check(err)
			return resident
		case <-snapshots:
			server.exec(workload.Snapshot)
			full = server.exec("select name from hwcache.tables where name in ('Flows', 'PerSecond', 'Peaks', 'Large') and evicted > 0").Len() == 4
		case <-samples:
			if mib, _ := server.residentMiB(); full {
				resident = append(resident, mib)
			}
		case <-reports:
			mib, _ := server.residentMiB()
			t.Logf("%8v %7.1f MiB resident %14d rows, rings full: %t", time.Since(start).Round(time.Second), mib, written.rows.Load(), full)
		}
	}
}

// checkMemoryIsStable compares the medians of the second and last quarters of the
// samples. The first quarter lets the garbage collector settle.
func checkMemoryIsStable(resident []float64) (verdict string, flat bool) {
	const leastSamples, tolerance = 40, 1.1
	if len(resident) < leastSamples {
		return fmt.Sprintf("the rings were full for %d samples, and %d are needed: soak for longer", len(resident), leastSamples), false
	}
	quarter := len(resident) / 4
	median := func(from int) float64 { return slices.Sorted(slices.Values(resident[from : from+quarter]))[quarter/2] }
	early, late := median(quarter), median(len(resident)-quarter)
	return fmt.Sprintf("with full rings, resident memory went from %.1f to %.1f MiB; the limit is %.1f", early, late, early*tolerance), late <= early*tolerance
}

func TestSoakTellsALeakFromTheCollectorsSawtooth(t *testing.T) {
	var steady, leaking []float64
	for i := range 400 {
		sawtooth := float64(100 + i%7*10)
		steady, leaking = append(steady, sawtooth), append(leaking, sawtooth+float64(i)/10)
	}
	for name, c := range map[string]struct {
		resident []float64
		flat     bool
	}{"steady": {steady, true}, "leaking": {leaking, false}, "short": {steady[:10], false}} {
		if verdict, flat := checkMemoryIsStable(c.resident); flat != c.flat {
			t.Errorf("%s: %s", name, verdict)
		}
	}
}
