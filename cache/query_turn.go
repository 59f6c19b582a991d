package cache

import (
	"cmp"
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// This file is what a query does in its turns: it takes rows in, moves on in time, and passes results on.

// subscribe attaches the query, and settles where its results begin if it is new. The caller holds the commit lock.
func (q *query) subscribe() {
	r := q.run
	q.attach(r.inputs)
	q.pasts, q.watermark = r.pasts(q.output != nil), q.worker.Watermark()
	if r.eventTime {
		r.beginsBy = q.watermark
		if q.watermark == 0 || !slices.ContainsFunc(r.inputs, func(t *table) bool { return t.last != 0 }) {
			r.beginsBy = schedule.Never
		}
	}
	if r.beginsBy != schedule.Never {
		r.wanted = r.beginsBy
	}
}

// catchUp opens the first turn. It fills the windows from the pasts, and a named
// stream that has resumed also emits what it would have, had it never stopped.
func (q *query) catchUp() error {
	r, pasts := q.run, q.pasts
	if pasts == nil {
		return nil
	}
	started, watermark := r.beginsBy, q.watermark
	resumed := q.resume()
	q.pasts = nil
	if r.aligns() {
		q.aligner = newAligner(len(pasts))
	}
	hasPast := slices.ContainsFunc(pasts, func(p past) bool { return p != nil })
	if !hasPast || !resumed && r.bounded && r.history == 0 {
		return r.beginIfKnown()
	}

	// If the clock has been set back a little, the old results are got out of the way now, or new ones would pass for them.
	setBack := resumed && !r.eventTime && r.wanted > started
	if setBack {
		watermark = r.wanted
	} else if resumed && !r.eventTime {
		q.behind = started
	}
	q.muted, q.repeats.time = !resumed, r.wanted
	waiting, err := r.replay(pasts, watermark)
	q.muted = false
	if err != nil {
		return err
	}
	if r.aligns() {
		q.aligner = waiting
	}
	if err := r.beginIfKnown(); err != nil {
		return err
	}
	err = r.advance(watermark)
	if !resumed || setBack {
		q.repeats = position{}
	}
	return err
}

// filter passes on the rows of the query's output that are news.
func (q *query) filter(rows *tuple.Batch) error {
	if q.muted {
		q.passUnpublished(rows)
		return nil
	}
	if q.repeats != (position{}) {
		n := q.repeats.take(rows)
		if n == rows.Len() {
			return nil
		}
		rows, q.repeats = rows.Slice(n, rows.Len()), position{}
	}
	return q.emit(rows)
}

func (q *query) Handle(work []schedule.Delivery) error {
	if err := q.catchUp(); err != nil {
		return err
	}
	defer func() { q.cause, q.lineage = 0, nil }()
	for i := 0; i < len(work) && !q.stopping(); i++ {
		if err := q.take(&work[i]); err != nil {
			return err
		}
		q.worker.CountHandled(work[i].Len())
	}
	return nil
}

func (q *query) take(d *schedule.Delivery) error {
	if step := d.Step(); step != nil && step.To < step.From {
		q.rewind(step.To)
		return nil
	} else if step != nil {
		return q.jumpAhead(step)
	}
	if q.aligner == nil {
		q.noteTaken(d)
		return q.push(d, d.Cause)
	}
	// Rows are behind the watermark only if their stream was taken to be quiet, and then brought old ones.
	if first := columnar.FirstAt(d.Rows(), int(d.From), int(d.To), q.watermark); first > int(d.From) {
		q.mu.Lock()
		q.worker.CountLost(first - int(d.From))
		q.mu.Unlock()
		d.From = int32(first)
	}
	q.aligner.add(*d)
	return nil
}

func (q *query) rewind(to tuple.Time) {
	r := q.run
	q.behind, q.repeats, q.watermark, r.reached = 0, position{}, min(q.watermark, to), min(r.reached, to)
	if r.running != nil {
		r.running.Rewind(to)
	}
	if q.output != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		p := q.output.progress
		p.since, p.emitted = min(p.since, to), position{time: to}
	}
}

func (q *query) push(d *schedule.Delivery, cause uint64) error {
	q.cause, q.lineage = cause, nil
	if d.Lineages == nil {
		return q.run.push(d, int(d.From), int(d.To))
	}
	// The query is part of a cycle, so its own rows must count as descendants of each row.
	for row := int(d.From); row < int(d.To); row++ {
		q.lineage = d.Lineages[row]
		if err := q.run.push(d, row, row+1); err != nil {
			return err
		}
	}
	return nil
}

// pushAligned pushes the rows that wait, up to a time.
func (q *query) pushAligned(through tuple.Time) error {
	if q.aligner == nil {
		return nil
	}
	defer func() { q.cause, q.lineage = 0, nil }()
	for d, ok := q.aligner.next(through); ok; d, ok = q.aligner.next(through) {
		// What the rows lead to is put down to this turn, and not to their own.
		if err := cmp.Or(context.Cause(q.worker.Life()), q.push(&d, 0)); err != nil {
			return err
		}
	}
	return q.run.checkWaiting(q.aligner)
}

func (q *query) Due() (due tuple.Time, ok bool) {
	if r := q.run.running; r != nil {
		if due, ok = r.Due(); !ok {
			due, ok = r.Deadline()
		}
	}
	if q.aligner != nil && q.slides.interval == 0 {
		if first, waits := q.aligner.earliest(); waits && (!ok || first < due) {
			return first, true
		}
	}
	return due, ok
}

func (q *query) Advance(watermark tuple.Time) error {
	if err := q.catchUp(); err != nil {
		return err
	}
	if err := q.pushAligned(watermark); err != nil {
		return err
	}
	q.watermark = watermark
	r := q.run
	if r.running == nil {
		return nil
	}
	if due, ok := r.running.Due(); ok && due <= watermark {
		defer q.slides.add(schedule.Uptime())
	}
	if r.reached < q.behind { // A named stream that it reads has had to catch up first.
		if err := r.advance(min(watermark, q.behind)); err != nil {
			return err
		}
	}
	if err := r.step(watermark); err != nil {
		return err
	}
	q.notePassed(watermark)
	bytes := r.running.Bytes()
	if q.aligner != nil {
		bytes += q.aligner.bytes
	}
	q.bytes.Store(bytes)
	return nil
}

func (q *query) Finish() error {
	if err := q.pushAligned(schedule.Never); err != nil || q.run.running == nil {
		return err
	}
	return q.run.running.Finish()
}
