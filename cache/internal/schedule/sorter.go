package schedule

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A Sorter holds back the rows of a stream with a TIME column, and commits them
// in order of time when the scheduler says so. The commit lock is held in each call.
type Sorter interface {
	// Watermark returns the time before which it takes no more rows, or 0 if it has had none.
	Watermark(now tuple.Time) tuple.Time
	// When returns the time of the clock at which its watermark will reach t, if no row comes.
	When(t tuple.Time) tuple.Time
	// Lateness returns how far its watermark stays behind its rows.
	Lateness() time.Duration

	// Earliest returns a time that no row held is before, and that is after the last one given to Release.
	Earliest() tuple.Time
	// Step returns a time up to which it holds only about a round's rows.
	Step() tuple.Time
	// Release commits the rows up to a time.
	Release(through tuple.Time)
	// Close says that a replay has no more rows, so that its watermark may follow the clock. It returns the time of its last.
	Close() tuple.Time
}

// SetSorter makes a new topic's rows come through a sorter.
func (t *Topic) SetSorter(s Sorter) {
	t.sorter, t.eventTime = s, true
	t.d.sorting = append(t.d.sorting, t)
}

// Sorted tells the scheduler that the topic's sorter has got rows, or that its watermark has moved.
func (t *Topic) Sorted() { t.d.runner.sorted(t) }

// HasEventTime reports whether the times of the topic's rows come from a TIME column, and not from the clock.
func (t *Topic) HasEventTime() bool { return t.eventTime }

func (t *Topic) lateness() time.Duration {
	switch {
	case t.sorter != nil:
		return t.sorter.Lateness()
	case t.producer != nil && t.eventTime:
		return t.producer.lateness()
	default:
		return 0
	}
}

// release commits the rows that the watermark has passed. It returns when the
// clock will next bring the watermark to a row, or to the slide of a reader.
func (t *Topic) release(now tuple.Time) tuple.Time {
	if t.d.env.Life.Err() != nil || t.d.clockStopped { // The archiver may have stopped, and what is still held will be saved.
		return Never
	}
	watermark := t.sorter.Watermark(now)
	t.sorter.Release(watermark)
	next := t.sorter.Earliest()
	for _, in := range t.inputs {
		if s := in.worker.windows; s != nil && s.due > watermark {
			next = min(next, s.due)
		}
	}
	return max(t.sorter.When(next), now.Add(minSorterSleep))
}
