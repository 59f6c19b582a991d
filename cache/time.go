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
		for _, f := range t.feeds {
			f.progress = min(f.progress, step.To)
		}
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

// runTicker fires Timer, and wakes each query whose next slide falls due.
func (c *Cache) runTicker() {
	var reported timeline.Step
	var shedWarn throttle
	for {
		c.mu.Lock()
		wait, step := c.tick(), c.step
		c.mu.Unlock()
		c.pack(c.timer)
		c.warnOfShedding(&shedWarn)
		if step != reported {
			reported = step
			c.log.Warn("the clock stepped back", "from", step.From, "to", step.To)
		}
		select {
		case <-c.options.Clock.Alarm(wait):
		case <-c.rearm:
		case <-c.life.Done():
			return
		}
	}
}

// tick does what has fallen due, and returns when to look again, as the clock will then read. It needs c.mu.
func (c *Cache) tick() time.Time {
	clock := c.options.Clock.Now()
	reading := c.readClock(0)
	// However far the clock has moved, there is one tick.
	if second := reading.Now.Truncate(time.Second); second > c.ticked {
		c.fireTimer(second)
		c.reportShedding()
		c.measureRates(reading.Now)
	}
	for _, t := range c.tables {
		t.subscribers.release()
	}
	for _, w := range c.workers {
		w.nudge(reading.Unused)
	}
	c.alarm = min(c.ticked.Add(time.Second), c.nextSlide(reading.Now))
	return clock.Add(time.Duration(c.alarm - reading.Now))
}

// fireTimer needs c.mu.
func (c *Cache) fireTimer(second tuple.Time) {
	c.ticked = second
	if c.timer.subscribers.any() {
		tick := tuple.NewBatch(c.timer.Schema)
		tick.SetTime(tick.Extend(1), second)
		c.commit(c.timer, tick, 0, 1, &write{stamps: stamps{own: true, ceiling: never}, overwrites: true})
	}
}

// nextSlide returns the first time after now when a query is due. It needs c.mu.
func (c *Cache) nextSlide(now tuple.Time) tuple.Time {
	next := never
	for _, w := range c.workers {
		if w.due > now {
			next = min(next, w.due)
		}
	}
	return next
}

// watermark returns the time before which t has all its rows. It needs c.mu.
func (c *Cache) watermark(t *table, now tuple.Time) tuple.Time {
	if t.producer != nil {
		return min(now, t.producer.complete)
	}
	watermark := now
	for _, f := range t.feeds {
		watermark = min(watermark, f.floor(now))
	}
	return watermark
}
