package machine

import (
	"fmt"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// zoneCost is what loading a time zone counts as, in bytes worked on.
const zoneCost = 1 << 20

func (m *Machine) period(in *instruction) error {
	zone, err := m.zoneNamed(in.list[3].text)
	if err != nil {
		return err
	}
	start, end, err := periodAround(in.list[0].time().UTC().In(zone), in.list[1].text, in.list[2].int())
	if err != nil {
		return err
	}
	if in.op == bytecode.PeriodEnd {
		start = end
	}
	in.a.bits = 0 // for a period that began before 1970
	if start.Unix() > 0 {
		in.a.bits = uint64(tuple.TimeOf(start))
	}
	return nil
}

func (m *Machine) zoneNamed(name string) (*time.Location, error) {
	if name == "" {
		return m.location, nil
	}
	if m.zone == nil || m.zone.String() != name {
		m.spend(zoneCost)
		zone, err := time.LoadLocation(strings.Clone(name))
		if err != nil {
			return nil, fmt.Errorf("%.60q is not a time zone, such as Europe/London", name)
		}
		m.zone = zone
	}
	return m.zone, nil
}

// periodAround returns the bounds of the period that holds t, in t's zone.
func periodAround(t time.Time, unit string, first int64) (start, end time.Time, err error) {
	year, month, day := t.Date()
	var nth func(n int) time.Time // the start of the period n after t's, give or take one
	switch unit {
	case "hour":
		start = t.Add(-time.Duration(t.Minute()*60+t.Second())*time.Second - time.Duration(t.Nanosecond()))
		return start, start.Add(time.Hour), nil
	case "day":
		nth = func(n int) time.Time { return startOfDay(year, month, day+n, t.Location()) }
	case "week":
		if first < 0 || first > 6 {
			return start, end, fmt.Errorf("a week begins on a weekday from 0 to 6, not %d", first)
		}
		day += int(first) - int(t.Weekday())
		nth = func(n int) time.Time { return startOfDay(year, month, day+7*n, t.Location()) }
	case "month":
		if first < 1 || first > 31 {
			return start, end, fmt.Errorf("a month begins on a day from 1 to 31, not %d", first)
		}
		nth = func(n int) time.Time {
			last := time.Date(year, month+time.Month(n)+1, 0, 0, 0, 0, 0, time.UTC).Day()
			return startOfDay(year, month+time.Month(n), min(int(first), last), t.Location())
		}
	default:
		return start, end, fmt.Errorf("a period is an hour, day, week or month, not %.60q", unit)
	}
	if start = nth(0); start.After(t) {
		return nth(-1), start, nil
	}
	if end = nth(1); !end.After(t) { // the clocks went back over midnight
		return end, nth(2), nil
	}
	return start, end, nil
}

// startOfDay returns a day's first instant. Where the clocks change at midnight, that
// hour comes twice or never, and time.Date does not promise which side it takes.
func startOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(midnight.AddDate(0, 0, -1)), offsetAt(midnight.AddDate(0, 0, 1))
	if early := midnight.Add(-max(before, after)); !early.Add(offsetAt(early)).Before(midnight) {
		return early
	}
	return midnight.Add(-min(before, after))
}
