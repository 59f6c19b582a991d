package schedule

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/tuple"
)

// A turn is what a worker takes from its inbox at one time.
type turn struct {
	worker    *Worker
	past      backfill
	work      []Delivery
	watermark tuple.Time // Every earlier row is in this turn, or was in one before it.
	lost      int64      // the inbox's count of lost events
}

// CatchUp runs one turn on the caller's goroutine, and reports whether more work has come meanwhile.
// Outside this package, it is for passive workers only.
func (w *Worker) CatchUp() (more bool) {
	w.turnLock.Lock()
	defer w.turnLock.Unlock()
	w.d.env.Mu.Lock()
	t, ok := w.take()
	w.d.env.Mu.Unlock()
	if !ok {
		return false
	}
	t.handlePast()
	w.handle(t.work)
	return t.end()
}

// take is takeRows for a turn that also moves the worker's windows on in time.
func (w *Worker) take() (turn, bool) {
	if w.windows != nil && w.inbox.cause != 0 && w.handover.successor == nil {
		w.windows.takeWatermark()
	}
	return w.takeRows()
}

// takeRows empties the inbox into a turn, and reports whether there is anything to do.
// During a handover it leaves the successor's events. The caller holds the commit lock.
func (w *Worker) takeRows() (turn, bool) {
	switch {
	case w.inbox.cause == 0:
		return turn{}, false
	case w.handover.successor != nil:
		return w.takeShare()
	default:
		return w.emptyInbox(), true
	}
}

func (w *Worker) emptyInbox() turn {
	box := &w.inbox
	t := turn{worker: w, past: box.past, work: box.waiting, lost: box.lost}
	if w.windows != nil {
		t.watermark = w.windows.reached
	}
	w.cause = box.cause
	box.past, box.waiting, box.cause, box.bytes, box.awaitedBytes = nil, w.spare, 0, 0, 0
	w.spare = nil
	if w.lagging {
		w.setLagging(false)
		w.d.progress.Fire()
	}
	return t
}

func (t *turn) handlePast() {
	for t.past != nil && t.worker.life.Err() == nil {
		run, ok := t.past.next()
		if !ok {
			return
		}
		t.worker.handle([]Delivery{run})
	}
}

// handle has the task handle some of a turn's work.
func (w *Worker) handle(work []Delivery) {
	if len(work) > 0 {
		w.step(func() error { return w.spec.Task.Handle(work) })
	}
}

// end follows the work of a turn, and reports whether more has come.
func (t *turn) end() (more bool) {
	w := t.worker
	if w.windows != nil {
		w.step(func() error { return w.windows.advance(t.watermark) })
	}
	w.logLosses(t.lost)
	w.returnGathered()
	clear(t.work)
	w.spare = t.work[:0]

	w.d.env.Mu.Lock()
	defer w.d.env.Mu.Unlock()
	// A worker that has failed stays busy until it is detached, so that Drain returns only after the failure is reported.
	if w.life.Err() == nil {
		w.cause = 0
		w.d.progress.Fire()
	}
	return w.inbox.cause != 0
}

// A lossLog is how many of a worker's lost events the log has told of.
type lossLog struct {
	logged   int64
	throttle Throttle
}

func (w *Worker) logLosses(lost int64) {
	if lost > w.losses.logged && w.losses.throttle.Allow(w.d.clock.Now()) {
		w.d.env.Log.Warn("events were overwritten before they were handled", w.spec.Kind, w.spec.Name, "lost", lost-w.losses.logged)
		w.losses.logged = lost
	}
}

// step makes one call of the task, unless the worker has stopped, and counts the time that it takes.
func (w *Worker) step(call func() error) {
	if w.life.Err() != nil {
		return
	}
	if limit := w.spec.MaxStepTime; w.spec.MaxBacklogBytes > 0 {
		timer := time.AfterFunc(limit, func() {
			w.end(errs.TimeoutError(limit))
			w.signal()
		})
		defer timer.Stop()
	}
	start := Uptime()
	w.attempt(call)
	w.busy.Add(int64(Uptime() - start))
}

// attempt reports whether a call succeeds, and ends the worker's life if it does not.
func (w *Worker) attempt(call func() error) bool {
	switch err := w.Protect(call); {
	case err == nil:
		return true
	case errors.Is(err, errs.ErrClosed) && w.d.env.Life.Err() != nil:
		w.end(stopReason{err})
	default:
		w.end(err)
	}
	return false
}

// Protect makes a call on the task's behalf, and turns a panic into an error. Tasks also run on their
// callers' goroutines, and a caller that recovered from the panic would leave the worker in mid-turn.
func (w *Worker) Protect(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			w.d.env.Log.Error("recovered from a panic", w.spec.Kind, w.spec.Name, "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	return call()
}
