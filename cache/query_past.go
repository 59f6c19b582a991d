package cache

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A query's windows are never saved. A query gives the same rows for the same input, so it gets its
// state back by running over the archives, from far enough back, with the rows that are not news left out.

// A past is the rows that a stream had at one moment. It visits those from a time on, in order and in batches that never change.
type past func(ctx context.Context, from tuple.Time, visit func(*tuple.Batch) error) error

// A position is a place in a query's output: after all rows before a time, and after some that have that time.
type position struct {
	time tuple.Time
	rows int64
}

func (p position) before(other position) bool {
	return p.time < other.time || p.time == other.time && p.rows < other.rows
}

// pass moves the position past some rows.
func (p *position) pass(rows *tuple.Batch) {
	last := rows.Time(rows.Len() - 1)
	if last != p.time {
		*p = position{time: last}
	}
	p.rows += int64(rows.Len() - columnar.FirstAt(rows, 0, rows.Len(), last))
}

// take returns how many of the next rows of an output come before the position, and counts them off.
func (p *position) take(rows *tuple.Batch) int {
	n := columnar.FirstAt(rows, 0, rows.Len(), p.time)
	for ; n < rows.Len() && p.rows > 0 && rows.Time(n) == p.time; n++ {
		p.rows--
	}
	return n
}

// progress is how far a named stream has got. The commit lock guards it.
type progress struct {
	since   tuple.Time // It has no row from before this.
	emitted position
	stored  bool // Its statement is on disk.
	resumed bool // Its query is to go on from emitted, and not from the present.

	recipe *recipe
}

func (p *progress) beginAt(t tuple.Time) { p.since, p.emitted, p.resumed = t, position{time: t}, false }

// resumes reports whether the stream can go on from here after a restart.
func (p *progress) resumes() bool { return p != nil && p.stored && p.recipe.hasPast() }

// hasPast reports whether the table's rows outlast a restart, or can be made again. The caller holds the commit lock.
func (t *table) hasPast() bool {
	if t.scheduler.Simulated() && t.storage.isOpen() { // What a replay gives must not depend on the runs before it.
		return false
	}
	return t.archiver != nil || t.progress != nil && t.progress.recipe.hasPast()
}

func (r *recipe) hasPast() bool {
	return len(r.inputs) > 0 && !slices.ContainsFunc(r.inputs, func(t *table) bool { return !t.hasPast() })
}

// pasts returns the past of each input, or nil for one that has none. If remake is
// set, that of a named stream with no archive is worked out again. The caller holds the commit lock.
func (r *recipe) pasts(remake bool) []past {
	pasts := make([]past, len(r.inputs))
	for i, t := range r.inputs {
		switch {
		case !t.hasPast():
		case t.archiver != nil:
			pasts[i] = t.keptPast()
		case remake:
			pasts[i] = t.remadePast()
		}
	}
	return pasts
}

// keptPast returns the rows in a stream's ring, after those in any archive. The caller holds the commit lock.
func (t *table) keptPast() past {
	now := t.scheduler.Read().Now
	v := view.New(now)
	kept := &view.Stream{Name: t.Name, Ring: t.ring.View()}
	if t.archiver != nil {
		kept.Archive = t.archiver
	}
	v.Add(t.Name, kept)
	end := schedule.Never
	if !t.topic.HasEventTime() && !t.scheduler.Simulated() { // Later rows are from before the clock was set back.
		end = max(t.last, now.Add(schedule.MaxFeedLead))
	}
	return func(ctx context.Context, from tuple.Time, visit func(*tuple.Batch) error) error {
		last := from
		err := v.Batches(t.Name, cql.Span{From: from, To: end, Last: math.MaxInt64}, func(rows *tuple.Batch) error {
			kept := tuple.NewBatch(rows.Schema())
			if err := errors.Join(context.Cause(ctx), kept.AppendRows(rows, 0, rows.Len())); err != nil || kept.Len() == 0 {
				return err
			}
			for row := range kept.Len() { // The times in an archive go back wherever the clock did.
				last = max(last, kept.Time(row))
				kept.SetTime(row, last)
			}
			return visit(kept)
		})
		for _, warning := range v.Warnings() {
			t.log.Warn("a continuous query has started without some rows", "cause", warning)
		}
		return err
	}
}

