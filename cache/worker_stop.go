package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A worker stops in two steps. Anything may end its life, with a cause; then whoever runs it detaches it.

var (
	// errStopped ends a worker that was told to stop. It is no failure.
	errStopped = errors.New("stopped")
	// errDismissed is errStopped for one that stays on disk, if it is saved.
	errDismissed = fmt.Errorf("%w through its handle", errStopped)
	errGoexit    = errors.New("a callback ended its goroutine")
)

// A stopReason is why a worker that had not failed was stopped.
type stopReason struct{ error }

func (r stopReason) Unwrap() error { return r.error }

// stop ends the worker, and waits for the end of the events in hand. Under Replay it needs Cache.control.
func (w *worker) stop(reason error) { _ = w.stopWithin(context.Background(), reason) }

// stopWithin is stop, but waits for a callback only as long as ctx lasts. The worker stops all the same.
func (w *worker) stopWithin(ctx context.Context, reason error) error {
	w.end(stopReason{reason})
	if w.cache.options.Replay {
		w.retire()
		return nil
	}
	w.signal()
	select {
	case <-w.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the %s %s is stopping, but has yet to finish its event: %w", w.kind, w.name, context.Cause(ctx))
	}
}

// dismiss is stop for the holder of a handle, who has no lock.
func (w *worker) dismiss() {
	if c := w.cache; c.options.Replay {
		c.control.lock()
		defer c.control.unlock()
	}
	w.stop(errDismissed)
}

// err returns why the worker has stopped: nil if it has not, or was asked to.
func (w *worker) err() error {
	err := context.Cause(w.life)
	if reason, ok := errors.AsType[stopReason](err); ok {
		err = reason.error
	}
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// retire detaches a worker that runs no more, and tells of its failure if that is why.
func (w *worker) retire() {
	w.end(errGoexit) // unless it has a cause, as it should
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.detached {
		return
	}
	cause := context.Cause(w.life)
	if errors.As(cause, new(stopReason)) {
		w.detach(nil)
		return
	}
	defer w.detach(cause)
	w.cache.log.Warn(w.kind+" stopped", w.kind, w.name, "error", cause)
	if w.onError != nil {
		_ = w.contain(func() error { w.onError(cause); return nil }) // which logs a panic
	}
}

// abandon undoes the attaching of a worker that could not start. Its caller reports why.
func (w *worker) abandon(cause error) {
	w.end(stopReason{cause})
	w.retire()
}

// detach unsubscribes the worker. Status goes on listing one that had a fault, or is still on disk.
func (w *worker) detach(fault error) {
	c := w.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if fault != nil {
		w.faults, w.lastFault = w.faults+1, fault.Error()
	}
	if fault != nil || w.saved && errors.Is(context.Cause(w.life), errDismissed) {
		status := w.status()
		status.Stopped, status.Lag = true, 0
		c.noteFailure(failure{kind: w.kind, WorkerStatus: status})
	}
	for _, in := range w.inputs {
		in.table.subscribers.remove(in) // which delivers what was held, so it may lag anew
	}
	w.setLagging(false)
	remove(&c.workers, w)
	w.past, w.waiting, w.oldest, w.handling, w.detached = nil, nil, 0, 0, true
	// A handle or a named stream may outlive it, and should not keep its memory.
	w.task = nil
	w.setComplete(never)
	if w.sends != nil && !slices.ContainsFunc(c.workers, func(other *worker) bool { return other.sends == w.sends }) {
		w.sends.dropped.Store(true)
		broadcast(&w.sends.arrived)
	}
	c.graphChanged()
	close(w.done)
}
