package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// An AlarmClock is the source of a live cache's time.
type AlarmClock interface {
	Now() time.Time
	// Alarm returns a channel that yields once it is the time at, or earlier.
	Alarm(at time.Time) <-chan time.Time
}

// live is the scheduler of a cache that follows a clock. Writers run concurrently, each
// worker has a goroutine, and a ticker fires Timer and wakes the queries that are due.
type live struct {
	*Dispatcher
	source   AlarmClock
	opened   time.Time // by the source
	timeline timeline
	rearm    chan struct{} // tells the ticker that something is due before its alarm

	// Guarded by the commit lock.
	ticked tuple.Time // the last whole second that has had its tick
	alarm  tuple.Time // when the ticker wakes next
	step   Step       // the last step back that the tables have followed
	jump   Step       // likewise, forward
}

// NewLive returns the scheduler that runs d's workers as rows come, by a clock.
func NewLive(d *Dispatcher, clock AlarmClock) Scheduler {
	l := &live{Dispatcher: d, source: clock, opened: clock.Now(), timeline: timeline{clock: clock.Now}, rearm: make(chan struct{}, 1)}
	if steady, ok := clock.(interface{ Uptime() time.Duration }); ok {
		l.timeline.uptime = steady.Uptime
	}
	l.ticked = l.Now().Truncate(time.Second)
	d.clock, d.runner = l, l
	d.policy = policy{maxGap: maxLiveGap, maxDelay: tuple.Time(MaxFeedDelay), maxLead: tuple.Time(MaxFeedLead), sheds: true, holds: true}
	return l
}

func (l *live) Start(jobs ...Job) {
	l.goroutines.Go(l.runTicker)
	for _, job := range jobs {
		l.goroutines.Go(func() { l.repeat(job) })
	}
}

func (l *live) Control(ctx context.Context, change func() error) error {
	return l.withControl(ctx, change)
}

func (l *live) Write(_ context.Context, write func() error) error { return write() }

func (l *live) Insert(ctx context.Context, into Destination, rows *tuple.Batch) (tuple.Time, error) {
	return into.Put(ctx, rows)
}

func (l *live) Hold(_ context.Context, _ tuple.Time, write func() (tuple.Time, error)) error {
	_, err := write()
	return err
}

// Advance counts no promise about the future, since the clock would still have to get there.
func (l *live) Advance(ctx context.Context, t tuple.Time, promise func(tuple.Time)) error {
	l.env.Mu.Lock()
	defer l.env.Mu.Unlock()
	promise(min(t, l.Read().Now))
	return l.interrupted(ctx)
}

func (l *live) Drain(ctx context.Context) error {
	return l.drain(ctx, func() []*Worker { return slices.Clone(l.workers) })
}

func (l *live) DrainFrom(ctx context.Context, topics []*Topic) error {
	return l.drain(ctx, func() []*Worker { return slices.Collect(downstream(topics)) })
}

// drain calls workers under the commit lock, again and again, since what a worker writes to shows only as it runs.
func (l *live) drain(ctx context.Context, workers func() []*Worker) error {
	if err := l.interrupted(ctx); err != nil {
		return err
	}
	// Close leaves nothing to wait for either, but only because it drops events.
	return cmp.Or(l.awaitEarlierCauses(ctx, workers), context.Cause(l.env.Life))
}

// awaitEarlierCauses waits until no worker has work that goes back to an event before the call.
func (l *live) awaitEarlierCauses(ctx context.Context, workers func() []*Worker) error {
	l.draining.Add(1)
	defer l.draining.Add(-1)
	l.env.Mu.Lock()
	defer l.env.Mu.Unlock()
	l.tick()
	l.order++ // Whatever is caused from now on must have a later cause than the mark.
	mark := l.order
	idle := func(w *Worker) bool { return !w.hasWorkCausedBy(mark) }
	for {
		l.releaseHeld()
		busy := slices.DeleteFunc(workers(), idle)
		if len(busy) == 0 {
			return nil
		}
		for _, w := range busy {
			if err := l.await(ctx, func() bool { return idle(w) }); err != nil {
				return err
			}
		}
	}
}

func (l *live) Finish(context.Context) error { return errors.New("only a replay has an end") }

func (l *live) start(w *Worker) {
	l.goroutines.Go(func() {
		defer w.retire()
		for w.life.Err() == nil {
			<-w.wake
			for more := true; more && w.life.Err() == nil; {
				more = w.CatchUp()
			}
		}
	})
}

func (l *live) awaitStop(ctx context.Context, w *Worker) error {
	w.signal()
	select {
	case <-w.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the %s %s is stopping, but has yet to finish its event: %w", w.spec.Kind, w.spec.Name, context.Cause(ctx))
	}
}

func (l *live) awaitShare(ctx context.Context, w *Worker) error {
	l.env.Mu.Lock()
	defer l.env.Mu.Unlock()
	return l.await(ctx, func() bool { return w.cause == 0 && !w.hasShare() })
}

func (l *live) awaitRoom(ctx context.Context, t *Topic, writer *Worker) error {
	if writer == nil { // It waits for all, so there is no point in waking it as each of a thousand catches up.
		for t.laggards > 0 && !t.sheds {
			if err := l.Sleep(ctx, &t.room); err != nil {
				return err
			}
		}
		return nil
	}
	awaited := func(in *input) bool { return in.worker.lagging && writer.mayWaitFor(in.worker) }
	return l.await(ctx, func() bool { return t.laggards == 0 || t.sheds || !slices.ContainsFunc(t.inputs, awaited) })
}
