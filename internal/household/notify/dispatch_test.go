package notify

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// A slowDestination acknowledges each message after a delay.
type slowDestination struct {
	Destination
	delay time.Duration
}

func (s slowDestination) deliver(ctx context.Context, _ message) error {
	select {
	case <-time.After(s.delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestAnAnswerHasTenSeconds(t *testing.T) {
	const limit = 10 * time.Second
	for _, delay := range []time.Duration{limit - 1, limit + 1} {
		// One stop comes while the message is on its way, and the other before it would be tried again.
		for _, stopAt := range []time.Duration{1, limit + time.Millisecond} {
			synctest.Test(t, func(t *testing.T) {
				ctx, stop := context.WithTimeout(t.Context(), stopAt)
				defer stop()
				n := &Notifier{to: slowDestination{delay: delay}, after: time.After, tracker: new(tracker)}
				start, want := time.Now(), delay
				if delay > limit {
					want = max(limit, stopAt)
				}
				if delivered := n.dispatch(ctx, 0, message{}); delivered != (delay < limit) || time.Since(start) != want {
					t.Errorf("an answer after %v and a stop after %v: delivered is %v after %v", delay, stopAt, delivered, time.Since(start))
				}
			})
		}
	}
}
