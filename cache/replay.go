package cache

import (
	"context"
	"errors"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// replayRows inserts rows whose times drive the clock. It stops at every tick
// and slide on the way that something reads, and nowhere else.
func (c *Cache) replayRows(ctx context.Context, t *table, rows *tuple.Batch, how insertion) (last tuple.Time, err error) {
	err = c.controlled(ctx, func() error {
		if t.Persistent {
			t.mu.Lock()
			err := how.checkKeys(t, t.rows, rows)
			t.mu.Unlock()
			if err != nil {
				return err
			}
		}
		for from := 0; from < rows.Len(); {
			if err := c.replayUntil(ctx, rows.Time(from)); err != nil {
				return err
			}
			deadline, to := c.nextDeadline(), from+1
			for to < min(rows.Len(), from+maxRunEvents) && rows.Time(to) < deadline {
				to++
			}
			if last, err = c.put(ctx, t, rows.Slice(from, to), how); err != nil {
				return err
			}
			c.setReplayClock(last, rows.Time(to-1) != 0)
			c.settle()
			from = to
		}
		return nil
	})
	return last, err
}

// setReplayClock moves the clock up to the time of a row that was just inserted.
func (c *Cache) setReplayClock(t tuple.Time, timed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replayTimed = c.replayTimed || timed; !c.replayTimed {
		t++
	}
	c.replayNow = max(c.replayNow, t)
}

// nextDeadline returns the next time at which something other than a row is due.
func (c *Cache) nextDeadline() tuple.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.nextSlide(c.replayNow)
	if c.timer.subscribers.any() {
		next = min(next, c.replayNow.Truncate(time.Second).Add(time.Second))
	}
	return next
}

// replayUntil moves the clock to target, through every tick and slide on the way. It needs c.control.
func (c *Cache) replayUntil(ctx context.Context, target tuple.Time) error {
	if target > c.Now().Add(maxReplayGap) {
		c.replayInstant(target.Truncate(time.Second))
	}
	for next := c.nextDeadline(); next <= target && next != never; next = c.nextDeadline() {
		if err := c.usable(ctx); err != nil {
			return err
		}
		c.replayInstant(next)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replayNow = max(c.replayNow, target)
	return nil
}

// replayInstant closes the windows that end at now, and then ticks if now is a whole second.
func (c *Cache) replayInstant(now tuple.Time) {
	c.setReplayClock(now, true)
	c.settle()
	if now.Truncate(time.Second) == now {
		c.mu.Lock()
		c.fireTimer(now)
		c.unlockAndPack(c.timer)
		c.settle()
	}
}

// Finish closes the input of a cache under [Options.Replay]: each continuous
// query, upstream first, is evaluated once more, at its next slide, and ends.
func (c *Cache) Finish(ctx context.Context) error {
	if !c.options.Replay {
		return errors.New("only a replay has an end")
	}
	return c.controlled(ctx, func() error {
		c.settle()
		for _, w := range c.currentWorkers() {
			if q, ok := w.task.(*query); ok {
				w.timed(q.running.Finish)
				c.settle()
				w.stop(errStopped)
			}
		}
		return nil
	})
}
