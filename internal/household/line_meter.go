package household

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// Limit in lines: The lines to the Internet. The rest are not metered.
	maxLines        = 16
	maxLineCounters = 64 // A phone that is tethered by USB may get a new name each time.

	// A longer time between two readings is put down to a wrong clock.
	maxMissedTime = 400 * 24 * time.Hour
	earliestYear  = 2025 // A clock that is before this has not been set.
)

// A mark is up to where a line has been counted.
type mark struct {
	line string
	links.Reading
	at  time.Time
	old bool // it is from before the last reading, so what has passed since is no guide to the rate
}

// missedSince returns when the bytes after an old mark began to pass, or 0 if the clock cannot tell.
func (k mark) missedSince(now time.Time) tuple.Time {
	if !k.old || k.at.Year() < earliestYear || !k.at.Before(now) || now.Sub(k.at) > maxMissedTime {
		return 0
	}
	return tuple.TimeOf(k.at)
}

// A lineMeter turns the counters of the router's lines into rows of LineTraffic.
type lineMeter struct {
	cache    *cache.Cache
	lans     []string
	boot     string       // differs from one start of the machine to the next
	previous links.Links  // as they were last read
	marks    map[int]mark // by the index of the line's meter
}

// MeterLines counts what the router's lines have carried since the last run, given the names of the interfaces whose
// devices are counted. The function that it returns must be called: it counts each second until its context ends.
func MeterLines(ctx context.Context, c *cache.Cache, interfaces []string) (follow func(context.Context) error, err error) {
	all, err := links.Read()
	if err != nil {
		return nil, err
	}
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, a restart shows by counters that have gone back.
	m := &lineMeter{cache: c, lans: interfaces, boot: strings.TrimSpace(string(bootID))}
	if err := m.resume(ctx, all, bootTime()); err != nil {
		return nil, err
	}
	m.read(ctx)
	return func(ctx context.Context) error {
		ticks := time.NewTicker(time.Second)
		defer ticks.Stop()
		for ctx.Err() == nil {
			select {
			case <-ticks.C:
			case <-ctx.Done(): // The machine may be about to restart, so there is a last reading.
			}
			m.read(context.WithoutCancel(ctx))
		}
		return nil
	}, Save(ctx, c)
}

func bootTime() time.Time {
	text, _ := os.ReadFile("/proc/uptime")
	uptime, _, _ := strings.Cut(string(text), " ")
	seconds, _ := strconv.ParseFloat(uptime, 64)
	return time.Now().Add(-time.Duration(seconds * float64(time.Second)))
}

// instanceOf names one life of an interface's counters.
func (m *lineMeter) instanceOf(link links.Link) string { return fmt.Sprint(m.boot, " ", link.Index) }

// resume reads the marks of the last run. A line that has none is counted from now on.
func (m *lineMeter) resume(ctx context.Context, all links.Links, booted time.Time) error {
	m.previous, m.marks = all, map[int]mark{}
	stored, err := m.cache.Exec(ctx, "select interface, line, instance, received, sent, tstamp from LineCounters order by tstamp desc")
	if err != nil {
		return err
	}
	for rows, i := stored.Rows, 0; i < rows.Len(); i++ {
		const clockError = time.Hour
		link, exists := all.Find(rows.Text(i, 0))
		line, instance, saved := rows.Text(i, 1), rows.Text(i, 2), rows.Tstamp(i, 5).UTC()
		// A row that a clock which is behind has yet to reach reads as written just now, which says nothing.
		anotherMachine := !strings.HasPrefix(instance, m.boot+" ") && saved.Sub(booted) > clockError && m.cache.Now().UTC().Sub(saved) > time.Second
		switch {
		case i >= maxLineCounters:
			_, _ = m.cache.Exec(ctx, "delete from LineCounters where interface = ?", rows.Value(i, 0)) // or else at the next start
		case !exists || anotherMachine:
		case instance == m.instanceOf(link):
			m.marks[link.Index] = mark{line, links.Reading{Received: rows.Int(i, 3), Sent: rows.Int(i, 4)}, saved, true}
		case saved.After(booted): // The interface has been made again since.
			m.marks[link.Index] = mark{line: line, at: saved, old: true}
		default:
			m.marks[link.Index] = mark{line: line, at: booted, old: true}
		}
	}
	return nil
}

func (m *lineMeter) read(ctx context.Context) {
	all, err := links.Read()
	if err == nil {
		err = m.count(ctx, all, m.linesOf(all))
	}
	if err != nil {
		m.cache.Logger().Debug("cannot read the line's counters; the next reading will catch up", "error", err)
	}
}

// linesOf returns none unless this machine routes the devices' traffic, which it does not behind a mirror port.
func (m *lineMeter) linesOf(all links.Links) []links.Line {
	lans := all.LANs(m.lans).Where(func(l links.Link) bool { return !l.Uplink })
	if len(lans) == 0 || !links.Forwards() {
		return nil
	}
	lines := all.Lines()
	return lines[:min(len(lines), maxLines)]
}

func (m *lineMeter) count(ctx context.Context, all links.Links, lines []links.Line) error {
	at := m.cache.Now().UTC()
	for _, line := range lines {
		from, now := m.markOf(line), line.Reading()
		passed, text, integer := now.Since(from.Reading), tuple.StringValue, tuple.IntValue
		if _, err := m.cache.Exec(ctx, "insert into LineTraffic values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			text(line.Name), integer(passed.Received), integer(passed.Sent), tuple.BoolValue(from.old),
			text(line.Meter.Name), text(m.instanceOf(line.Meter)), integer(now.Received), integer(now.Sent),
			tuple.TstampValue(from.missedSince(at)), tuple.BoolValue(line.Standby)); err != nil {
			return err
		}
		m.marks[line.Meter.Index] = mark{line: line.Name, Reading: now, at: at}
	}
	// A line that has lost its route keeps its mark, and catches up when it is back, unless another meter counts its traffic meanwhile.
	for index, kept := range m.marks {
		switch {
		case slices.ContainsFunc(lines, func(l links.Line) bool { return l.Meter.Index == index }):
		case !all.Has(index) || slices.ContainsFunc(lines, func(l links.Line) bool { return l.IsTunnel || l.Name == kept.line }):
			delete(m.marks, index)
		default:
			m.marks[index] = mark{kept.line, kept.Reading, kept.at, true}
		}
	}
	m.previous = all
	return nil
}

// markOf returns up to where a line has been counted. An interface that is new since the last reading counts from 0.
func (m *lineMeter) markOf(line links.Line) mark {
	if known, ok := m.marks[line.Meter.Index]; ok {
		return known
	}
	for _, then := range m.previous {
		if then.Index == line.Meter.Index {
			return mark{Reading: line.ReadingOf(then)}
		}
	}
	return mark{}
}
