package problems

import (
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/tuple"
)

// Some hardware forwards packets and tells the kernel nothing but the port's totals. So the household's
// downloads are compared all the time with what the WAN has received. Only downloads are, because the kernel
// can tell those of the router itself from those that it passes on, and cannot do that for uploads.

const (
	sampleInterval = 2 * time.Second
	windowSamples  = 30 // that are compared at once
	lateSamples    = 3  // for which a flow may wait for its second to end and its device to be learnt

	// The totals have parted when both of these are missing.
	leastMissingBytes   = 5_000_000
	leastMissingPercent = 20
)

// AdviceOnTotals says what to do when the line carries more than is counted.
const AdviceOnTotals = "Use --interface auto, so that no LAN is left out. If it is in use, the router's hardware forwards " +
	"without counting: turn off hardware offloading, which on OpenWrt is flow_offloading_hw in /etc/config/firewall."

// A Reading is a moment's counters of the lines, and of the router's own downloads.
type Reading struct {
	lines []links.Line

	// The counters cannot be read in one instant. With these around the lines, a stall never makes the router's bytes look like a device's.
	ownBefore, ownAfter links.OwnDownloads
}

// ReadLine takes a reading. On a machine that is not a router it has no lines.
func ReadLine() Reading {
	ownBefore := links.ReadOwnDownloads()
	all, _ := links.Read() // without them there is nothing to compare with
	if !links.Forwards() {
		return Reading{}
	}
	return Reading{all.Lines(), ownBefore, links.ReadOwnDownloads()}
}

// Since returns the bytes that have come down the line for devices since an earlier reading, and the
// line's name. Of several it takes the busiest.
func (now Reading) Since(before Reading) (bytes int64, uplink string) {
	for _, line := range now.lines {
		for _, then := range before.lines {
			if received := line.Reading().Since(then.Reading()).Received; then.Meter.Index == line.Meter.Index && (uplink == "" || received > bytes) {
				bytes, uplink = received, line.Name
			}
		}
	}
	return max(bytes-now.ownAfter.Since(before.ownBefore), 0), uplink
}

// A sample is what the line carried and what was counted in one interval.
type sample struct{ carried, counted int64 }

// CompareWithLine raises a problem while the household's totals fall short of the line's, until ctx ends.
func CompareWithLine(ctx context.Context, b *Board) error {
	ticks := time.NewTicker(sampleInterval)
	defer ticks.Stop()
	var window []sample
	for before, after := ReadLine(), tuple.TimeOf(time.Now()); ; {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
		now := ReadLine()
		carried, uplink := now.Since(before)
		before = now
		result, err := b.cache.Exec(ctx, "select coalesce(sum(down), 0), coalesce(max(tstamp), ?) from Traffic where tstamp > ?",
			tuple.TstampValue(after), tuple.TstampValue(after))
		if err != nil {
			continue
		}
		after = min(result.Rows.Tstamp(0, 1), tuple.TimeOf(time.Now().Add(sampleInterval))) // in case the clock has gone back
		window = append(window[max(len(window)+1-windowSamples, 0):], sample{carried, result.Rows.Int(0, 0)})

		switch total, verdict := judge(window); verdict {
		case parted:
			b.Raise(Problem{"totals", "totals", fmt.Sprintf("%s came down %s for devices within a minute, and only %s of it was counted",
				units.FormatSize(total.carried), uplink, units.FormatSize(total.counted)), AdviceOnTotals})
		case agreed:
			b.Clear("totals")
		}
	}
}

type verdict uint8

const (
	tooLittle verdict = iota // traffic to tell by
	agreed
	parted
)

// judge leaves out what the line carried last, which may yet be counted.
func judge(window []sample) (total sample, v verdict) {
	for i, s := range window {
		total.counted += s.counted
		if i < len(window)-lateSamples {
			total.carried += s.carried
		}
	}
	switch missing := total.carried - total.counted; {
	case missing >= leastMissingBytes && missing*100 >= total.carried*leastMissingPercent:
		return total, parted
	case total.carried >= leastMissingBytes && missing*100 < total.carried*leastMissingPercent:
		return total, agreed
	default:
		return total, tooLittle
	}
}
