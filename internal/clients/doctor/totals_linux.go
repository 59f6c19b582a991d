package doctor

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/links"
	"github.com/hwcache/hwcache/internal/units"
	"github.com/hwcache/hwcache/tuple"
)

// checkTotals compares Flows with the busiest interface whose traffic it should hold. That includes
// a router's WAN, since an offloaded packet can miss the LAN's bridge, counters and all.
func (e *examination) checkTotals(ctx context.Context, all []links.Link) {
	router := isRouter(all)
	watched := slices.DeleteFunc(slices.Clone(all), func(l links.Link) bool {
		named := slices.Contains(e.Setup.Interfaces, l.Name) && l.Flags&net.FlagLoopback == 0 // which counts each packet twice
		return !named && (!l.Uplink || !router && len(e.Setup.Interfaces) > 0)
	})
	if _, ok := e.table("Flows"); !ok || len(watched) == 0 || time.Since(e.status.Now).Abs() > largestSkew {
		return
	}

	// Flows has whole seconds. Counters are read just inside those, so that a delay can only flatter it.
	const margin = 20 * time.Millisecond
	sleep(ctx, time.Until(time.Now().Truncate(time.Second).Add(time.Second+margin)))
	from := time.Now().Truncate(time.Second)
	before := readCounters()
	sleep(ctx, time.Until(from.Add(watchSeconds*time.Second-margin)))
	after := readCounters()
	to := time.Now().Truncate(time.Second).Add(time.Second)

	growth := func(l links.Link) int64 { return max(after[l.Name]-before[l.Name], 0) }
	busiest := slices.MaxFunc(watched, func(a, b links.Link) int { return cmp.Compare(growth(a), growth(b)) })
	e.judgeTotals(busiest.Name, growth(busiest), to.Sub(from), func(enough int64) (int64, error) { return e.awaitFlows(ctx, from, to, enough) })
}

// judgeTotals calls count only if the link carried enough to judge by, since counting may wait.
func (e *examination) judgeTotals(link string, carried int64, span time.Duration, count func(enough int64) (int64, error)) {
	if carried < leastTraffic {
		e.note("totals", "Start a download on some device, and run doctor again.",
			"%s carried %s in %v, too little to compare with what is counted", link, units.FormatSize(carried), span)
		return
	}
	enough := (carried*leastPercent + 99) / 100
	counted, err := count(enough)
	const format = "counted %s while %s carried %s, in %v"
	switch args := []any{units.FormatSize(counted), link, units.FormatSize(carried), span}; {
	case err != nil:
		e.note("totals", "", "cannot read Flows: %v", err)
	case counted >= enough:
		e.ok("totals", format, args...)
	case slices.Contains(e.Setup.Interfaces, link):
		e.problem("totals", stopOffloading, format, args...)
	default:
		e.problem("totals", stopOffloading+" If it is off, the rest is this machine's own traffic, or that of a LAN which no --interface names.", format, args...)
	}
}

// readCounters returns the bytes that each interface has received and sent, less an Ethernet header for each packet.
func readCounters() map[string]int64 {
	const receivedBytes, receivedPackets, sentBytes, sentPackets, header = 1, 2, 9, 10, 14
	counters := map[string]int64{}
	text, _ := os.ReadFile("/proc/self/net/dev") // without it there seems to be too little traffic
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(strings.Replace(line, ":", " ", 1))
		if len(fields) <= sentPackets {
			continue
		}
		count := func(field int) int64 {
			n, _ := strconv.ParseInt(fields[field], 10, 64) // 0 in a heading
			return n
		}
		counters[fields[0]] = count(receivedBytes) + count(sentBytes) - header*(count(receivedPackets)+count(sentPackets))
	}
	return counters
}

// awaitFlows returns the bytes of a span of time, once they are enough or no more can be expected.
func (e *examination) awaitFlows(ctx context.Context, from, to time.Time, enough int64) (int64, error) {
	for {
		sleep(ctx, time.Until(to)+pollPause)
		late := time.Since(to) > lateRows
		result, err := e.Client.Exec(ctx, "select coalesce(sum(nbytes), 0) from Flows where tstamp >= ? and tstamp < ?",
			tuple.TstampValue(tuple.TimeOf(from)), tuple.TstampValue(tuple.TimeOf(to)))
		if err != nil {
			return 0, err
		}
		if counted := result.Rows.Int(0, 0); counted >= enough || late {
			return counted, nil
		}
		sleep(ctx, pollPause)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
