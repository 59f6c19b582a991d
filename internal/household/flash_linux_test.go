package household

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// BenchmarkFlashWrites reports what a day writes to the data folder, for 20 devices that
// are never idle, each with an allowance, behind a metered line, and with History full.
// Totals by site are kept, and each device uses 10 sites.
func BenchmarkFlashWrites(b *testing.B) {
	const devices, sites = 20, 10
	written := func() (bytes int64) {
		text, err := os.ReadFile("/proc/self/io")
		if err != nil {
			b.Skip(err)
		}
		_, rest, _ := strings.Cut(string(text), "wchar: ")
		if _, err := fmt.Sscan(rest, &bytes); err != nil {
			b.Fatal(err)
		}
		return bytes
	}
	for _, seconds := range []int{60, 600} {
		b.Run(fmt.Sprint("save_seconds=", seconds), func(b *testing.B) {
			h := newHome(b, noon)
			h.busyPeriods(devices, 420, 7*24*time.Hour)
			h.exec("update Household set save_seconds = %d, keep_sites = true", seconds)
			h.allow("default", 20_000*mb, "day")
			var flows []string
			for n := range devices {
				h.meet(fmt.Sprintf("06:00:00:00:00:%02x", n), fmt.Sprint("10.0.0.", n+1))
				for s := range sites {
					remote := fmt.Sprint("203.0.113.", s+1)
					h.askFor(fmt.Sprint("10.0.0.", n+1), remote, fmt.Sprintf("www.site%d.example", s))
					flows = append(flows, fmt.Sprintf("(6, '%s', 443, '10.0.0.%d', 50000, 1, %d)", remote, n+1, 1000*seconds))
				}
			}
			var sent int64
			h.clock.Add(5 * time.Second)
			began := written()
			for b.Loop() {
				for range 24 * 3600 / seconds {
					h.exec("insert into Flows values %s", strings.Join(flows, ","))
					sent += int64(devices * sites * 1001 * seconds)
					h.exec("insert into LineTraffic values ('wan0', %d, 0, false, 'wan0', 'boot 2', %d, 0)", devices*sites*1001*seconds, sent)
					// The counts are written at the first step. The saver, which gives no signal,
					// has taken them by the second, so that it never merges two intervals.
					before := written()
					for _, step := range []int{seconds - 5, 5} {
						h.clock.Add(time.Duration(step) * time.Second)
						h.must(h.Drain(h.Context()))
					}
					for limit := time.Now().Add(time.Second); written() < before+4096 && time.Now().Before(limit); {
						time.Sleep(time.Millisecond)
					}
				}
			}
			b.ReportMetric(float64(written()-began)/1e6/float64(b.N), "MB/day")
			info, err := os.Stat(h.dir + "/hwcache.db")
			h.must(err)
			b.ReportMetric(float64(info.Size())/1e6, "MB-stored")
		})
	}
}
