package cache

import (
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache/internal/schedule"
)

// A Clock tells a cache the time. It may be set, forward or back, while the cache runs.
// Many goroutines call it at once, some with the cache locked, so it must not block.
//
// If it also has a method Uptime() time.Duration, whose result goes on steadily
// when the clock is set, the cache can tell a jump forward from time that has passed.
type Clock interface {
	// Now returns the time.
	Now() time.Time
	// Alarm returns a channel that yields once it is the time at. It may yield early.
	Alarm(at time.Time) <-chan time.Time
}

type wallClock struct{}

func (wallClock) Now() time.Time { return time.Now() }

func (wallClock) Uptime() time.Duration { return schedule.Uptime() }

// Alarm yields at least every second, because a timer does not notice the clock being set.
func (wallClock) Alarm(at time.Time) <-chan time.Time {
	return time.After(min(time.Until(at), time.Second))
}

// A ManualClock is a [Clock] that moves only when it is told to, for tests.
// After moving it, [Cache.Drain] waits for the ticks and slides that fell due.
type ManualClock struct {
	mu    sync.Mutex
	now   time.Time
	moved chan time.Time // closed at the next move, if an alarm waits for that
}

// NewManualClock returns a clock that stands at now.
func NewManualClock(now time.Time) *ManualClock {
	return &ManualClock{now: now}
}

// Now implements [Clock].
func (c *ManualClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Alarm implements [Clock].
func (c *ManualClock) Alarm(at time.Time) <-chan time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !at.After(c.now) {
		due := make(chan time.Time)
		close(due)
		return due
	}
	if c.moved == nil {
		c.moved = make(chan time.Time)
	}
	return c.moved
}

// Set moves the clock to now, which may be earlier.
func (c *ManualClock) Set(now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = now
	c.ringAlarms()
}

// Add moves the clock by d.
func (c *ManualClock) Add(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
	c.ringAlarms()
}

func (c *ManualClock) ringAlarms() {
	if c.moved != nil {
		close(c.moved)
		c.moved = nil
	}
}
