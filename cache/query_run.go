package cache

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A recipe is all that it takes to run a continuous query. It does not change, and holds none of a run's memory.
type recipe struct {
	catalog *catalog
	plan    *cql.Query
	params  []tuple.Value
	sources sources
	inputs  []*table
	planned []tuple.Table                 // the inputs as it was planned for them
	narrow  func(publish emitter) emitter // leaves out the columns that a named stream does not keep

	eventTime bool          // An input has event time.
	history   time.Duration // Results depend on no row that is older than this,
	bounded   bool          // if this is set.
	maxGap    time.Duration
	maxBytes  int64
}

type emitter = func(*tuple.Batch) error

// aligns reports whether the inputs' rows must be merged by time.
func (r *recipe) aligns() bool { return r.eventTime && len(r.inputs) > 1 }

// A queryRun is one run of a recipe. It begins only when it is known where in time its rows do.
type queryRun struct {
	*recipe
	start   cql.Start
	running *cql.Running // nil until it has begun
	reached tuple.Time   // its watermark
	latest  tuple.Time   // the time of the last row or the watermark that it has been given

	wanted   tuple.Time // Its results before this time are thrown away.
	beginsBy tuple.Time // It begins at its first row, or else here.
	waiting  accountant.Account

	shares  bool               // It shares work with other queries. One with a guard cannot, since it gets only its own rows.
	unshare context.CancelFunc // ends that for the last run that it began
	shown   atomic.Pointer[cql.Running]
}

func (r *recipe) newRun(ctx context.Context, account *accountant.Account, onBadRow func(error), emit emitter) *queryRun {
	run := &queryRun{recipe: r, beginsBy: schedule.Never, unshare: func() {}}
	run.start = cql.Start{Account: account, Context: ctx, Params: r.params, MaxGap: r.maxGap, Emit: emit, OnBadRow: onBadRow}
	run.start.Tables, run.start.Finder = r.catalog.follow(r.sources)
	return run
}

// begin starts the run at a time, unless it has begun.
func (r *queryRun) begin(at tuple.Time) (err error) {
	if r.running != nil {
		return nil
	}
	r.start.Now, r.reached = at, at
	if r.running, err = r.plan.Start(r.start); err != nil {
		return err
	}
	if r.shares {
		r.unshare()
		var sharing context.Context
		sharing, r.unshare = context.WithCancel(r.start.Context)
		r.running.Share(sharing, func(input int) *cql.Shares { return &r.inputs[input].shares })
	}
	r.shown.Store(r.running)
	return nil
}

// explain may be called by any goroutine.
func (r *queryRun) explain() []string {
	if running := r.shown.Load(); running != nil {
		return running.Explain()
	}
	return r.plan.Explain()
}

// beginIfKnown starts the run, unless it must wait for its first row.
func (r *queryRun) beginIfKnown() error {
	if r.beginsBy == schedule.Never {
		return nil
	}
	return r.begin(r.beginsBy)
}

func (r *queryRun) push(d *schedule.Delivery, from, to int) error {
	if err := r.begin(min(headTime(d), r.beginsBy)); err != nil {
		return err
	}
	rows := withColumns(d.Rows(), r.planned[d.Input].Schema)
	r.latest = rows.Time(to - 1)
	return r.running.PushNumbered(int(d.Input), rows, from, to, d.Seq)
}

// advance is [cql.Running.Advance] for a run that catches up. A live query that had been running would have
// evaluated every slide, so this takes steps that are too short to count as a gap, unless it is a very long one.
func (r *queryRun) advance(watermark tuple.Time) error {
	if r.running == nil && r.beginsBy <= watermark {
		if err := r.begin(r.beginsBy); err != nil {
			return err
		}
	}
	for r.running != nil && r.reached < watermark {
		step := watermark
		if from := max(r.reached, r.wanted); from < watermark && watermark <= from.Add(schedule.MaxDataGap) {
			step = min(watermark, max(r.wanted, r.reached.Add(r.maxGap/2)))
		}
		if err := r.step(step); err != nil {
			return err
		}
	}
	return nil
}

func (r *queryRun) step(watermark tuple.Time) error {
	r.latest = watermark
	err := r.running.Advance(watermark)
	r.reached = max(r.reached, watermark)
	return err
}

// checkWaiting charges for the rows that wait for the other inputs, and fails if there are too many.
func (r *queryRun) checkWaiting(a *aligner) (err error) {
	if a.bytes > r.maxBytes {
		err = fmt.Errorf("they take %d bytes, and the limit is %d", a.bytes, r.maxBytes)
	} else {
		_, err = r.waiting.Resize(a.bytes)
	}
	if err == nil {
		return nil
	}
	slowest := max(slices.IndexFunc(a.waiting, func(queue []schedule.Delivery) bool { return len(queue) == 0 }), 0)
	return fmt.Errorf("too many rows of its other streams wait for %s to catch up: %w", r.inputs[slowest].Name, err)
}
