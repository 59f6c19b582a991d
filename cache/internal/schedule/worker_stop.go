package schedule

import (
	"context"
	"errors"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A worker stops in two steps. Anything may end its life, with a cause. Then whoever runs it detaches it.

// ErrStopped is the reason for stopping a worker when nothing is wrong.
var ErrStopped = errors.New("stopped")

var errGoexit = errors.New("a callback ended its goroutine")

// A stopReason wraps the cause that ends a worker which has not failed.
type stopReason struct{ error }

func (r stopReason) Unwrap() error { return r.error }

// Stop ends the worker, and waits until it has finished with the events in hand. Those in its inbox
// are dropped. The caller is within [Scheduler.Control] or [Scheduler.Write].
func (w *Worker) Stop(reason error) { _ = w.StopWithin(context.Background(), reason) }

// StopWithin is like Stop, but waits only as long as ctx lasts. The worker stops all the same.
func (w *Worker) StopWithin(ctx context.Context, reason error) error {
	w.end(stopReason{reason})
	return w.d.runner.awaitStop(ctx, w)
}

// Abandon detaches a worker that cannot start. It is for the caller to report why.
func (w *Worker) Abandon(cause error) {
	w.end(stopReason{cause})
	w.retire()
}

// Done returns a channel that is closed once the worker is detached.
func (w *Worker) Done() <-chan struct{} { return w.done }

// Err returns why the worker has stopped. It is nil if the worker runs, or if the reason matches [ErrStopped].
func (w *Worker) Err() error {
	err := context.Cause(w.life)
	if reason, ok := errors.AsType[stopReason](err); ok {
		err = reason.error
	}
	if errors.Is(err, ErrStopped) {
		return nil
	}
	return err
}

// retire detaches a worker that will run no more, and first reports its failure if it had one.
func (w *Worker) retire() {
	w.end(errGoexit) // This has no effect on a life that has ended already, as it should have.
	w.turnLock.Lock()
	defer w.turnLock.Unlock()
	select {
	case <-w.done:
		return
	default:
	}
	cause := context.Cause(w.life)
	if errors.As(cause, new(stopReason)) {
		w.detach(nil)
		return
	}
	defer w.detach(cause)
	w.d.env.Log.Warn(w.spec.Kind+" stopped", w.spec.Kind, w.spec.Name, "error", diag.Redact(cause))
	if w.spec.OnFailure != nil {
		_ = w.Protect(func() error { // The only error is a panic, which Protect logs.
			w.spec.OnFailure(cause)
			return nil
		})
	}
}

func (w *Worker) detach(fault error) {
	d := w.d
	d.env.Mu.Lock()
	defer d.env.Mu.Unlock()
	if w.spec.OnDetach != nil {
		w.spec.OnDetach(fault)
	}
	for _, in := range w.inputs {
		in.topic.unsubscribe(in)
	}
	w.setLagging(false) // This comes second, because unsubscribing delivers what was held.
	Remove(&d.workers, w)
	w.inbox.past, w.inbox.waiting, w.inbox.cause, w.cause = nil, nil, 0, 0

	// A handle or a named stream may outlive the worker, and must not pin the task's memory.
	w.spec.Task, w.spec.Windows, w.spec.Sends = nil, nil, nil
	if w.windows != nil {
		w.windows.close()
	}
	d.graphChanged()
	close(w.done)
}
