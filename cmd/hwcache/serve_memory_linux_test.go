package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

const manyDevices = 500

func nthAddress(n int) string { return fmt.Sprintf("192.168.%d.%d", 1+n/250, 1+n%250) }
func nthMAC(n int) string     { return fmt.Sprintf("02:00:00:00:%02x:%02x", n/256, n%256) }

// The automata that take all they can get: three are saved, and so keep what they have when they fault.
var greedyAutomata = []string{
	"subscribe u to Urls; map m = Map(string); int n; behavior { for (i in Sequence(1, 2, 3, 4, 5, 6, 7, 8)) { n += 1; insert(m, String(n), u.uri); } }",
	"subscribe f to Flows; window w = Window(sequence, ROWS, 1000000); behavior { append(w, Sequence(f.saddr, f.daddr, f.sport, f.dport, f.nbytes)); }",
	"subscribe u to Urls; sequence s = Sequence(); string t; behavior { t = String(u.uri, u.host, u.saddr); append(s, String(t, t, t, t, t, t, t)); }",
	"subscribe f to Flows; string s; behavior { s = 'x'; while (true) s = String(s, s); }",
	"subscribe f to Flows; map m = Map(int); int n; behavior { while (true) { n += 1; insert(m, String(n), n); } }",
	"subscribe u to Urls; associate h with Hoard; int n; behavior { while (true) { n += 1; insert(h, Identifier(n), Sequence(n, u.uri)); } }",
}

// What the readers ask, again and again. The last two read one chunk of the result, and then dawdle.
var greedyQueries = []string{
	"select * from Flows order by nbytes, sport",
	"select saddr, sport, dport, count(*) from Flows group by saddr, sport, dport",
	"select count(*) from Urls a join Urls b on a.uri = b.uri",
	"select distinct uri, host from Urls",
	"select * from Traffic",
	strings.Repeat("select count(*) from Hoard where n < (", 60) + "select 1000" + strings.Repeat(")", 60),
	"select * from Flows",
	"select * from Urls, Dns",
}

func TestServeStaysWithinItsMemory(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector takes memory of its own")
	}
	const limit, minRounds, minDuration = 64 << 20, 16, 6 * time.Second
	p := startServe(t, nil, "--memory", "64MiB", "--household", "--listen", "127.0.0.1:0")
	peak := p.watchAnonymousMemory()
	client := p.dial()
	leases := tuple.NewBatch(standard.Leases.Schema)
	for n := range manyDevices {
		p.check(leases.Append(0, tuple.StringValue(nthMAC(n)), tuple.StringValue(nthAddress(n)), tuple.StringValue("host"), tuple.StringValue("add")))
	}
	_, err := client.Insert(p.ctx, "Leases", leases)
	p.check(err)
	p.do("allowance", "set", "household", "1000TB")
	p.do("allowance", "set", "default", "1000TB")
	p.exec(client, "create persistent table Hoard (n integer primary key, text varchar)")

	traffic := &randomTraffic{p: p, client: client, random: rand.New(rand.NewPCG(1, 2))}
	for !traffic.fillsEveryStream() {
		traffic.round()
	}
	for i, source := range greedyAutomata {
		spec := clients.AutomatonSpec{Name: fmt.Sprint("greedy", i), Source: source}
		if i < 3 {
			p.save(client, spec.Name, source)
			continue
		}
		sends, err := client.Register(p.ctx, spec)
		p.check(err)
		defer sends.Close()
	}
	stopReaders := p.startGreedyReaders()
	for round, began := 0, time.Now(); round < minRounds || time.Since(began) < minDuration; round++ {
		traffic.round()
	}
	// Enforcement goes on too.
	p.do("allowance", "set", nthMAC(7), "1MB")
	traffic.round()
	p.check(client.Drain(p.ctx))
	p.answers("select who from Restrictions", nthMAC(7))
	answered, refused := stopReaders()

	p.do("history") // This has the household write out its counts.
	p.answers("select sum(down) from History where period = 'month'", fmt.Sprint(traffic.bytes))
	p.answers("select bytes from BWUsage where ipaddr = 'household'", fmt.Sprint(traffic.bytes))
	status, err := client.Status(p.ctx)
	p.check(err)
	for _, w := range append(status.Automata, status.Queries...) {
		if greedy := strings.HasPrefix(w.Name, "greedy"); greedy != (w.Faults > 0) || !greedy && w.Lost > 0 {
			t.Errorf("%s has lost %d events, and had %d faults: %s", w.Name, w.Lost, w.Faults, w.LastFault)
		}
	}
	p.do("status").shows("memory 64 MiB, with 20 MiB for data", "memory was short")
	t.Logf("peak %.1f MiB; %d queries answered and %d refused; %+v", float64(peak())/(1<<20), answered, refused, status.Memory)
	// A reader is refused only if its query meets the others' at a bad moment. Otherwise it waits, or the streams give way.
	if peak() > limit || answered == 0 {
		t.Error("the peak is over the limit, or no reader was served")
	}
}

