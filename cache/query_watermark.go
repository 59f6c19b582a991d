package cache

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// windows is how far a continuous query's worker has got in time. Cache.mu guards it.
type windows struct {
	due      tuple.Time // its next slide; 0 if it has none
	reached  tuple.Time // the last watermark that it took
	complete tuple.Time // its output has every row before this time
}

// watermark returns the time before which t has all its rows. It needs c.mu.
func (c *Cache) watermark(t *table, now tuple.Time) tuple.Time {
	if t.producer != nil {
		return min(now, t.producer.complete)
	}
	watermark := now
	for _, f := range t.feeds {
		watermark = min(watermark, f.floor(now))
	}
	return watermark
}

// watermark returns the time before which all the worker's inputs have their rows.
func (w *worker) watermark(now tuple.Time) tuple.Time {
	for _, in := range w.inputs {
		now = min(now, w.cache.watermark(in.table, now))
		if held := in.table.subscribers.held.lots; held != nil && in.guard != nil {
			now = min(now, held[0].rows.Time(0))
		}
	}
	return now
}

func (w *worker) takeWatermark() tuple.Time {
	w.reached = max(w.reached, w.watermark(w.cache.readClock(0).Unused))
	return w.reached
}

// nudge wakes a query that has work to do although no row has come: a slide, or
// else, once a second, dropping old rows and moving its own watermark.
func (w *worker) nudge(now tuple.Time) {
	w.nudgeFor(now, w.cache.order+1)
}

func (w *worker) nudgeFor(now tuple.Time, cause uint64) {
	if w.kind != queryKind {
		return
	}
	watermark := w.watermark(now)
	if watermark <= w.reached {
		return
	}
	unslidFeeder := w.due == 0 && len(w.outputs) > 0
	if unslidFeeder || w.due != 0 && w.due <= watermark || watermark >= w.reached.Add(time.Second) {
		w.wakeFor(cause)
	}
}

// moveOn records that the query has dealt with all before watermark. It needs Cache.mu.
func (q *query) moveOn(watermark tuple.Time) {
	c := q.cache
	complete := min(watermark, q.reached) // which is less if the clock has just stepped back
	if due, ok := q.running.Due(); ok {
		// Its next rows will carry the instant before its next slide.
		q.due, complete = due, due-1
		if watermark > q.reached {
			complete = q.reached
		}
		c.tickBy(due)
	}
	q.setComplete(complete)
}

// setComplete moves the watermark of the worker's output, and wakes the queries that waited for it.
func (w *worker) setComplete(t tuple.Time) {
	w.complete = t
	if w.kind != queryKind || len(w.outputs) == 0 || !w.outputs[0].subscribers.any() {
		return
	}
	now, cause := w.cache.readClock(0).Unused, w.handling
	if cause == 0 {
		cause = w.cache.order + 1
	}
	for _, in := range w.outputs[0].subscribers.all {
		in.worker.nudgeFor(now, cause)
	}
}

// rewind tells a query that the clock has stepped back, after the rows that came before the step.
func (w *worker) rewind(to tuple.Time) {
	w.reached, w.complete = min(w.reached, to), min(w.complete, to)
	w.waiting = append(w.waiting, delivery{lot: &lot{rewindTo: to}, input: rewindMark})
	w.wakeFor(w.cache.order + 1)
}

// rewindMark is the input of a delivery that stands for a step of the clock.
const rewindMark = -1
