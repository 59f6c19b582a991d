package statement

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/schedule"
)

// A timeLimit ends a query's context when its time is up, or when the cache closes.
type timeLimit struct {
	timer    *time.Timer
	deadline time.Duration // by schedule.Uptime; it may wrap around, since only differences count
	cause    errs.TimeoutError
	cancel   context.CancelCauseFunc
	unwatch  func() bool
}

// limitTime starts the limit of a query. The caller must release it.
func (e *Engine) limitTime(ctx context.Context) (context.Context, timeLimit) {
	ctx, cancel := context.WithCancelCause(ctx)
	cause := errs.TimeoutError(e.env.Timeout)
	return ctx, timeLimit{
		timer:    time.AfterFunc(e.env.Timeout, func() { cancel(cause) }),
		deadline: schedule.Uptime() + e.env.Timeout,
		cause:    cause,
		cancel:   cancel,
		unwatch:  context.AfterFunc(e.env.Life, func() { cancel(errs.ErrClosed) }),
	}
}

// pause stops the time from running, and returns what is left of it.
func (l *timeLimit) pause() time.Duration {
	l.timer.Stop()
	return l.deadline - schedule.Uptime()
}

func (l *timeLimit) resume(left time.Duration) {
	if left <= 0 {
		l.cancel(l.cause) // The next pause might stop the timer before it fires.
		return
	}
	l.deadline = schedule.Uptime() + left
	l.timer.Reset(left)
}

func (l *timeLimit) release() {
	l.timer.Stop()
	l.unwatch()
	l.cancel(nil)
}