// watchAnonymousMemory samples the server's RssAnon until the test ends. The kernel keeps no peak of that.
func (p *serveProcess) watchAnonymousMemory() (peak func() int64) {
	var highest atomic.Int64
	var sampler sync.WaitGroup
	rssAnon := regexp.MustCompile(`RssAnon:\s*(\d+) kB`)
	sampler.Go(func() {
		for ticks := time.Tick(2 * time.Millisecond); p.t.Context().Err() == nil; <-ticks {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
			if match := rssAnon.FindSubmatch(status); match != nil {
				kiB, _ := strconv.ParseInt(string(match[1]), 10, 64)
				highest.Store(max(highest.Load(), kiB<<10))
			}
		}
	})
	p.t.Cleanup(sampler.Wait)
	return highest.Load
}

// startGreedyReaders runs each of greedyQueries over and over, on a connection of its own.
func (p *serveProcess) startGreedyReaders() (stop func() (answered, refused int64)) {
	token, err := os.ReadFile(filepath.Join(p.printed["data"], readTokenName))
	p.check(err)
	ctx, cancel := context.WithCancel(p.ctx)
	var readers sync.WaitGroup
	var answered, refused atomic.Int64
	forMemory := regexp.MustCompile(`memory is short|bytes of memory, and the limit`)
	for i, query := range greedyQueries {
		reader, err := clients.Dial(ctx, p.printed["rpc"], clients.Options{Token: strings.TrimSpace(string(token))})
		p.check(err)
		readers.Go(func() {
			defer reader.Close()
			for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticks {
				outcome := &answered
				for _, err := range reader.Query(ctx, query) {
					if i >= len(greedyQueries)-2 && err == nil {
						<-ctx.Done()
					}
					if err != nil && ctx.Err() == nil {
						if outcome = &refused; !forMemory.MatchString(err.Error()) {
							p.t.Errorf("%.60s: %v", query, err)
						}
					}
				}
				if ctx.Err() == nil {
					outcome.Add(1)
				}
			}
		})
	}
	stop = func() (int64, int64) {
		cancel()
		readers.Wait()
		return answered.Load(), refused.Load()
	}
	p.t.Cleanup(func() { stop() })
	return stop
}

// randomTraffic fills the standard streams with rows that pack badly.
type randomTraffic struct {
	p      *serveProcess
	client *clients.Client
	random *rand.Rand
	bytes  int64 // that the devices have downloaded
}

func (r *randomTraffic) streams() (streams []tuple.Table) {
	for _, table := range standard.All() {
		if !table.Persistent && table.Name != standard.Neighbours.Name { // whose rows would make devices
			streams = append(streams, table)
		}
	}
	return streams
}

func (r *randomTraffic) round() {
	for _, table := range r.streams() {
		rows := tuple.NewBatch(table.Schema)
		if table.Name == standard.Flows.Name {
			r.addFlows(rows)
		} else {
			r.addNoise(rows)
		}
		_, err := r.client.Insert(r.p.ctx, table.Name, rows)
		r.p.check(err)
	}
}

func (r *randomTraffic) addFlows(rows *tuple.Batch) {
	number := func(below int) tuple.Value { return tuple.IntValue(int64(1 + r.random.IntN(below))) }
	for n := range 4 * manyDevices {
		remote := fmt.Sprintf("93.184.%d.%d", r.random.IntN(100), r.random.IntN(256))
		bytes := number(10_000_000)
		r.bytes += bytes.Int()
		r.p.check(rows.Append(0, tuple.IntValue(6), tuple.StringValue(remote), number(65535),
			tuple.StringValue(nthAddress(n%manyDevices)), number(65535), tuple.IntValue(bytes.Int()/1000+1), bytes))
	}
}

func (r *randomTraffic) addNoise(rows *tuple.Batch) {
	for rows.Size() < 128<<10 {
		row := rows.Extend(1)
		for i, column := range rows.Schema().Columns() {
			if column.Type == tuple.String {
				rows.SetText(row, i, strings.Repeat(strconv.FormatUint(r.random.Uint64(), 36), 6))
			} else {
				rows.SetBits(row, i, r.random.Uint64()>>2)
			}
		}
	}
}

// fillsEveryStream reports whether all the streams that it writes to, and Traffic, have had to drop rows.
func (r *randomTraffic) fillsEveryStream() bool {
	full := r.p.number(r.client, "select count(*) from hwcache.tables where evicted > 0 and name != 'AllowanceStatus'")
	return int(full) > len(r.streams())
}
