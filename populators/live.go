package populators

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/populators/internal/losses"
	"github.com/hwcache/hwcache/tuple"
)

// liveInterval is the longest that a live source waits before it looks at the clock and its context.
const liveInterval = 100 * time.Millisecond

func wallTime() tuple.Time { return tuple.TimeOf(time.Now()) }

// A lenientSink carries on when leases are refused. Any device can forge them until
// their table is full, and that must not stop the counting. A sink that has failed
// altogether still says so at its next Advance.
type lenientSink struct {
	Sink
	refused int64 // rows
	reason  error // the first
}

func (s *lenientSink) Insert(table string, rows *tuple.Batch) error {
	err := s.Sink.Insert(table, rows)
	if err == nil || table != standard.Leases.Name {
		return err
	}
	s.refused, s.reason = s.refused+int64(rows.Len()), cmp.Or(s.reason, err)
	return nil
}

// A warner logs a live source's warnings, whose counts keep growing, without
// flooding the log. Each kind is logged at once, and again when it has changed,
// after a pause that doubles from a minute to an hour.
type warner struct {
	log    *slog.Logger
	onLoss func(kind string, count int64, message string) // may be nil
	kinds  map[losses.Kind]*warning
}

type warning struct {
	count int64  // as last passed to onLoss
	text  string // as last logged
	pause time.Duration
	due   time.Time
}

func newWarner(options Options) *warner {
	return &warner{log: options.logger(), onLoss: options.OnLoss, kinds: map[losses.Kind]*warning{}}
}

// update takes the losses so far.
func (w *warner) update(now time.Time, list losses.List) {
	for _, loss := range list {
		last := w.kinds[loss.Kind]
		if last == nil {
			last = new(warning)
			w.kinds[loss.Kind] = last
		}
		if loss.Count != last.count && w.onLoss != nil {
			w.onLoss(string(loss.Kind), loss.Count, loss.Sentence)
		}
		last.count = loss.Count
		if loss.Sentence != last.text && !now.Before(last.due) {
			w.log.Warn(loss.Sentence)
			last.pause = min(max(2*last.pause, time.Minute), time.Hour)
			last.text, last.due = loss.Sentence, now.Add(last.pause)
		}
	}
}

// finish logs whatever has changed, due or not.
func (w *warner) finish(list losses.List) { w.update(time.Now().Add(time.Hour), list) }
