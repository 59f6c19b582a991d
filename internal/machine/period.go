package machine

import (
	"fmt"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/calendar"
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
	in.a.bits = uint64(tuple.TimeOf(start))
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
		start = calendar.StartOfHour(t)
		return start, start.Add(time.Hour), nil
	case "day":
		nth = func(n int) time.Time { return calendar.StartOfDay(year, month, day+n, t.Location()) }
	case "week":
		if first < 0 || first > 6 {
			return start, end, fmt.Errorf("a week begins on a weekday from 0 to 6, not %d", first)
		}
		day += int(first) - int(t.Weekday())
		nth = func(n int) time.Time { return calendar.StartOfDay(year, month, day+7*n, t.Location()) }
	case "month":
		if first < 1 || first > 31 {
			return start, end, fmt.Errorf("a month begins on a day from 1 to 31, not %d", first)
		}
		nth = func(n int) time.Time {
			last := time.Date(year, month+time.Month(n)+1, 0, 0, 0, 0, 0, time.UTC).Day()
			return calendar.StartOfDay(year, month+time.Month(n), min(int(first), last), t.Location())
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
