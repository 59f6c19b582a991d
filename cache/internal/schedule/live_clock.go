package schedule

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func (l *live) Now() tuple.Time { return l.timeline.read(0).Now }

func (l *live) Read() Reading { return l.readFor(0) }

func (l *live) Reserve() tuple.Time { return l.timeline.read(1).Unused }

func (l *live) Simulated() bool { return false }

func (l *live) InsertStamps(n int) Stamps { return Stamps{Next: l.readFor(n).Unused} }

func (l *live) PublishStamps(n int) (streams, tables Stamps) {
	streams = l.InsertStamps(n)
	return streams, l.ownStampsAt(streams.Next)
}

func (l *live) PollLimit(t *Topic, now Reading) tuple.Time { return t.Watermark(now.Unused) }

func (l *live) Rate(m *Meter, _ int64) float64 { return m.perSecond }

// readFor is Read, and also reserves times for n rows.
func (l *live) readFor(n int) Reading {
	reading := l.timeline.read(n)
	if reading.Step != l.step {
		l.stepBack(reading.Step)
	}
	if reading.Jump.Number != l.jump.Number {
		l.jumpAhead(reading.Jump)
	}
	return reading
}

// jumpAhead tells the queries that follow the clock that it has been set forward, after the rows that came before.
func (l *live) jumpAhead(jump Step) {
	l.jump = jump
	l.releaseHeld()
	l.env.JumpAhead(jump)
	for _, w := range l.workers {
		if w.windows != nil && !w.windows.eventTime {
			w.tellOfStep(jump)
		}
	}
}

func (l *live) stepBack(step Step) {
	l.step, l.ticked = step, step.To.Truncate(time.Second)
	l.rewind(step)
}

// runTicker fires Timer, and wakes each query whose next slide falls due, until the cache closes.
func (l *live) runTicker() {
	var logged Step
	for {
		l.env.Mu.Lock()
		alarm := l.tick()
		step := l.step
		l.env.Mu.Unlock()
		l.env.AfterTick()
		if step != logged {
			logged = step
			l.env.Log.Warn("the clock stepped back", "from", step.From, "to", step.To)
		}
		select {
		case <-l.source.Alarm(alarm):
		case <-l.rearm:
		case <-l.env.Life.Done():
			return
		}
	}
}

// tick does what has fallen due. It returns when to look again, as the source will
// then read. The caller holds the commit lock.
func (l *live) tick() time.Time {
	sourceNow := l.source.Now()
	reading := l.Read()
	// There is only one tick, however far the clock has moved.
	if second := reading.Now.Truncate(time.Second); second > l.ticked {
		l.ticked = second
		l.fireTimer(second)
		l.env.EverySecond(reading.Now)
	}
	l.alarm = min(l.ticked.Add(time.Second), l.nextSlide(reading.Now))
	for _, t := range l.sorting {
		l.alarm = min(l.alarm, t.release(reading.Now))
	}
	l.releaseHeld()
	for _, w := range l.workers {
		w.wakeIfDue(reading.Unused, l.order+1)
	}
	return sourceNow.Add(time.Duration(l.alarm - reading.Now))
}

func (l *live) sorted(t *Topic) {
	l.wakeAt(t.release(l.Read().Now))
	t.SourceAdvanced()
}

func (l *live) wakeAt(at tuple.Time) {
	if at < l.alarm {
		l.alarm = at
		select {
		case l.rearm <- struct{}{}:
		default:
		}
	}
}

// repeat runs a job whenever the source has moved by its interval, in either direction.
func (l *live) repeat(job Job) {
	for last := l.opened; ; {
		select {
		case <-l.source.Alarm(last.Add(job.Interval)):
		case <-l.env.Life.Done():
			return
		}
		if now := l.source.Now(); now.Sub(last).Abs() >= job.Interval {
			last = now
			job.Run()
		}
	}
}
