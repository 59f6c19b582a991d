package populators

import (
	"log/slog"
	"strings"
	"time"
	"unicode"

	"github.com/hwcache/hwcache/tuple"
)

// liveInterval is the longest that a live source waits before it looks at the clock and its context.
const liveInterval = 100 * time.Millisecond

func wallTime() tuple.Time { return tuple.TimeOf(time.Now()) }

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
