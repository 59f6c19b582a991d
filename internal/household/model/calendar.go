package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// The lengths of period that history has.
const (
	perHour  = "hour"
	perDay   = "day"
	perMonth = "month"
)

// HistoryPeriods lists the lengths of period by which history is kept, the shortest first.
func HistoryPeriods() []string { return []string{perHour, perDay, perMonth} }

// A Calendar says where the household's hours, days, weeks and months begin, just as its automata do.
type Calendar struct {
	Zone                *time.Location
	ZoneName            string // an IANA name or, where the server cannot name its own zone, an offset such as +05:30
	ResetDay, WeekStart int64
}

// readCalendar also reads the server's clock. With no zone in the settings the server's holds, and never this process's.
func (v *View) readCalendar(ctx context.Context, m *Model) error {
	result, err := m.exec(ctx, `
		select strftime('%z', now()) as server_offset, zone, server_zone, reset_day, week_start
		from (select 'settings' as wanted) left join Household on id = wanted`)
	if err != nil {
		return err
	}
	r := row{result.Rows, 0}
	v.Now = result.Time.UTC()
	v.Calendar = Calendar{ResetDay: min(max(r.integer("reset_day"), 1), 31), WeekStart: min(max(r.integer("week_start"), 0), 6)}
	if zone, ok := namedZone(r.text("zone")); ok {
		v.Calendar.Zone, v.Calendar.ZoneName = zone, zone.String()
	} else { // The automata ignore an unknown one too.
		v.Calendar.Zone, v.Calendar.ZoneName = serverZone(v.Now, r.text("server_zone"), r.text("server_offset"))
	}
	v.Zone = v.Calendar.Zone
	return nil
}

func namedZone(name string) (*time.Location, bool) {
	zone, err := time.LoadLocation(name)
	return zone, err == nil && name != "" && name != "Local"
}

// serverZone finds the server's zone from its name, if it has one, and its present offset, such as +0530.
func serverZone(now time.Time, name, offset string) (*time.Location, string) {
	const layout = "-0700"
	if zone, ok := namedZone(name); ok && now.In(zone).Format(layout) == offset {
		return zone, name
	}
	parsed, _ := time.Parse(layout, offset)
	_, seconds := parsed.Zone()
	name = parsed.Format("-07:00")
	if seconds == 0 {
		name = "UTC"
	}
	if now.In(time.Local).Format(layout) == offset { // This is probably the server's machine, which knows when the clocks change.
		return time.Local, name
	}
	return time.FixedZone(name, seconds), name
}

// Period returns the bounds of the "hour", "day", "week" or "month" that holds t.
func (c Calendar) Period(unit string, t time.Time) (start, end time.Time) {
	first := c.ResetDay
	if unit == "week" {
		first = c.WeekStart
	}
	start, end, _ = builtin.PeriodAround(t.In(c.Zone), unit, first) // the first day is in range
	return start.UTC(), end.UTC()
}

// startOfRow returns where a stored row's period starts. One that a program of the user's has
// filed under another zone's midnight goes to the nearest of ours.
func (c Calendar) startOfRow(period string, stored time.Time) (start time.Time) {
	if period == perHour {
		start, _ = c.Period(perHour, stored)
	} else {
		start, _ = c.Period(perDay, stored.Add(12*time.Hour))
	}
	return start
}

// A Slot is one hour, day or month.
type Slot struct {
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Date     string    `json:"date"`               // of its start in the household's zone, and for an hour the time too
	LastDate string    `json:"last_date,omitzero"` // a month's last day
}

const hourLayout = time.DateOnly + " 15:04"

func (c Calendar) slot(period string, start, end time.Time) Slot {
	s := Slot{Start: start, End: end, Date: start.In(c.Zone).Format(time.DateOnly)}
	switch period {
	case perHour:
		s.Date = start.In(c.Zone).Format(hourLayout)
	case perMonth:
		s.LastDate = end.Add(-1).In(c.Zone).Format(time.DateOnly)
	}
	return s
}

func (c Calendar) slotAt(period string, t time.Time) Slot {
	start, end := c.Period(period, t)
	return c.slot(period, start, end)
}

// months are the starts of the months that history has, in order. A month keeps the
// dates that it had when the reset day changes, so the calendar alone cannot tell them.
type months struct {
	Calendar
	starts []time.Time
}

func (c Calendar) monthsStarting(starts []time.Time) months {
	smallsort.Sort(starts, time.Time.Compare)
	return months{c, slices.CompactFunc(starts, time.Time.Equal)}
}

