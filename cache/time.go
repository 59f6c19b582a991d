package cache

import (
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/tuple"
)

// The scheduler keeps the time. This file chooses it, and has what it asks of the tables as time passes.

const timerTopic = "Timer"

// makeScheduler chooses the scheduler, live or replay, and makes the Timer.
func (c *Cache) makeScheduler() {
	c.dispatcher = schedule.NewDispatcher(schedule.Env{
		Mu: &c.mu, Life: c.life, Log: c.log, AutomatonBytes: c.options.AutomatonBytes, BacklogBytes: c.options.backlogBytes(),
		FireTimer: c.fireTimer, EverySecond: c.everySecond, Rewind: c.rewind, JumpAhead: c.jumpAhead, AfterTick: c.afterTick,
	}, timerTopic)
	if c.options.Replay {
		c.scheduler = schedule.NewReplay(c.dispatcher, c.options.ReplayFrom, tuple.TimeOf(c.options.Clock.Now()))
	} else {
		c.scheduler = schedule.NewLive(c.dispatcher, c.options.Clock)
	}
	c.started = c.scheduler.Now()
	c.timer = c.newTable(tuple.Table{Name: timerTopic, Schema: tuple.NewSchema()}, minStreamBytes)
	c.timer.topic = c.dispatcher.Timer
	c.timer.ring.LendTo(c.timer.topic)
}

// Now returns the cache's time.
func (c *Cache) Now() tuple.Time { return c.scheduler.Now() }

func (c *Cache) fireTimer(second tuple.Time) {
	tick := tuple.NewBatch(c.timer.Schema())
	tick.SetTime(tick.Extend(1), second)
	c.timer.commitAll(tick, &write{Stamps: schedule.Stamps{Own: true, Ceiling: schedule.Never}, Origin: cannotWait})
}

func (c *Cache) everySecond(now tuple.Time) {
	c.memory.fit()
	for _, t := range c.catalog.tables {
		c.shedLog.add(t, t.reportShed())
	}
	for _, t := range c.catalog.timed {
		t.sorter.fit()
	}
	for _, t := range c.catalog.tables {
		t.meter.Measure(t.inserted(), now)
	}
	for p := range c.programs() {
		p.meter.Measure(p.worker.Handled(), now)
	}
}

func (c *Cache) afterTick() {
	c.timer.pack()
	c.catalog.tendSorters()
	c.shedLog.flush(c.catalog)
}

// jumpAhead keeps the watermarks from taking the jump for time in which nothing arrived.
func (c *Cache) jumpAhead(jump schedule.Step) {
	for _, t := range c.catalog.timed {
		t.sorter.watermark.Rebase(jump.From, jump.To)
	}
}

// rewind makes the rows that are now in the future count as having come just before the present.
func (c *Cache) rewind(step schedule.Step) {
	for _, f := range c.catalog.feeds {
		f.progress = min(f.progress, step.To)
	}
	c.timer.rewind(step)
	for _, t := range c.catalog.tables {
		t.rewind(step)
	}
	for _, p := range c.automata.running {
		if p.sends != nil {
			p.sends.rewind(step)
		}
	}
}
