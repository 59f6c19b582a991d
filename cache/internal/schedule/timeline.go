package schedule

import (
	"sync"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

const (
	// maxAbsorbed is the furthest that a timeline gets ahead of its clock.
	maxAbsorbed = 30 * time.Second
	// minJump is the least that the clock must be set forward by for that to be noticed.
	minJump = 2 * time.Second
)

// A timeline makes a cache's time out of a clock that may be set. It is safe for concurrent use.
//
// The time follows the clock forward. When the clock goes back a little, the time runs at half
// speed until the clock has caught up. When it goes back further, the time steps back with it.
type timeline struct {
	clock  func() time.Time
	uptime func() time.Duration // tells a clock that is set forward from time that passes; may be nil

	mu      sync.Mutex
	reading tuple.Time // what the clock said last
	ahead   tuple.Time // how far the time is ahead of the clock
	now     tuple.Time
	unused  tuple.Time // no row has this time or a later one
	step    Step
	jump    Step
	booted  tuple.Time // the clock less the uptime, which changes only when the clock is set
}

// A Step is a change of the time that comes from setting the clock.
type Step struct {
	From, To tuple.Time
	Number   int64 // counts from 1, so that two equal jumps can be told apart
}

// A Reading is the time, with what is needed to stamp rows and to notice steps.
type Reading struct {
	Now    tuple.Time
	Unused tuple.Time // the earliest time that a new row can get, which is Now or just after
	Step   Step       // the latest step back, if there was one
	Jump   Step       // likewise, forward
}

// read returns the time. It also reserves a nanosecond for each of n rows, from
// Unused on, so that no two rows have the same time.
func (t *timeline) read(n int) Reading {
	t.mu.Lock()
	defer t.mu.Unlock()

	// Zero means "no time", so a clock at the first instant of 1970 reads as just after it.
	reading := max(tuple.TimeOf(t.clock()), 2)
	if t.uptime != nil && reading-t.reading > tuple.Time(minJump) { // That is also so if it has gone back.
		t.noticeJump(reading)
	}
	if reading >= t.reading {
		t.ahead -= min(t.ahead, (reading-t.reading)/2)
	} else {
		t.ahead += t.reading - reading
	}
	t.reading = reading
	if t.ahead > tuple.Time(maxAbsorbed) {
		t.step = Step{From: t.now, To: reading - 1, Number: t.step.Number + 1}
		t.ahead, t.now, t.unused, t.jump.From, t.jump.To = 0, 0, 0, 0, 0
	}
	t.now = max(t.now, reading+t.ahead)
	first := max(t.unused, t.now)
	if n > 0 {
		t.unused = first + tuple.Time(n)
		t.now = t.unused - 1
	}
	return Reading{Now: t.now, Unused: first, Step: t.step, Jump: t.jump}
}

// noticeJump records how much of a sudden change in the clock's reading was not time that passed.
func (t *timeline) noticeJump(reading tuple.Time) {
	booted := reading - tuple.Time(t.uptime())
	by := min(time.Duration(booted-t.booted), time.Duration(reading-t.now))
	if t.reading != 0 && by >= minJump {
		t.jump = Step{From: reading.Add(-by), To: reading, Number: t.jump.Number + 1}
	}
	t.booted = booted
}
