package cache

import (
	"context"
	"math"
	"time"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// When the clock is set forward, no time has passed, and a rate over the last few seconds must not drop to nothing.
// So a query with short windows starts again after the jump, on its latest rows, moved forward with the clock.
//
// Long windows are left to empty. A machine that wakes from sleep sees the same jump, and they would be wrong for long.

func (q *query) noteTaken(d *schedule.Delivery) {
	q.taken[d.Input] = d.Seq + uint64(d.To)
	if d.Seq == 0 { // The rows were gathered for its guard.
		q.taken[d.Input] = math.MaxUint64
	}
}

func (q *query) jumpAhead(jump *schedule.Step) error {
	r, slide := q.run, q.slides.interval
	if slide == 0 || !r.bounded || r.history > maxCarriedHistory || r.running == nil {
		return nil
	}
	// Whole slides keep each row in as many windows as it would have been in.
	by := time.Duration(jump.To - jump.From).Truncate(slide)
	if by == 0 {
		return nil
	}
	earliest := max(r.reached.Add(-r.history), r.start.Now)
	pasts := make([]past, len(r.inputs))
	q.mu.Lock()
	for i, t := range r.inputs {
		rows := t.ring.View()
		pasts[i] = movedPast(rows, rows.Seek(earliest), min(rows.SeekAfter(jump.From), q.taken[i]), by)
	}
	q.mu.Unlock()

	resume := max(r.reached, r.start.Now).Add(by)
	r.running, r.wanted, r.beginsBy, q.repeats = nil, resume, resume, position{time: resume}
	if _, err := r.replay(pasts, resume); err != nil {
		return err
	}
	return r.advance(resume)
}

// movedPast is the rows of a ring that are numbered from first up to end, with later times.
func movedPast(rows ring.View, first, end uint64, by time.Duration) past {
	return func(_ context.Context, _ tuple.Time, visit func(*tuple.Batch) error) error {
		return columnar.EachBatch(rows.Run(first, end), func(block *tuple.Batch) error {
			moved := tuple.NewBatch(block.Schema())
			if err := moved.AppendRows(block, 0, block.Len()); err != nil {
				return err
			}
			for row := range moved.Len() {
				moved.SetTime(row, moved.Time(row).Add(by))
			}
			return visit(moved)
		})
	}
}
