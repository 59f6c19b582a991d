package cache

import (
	"math"
	"time"

	"github.com/hwcache/hwcache/cache/internal/timeline"
	"github.com/hwcache/hwcache/tuple"
)

const never = tuple.Time(math.MaxUint64)

// times is the part of a Cache that concerns its clock. Cache.mu guards it.
type times struct {
	ticked   tuple.Time    // the last whole second that Timer has dealt with
	alarm    tuple.Time    // when the ticker wakes next
	step     timeline.Step // the last step back that the tables have followed
	lateRows int64         // rows that could not keep their own time

	replayNow   tuple.Time
	replayTimed bool // the data has times; until then each insert moves the clock a little
}

func (c *Cache) startClock() {
	if c.options.Replay {
		c.replayNow, c.replayTimed = c.options.ReplayFrom, c.options.ReplayFrom != 0
		if !c.replayTimed {
			c.replayNow = tuple.TimeOf(c.options.Clock.Now())
		}
	} else {
		c.timeline = timeline.New(c.options.Clock.Now)
	}
	c.opened, c.started = c.options.Clock.Now(), c.Now()
	c.ticked = c.started.Truncate(time.Second)
	if !c.options.Replay {
		c.goroutines.Go(c.runTicker)
	}
}

// Now returns the cache's time.
func (c *Cache) Now() tuple.Time {
	if c.timeline != nil {
		return c.timeline.Read(0).Now
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replayNow
}

// readClock returns the time and reserves times for n rows, once the tables have
// followed any step back. It needs c.mu.
func (c *Cache) readClock(n int) timeline.Reading {
	if c.timeline == nil {
		return timeline.Reading{Now: c.replayNow, Unused: c.replayNow}
	}
	reading := c.timeline.Read(n)
	if reading.Step != c.step {
		c.rewind(reading.Step)
	}
	return reading
}

// latestAllowed bounds a time that was taken before c.mu was let go, in case the clock stepped back since.
func (c *Cache) latestAllowed() tuple.Time {
	if c.options.Replay {
		return never
	}
	return c.readClock(0).Now.Add(maxFeedLead)
}

// rewind makes the rows that are now in the future count as having come just before the present.
func (c *Cache) rewind(step timeline.Step) {
	c.step, c.ticked = step, step.To.Truncate(time.Second)
	rewindTable := func(t *table) {
		t.subscribers.release()
		t.ring.Rewind(step.From, step.To)
		t.last = min(t.last, step.To)
	}
	for _, f := range c.feeds {
		f.progress = min(f.progress, step.To)
	}
	rewindTable(c.timer)
	for _, t := range c.tables {
		rewindTable(t)
	}
	for _, w := range c.workers {
		if w.sends != nil {
			rewindTable(w.sends)
		}
		if w.kind == queryKind {
			w.rewind(step.To)
		}
	}
}
