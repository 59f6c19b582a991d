package peers

import (
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/tuple"
)

// A rig is a cache in this process.
type rig struct {
	testing.TB
	*cache.Cache
}

func newRig(tb testing.TB, options cache.Options) rig {
	c, err := cache.Open(options)
	must(tb, err)
	tb.Cleanup(func() { must(tb, c.Close()) })
	return rig{tb, c}
}

// newAutomatonRig runs a script, and registers one automaton.
func newAutomatonRig(tb testing.TB, setup, source string, onSend func(cache.Send)) rig {
	r := newRig(tb, cache.Options{})
	must(tb, r.ExecScript(tb.Context(), cache.ScriptSpec{File: "setup", Source: setup}))
	_, err := r.Register(tb.Context(), cache.AutomatonSpec{
		Source: source, OnFault: func(err error) { tb.Error(err) },
		OnSend: func(sends []cache.Send) error {
			for _, send := range sends {
				onSend(send)
			}
			return nil
		},
	})
	must(tb, err)
	return r
}

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// play inserts batches and waits until the automaton has handled them.
func (r rig) play(table string, batches []*tuple.Batch) {
	for _, rows := range batches {
		_, err := r.Insert(r.Context(), table, rows)
		must(r, err)
	}
	must(r, r.Drain(r.Context()))
}

func inBatches[T any](tb testing.TB, schema *tuple.Schema, events []T, row func(T) []tuple.Value) (batches []*tuple.Batch) {
	for i, event := range events {
		if i%workload.BatchRows == 0 {
			batches = append(batches, tuple.NewBatch(schema))
		}
		if err := batches[len(batches)-1].Append(0, row(event)...); err != nil {
			tb.Fatal(err)
		}
	}
	return batches
}

// alternate times hwcache and a peer in turn. Each call of either function does count units of work.
func alternate(b *testing.B, count int, unit, peerName string, ours, peer func()) {
	var spent [2]time.Duration
	for b.Loop() {
		for i, work := range []func(){ours, peer} {
			start := time.Now()
			work()
			spent[i] += time.Since(start)
		}
	}
	reportBeside(b, spent, count, unit, peerName)
}

// reportBeside reports the times that hwcache and a peer have spent, on count units of work in each turn of the benchmark.
func reportBeside(b *testing.B, spent [2]time.Duration, count int, unit, peerName string) {
	units := float64(b.N) * float64(count)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(spent[0])/units, "ns/"+unit)
	b.ReportMetric(float64(spent[1])/units, peerName+"-ns/"+unit)
	b.ReportMetric(float64(spent[0])/float64(spent[1]), "x-"+peerName+"-time")
}
