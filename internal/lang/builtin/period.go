package builtin

import (
	"fmt"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

const (
	// zoneCost is what loading a time zone counts as, in bytes worked on.
	zoneCost = 1 << 20
	// zoneBytes is about what a zone with a long history holds.
	zoneBytes = 4 << 10
)

func periodStart(c *Call) (tuple.Value, error) {
	start, _, err := period(c)
	return tuple.TstampValue(tuple.TimeOf(start)), err
}

func periodEnd(c *Call) (tuple.Value, error) {
	_, end, err := period(c)
	return tuple.TstampValue(tuple.TimeOf(end)), err
}

func period(c *Call) (start, end time.Time, err error) {
	t, err := inZone(c, c.Time(0), c.Text(3))
	if err != nil {
		return start, end, err
	}
	return PeriodAround(t, c.Text(1), c.Int(2))
}

func timeOfDay(c *Call) (tuple.Value, error) {
	const minutesInDay = 24 * 60
	t, err := inZone(c, c.Time(0), c.Text(2))
	if err != nil {
		return tuple.Value{}, err
	}
	minutes := c.Int(1)
	if minutes < 0 || minutes > minutesInDay {
		return tuple.Value{}, fmt.Errorf("a time of day is from 0 to %d minutes, not %d", minutesInDay, minutes)
	}
	year, month, day := t.Date()
	return tuple.TstampValue(tuple.TimeOf(firstShowing(time.Date(year, month, day, 0, int(minutes), 0, 0, time.UTC), t.Location()))), nil
}

// firstShowing returns the first instant at which a zone's clocks show a time, given as if in UTC, or have skipped it.
func firstShowing(face time.Time, zone *time.Location) time.Time {
	for t := face.AddDate(0, 0, -1).In(zone); ; {
		_, offset := t.Zone()
		_, change := t.ZoneBounds()
		shown := face.Add(-time.Duration(offset) * time.Second)
		switch {
		case shown.Before(t):
			return t
		case !change.After(t) || shown.Before(change):
			return shown
		}
		t = change
	}
}

func inZone(c *Call, t tuple.Time, name string) (time.Time, error) {
	location, err := zoneNamed(c, name)
	if err != nil {
		return time.Time{}, err
	}
	if location == nil {
		return time.Time{}, fmt.Errorf("%.60q is not a time zone, such as Europe/London", name)
	}
	return t.UTC().In(location), nil
}

func isZone(c *Call) (tuple.Value, error) {
	location, err := zoneNamed(c, c.Text(0))
	return tuple.BoolValue(location != nil), err
}

// A zone is the outcome of looking for a time zone by name.
type zone struct {
	name     string
	location *time.Location // nil if there is none
}

func (z *zone) Bytes() int64 { return zoneBytes + int64(len(z.name)) }

// zoneNamed returns nil if there is no such zone. The empty name stands for the program's own.
func zoneNamed(c *Call, name string) (*time.Location, error) {
	if name == "" {
		return c.Location, nil
	}
	if known, ok := c.Cache.(*zone); ok && known.name == name {
		return known.location, nil
	}
	found := &zone{name: strings.Clone(name)}
	if err := c.Reserve(found.Bytes()); err != nil {
		return nil, err
	}
	c.Spend(zoneCost)
	if location, err := time.LoadLocation(found.name); err == nil {
		found.location = location
	}
	c.Cache = found
	return found.location, nil
}

// PeriodAround returns the bounds of the period that holds t, in t's zone.
func PeriodAround(t time.Time, unit string, first int64) (start, end time.Time, err error) {
	year, month, day := t.Date()
	var nth func(n int) time.Time // the start of the period n after t's, give or take one
	switch unit {
	case "hour":
		start = StartOfHour(t)
		return start, start.Add(time.Hour), nil
	case "day":
		nth = func(n int) time.Time { return StartOfDay(year, month, day+n, t.Location()) }
	case "week":
		if first < 0 || first > 6 {
			return start, end, fmt.Errorf("a week begins on a weekday from 0 to 6, not %d", first)
		}
		day += int(first) - int(t.Weekday())
		nth = func(n int) time.Time { return StartOfDay(year, month, day+7*n, t.Location()) }
	case "month":
		if first < 1 || first > 31 {
			return start, end, fmt.Errorf("a month begins on a day from 1 to 31, not %d", first)
		}
		nth = func(n int) time.Time {
			last := time.Date(year, month+time.Month(n)+1, 0, 0, 0, 0, 0, time.UTC).Day()
			return StartOfDay(year, month+time.Month(n), min(int(first), last), t.Location())
		}
	default:
		return start, end, fmt.Errorf("a period is an hour, day, week or month, not %.60q", unit)
	}
	start = nth(0)
	if start.After(t) {
		return nth(-1), start, nil
	}
	end = nth(1)
	if !end.After(t) { // The clocks went back over midnight.
		return end, nth(2), nil
	}
	return start, end, nil
}