func (t *table) remadePast() past {
	r, since, end := t.progress.recipe, t.progress.since, t.progress.emitted
	pasts := r.pasts(true)
	return func(ctx context.Context, from tuple.Time, visit func(*tuple.Batch) error) error {
		from = max(from, since)
		account := accountant.Account{Budget: t.memory.budget, Kind: accountant.Queries}
		defer account.Close()
		run := r.newRun(ctx, &account, func(error) {}, r.narrow(func(rows *tuple.Batch) error {
			first, kept := columnar.FirstAt(rows, 0, rows.Len(), from), tuple.NewBatch(t.Schema())
			if err := kept.AppendRows(rows, first, max(first, end.take(rows))); err != nil || kept.Len() == 0 {
				return err
			}
			return visit(kept)
		}))
		run.wanted, run.beginsBy, run.start.Created = from, from, since
		if _, err := run.replay(pasts, end.time); err != nil {
			return err
		}
		return run.advance(end.time.Add(1))
	}
}

// errEnough stops the scan of a past whose reader wants no more.
var errEnough = errors.New("enough")

// A pastReader takes the batches of a past one at a time.
type pastReader struct {
	next func() (*tuple.Batch, bool)
	stop func()
	err  error
}

func (p past) open(ctx context.Context, from tuple.Time) *pastReader {
	r := new(pastReader)
	r.next, r.stop = iter.Pull(func(yield func(*tuple.Batch) bool) {
		r.err = p(ctx, from, func(rows *tuple.Batch) error {
			if !yield(rows) {
				return errEnough
			}
			return nil
		})
	})
	return r
}

// replay gives the run as much of its inputs' pasts as it needs to be right from r.wanted on, up to
// the watermark. It returns the rows beyond that, which have yet to be merged with the rows to come.
func (r *queryRun) replay(pasts []past, watermark tuple.Time) (*aligner, error) {
	var from tuple.Time
	if r.bounded {
		from = r.wanted.Add(-r.history)
	}
	readers, waiting := make([]*pastReader, len(pasts)), newAligner(len(pasts))
	for i, p := range pasts {
		if p != nil {
			readers[i] = p.open(r.start.Context, from)
			defer readers[i].stop()
		}
	}
	through := schedule.Never
	if r.aligns() {
		through = watermark
	}
	for {
		for i, reader := range readers {
			if reader != nil && len(waiting.waiting[i]) == 0 {
				if err := waiting.refill(i, reader); err != nil {
					return nil, err
				}
			}
		}
		d, ok := waiting.next(through)
		if !ok {
			return waiting, r.holdRest(waiting, readers)
		}
		if err := r.pushPast(&d, watermark); err != nil {
			return nil, err
		}
	}
}

// refill adds the next batch of a past to an input's queue, if there is one.
func (a *aligner) refill(input int, reader *pastReader) error {
	if rows, ok := reader.next(); ok {
		a.add(schedule.DeliveryOf(rows, input))
	}
	return reader.err
}

// holdRest reads what is left of the pasts.
func (r *queryRun) holdRest(waiting *aligner, readers []*pastReader) error {
	for i, reader := range readers {
		for held := -1; reader != nil && held < len(waiting.waiting[i]); {
			held = len(waiting.waiting[i])
			if err := errors.Join(waiting.refill(i, reader), r.checkWaiting(waiting)); err != nil {
				return err
			}
		}
	}
	return nil
}

// pushPast runs the slides before some rows, and pushes those. Every earlier row of every input has been pushed.
func (r *queryRun) pushPast(d *schedule.Delivery, watermark tuple.Time) error {
	if err := r.begin(min(headTime(d), r.beginsBy)); err != nil {
		return err
	}
	if err := r.advance(min(headTime(d), watermark)); err != nil {
		return err
	}
	return r.push(d, int(d.From), int(d.To))
}
