package model

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// openCount tells household_allowances what an allowance has used in the present period: the amount
// given, or else what has been recorded. It must be written before the allowance has that period.
func (m *Model) openCount(ctx context.Context, v *View, e *edit, a Allowance, given *int64) error {
	if a.Who == newDevices {
		return nil
	}
	start, _ := v.Calendar.Period(a.Period, v.Now)
	used := given
	if given == nil {
		recorded, err := m.recordedUse(ctx, v, a, start)
		if err != nil {
			return err
		}
		used, start = &recorded, v.recordsBegin(start)
	}
	e.exec("insert into OpeningCounts values (?, ?, ?, ?) on duplicate key update",
		tuple.StringValue(a.ID), tuple.StringValue(a.Period), tuple.IntValue(*used), timeOrNone(start))
	return nil
}

// recordsBegin returns a period's start, or if no device was known until later, that time. The forecast takes its pace from there.
func (v *View) recordsBegin(start time.Time) time.Time {
	first := v.Now
	for _, d := range v.Devices {
		if !d.FirstSeen.IsZero() && d.FirstSeen.Before(first) {
			first = d.FirstSeen
		}
	}
	if first.Before(start) {
		return start
	}
	return first
}

func (m *Model) recordedUse(ctx context.Context, v *View, a Allowance, since time.Time) (int64, error) {
	if err := m.saveCounts(ctx); err != nil {
		return 0, err
	}
	if a.Unit == UnitSeconds {
		result, err := m.exec(ctx, "select coalesce(sum(seconds), 0) from ActiveTime where who = ?", tuple.StringValue(strings.ToLower(a.Who)))
		if err != nil {
			return 0, err
		}
		return result.Rows.Int(0, 0), nil
	}
	return m.chargeableSince(ctx, v, a.Who, v.selectionOf(a.Who), since)
}

// chargeableSince returns the bytes that a who has used since the start of a day, outside free hours. wanted selects its history.
func (m *Model) chargeableSince(ctx context.Context, v *View, who string, wanted selection, since time.Time) (int64, error) {
	period := perDay
	if month, _ := v.Calendar.Period(perMonth, v.Now); month.Equal(since) {
		period = perMonth // An imported month may have no days.
	}
	h, err := m.history(ctx, v, wanted, HistoryQuery{Per: period, By: ByTotal, Range: Range{Since: since.Format(time.RFC3339)}})
	if err != nil {
		return 0, err
	}
	hours, err := m.readEntries(ctx, v, perHour, since, afterAllRows())
	return max(h.Total()-v.freeBytes(who, wanted, hours), 0), err
}

// freeBytes returns how much of what a who used in some hours fell under today's free schedules.
func (v *View) freeBytes(who string, wanted selection, hours []entry) (free int64) {
	schedules := slices.DeleteFunc(slices.Clone(v.Schedules), func(s Schedule) bool { return s.Action != ActionFree })
	if len(schedules) == 0 {
		return 0
	}
	covered := map[string]selection{}
	for _, s := range schedules {
		covered[s.Who] = v.selectionOf(s.Who)
	}
	freePart := func(e entry) int64 {
		over := slices.DeleteFunc(slices.Clone(schedules), func(s Schedule) bool {
			return !covered[s.Who].has(e.who, e.person) || e.isLine() && s.Kind != KindLine
		})
		return int64(float64(e.Total()) * v.shareOfHour(e.start, over))
	}
	for _, e := range hours {
		if wanted.has(e.who, e.person) && e.isLine() == (KindOf(who) == KindLine) {
			free += freePart(e)
		}
	}
	if who == WholeHousehold {
		for start, volume := range unaccounted(hours) {
			free += freePart(entry{start: start, Volume: volume})
		}
	}
	return free
}

// shareOfHour returns for what part of an hour, as far as it has passed, any of some schedules held.
func (v *View) shareOfHour(start time.Time, schedules []Schedule) float64 {
	minutes, held := min(max(int(v.Now.Sub(start).Minutes())+1, 1), 60), 0
	for minute := range minutes {
		at := start.Add(time.Duration(minute) * time.Minute).In(v.Zone)
		if slices.ContainsFunc(schedules, func(s Schedule) bool { return s.holdsAt(at) }) {
			held++
		}
	}
	return float64(held) / float64(minutes)
}

// holdsAt goes by the clock on the wall of t's zone, and knows of no pauses.
func (s Schedule) holdsAt(t time.Time) bool {
	startsOn := func(day time.Weekday) bool {
		return slices.ContainsFunc(s.Days, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), day.String()[:3]) })
	}
	padded := func(clock string) string { return strings.Repeat("0", max(len("15:04")-len(clock), 0)) + clock }
	clock, from, to := t.Format("15:04"), padded(s.From), padded(s.To)
	if from < to {
		return from <= clock && clock < to && startsOn(t.Weekday())
	}
	return clock >= from && startsOn(t.Weekday()) || clock < to && startsOn((t.Weekday()+6)%7)
}
