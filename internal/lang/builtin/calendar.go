package builtin

import "time"

// StartOfHour returns the first instant of t's hour, in t's zone, which may be half an hour off UTC.
func StartOfHour(t time.Time) time.Time {
	return t.Add(-time.Duration(t.Minute()*60+t.Second())*time.Second - time.Duration(t.Nanosecond()))
}

// StartOfDay returns a day's first instant. Where the clocks change at midnight, that
// hour comes twice or never, and time.Date does not promise which side it takes.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	return firstShowing(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), zone).UTC()
}
