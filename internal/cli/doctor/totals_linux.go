package doctor

import (
	"context"
	"net"
	"time"

	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/problems"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/tuple"
)

// checkTotals compares Flows, for a few seconds, with whichever carried most: a chosen interface, or
// a router's line. The line is needed because hardware can take packets past the LAN's counters too.
func (e *examination) checkTotals(ctx context.Context, all links.Links) {
	if _, ok := e.table("Flows"); !ok || time.Since(e.status.Now).Abs() > largestSkew {
		return
	}
	// Flows has whole seconds. Counters are read just inside those, so that a delay can only flatter it.
	const margin = 20 * time.Millisecond
	sleep(ctx, time.Until(time.Now().Truncate(time.Second).Add(time.Second+margin)))
	from := time.Now().Truncate(time.Second)
	lineBefore, before := problems.ReadLine(), e.readInterfaces()
	sleep(ctx, time.Until(from.Add(watchSeconds*time.Second-margin)))
	line, after := problems.ReadLine(), e.readInterfaces()
	to := time.Now().Truncate(time.Second).Add(time.Second)

	var carried int64
	var busiest string
	if isRouter(all) {
		carried, busiest = line.Since(lineBefore)
	}
	for _, link := range after {
		then, found := before.Find(link.Name)
		if bytes := link.Received.Bytes + link.Sent.Bytes - then.Received.Bytes - then.Sent.Bytes; found && (busiest == "" || bytes > carried) {
			carried, busiest = max(bytes, 0), link.Name
		}
	}
	if busiest != "" {
		e.judgeTotals(busiest, carried, to.Sub(from), func(enough int64) (int64, error) { return e.awaitFlows(ctx, from, to, enough) })
	}
}

// readInterfaces returns those whose traffic Flows should hold. Loopback is left out, as its counters have each packet twice.
func (e *examination) readInterfaces() links.Links {
	all, _ := links.Read() // without them there is nothing to compare with
	if len(e.Setup.Interfaces) == 0 {
		return all.Where(func(l links.Link) bool { return l.Uplink })
	}
	return all.Chosen(e.Setup.Interfaces).Where(func(l links.Link) bool { return l.Flags&net.FlagLoopback == 0 })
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
	default:
		e.problem("totals", problems.AdviceOnTotals, format, args...)
	}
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
