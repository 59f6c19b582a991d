// Command fleet shows a fleet surviving failures. Run it with make fleet-demo.
//
// It starts a NATS server, three sites, two workers and an office that collects their results,
// and gives a lone cache the same rows. On the way it kills a worker and the broker.
// It exits with 0 only if the office ends with the same totals as the lone cache.
// Given several binaries, such as those of two releases, it has the members take them by turns.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/tuple"
)

const (
	queries    = "examples/fleet/traffic.cql"
	automaton  = "examples/fleet/usage.gapl"
	allowances = "insert into Allowances values ('10.0.0.1', 100000), ('10.0.0.2', 700000), ('10.0.0.3', 1200000), ('10.0.0.4', 9000000)"
)

type demo struct {
	*fleetlab.Lab
	began  time.Time
	random *rand.Rand
	rows   int

	broker         *fleetlab.Broker
	sites, workers []*fleetlab.Server
	office, alone  *fleetlab.Server
}

func main() {
	log.SetFlags(0)
	broker, err := exec.LookPath("nats-server")
	if err != nil || len(os.Args) < 2 {
		log.Fatal("usage: fleet PATH-OF-HWCACHE..., in the top folder of the source and with nats-server on PATH")
	}
	host := new(host)
	defer host.cleanUp()
	d := &demo{Lab: &fleetlab.Lab{Host: host}, began: time.Now(), random: rand.New(rand.NewPCG(1, 2))}
	d.start(broker, os.Args[1:])
	d.disrupt()
	d.compare()
}

func (d *demo) say(format string, args ...any) {
	fmt.Printf("%4.1f s  %s\n", time.Since(d.began).Seconds(), fmt.Sprintf(format, args...))
}

func (d *demo) start(broker string, binaries []string) {
	d.broker = d.StartBroker(broker, "")
	members := 0
	member := func(flags string) *fleetlab.Server {
		hwcache := binaries[members%len(binaries)]
		members++
		return d.Serve(hwcache, slices.Concat([]string{"--nats", d.broker.URL, "--partitions", "4", "--partition-key", "Flows=daddr"}, strings.Fields(flags))...)
	}
	const job = " --job " + queries + " --job " + automaton
	d.alone = d.Serve(binaries[0], "-c", queries, "-c", automaton)
	d.office = member("--push Allowances --collect" + job)
	for _, name := range []string{"north", "south", "west"} {
		d.sites = append(d.sites, member("--site "+name+" --export Flows --pull Allowances"))
	}
	d.alone.Ask(allowances)
	d.office.Ask(allowances)
	for _, site := range d.sites {
		d.agree(site, "select ipaddr, bytes from Allowances order by 1")
	}
	for _, partitions := range []string{"0-1", "2-3"} {
		d.workers = append(d.workers, member("--pull Allowances --work "+partitions+job))
	}
	d.say("a broker, three sites, two workers and an office are up, and the sites have the office's allowances")
}

func (d *demo) disrupt() {
	for _, event := range []struct {
		what   string
		happen func()
	}{
		{"traffic flows", func() {}},
		{"a worker is killed", d.workers[0].Kill},
		{"it starts again from its folder", d.workers[0].Restart},
		{"the broker is killed, and rows wait at the sites", d.broker.Kill},
		{"the broker starts again", d.broker.Restart},
	} {
		event.happen()
		d.say("%s", event.what)
		d.traffic(2 * time.Second)
	}
}

// traffic gives each site some rows every 50 ms, and the lone cache all of them.
func (d *demo) traffic(length time.Duration) {
	const interval, batch = 50 * time.Millisecond, 200
	number := func(limit int64) tuple.Value { return tuple.IntValue(d.random.Int64N(limit)) }
	for range length / interval {
		next := time.After(interval)
		for _, site := range d.sites {
			rows := tuple.NewBatch(standard.Flows.Schema)
			for range batch {
				port := tuple.IntValue([]int64{53, 80, 443}[d.random.IntN(3)])
				host := tuple.StringValue(fmt.Sprint("10.0.0.", number(50)))
				d.Check(rows.Append(0, tuple.IntValue(6), tuple.StringValue("192.0.2.1"), number(1<<16), host, port, tuple.IntValue(1), number(1500)))
			}
			for _, server := range []*fleetlab.Server{site, d.alone} {
				_, err := server.Insert(context.Background(), "Flows", rows)
				d.Check(err)
			}
			d.rows += batch
		}
		<-next
	}
}

// agree waits until a server answers a query as the lone cache does.
func (d *demo) agree(server *fleetlab.Server, query string) string {
	want := d.alone.Ask(query)
	d.Await(want, func() string { return server.Ask(query) })
	return want
}

func (d *demo) compare() {
	d.say("the sites have had %d rows; waiting for the last windows", d.rows)
	const perPort = "select dport, sum(flows), sum(bytes), max(largest) from PerPort group by dport order by 1"
	d.Await(d.alone.Ask("select sum(nbytes), sum(nbytes) from Flows"), func() string {
		return d.alone.Ask("select (select sum(bytes) from PerPort), (select sum(bytes) from PerHost)")
	})
	d.agree(d.office, "select ipaddr, bytes from BWUsage order by 1")
	d.agree(d.office, "select daddr, sum(bytes) from PerHost group by daddr order by 1")
	ports := d.agree(d.office, perPort)
	over := d.alone.Ask(`select '["' || ipaddr || '",' || a.bytes || ']' from Allowances a join BWUsage u using (ipaddr) where u.bytes > a.bytes order by 1`)
	d.Await(over, func() string { return d.office.Ask("select message from Sends order by 1") })
	fmt.Printf("\nport, flows, bytes, largest:\n%s\n\nreported once each:\n%s\n\n", ports, over)
	d.say("the fleet's totals by host and by port equal those of one cache")
}

// A host stands in for a test, to clean up after the lab.
type host struct{ cleanups []func() }

func (*host) Helper()            {}
func (h *host) Cleanup(f func()) { h.cleanups = append(h.cleanups, f) }

func (h *host) cleanUp() {
	for _, f := range slices.Backward(h.cleanups) {
		f()
	}
}

func (h *host) Fatalf(format string, args ...any) {
	h.cleanUp()
	log.Fatalf(format, args...)
}

func (h *host) TempDir() string {
	folder, err := os.MkdirTemp("", "fleet")
	if err != nil {
		h.Fatalf("%v", err)
	}
	h.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}
