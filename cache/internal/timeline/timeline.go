// Package timeline makes a cache's time out of a clock that may be set.
//
// The time follows the clock forward. When the clock goes back a little, the
// time runs at half speed until the clock has caught up. When it goes back
// further than that could absorb soon, the time steps back with it.
package timeline

import (
	"sync"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// MaxAbsorbed is the furthest that the time gets ahead of the clock.
const MaxAbsorbed = 30 * time.Second

// A Timeline is safe for concurrent use.
type Timeline struct {
	clock func() time.Time

	mu      sync.Mutex
	reading tuple.Time // the clock, when last read
	ahead   tuple.Time // how far the time is ahead of it
	now     tuple.Time
	unused  tuple.Time // no row has this time or a later one
	step    Step
}

// A Step is a jump of the time backwards.
type Step struct {
	From, To tuple.Time
	Number   int64 // counts from 1, so that two alike can be told apart
}

// A Reading is the time, and what is needed to stamp rows and to notice steps.
type Reading struct {
	Now    tuple.Time
	Unused tuple.Time // the earliest time that a new row can get: Now or just after
	Step   Step       // the latest step, if there was one
}

// New returns a timeline that follows clock.
func New(clock func() time.Time) *Timeline { return &Timeline{clock: clock} }

// Read returns the time. It also reserves a nanosecond for each of n rows, from
// Unused on, so that no two rows have the same time.
func (t *Timeline) Read(n int) Reading {
	t.mu.Lock()
	defer t.mu.Unlock()

	// Zero means "no time", so a clock at the first instant of 1970 reads just after it.
	reading := max(tuple.TimeOf(t.clock()), 2)
	if reading >= t.reading {
		t.ahead -= min(t.ahead, (reading-t.reading)/2)
	} else {
		t.ahead += t.reading - reading
	}
	t.reading = reading
	if t.ahead > tuple.Time(MaxAbsorbed) {
		t.step = Step{From: t.now, To: reading - 1, Number: t.step.Number + 1}
		t.ahead, t.now, t.unused = 0, 0, 0
	}
	t.now = max(t.now, reading+t.ahead)
	first := max(t.unused, t.now)
	if n > 0 {
		t.unused = first + tuple.Time(n)
		t.now = t.unused - 1
	}
	return Reading{Now: t.now, Unused: first, Step: t.step}
}
