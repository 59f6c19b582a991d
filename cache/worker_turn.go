package cache

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/hwcache/hwcache/cache/internal/spin"
	"github.com/hwcache/hwcache/tuple"
)

// A turn is what a worker takes from its inbox at one time.
type turn struct {
	past      [][]delivery
	work      []delivery
	watermark tuple.Time // every row before it is in work or was in an earlier turn
	lost      int64
	busy      int64 // the worker's, before it
}

// catchUp is step for a caller that does not hold w.turn.
func (w *worker) catchUp() (more bool) {
	w.turn.Lock()
	defer w.turn.Unlock()
	return w.step()
}

// step handles what is in the inbox, and reports whether more has come meanwhile. It needs w.turn.
func (w *worker) step() (more bool) {
	c := w.cache
	c.mu.Lock()
	turn, ok := w.take()
	c.mu.Unlock()
	return ok && w.play(turn)
}

// take empties the inbox, unless there is nothing to do. It needs Cache.mu.
func (w *worker) take() (turn, bool) {
	switch {
	case w.oldest == 0:
		return turn{}, false
	case w.successor != nil:
		return w.takeShare()
	default:
		return w.takeAll(), true
	}
}

func (w *worker) takeAll() turn {
	var watermark tuple.Time
	if w.kind == queryKind {
		watermark = w.takeWatermark()
	}
	t := turn{w.past, w.waiting, watermark, w.lost, w.busy.Load()}
	w.past, w.waiting, w.spare, w.backlog, w.promised = nil, w.spare, nil, 0, 0
	w.handling, w.oldest = w.oldest, 0
	if w.lagging {
		w.setLagging(false)
		broadcast(&w.cache.progress)
	}
	return t
}

// play handles a whole turn, and reports whether another is due.
func (w *worker) play(t turn) bool {
	w.performPast(t.past)
	w.perform(t.work)
	return w.endTurn(t)
}

func (w *worker) performPast(queues [][]delivery) {
	for len(queues) > 0 && w.life.Err() == nil {
		var next delivery
		if next, queues = nextPast(queues); next.lot != nil {
			w.perform([]delivery{next})
		}
	}
}

// perform has the task handle some of a turn's work.
func (w *worker) perform(work []delivery) {
	if len(work) > 0 {
		w.timed(func() error { return w.task.handle(work) })
	}
}

// endTurn follows the work of a turn, and reports whether another is due.
func (w *worker) endTurn(t turn) bool {
	c := w.cache
	if q, ok := w.task.(*query); ok {
		w.timed(func() error { return q.advance(t.watermark) })
	}
	if t.lost > w.lossTold && w.lossWarn.allow(c.Now()) {
		c.log.Warn("events were overwritten before they were handled", w.kind, w.name, "lost", t.lost-w.lossTold)
		w.lossTold = t.lost
	}
	clear(t.work)
	w.spare = t.work[:0]

	c.mu.Lock()
	defer c.mu.Unlock()
	w.quick = time.Duration(w.busy.Load()-t.busy) < quickTurn
	if w.life.Err() == nil { // else Drain should wait until the failure has been told
		w.handling = 0
		broadcast(&c.progress)
	}
	return w.oldest != 0
}

// timed does a step of a turn, unless the worker has stopped, and counts the time as its own.
func (w *worker) timed(do func() error) {
	if w.life.Err() != nil {
		return
	}
	if limit := w.cache.options.QueryTimeout; w.patience > 0 {
		defer time.AfterFunc(limit, func() { w.end(timeoutError(limit)); w.signal() }).Stop()
	}
	start := spin.Elapsed()
	w.attempt(do)
	w.busy.Add(int64(spin.Elapsed() - start))
}

// attempt ends the worker if do fails.
func (w *worker) attempt(do func() error) {
	switch err := w.contain(do); {
	case err == nil:
	case errors.Is(err, ErrClosed) && w.cache.life.Err() != nil:
		w.end(stopReason{err})
	default:
		w.end(err)
	}
}

// contain turns a panic, in a callback or in the machine, into an error. Workers also run on
// their callers' goroutines, and a caller that recovered would leave one stuck in mid-turn.
func (w *worker) contain(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			w.cache.log.Error("recovered from a panic", w.kind, w.name, "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	return do()
}
