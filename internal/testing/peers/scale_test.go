package peers

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

func hostAddress(i int) string { return fmt.Sprintf("10.0.%d.%d", i>>8, i&255) }

// flowsTo returns flows spread evenly over some addresses, and the bytes that each address gets.
func flowsTo(tb testing.TB, addresses, events int) (batches []*tuple.Batch, bytes []int64) {
	random := rand.New(rand.NewPCG(1, 1))
	bytes = make([]int64, addresses)
	return inBatches(tb, standard.Flows.Schema, make([]struct{}, events), func(struct{}) []tuple.Value {
		host, n := random.IntN(addresses), 40+random.Int64N(1460)
		bytes[host] += n
		return []tuple.Value{tuple.IntValue(6), tuple.StringValue("203.0.113.9"), tuple.IntValue(443),
			tuple.StringValue(hostAddress(host)), tuple.IntValue(32768 + n), tuple.IntValue(1), tuple.IntValue(n)}
	}), bytes
}

// BenchmarkGuards sends flows for 1,000 addresses, first to 1,000 subscribers that
// each want one address, and then to a single such subscriber. Every flow is handled
// in the first case, and one in a thousand in the second.
func BenchmarkGuards(b *testing.B) {
	const subscribers, events = 1000, 1_000_000
	batches, want := flowsTo(b, subscribers, events)
	for name, subscribe := range map[string]func(r rig, address string, total *int64){
		"automata": func(r rig, address string, total *int64) {
			_, err := r.Register(b.Context(), cache.AutomatonSpec{
				Source: "subscribe f to Flows; behavior { if (f.daddr == '" + address + "') send(f.tstamp, f.nbytes); }",
				OnSend: func(sends []cache.Send) error {
					for _, send := range sends {
						*total += send.Values[0].Int()
					}
					return nil
				},
			})
			must(b, err)
		},
		"queries": func(r rig, address string, total *int64) {
			statement, err := r.Prepare("select istream(nbytes) from Flows where daddr = '" + address + "'")
			must(b, err)
			_, err = statement.Start(b.Context(), nil, func(rows *tuple.Batch) error {
				for row := range rows.Len() {
					*total += rows.Int(row, 0)
				}
				return nil
			})
			must(b, err)
		},
	} {
		b.Run(name, func(b *testing.B) {
			many, one := newRig(b, cache.Options{}), newRig(b, cache.Options{})
			totals := make([]int64, subscribers+1)
			for i := range subscribers {
				subscribe(many, hostAddress(i), &totals[i])
			}
			subscribe(one, hostAddress(0), &totals[subscribers])
			alternate(b, events, "event", "one", func() { many.play("Flows", batches) }, func() { one.play("Flows", batches) })
			for i, total := range totals {
				if total != want[i%subscribers]*int64(b.N) {
					b.Fatalf("subscriber %d saw %d bytes, want %d", i, total, want[i%subscribers]*int64(b.N))
				}
			}
		})
	}
}

// BenchmarkCores runs two copies of allowance.gapl in one cache, on one core and
// then on two. Each copy has its own writer, stream and tables.
func BenchmarkCores(b *testing.B) {
	const addresses, events = 256, 1_000_000
	if runtime.NumCPU() < 2 {
		b.Skip("needs two cores")
	}
	batches, want := flowsTo(b, addresses, events)
	r := newRig(b, cache.Options{})
	copies := []string{"A", "B"}
	for _, suffix := range copies {
		for _, table := range []tuple.Table{standard.Flows, standard.Allowances, standard.BWUsage} {
			table.Name += suffix
			must(b, r.Create(b.Context(), table))
		}
		for host := 0; host < addresses; host += 2 {
			_, err := r.Exec(b.Context(), "insert into Allowances"+suffix+" values (?, 1000000000000000)", tuple.StringValue(hostAddress(host)))
			must(b, err)
		}
		renamed := strings.NewReplacer("Flows", "Flows"+suffix, "Allowances", "Allowances"+suffix, "BWUsage", "BWUsage"+suffix)
		_, err := r.Register(b.Context(), cache.AutomatonSpec{Source: renamed.Replace(workload.Allowance)})
		must(b, err)
	}
	on := func(cores int) func() {
		return func() {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			var writers sync.WaitGroup
			for _, suffix := range copies {
				writers.Go(func() { r.play("Flows"+suffix, batches) })
			}
			writers.Wait()
		}
	}
	alternate(b, 2*events, "event", "two-cores", on(1), on(2))
	for _, suffix := range copies {
		result, err := r.Exec(b.Context(), "select bytes from BWUsage"+suffix+" where ipaddr = ?", tuple.StringValue(hostAddress(2)))
		must(b, err)
		if result.Rows.Int(0, 0) != want[2]*2*int64(b.N) {
			b.Fatalf("copy %s counted %d bytes, want %d", suffix, result.Rows.Int(0, 0), want[2]*2*int64(b.N))
		}
	}
}
