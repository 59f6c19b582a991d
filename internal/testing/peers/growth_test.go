package peers

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/cli/bench"
)

// A jobCost is the time and memory that a workload uses at one size.
type jobCost struct {
	nanoseconds, allocated float64 // These are per unit of work.
	peak                   float64 // This is the live heap in bytes, including the input rows.
}

// BenchmarkGrowth runs each main workload at its size and at ten times that. The larger
// capture is a temporary file of 3 GB, which is not counted as memory.
func BenchmarkGrowth(b *testing.B) {
	for _, w := range bench.Workloads() {
		b.Run(w.Name, func(b *testing.B) {
			var small, large jobCost
			for b.Loop() {
				// The short run is noisier, so it is repeated.
				small, large = costOf(b, w, w.Size, 3), costOf(b, w, 10*w.Size, 1)
			}
			b.ReportMetric(0, "ns/op")
			for prefix, cost := range map[string]jobCost{"1x-": small, "10x-": large} {
				b.ReportMetric(cost.nanoseconds, prefix+"ns/"+w.Unit)
				b.ReportMetric(cost.allocated, prefix+"alloc-B/"+w.Unit)
				b.ReportMetric(cost.peak/(1<<20), prefix+"peak-MiB")
			}
			b.ReportMetric(small.peak/float64(w.Size), "1x-peak-B/"+w.Unit)
			b.ReportMetric(large.peak/float64(10*w.Size), "10x-peak-B/"+w.Unit)
			b.ReportMetric(large.nanoseconds/small.nanoseconds, "x-time/"+w.Unit)
		})
	}
}

// costOf sets up the workload again for each run, so that no memory carries over between runs.
func costOf(b *testing.B, w bench.Workload, size, runs int) (cost jobCost) {
	units := float64(size) * float64(runs)
	for range runs {
		before := liveHeap()
		err := w.With(b.Context(), size, func(run func() error) error {
			liveHeap()
			allocated, stop, start := readMetric(allocatedBytes), watchHeap(), time.Now()
			err := run()
			cost.nanoseconds += float64(time.Since(start)) / units
			cost.allocated += (readMetric(allocatedBytes) - allocated) / units
			cost.peak = max(cost.peak, stop()-before)
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	return cost
}

const (
	allocatedBytes = "/gc/heap/allocs:bytes"
	liveBytes      = "/gc/heap/live:bytes" // at the last collection
)

func readMetric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // A sync.Pool keeps its contents through one collection.
	return readMetric(liveBytes)
}

// watchHeap samples the live heap until stop is called. stop returns the peak.
func watchHeap() (stop func() float64) {
	var peak float64
	var watcher sync.WaitGroup
	done := make(chan struct{})
	watcher.Go(func() {
		for ticks := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-ticks:
				peak = max(peak, readMetric(liveBytes))
			case <-done:
				return
			}
		}
	})
	return func() float64 {
		close(done)
		watcher.Wait()
		return max(peak, liveHeap())
	}
}
