package schedule

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/tuple"
)

// An Env is all that this package needs from a cache.
type Env struct {
	Mu             *Mutex          // the commit lock
	Life           context.Context // ends when the cache closes
	Log            *slog.Logger
	AutomatonBytes int64 // the memory that one automaton may hold
	BacklogBytes   int64 // lowers the limits on backlogs, with [LagBytes] in proportion, if it is positive

	// These four are called with the commit lock held.
	FireTimer   func(second tuple.Time) // commits a tick to [Dispatcher.Timer]
	EverySecond func(now tuple.Time)    // does the chores of a live cache
	Rewind      func(Step)              // makes the tables follow a step back of the clock
	JumpAhead   func(Step)              // likewise, forward

	// AfterTick is called without a lock, for what those leave to do.
	AfterTick func()
}

// A Dispatcher holds a cache's workers. Pass it to [NewLive] or [NewReplay] before any other use.
type Dispatcher struct {
	// Timer is the topic of the ticks.
	Timer *Topic

	env    Env
	clock  Clock
	runner runner
	policy policy

	lagBytes, maxBacklogBytes int64

	control    chan struct{} // the control lock, as a channel so that a select can wait for it
	closed     bool          // guarded by the control lock
	goroutines sync.WaitGroup

	graphVersion atomic.Uint64 // changes when a worker comes, goes or gains an output
	draining     atomic.Int32  // counts the calls of Drain that wait

	// Guarded by the commit lock.
	workers  []*Worker      // in order of attaching
	holding  []*heldBatches // those that are not empty
	sorting  []*Topic       // those that have a sorter
	order    uint64         // counts the events of all topics
	progress Signal         // fires when a worker moves on, or the graph changes

	clockStopped bool // Nothing more happens by the clock alone.
}

// StopClock ends the ticks, the slides and the releases of held rows that only the passing of time would bring.
func (d *Dispatcher) StopClock() {
	d.env.Mu.Lock()
	defer d.env.Mu.Unlock()
	d.clockStopped = true
}

// NewDispatcher returns a dispatcher with no workers. timer names the topic of the ticks.
func NewDispatcher(env Env, timer string) *Dispatcher {
	d := &Dispatcher{env: env, control: make(chan struct{}, 1)}
	d.maxBacklogBytes = min(cmp.Or(env.BacklogBytes, MaxBacklogBytes), MaxBacklogBytes)
	d.lagBytes = d.maxBacklogBytes / (MaxBacklogBytes / LagBytes)
	d.Timer = d.NewTopic(timer)
	return d
}

// Close follows the end of [Env.Life]. It stops every worker and job, and then calls
// last under the control lock. If it has been called before, it does nothing.
func (d *Dispatcher) Close(last func() error) error {
	d.control <- struct{}{}
	defer func() { <-d.control }()
	if d.closed {
		return nil
	}
	d.closed = true
	workers := d.currentWorkers()
	for _, w := range slices.Backward(workers) {
		if !w.spec.Passive {
			w.Stop(errs.ErrClosed)
		}
	}
	// Passive workers go last, so that they get everything that the others wrote.
	for _, w := range workers {
		if w.spec.Passive {
			w.CatchUp()
			w.Stop(errs.ErrClosed)
		}
	}
	d.goroutines.Wait()
	return last()
}

// MaxGap returns the longest gap in time through which a query of some topics evaluates every slide.
func (d *Dispatcher) MaxGap(inputs []*Topic) time.Duration {
	if slices.ContainsFunc(inputs, (*Topic).HasEventTime) {
		return MaxDataGap
	}
	return d.policy.maxGap
}

// Earliest returns the time before which no source may hold windows back.
func (d *Dispatcher) Earliest(now tuple.Time) tuple.Time {
	return (now - min(d.policy.maxDelay, now)).Truncate(time.Second)
}

// OwnStamps returns the stamps for rows that bring their own times. The caller holds the commit lock.
func (d *Dispatcher) OwnStamps() Stamps { return d.ownStampsAt(d.clock.Read().Now) }

func (d *Dispatcher) ownStampsAt(now tuple.Time) Stamps {
	return Stamps{Own: true, Ceiling: now + min(d.policy.maxLead, Never-now), Next: now}
}

// Draining reports whether a call of [Scheduler.Drain] is waiting.
func (d *Dispatcher) Draining() bool { return d.draining.Load() > 0 }

// Sleep releases the commit lock, which the caller holds, until a signal fires, ctx ends or the cache closes.
func (d *Dispatcher) Sleep(ctx context.Context, signal *Signal) error {
	fired := signal.next()
	d.env.Mu.Unlock()
	defer d.env.Mu.Lock()
	select {
	case <-fired:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-d.env.Life.Done():
		return errs.ErrClosed
	}
}

// await sleeps until ready returns true. The commit lock is held by the caller, and during each call of ready.
func (d *Dispatcher) await(ctx context.Context, ready func() bool) error {
	for !ready() {
		if err := d.Sleep(ctx, &d.progress); err != nil {
			return err
		}
	}
	return nil
}

// withControl runs change under the control lock, unless ctx ends or the cache closes first.
func (d *Dispatcher) withControl(ctx context.Context, change func() error) error {
	select {
	case d.control <- struct{}{}:
		defer func() { <-d.control }()
	case <-ctx.Done():
	case <-d.env.Life.Done():
	}
	if err := d.interrupted(ctx); err != nil {
		return err
	}
	return change()
}

func (d *Dispatcher) interrupted(ctx context.Context) error { return errs.Interrupted(ctx, d.env.Life) }

func (d *Dispatcher) currentWorkers() []*Worker {
	d.env.Mu.Lock()
	defer d.env.Mu.Unlock()
	return slices.Clone(d.workers)
}

// nextSlide returns the first time after now at which a query is due. The caller holds the commit lock.
func (d *Dispatcher) nextSlide(now tuple.Time) tuple.Time {
	next := Never
	for _, w := range d.workers {
		if w.windows != nil && w.windows.due > now {
			next = min(next, w.windows.due)
		}
	}
	return next
}

// rewind makes the rows that are now in the future count as having come just before the present. The caller holds the commit lock.
func (d *Dispatcher) rewind(step Step) {
	d.releaseHeld()
	d.env.Rewind(step)
	for _, w := range d.workers {
		if w.windows != nil {
			w.windows.rewind(step.To)
		}
	}
}

// fireTimer commits a tick, if anything subscribes to those. The caller holds the commit lock.
func (d *Dispatcher) fireTimer(second tuple.Time) {
	if d.Timer.HasSubscribers() && !d.clockStopped {
		d.env.FireTimer(second)
	}
}

// Remove takes an item out of a list, and reports whether it was there. It searches
// from the end, because what is removed is mostly recent, and Close goes backwards.
func Remove[T comparable](list *[]T, item T) bool {
	for i, other := range slices.Backward(*list) {
		if other == item {
			*list = slices.Delete(*list, i, i+1)
			return true
		}
	}
	return false
}
