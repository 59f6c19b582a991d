// Package replay is the machinery of hwcache run. It takes scripts, automata
// and data files in order on an empty cache, whose clock the data drives.
//
// [Open] reads the start of every file, so that a missing one is found before
// any work is done, and the clock knows where to start. [Replay.Run] then takes
// the steps. Each data file is decoded on a goroutine of its own, while the
// caller's goroutine merges their rows by time and runs the automata.
package replay

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// Options says how to run a replay.
type Options struct {
	Queries  []string // CQL to run once the input is closed
	NetFlow  bool     // UDP in captures is a collector's input
	Results  *output.Writer
	Messages io.Writer // gets warnings, failures and what automata print, from any goroutine

	// Inspect, if set, gets the status after the last step, while continuous queries still run.
	Inspect func(cache.Status)
}

// A run is a replay under way.
type run struct {
	Options
	cache  *cache.Cache
	steps  []*step // the current one and those after it
	abort  context.CancelCauseFunc
	failed atomic.Bool

	untimed int64 // rows of files whose own times were impossible or disbelieved
}

// Run takes the steps, closes the input and runs the queries. It goes on after
// a fault or a failed statement, but stops at an automaton that does not compile
// or at a bad row, as all results would then be wrong. If it has gone on after
// failures, it returns [output.ErrReported]. Call it once.
func (r *Replay) Run(ctx context.Context, options Options) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	state := &run{Options: options, steps: r.steps, abort: abort}
	var err error
	state.cache, err = cache.Open(cache.Options{
		Replay: true, ReplayFrom: r.startTime(), Print: options.Messages, Logger: slog.New(logHandler{state}),
	})
	if err != nil {
		return err
	}
	if err = state.takeSteps(ctx); ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	for _, later := range []error{state.cache.Close(), options.Results.End()} {
		if err == nil {
			err = later
		}
	}
	if err == nil && state.failed.Load() {
		return output.ErrReported
	}
	return err
}

func (r *run) takeSteps(ctx context.Context) error {
	for len(r.steps) > 0 {
		taken, err := r.takeStep(ctx)
		if err == nil {
			err = r.Results.Flush()
		}
		if err != nil {
			return err
		}
		r.steps = r.steps[taken:]
	}
	if r.Inspect != nil {
		r.Inspect(r.cache.Status())
	}
	if err := r.cache.Finish(ctx); err != nil {
		return err
	}
	if n := r.untimed + r.cache.Status().LateRows; n > 0 {
		r.warnf("rows that took the clock's time because theirs is older than it, missing, impossible or alone in the far future: %d", n)
	}
	for _, query := range r.Queries {
		r.runScript(ctx, "-e", query)
	}
	return nil
}

// takeStep takes the next step, or all the data files that come next, and returns how many that was.
func (r *run) takeStep(ctx context.Context) (int, error) {
	next := r.steps[0]
	if next.isData() {
		n := slices.IndexFunc(r.steps, func(s *step) bool { return !s.isData() })
		if n < 0 {
			n = len(r.steps)
		}
		return n, r.play(ctx, r.steps[:n])
	}
	if err := r.createTablesFor(ctx, next); err != nil {
		return 0, err
	}
	if next.kind == automatonStep {
		return 1, r.register(ctx, next)
	}
	r.runScript(ctx, next.path, next.source)
	return 1, ctx.Err()
}

func (r *run) register(ctx context.Context, s *step) error {
	_, err := r.cache.Register(ctx, cache.AutomatonSpec{Name: s.name, File: s.path, Source: s.source, OnSend: r.printSends})
	if _, isFault := errors.AsType[*vm.Fault](err); isFault {
		r.fail(err)
		return nil
	}
	return err
}

func (r *run) runScript(ctx context.Context, name, text string) {
	for statement, err := range r.cache.Script(name, text) {
		if err == nil {
			err = r.runStatement(ctx, statement)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			r.fail(err)
		}
	}
}

func (r *run) runStatement(ctx context.Context, statement *cache.Statement) error {
	if statement.Continuous() {
		return r.startQuery(ctx, statement)
	}
	selected := false
	result, err := statement.Run(ctx, nil, func(rows *tuple.Batch) error {
		if !selected {
			selected = true
			r.printed(r.Results.End())
		}
		return r.printRows(rows)
	})
	if selected {
		r.printed(r.Results.End())
	}
	for _, warning := range result.Warnings {
		r.warnf("%s", warning)
	}
	return err
}

func (r *run) startQuery(ctx context.Context, statement *cache.Statement) error {
	if len(r.steps) == 0 {
		return errors.New("-e runs after the data, so a continuous select would see no rows; put it in a .cql file before the data")
	}
	_, err := statement.Start(ctx, nil, r.printRows)
	return err
}
