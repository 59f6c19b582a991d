package schedule

import (
	"context"
	"math"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// Never is later than any time that a row can have.
const Never = tuple.Time(math.MaxUint64)

// A Scheduler decides when writes happen and when workers run. Its callers hold no lock.
type Scheduler interface {
	Clock

	// Start begins what happens by the clock: ticks, slides and the jobs. A replay runs no jobs.
	Start(jobs ...Job)

	// Control makes a change to the catalog or to the set of workers, under the control lock.
	Control(ctx context.Context, change func() error) error
	// Write runs a write that brings no times of its own, such as an update.
	Write(ctx context.Context, write func() error) error
	// Insert puts at least one row into a table, and returns the time that the last one got.
	Insert(ctx context.Context, into Destination, rows *tuple.Batch) (tuple.Time, error)
	// Hold runs a write that gives rows to a [Sorter], of which the earliest has the time first. That returns its watermark.
	Hold(ctx context.Context, first tuple.Time, write func() (tuple.Time, error)) error
	// Advance is for a source that has inserted all its rows before t. It calls promise, under
	// the commit lock, with as much of that time as counts.
	Advance(ctx context.Context, t tuple.Time, promise func(tuple.Time)) error

	// Drain waits until the workers have finished with every event so far, and with what those led to.
	Drain(ctx context.Context) error
	// DrainFrom is like Drain, but need wait only for the workers that the rows of some topics can reach.
	DrainFrom(ctx context.Context, topics []*Topic) error
	// Finish ends the input: each query is evaluated once more, and stops.
	Finish(ctx context.Context) error
}

// A Clock is the cache's time. Read, Rate and the methods that take a topic or
// return stamps need the commit lock. The others must be called without it.
type Clock interface {
	// Now returns the time.
	Now() tuple.Time
	// Read returns the time, once the tables have followed any step back of the clock.
	Read() Reading
	// Reserve returns a time for a row that is written now. A live cache gives it to no other row.
	Reserve() tuple.Time
	// Simulated reports whether work takes no time, so that an automaton acts at the time of its event.
	Simulated() bool

	// InsertStamps returns the stamps for n rows that a client inserts now.
	InsertStamps(n int) Stamps
	// PublishStamps returns the stamps for n rows that an automaton has published: one for those of
	// streams, and one for those of persistent tables, which already have their times.
	PublishStamps(n int) (streams, tables Stamps)

	// PollLimit returns the time from which a client that polls a topic must not yet see
	// rows. Otherwise its next poll would skip the rest of a time that is still being written.
	PollLimit(t *Topic, now Reading) tuple.Time
	// Rate returns how fast a count grows, in units a second.
	Rate(m *Meter, count int64) float64
}

// A Destination is a table, as one kind of insert writes to it.
type Destination interface {
	// Check returns the error that Put would return for the keys of the rows, and changes nothing.
	Check(rows *tuple.Batch) error
	// Put commits all the rows or none, and returns the time that the last one got.
	Put(ctx context.Context, rows *tuple.Batch) (tuple.Time, error)
}

// A Job is work that is done at intervals, on a goroutine of its own, until the cache closes.
type Job struct {
	Interval time.Duration
	Run      func()
}

// A runner is the side of a [Scheduler] that its dispatcher and workers use.
type runner interface {
	// start lets an attached worker handle its events.
	start(w *Worker)
	// awaitStop returns once a worker whose life has ended is detached, or ctx ends.
	awaitStop(ctx context.Context, w *Worker) error
	// awaitShare returns once a worker has handled every event that is not its successor's.
	awaitShare(ctx context.Context, w *Worker) error
	// awaitRoom holds up the writer of a topic that has laggards. The caller holds the commit lock.
	awaitRoom(ctx context.Context, t *Topic, writer *Worker) error
	// wakeAt says that a query or a sorter has work at a time of the clock. The caller holds the commit lock.
	wakeAt(at tuple.Time)
	// sorted follows a write to a sorter. The caller holds the commit lock.
	sorted(t *Topic)
}

// A policy is the settings in which schedulers differ.
type policy struct {
	maxGap            time.Duration // After a longer gap in time, slides run only until their windows are empty.
	maxDelay, maxLead tuple.Time    // These bound how far a row's own time may be behind and ahead of the clock.
	sheds             bool          // A stream's overload policy applies.
	holds             bool          // Batches for many guarded workers may be held for a moment.
}
