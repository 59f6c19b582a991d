package schedule

import (
	"cmp"
	"context"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// replay is the scheduler of a cache whose rows drive its clock. Every write holds the control
// lock, and runs the workers until they are idle, so the same input always gives the same output.
type replay struct {
	*Dispatcher
	ticking bool // The rows that have the clock's time must wait for its tick. The control lock guards this.

	// Guarded by the commit lock.
	started tuple.Time
	now     tuple.Time
	timed   bool // The data has had a time. Until then, each insert moves the clock by a nanosecond.
	step    Step // from the present back to the first row, if the clock has taken it
}

// NewReplay returns the scheduler that runs d's workers within each write. Its clock
// starts at from. If that is zero, it shows the present until a row brings a time, and starts there.
func NewReplay(d *Dispatcher, from, present tuple.Time) Scheduler {
	start := cmp.Or(from, present)
	r := &replay{Dispatcher: d, started: start, now: start, timed: from != 0}
	d.clock, d.runner = r, r
	d.policy = policy{maxGap: MaxDataGap, maxDelay: Never, maxLead: Never}
	return r
}

func (r *replay) Now() tuple.Time {
	r.env.Mu.Lock()
	defer r.env.Mu.Unlock()
	return r.now
}

func (r *replay) Read() Reading { return Reading{Now: r.now, Unused: r.now, Step: r.step} }

func (r *replay) Reserve() tuple.Time { return r.Now() }

func (r *replay) Simulated() bool { return true }

func (r *replay) InsertStamps(int) Stamps { return Stamps{Own: true, Ceiling: Never, Next: r.now} }

// PublishStamps lets every row keep the time of the event that it came from.
func (r *replay) PublishStamps(int) (streams, tables Stamps) {
	own := Stamps{Own: true, Ceiling: Never}
	return own, own
}

// PollLimit hides nothing, because no write is under way between two calls of a replay's writer.
func (r *replay) PollLimit(*Topic, Reading) tuple.Time { return Never }

// Rate is the average over the whole replay, which has no recent past to measure.
func (r *replay) Rate(_ *Meter, count int64) float64 {
	if r.now <= r.started {
		return 0
	}
	return float64(count) / max(float64(r.now-r.started)/1e9, 1)
}

func (r *replay) Start(...Job) {}

func (r *replay) Control(ctx context.Context, change func() error) error {
	return r.withControl(ctx, func() error {
		err := change()
		r.settle()
		return err
	})
}

func (r *replay) Write(ctx context.Context, write func() error) error { return r.Control(ctx, write) }

// Insert puts the rows in by stretches of time, which end at each tick and slide that something reads.
func (r *replay) Insert(ctx context.Context, into Destination, rows *tuple.Batch) (last tuple.Time, err error) {
	err = r.Control(ctx, func() error {
		if err := into.Check(rows); err != nil {
			return err
		}
		r.startAt(rows.Time(0))
		for from := 0; from < rows.Len(); {
			if err := r.runUntil(ctx, rows.Time(from)); err != nil {
				return err
			}
			deadline, to := r.nextDeadline(), from+1
			for to < min(rows.Len(), from+maxRoundRows) && rows.Time(to) < deadline {
				to++
			}
			if last, err = into.Put(ctx, rows.Slice(from, to)); err != nil {
				return err
			}
			r.moveClock(last, rows.Time(to-1) != 0)
			r.settle()
			from = to
		}
		return nil
	})
	return last, err
}

// Hold moves the clock to the watermark, so that ticks and slides come between the rows as if those had been in order.
func (r *replay) Hold(ctx context.Context, first tuple.Time, write func() (tuple.Time, error)) error {
	return r.Control(ctx, func() error {
		r.startAt(first)
		watermark, err := write()
		if err != nil {
			return err
		}
		r.settle()
		return r.runUntil(ctx, watermark)
	})
}

// startAt sets the clock to t, if that is the first time which the data has had.
func (r *replay) startAt(t tuple.Time) {
	r.env.Mu.Lock()
	if r.timed || t == 0 {
		r.env.Mu.Unlock()
		return
	}
	if t < r.now {
		r.step = Step{From: r.now, To: t, Number: 1}
		r.rewind(r.step)
	}
	r.now, r.started, r.timed = t, t, true
	r.env.Mu.Unlock()
	r.settle()
}

func (r *replay) Advance(ctx context.Context, t tuple.Time, promise func(tuple.Time)) error {
	return r.Control(ctx, func() error {
		r.startAt(t)
		r.env.Mu.Lock()
		promise(t)
		r.env.Mu.Unlock()
		return r.runUntil(ctx, t)
	})
}

func (r *replay) DrainFrom(ctx context.Context, _ []*Topic) error { return r.Drain(ctx) }

func (r *replay) Drain(ctx context.Context) error {
	return cmp.Or(r.Control(ctx, func() error { return nil }), context.Cause(r.env.Life))
}

// Finish takes the queries in order of starting, so each has the last rows of those that it reads.
func (r *replay) Finish(ctx context.Context) error {
	return r.Control(ctx, func() error {
		if err := r.runUntil(ctx, r.closeSorters()); err != nil {
			return err
		}
		r.settle()
		for _, w := range r.currentWorkers() {
			if w.windows != nil {
				w.step(func() error { return w.windows.task.Finish() })
				r.settle()
				w.Stop(ErrStopped)
			}
		}
		return nil
	})
}

// moveClock moves the clock up to t. timed says whether that time came from the data.
func (r *replay) moveClock(t tuple.Time, timed bool) {
	r.env.Mu.Lock()
	defer r.env.Mu.Unlock()
	r.timed = r.timed || timed
	if !r.timed {
		t++
	}
	r.now = max(r.now, t)
}

// nextDeadline returns the next time at which a tick or a slide is due.
func (r *replay) nextDeadline() tuple.Time {
	r.env.Mu.Lock()
	defer r.env.Mu.Unlock()
	next := r.nextSlide(r.now)
	if r.Timer.HasSubscribers() {
		next = min(next, r.now.Truncate(time.Second).Add(time.Second))
	}
	return next
}

// runUntil moves the clock to target, through every tick and slide on the way. It jumps over a long gap.
func (r *replay) runUntil(ctx context.Context, target tuple.Time) error {
	for next := r.nextStop(target); next <= target && next != Never; next = r.nextStop(target) {
		if err := r.interrupted(ctx); err != nil {
			return err
		}
		r.runInstant(next)
	}
	r.env.Mu.Lock()
	defer r.env.Mu.Unlock()
	r.now = max(r.now, target)
	return nil
}

// nextStop returns the next time at which something is due, or else the end of a long gap on the way to target.
func (r *replay) nextStop(target tuple.Time) tuple.Time {
	r.env.Mu.Lock()
	now, held := r.now, Never
	for _, t := range r.sorting {
		if earliest := t.sorter.Earliest(); earliest > now {
			held = min(held, earliest)
		}
	}
	r.env.Mu.Unlock()
	if end := min(target, held); end > now.Add(MaxDataGap) {
		return end.Truncate(time.Second)
	}
	// Stopping each day keeps the rows that are held from being taken for a gap.
	if held != Never {
		return min(r.nextDeadline(), held.Add(MaxDataGap/2))
	}
	return r.nextDeadline()
}

// closeSorters says that no more rows will come, and returns the time of the last that is held.
func (r *replay) closeSorters() (last tuple.Time) {
	r.env.Mu.Lock()
	defer r.env.Mu.Unlock()
	for _, t := range r.sorting {
		last = max(last, t.sorter.Close())
	}
	return last
}

// runInstant closes the windows that end at now, and then ticks if now is a whole second.
func (r *replay) runInstant(now tuple.Time) {
	r.moveClock(now, true)
	r.ticking = true
	r.settle()
	if now.Truncate(time.Second) == now {
		r.env.Mu.Lock()
		r.fireTimer(now)
		r.env.Mu.Unlock()
		r.env.AfterTick()
		r.settle()
	}
	r.ticking = false
	r.settle()
}

func (r *replay) start(*Worker) {}

func (r *replay) awaitStop(_ context.Context, w *Worker) error {
	w.retire()
	return nil
}

func (r *replay) awaitShare(_ context.Context, w *Worker) error {
	w.CatchUp()
	if w.life.Err() != nil {
		w.retire()
	}
	return nil
}

// awaitRoom never waits, because the laggards run only in the next round. That round comes after a
// short stretch of a client's rows, but a worker may write any amount first, so its backlog has a limit.
func (r *replay) awaitRoom(_ context.Context, t *Topic, writer *Worker) error {
	if writer == nil {
		return nil
	}
	return t.CheckBacklogs()
}

func (r *replay) wakeAt(tuple.Time) {}

// sorted leaves the rows for the next round, which comes before the write returns.
func (r *replay) sorted(*Topic) {}
