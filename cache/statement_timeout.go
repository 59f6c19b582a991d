package cache

import (
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/cache/internal/spin"
)

// A timeoutError says that a query passed [Options.QueryTimeout].
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("the query ran for longer than the limit of %s", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

// A timeLimit ends a query's context when its time is up, or the cache closes.
type timeLimit struct {
	timer   *time.Timer
	expires time.Duration // by spin.Elapsed
	cause   timeoutError
	cancel  context.CancelCauseFunc
	unwatch func() bool
}

// limitTime starts the limit of a query. The caller must release it.
func (c *Cache) limitTime(ctx context.Context) (context.Context, timeLimit) {
	ctx, cancel := context.WithCancelCause(ctx)
	cause := timeoutError(c.options.QueryTimeout)
	return ctx, timeLimit{
		timer:   time.AfterFunc(c.options.QueryTimeout, func() { cancel(cause) }),
		expires: spin.Elapsed() + c.options.QueryTimeout, // which may wrap, as only differences count
		cause:   cause,
		cancel:  cancel,
		unwatch: context.AfterFunc(c.life, func() { cancel(ErrClosed) }),
	}
}

// pause stops the time, and returns what is left of it.
func (l *timeLimit) pause() time.Duration {
	l.timer.Stop()
	return l.expires - spin.Elapsed()
}

func (l *timeLimit) resume(left time.Duration) {
	l.expires = spin.Elapsed() + left
	if l.timer.Reset(left); left <= 0 {
		l.cancel(l.cause) // the next pause might come before the timer is looked at
	}
}

func (l *timeLimit) release() {
	l.timer.Stop()
	l.unwatch()
	l.cancel(nil)
}
