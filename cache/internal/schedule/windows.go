package schedule

import (
	"cmp"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A WindowTask is the side of a continuous query that follows time.
type WindowTask interface {
	// Due returns the least watermark at which it has work, such as a slide, if it has any.
	Due() (tuple.Time, bool)
	// Advance says that it has been given every row before a watermark.
	Advance(watermark tuple.Time) error
	// Finish says that it will be given no more rows.
	Finish() error
}

// windows is how far a worker's [WindowTask] has got in time. The commit lock guards its times.
type windows struct {
	worker *Worker
	task   WindowTask

	eventTime bool       // An input has event time, so steps of the clock do not concern it.
	since     tuple.Time // the clock's time when it began
	due       tuple.Time // its next slide or deadline, or 0 if it has none
	reached   tuple.Time // the last watermark that it took
	output    *Topic     // nil unless it writes a named stream
	complete  tuple.Time // The output has every row before this time.
}

// Produce makes a worker that has windows the only writer of a topic, whose watermark then
// follows the worker's. The caller holds the commit lock.
func (w *Worker) Produce(t *Topic) {
	w.outputs, w.windows.output = []*Topic{t}, t
	t.producer = w.windows
	if w.windows.eventTime && !t.eventTime {
		t.eventTime = true
	}
}

// wakeIfDue wakes a worker that has work although no row has come. That work is a slide or else,
// once a second, dropping old rows. A query that has an output but no slides follows every
// move of its watermark, since its readers wait for that. The caller holds the commit lock.
func (w *Worker) wakeIfDue(now tuple.Time, cause uint64) {
	s := w.windows
	if s == nil || w.d.clockStopped {
		return
	}
	watermark := s.watermark(now)
	if watermark <= s.reached {
		return
	}
	slideIsDue := s.due != 0 && s.due <= watermark
	readersWait := (s.due == 0 || w.spec.Slide == 0) && s.output != nil
	if slideIsDue || readersWait || watermark >= s.reached.Add(time.Second) {
		w.wakeFor(cause)
	}
}

// watermark returns the time before which the rows of all the inputs have been delivered.
func (s *windows) watermark(now tuple.Time) tuple.Time {
	simulated := s.worker.d.clock.Simulated()
	watermark, lateness, waits := now, time.Duration(0), false
	if s.eventTime && !simulated {
		watermark = Never
	}
	for _, in := range s.worker.inputs {
		if own := in.topic.Watermark(now); own == 0 && in.topic.eventTime {
			lateness, waits = max(lateness, in.topic.lateness()), true
		} else {
			watermark = min(watermark, own)
		}
		if in.guard != nil {
			watermark = min(watermark, in.topic.held.earliest())
		}
	}
	// A stream that has had no row may yet bring any time. But beside rows of the present, it is taken to be only quiet.
	switch {
	case !waits:
		return watermark
	case simulated || watermark == Never || watermark < s.since.Add(-s.lateness()-MaxClockSkew):
		return 0
	default:
		return min(watermark, now.Add(-lateness))
	}
}

// lateness returns the longest lateness among the streams that the query derives from.
func (s *windows) lateness() (longest time.Duration) {
	for _, in := range s.worker.inputs {
		longest = max(longest, in.topic.lateness())
	}
	return longest
}

// Watermark returns the watermark of a worker that has windows. The caller holds the commit lock.
func (w *Worker) Watermark() tuple.Time { return w.windows.watermark(w.d.clock.Read().Unused) }

func (s *windows) takeWatermark() {
	now := s.worker.d.clock.Read().Unused // This comes first, because a step of the clock changes reached.
	s.reached = max(s.reached, s.watermark(now))
}

// begin follows the attaching of the worker.
func (s *windows) begin(now tuple.Time) {
	s.since = now
	s.record(0)
	if now < s.worker.spec.Since { // The clock has stepped back since the query was made.
		s.rewind(now)
	}
}

// advance ends a turn. The caller does not hold the commit lock.
func (s *windows) advance(watermark tuple.Time) error {
	if err := s.task.Advance(watermark); err != nil {
		return err
	}
	mu := s.worker.d.env.Mu
	mu.Lock()
	defer mu.Unlock()
	s.record(watermark)
	return nil
}

// record notes that the task has dealt with everything before a watermark.
func (s *windows) record(watermark tuple.Time) {
	due, ok := s.task.Due()
	if !ok {
		due = 0
	}
	if w, first := s.worker, s.due == 0; due != s.due {
		s.due = due
		if first && w.cause != 0 { // Nothing could tell that this was due during the turn, and a Drain must wait for it.
			w.wakeIfDue(w.d.clock.Read().Unused, w.cause)
		}
		s.wakeWhenDue()
	}
	switch {
	case watermark > s.reached: // The clock has stepped back during the turn.
		s.setComplete(s.reached)
	case ok && s.worker.spec.Slide > 0:
		s.setComplete(due - 1) // Its next rows will have the instant before its next slide.
	default:
		s.setComplete(watermark)
	}
}

// wakeWhenDue tells the scheduler when the clock will have brought the watermark to s.due.
func (s *windows) wakeWhenDue() {
	if s.due == 0 {
		return
	}
	d := s.worker.d
	if !s.eventTime {
		d.runner.wakeAt(s.due)
		return
	}
	for _, in := range s.worker.inputs {
		if sorter := in.topic.sorter; sorter != nil {
			d.runner.wakeAt(sorter.When(s.due))
		}
	}
}

// setComplete moves the watermark of the output, and wakes the queries that waited for it.
func (s *windows) setComplete(t tuple.Time) {
	s.complete = t
	if w := s.worker; s.output != nil {
		s.output.wakeDueReaders(cmp.Or(w.cause, w.d.order+1))
	}
}

// rewind tells the task that the clock has stepped back, after the rows that came before the step.
func (s *windows) rewind(to tuple.Time) {
	w := s.worker
	s.since = min(s.since, to)
	if s.eventTime && !w.d.clock.Simulated() {
		return
	}
	s.reached, s.complete = min(s.reached, to), min(s.complete, to)
	w.tellOfStep(Step{From: Never, To: to})
}

func (w *Worker) tellOfStep(step Step) {
	w.inbox.waiting = append(w.inbox.waiting, Delivery{Batch: &Batch{step: &step}, Input: stepInput})
	w.wakeFor(w.d.order + 1)
}

// close follows the detaching of the worker. The readers of its output wait for it no longer.
func (s *windows) close() {
	s.task = nil
	if s.worker.d.env.Life.Err() == nil { // Otherwise it will go on after a restart, and they must not pass it.
		s.setComplete(Never)
	}
}
