package cache

import (
	"time"

	"github.com/hwcache/hwcache/cache/internal/timeline"
	"github.com/hwcache/hwcache/tuple"
)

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

// tickBy makes the ticker look again no later than due. It needs c.mu.
func (c *Cache) tickBy(due tuple.Time) {
	if due < c.alarm {
		c.alarm = due
		select {
		case c.rearm <- struct{}{}:
		default:
		}
	}
}
