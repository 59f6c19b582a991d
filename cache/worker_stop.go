package cache

import (
	"context"
	"errors"
	"slices"
)

// errStopped ends a worker that was told to stop. It is no failure.
var errStopped = errors.New("stopped")

// A stopReason is why a worker that had not failed was stopped.
type stopReason struct{ error }

func (r stopReason) Unwrap() error { return r.error }

// stop ends the worker, and waits for the end of the events in hand. Under Replay it needs Cache.control.
func (w *worker) stop(reason error) {
	w.end(stopReason{reason})
	if w.cache.options.Replay {
		w.turn.Lock()
		defer w.turn.Unlock()
		w.detach()
		return
	}
	w.signal()
	<-w.done
}

// dismiss is stop for the holder of a handle, who has no lock.
func (w *worker) dismiss() {
	if c := w.cache; c.options.Replay {
		c.control.lock()
		defer c.control.unlock()
	}
	w.stop(errStopped)
}

// err returns why the worker has stopped: nil if it has not, or was asked to.
func (w *worker) err() error {
	err := context.Cause(w.life)
	if reason := (stopReason{}); errors.As(err, &reason) {
		err = reason.error
	}
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// detach unsubscribes a worker whose life has ended, and tells of its failure if that is why.
func (w *worker) detach() {
	c := w.cache
	if w.detached {
		return
	}
	err := context.Cause(w.life)
	failed := !errors.As(err, new(stopReason))
	if failed {
		c.log.Warn(w.kind+" stopped", w.kind, w.name, "error", err)
		if w.onError != nil {
			_ = w.contain(func() error { w.onError(err); return nil }) // which logs a panic
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if failed {
		w.faults, w.lastFault = w.faults+1, err.Error()
		status := w.status()
		status.Stopped, status.Lag = true, 0
		c.noteFailure(failure{kind: w.kind, WorkerStatus: status})
	}
	for _, in := range w.inputs {
		in.table.subscribers.remove(in) // which delivers what was held, so it may lag anew
	}
	w.setLagging(false)
	c.workers = without(c.workers, w)
	w.past, w.waiting, w.oldest, w.handling, w.detached = nil, nil, 0, 0, true
	w.task = nil // a handle or a named stream may outlive it, and should not keep its memory
	w.setComplete(never)
	if w.sends != nil && !slices.ContainsFunc(c.workers, func(successor *worker) bool { return successor.sends == w.sends }) {
		w.sends.dropped.Store(true)
		broadcast(&w.sends.arrived)
	}
	c.graphChanged()
	close(w.done)
}
