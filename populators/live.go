package populators

import (
	"cmp"
	"log/slog"
	"strings"
	"time"
	"unicode"

	"github.com/hwcache/hwcache/internal/standard"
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
	log   *slog.Logger
	kinds map[string]*warning // by their text without digits
}

type warning struct {
	text  string
	pause time.Duration
	due   time.Time
}

func newWarner(log *slog.Logger) *warner {
	return &warner{log: log, kinds: map[string]*warning{}}
}

// update takes the warnings that hold now.
func (w *warner) update(now time.Time, texts ...string) {
	for _, text := range texts {
		kind := strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
		last := w.kinds[kind]
		if last == nil {
			last = new(warning)
			w.kinds[kind] = last
		}
		if text != last.text && !now.Before(last.due) {
			w.log.Warn(text)
			last.pause = min(max(2*last.pause, time.Minute), time.Hour)
			last.text, last.due = text, now.Add(last.pause)
		}
	}
}

// finish logs whatever has changed, due or not.
func (w *warner) finish(texts ...string) { w.update(time.Now().Add(time.Hour), texts...) }
