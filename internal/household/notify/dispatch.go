package notify

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// backOff returns the pause after a number of failures in a row.
func backOff(failures int) time.Duration {
	return min(firstRetry<<min(failures-1, 16), slowestRetry)
}

// A refusal is a destination's objection to one message, which no retry would overcome.
type refusal struct{ error }

// A postponement is a failure that names the least time to wait.
type postponement struct {
	error
	wait time.Duration
}

// retryPause waits at least as long as the latest failure asks, up to slowestRetry.
func retryPause(failures int, latest error) time.Duration {
	asked, _ := errors.AsType[postponement](latest)
	return max(backOff(failures), min(asked.wait, slowestRetry))
}

// dispatch delivers a message or counts it as lost. It returns false if ctx ended before either.
func (n *Notifier) dispatch(ctx context.Context, task task, m message) bool {
	for attempt := 1; ctx.Err() == nil; attempt++ {
		// A stop must not interrupt a delivery, or nobody would know whether to send it again.
		attempting, cancel := detach(ctx, attemptTimeout)
		err := n.to.deliver(attempting, m)
		cancel()
		switch {
		case err == nil:
			n.tracker.setProblem(task, nil)
			return true
		case errors.As(err, new(refusal)):
			n.tracker.countLost(1, err.Error())
			return true
		case attempt == maxAttempts:
			n.tracker.countLost(1, fmt.Sprintf("gave up after %d attempts: %v", attempt, err))
			return true
		}
		n.tracker.setProblem(task, err)
		n.pause(ctx, retryPause(attempt, err))
	}
	return false
}

// describe drops the parts of a network error that vary, such as the local port, so that it is logged only once.
func describe(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %v", attemptTimeout)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot find the address of %s", lookup.Name)
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Err
	}
	return err
}
