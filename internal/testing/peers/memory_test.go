package peers

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// residentMiB returns the server's resident memory, and the part of it that is backed by files, such as its own code.
func (s *hwcacheServer) residentMiB() (all, files float64) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.pid))
	if err != nil {
		testenv.Missing(s.b, "needs Linux's /proc: %v", err)
	}
	_, err = fmt.Sscan(string(text), new(float64), &all, &files)
	s.check(err)
	page := float64(os.Getpagesize()) / (1 << 20)
	return all * page, files * page
}

// BenchmarkIdleMemory reads the resident memory of a server that has had one client for two seconds.
func BenchmarkIdleMemory(b *testing.B) {
	server := startHwcache(b)
	for b.Loop() {
		time.Sleep(2 * time.Second)
	}
	all, files := server.residentMiB()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all, "resident-MiB")
	b.ReportMetric(files, "of-it-files-MiB")
}

// BenchmarkRowMemory stores two hours of flows at 200 rows a second in the default ring. It reports the bytes
// per row according to the ring and to the heap, and how many hours the ring would hold.
func BenchmarkRowMemory(b *testing.B) {
	const perSecond, seconds = 200, 2 * 3600
	pool := workload.Flows(100)
	for b.Loop() {
		clock := cache.NewManualClock(queryStart)
		c, before := newRig(b, cache.Options{Clock: clock}), liveHeap()
		for first := 0; first < perSecond*seconds; first += perSecond {
			from := first % workload.BatchRows
			_, err := c.Insert(b.Context(), "Flows", pool[first/workload.BatchRows%len(pool)].Slice(from, from+perSecond))
			must(b, err)
			clock.Add(time.Second)
		}
		held, tables := liveHeap()-before, c.Status().Tables
		flows := tables[slices.IndexFunc(tables, func(t cache.TableStatus) bool { return t.Name == "Flows" })]
		result, err := c.Exec(b.Context(), "select count(*) from Flows")
		must(b, err)
		if result.Rows.Value(0, 0) != tuple.IntValue(flows.Rows) || flows.Inserted != perSecond*seconds {
			b.Fatalf("a select finds %v rows in %+v", result.Rows.Value(0, 0), flows)
		}
		each := float64(flows.Bytes) / float64(flows.Rows)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(each, "B/row")
		b.ReportMetric(held/float64(flows.Rows), "heap-B/row")
		b.ReportMetric(float64(flows.Capacity)/each/perSecond/3600, "hours")
	}
	runtime.KeepAlive(pool)
}