// around returns the month that holds t. Between those that are stored, the calendar's fill the gaps.
func (m months) around(t time.Time) Slot {
	start, end := m.Period(perMonth, t)
	next, found := slices.BinarySearchFunc(m.starts, t, time.Time.Compare)
	if found {
		next++
	}
	if next > 0 {
		previous := m.starts[next-1]
		if previousEnd := m.endOf(next - 1); t.Before(previousEnd) {
			return m.slot(perMonth, previous, previousEnd)
		} else if previousEnd.After(start) {
			start = previousEnd
		}
	}
	if next < len(m.starts) && m.starts[next].Before(end) {
		end = m.starts[next]
	}
	return m.slot(perMonth, start, end)
}

func (m months) endOf(i int) time.Time {
	const longest = 31*24*time.Hour + time.Hour
	start := m.starts[i]
	if i+1 < len(m.starts) && m.starts[i+1].Sub(start) <= longest {
		return m.starts[i+1]
	}
	if usualStart, end := m.Period(perMonth, start); usualStart.Equal(start) {
		return end
	}
	return m.monthAfter(start)
}

// monthAfter returns the same date in the next month, or that month's last day.
func (c Calendar) monthAfter(start time.Time) time.Time {
	c.ResetDay = int64(start.In(c.Zone).Day())
	_, end := c.Period(perMonth, start)
	return end
}

const dateHint = "give a day such as 2026-03-14, a month such as 2026-03, an hour such as '2026-03-14 21:00', today, yesterday, or a length of time such as 7d"

// span returns the hour, day or month that a user has typed, in the household's zone. A length of time is that long ago.
func (m months) span(typed string, now time.Time) (start, end time.Time, err error) {
	text := strings.ToLower(strings.TrimSpace(typed))
	today, tomorrow := m.Period(perDay, now)
	switch text {
	case "today":
		return today, tomorrow, nil
	case "yesterday":
		start, end = m.Period(perDay, today.Add(-1))
		return start, end, nil
	}
	if ago, err := units.ParseDuration(text); err == nil {
		return now.Add(-ago), now.Add(1 - ago), nil
	}
	if exact, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil {
		return exact.UTC(), exact.Add(1).UTC(), nil
	}
	text = strings.NewReplacer("/", "-", ".", "-", "t", " ").Replace(text)
	if date, err := time.Parse("2006-1-2", text); err == nil {
		start, end = m.Period(perDay, builtin.StartOfDay(date.Year(), date.Month(), date.Day(), m.Zone))
		return start, end, nil
	}
	if minute, err := time.ParseInLocation("2006-1-2 15:04", text, m.Zone); err == nil {
		start, end = m.Period(perHour, minute)
		return start, end, nil
	}
	if month, err := time.Parse("2006-1", text); err == nil {
		return m.firstFrom(month), m.firstFrom(month.AddDate(0, 1, 0)), nil
	}
	return start, end, diag.Usagef("%.60q is not a date: %s", typed, dateHint)
}

// firstFrom returns the start of the first month that begins on or after a date.
func (m months) firstFrom(date time.Time) time.Time {
	midnight := builtin.StartOfDay(date.Year(), date.Month(), date.Day(), m.Zone)
	month := m.around(midnight)
	if month.Start.Equal(midnight) {
		return month.Start
	}
	return month.End
}

// A Range is the dates that a user has typed. Both are included, and either may be empty.
type Range struct{ Since, Until string }

// Check refuses dates that cannot be read.
func (r Range) Check() error {
	_, _, err := months{Calendar: Calendar{Zone: time.UTC, ResetDay: 1}}.bounds(Range{Since: r.Since}, time.Now())
	_, _, untilErr := months{Calendar: Calendar{Zone: time.UTC, ResetDay: 1}}.bounds(Range{Until: r.Until}, time.Now())
	return cmp.Or(err, untilErr)
}

// bounds returns the zero time for an end that is not given.
func (m months) bounds(r Range, now time.Time) (from, before time.Time, err error) {
	if r.Since != "" {
		if from, _, err = m.span(r.Since, now); err != nil {
			return from, before, fmt.Errorf("since: %w", err)
		}
	}
	if r.Until != "" {
		if _, before, err = m.span(r.Until, now); err != nil {
			return from, before, fmt.Errorf("until: %w", err)
		}
		if !before.After(from) {
			return from, before, diag.Usagef("until (%s) is before since (%s)", r.Until, r.Since)
		}
	}
	return from, before, nil
}
