package model

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// UntilResumed is how the tables end a pause or a denial that has no end.
func UntilResumed() time.Time { return time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC) }

// A Pause says whether an allowance or a schedule is set aside.
type Pause struct {
	Paused      bool      `json:"paused"`
	PausedUntil time.Time `json:"paused_until,omitzero"` // zero if the pause lasts until it is resumed
}

func (v *View) pauseUntil(end time.Time) Pause {
	if !end.After(v.Now) {
		return Pause{}
	}
	return Pause{true, unlessEndless(end)}
}

// unlessEndless returns the zero time for one that stands for no end.
func unlessEndless(t time.Time) time.Time {
	// CQL reads the date of UntilResumed in the server's zone, so it may be up to a day early.
	if t.Before(UntilResumed().AddDate(0, 0, -1)) {
		return t
	}
	return time.Time{}
}

// A PauseChange begins or ends a pause. A nil field is left as it is.
type PauseChange struct {
	Paused       *bool    `json:"paused"`
	PauseSeconds *float64 `json:"pause_seconds"` // pause for this long, and not until resumed
}

func (c PauseChange) span() span { return span{"pause", c.Paused, c.PauseSeconds} }

// A span turns something on, for so many seconds or else for good, or turns it off.
type span struct {
	name    string
	on      *bool
	seconds *float64
}

func (s span) isGiven() bool { return s.on != nil || s.seconds != nil }
func (s span) isOff() bool   { return s.on != nil && !*s.on }

func (s span) check() error {
	switch {
	case s.seconds != nil && *s.seconds <= 0:
		return diag.Usagef("a %s must last more than 0 seconds, not %v", s.name, *s.seconds)
	case s.seconds != nil && s.isOff():
		return diag.Usagef("a %s cannot both end and last for a time", s.name)
	default:
		return nil
	}
}

// end returns the time until which it is on, as the tables hold it.
func (s span) end(now time.Time) tuple.Value {
	switch {
	case s.isOff():
		return tuple.TstampValue(0)
	case s.seconds != nil && *s.seconds < UntilResumed().Sub(now).Seconds():
		return timeOrNone(now.Add(time.Duration(*s.seconds * float64(time.Second))).Truncate(time.Millisecond))
	default:
		return timeOrNone(UntilResumed())
	}
}

// timeOrNone writes the zero time as the tables' time 0, which means none.
func timeOrNone(t time.Time) tuple.Value {
	if t.IsZero() {
		return tuple.TstampValue(0)
	}
	return tuple.TstampValue(tuple.TimeOf(t))
}
