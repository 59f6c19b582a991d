// Package replay implements hwcache run and hwcache check. It runs scripts, automata and
// data files in order on an empty cache, whose clock the data drives.
//
// [Open] opens every file, so that a missing one is found before any work is done. [Replay.Run] reads the start of
// each, to learn where the clock starts, and then takes the steps. Each data file is decoded on a goroutine
// of its own, while the caller's goroutine merges their rows by time and runs the automata.
//
// Only reading a file of rows through shows whether it must be sorted, and what types its columns have. To spare
// the usual file a second reading, a run first assumes that a file goes on as it starts, and holds its output
// back meanwhile. If a row proves that wrong, the output is dropped and the run starts again, checking first.
package replay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// Options says how to run a replay.
type Options struct {
	Queries []string // CQL to run once the input is closed
	NetFlow bool     // decode UDP in captures as NetFlow or IPFIX
	Rows    rowfile.Options

	Results  io.Writer
	Format   output.Format
	Messages io.Writer // gets warnings, failures and what automata print, from any goroutine

	// Inspect, if set, gets the status after the last step, while continuous queries still run.
	Inspect func(cache.Status)
}

// A run is one attempt at a replay.
type run struct {
	Options
	cache   *cache.Cache
	steps   []*step // the current one and those after it
	results *output.Writer
	held    *heldOutput
	abort   context.CancelCauseFunc
	failed  atomic.Bool
	late    map[string]int64 // by table, the rows that the run itself has sent to NAME_late

	viewScripts []string // the scripts that have run and may have made views
}

// Run takes the steps, closes the input and runs the queries. It continues after a fault or a failed
// statement, and then returns [output.ErrReported]. It stops at an automaton that does not compile
// or at a bad row, since all later results would be wrong. Call it once.
func (r *Replay) Run(ctx context.Context, options Options) error {
	canRestart := !slices.ContainsFunc(r.steps, (*step).isPipe)
	discarded, err := r.attempt(ctx, options, canRestart)
	if discarded {
		_, err = r.attempt(ctx, options, false)
	}
	return err
}

// Flush writes the results so far. It may be called during [Replay.Run], and first checks whatever the run has assumed.
func (r *Replay) Flush() {
	if state := r.current.Load(); state != nil {
		state.abortOnError(state.results.Flush())
		if state.held.isWaiting() {
			state.abortOnError(state.held.verify())
		}
	}
}

// attempt runs all the steps. It reports whether it has discarded its output, because a file was not as it assumed.
func (r *Replay) attempt(ctx context.Context, options Options, assume bool) (discarded bool, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	state := &run{Options: options, abort: abort, held: new(heldOutput), late: map[string]int64{}}
	state.results, state.Messages = output.NewWriter(state.held.around(options.Results), options.Format), state.held.around(options.Messages)
	if options.Rows.BadRows != nil {
		state.Rows.BadRows = state.held.around(options.Rows.BadRows)
	}
	for _, s := range r.steps {
		fresh := *s
		state.steps = append(state.steps, &fresh)
	}
	if err := interruptible(ctx, func() error { return state.prepare(ctx, assume) }); err != nil {
		state.review(ctx, err)
		return state.held.wasDiscarded(), err
	}
	for i, s := range state.steps {
		r.steps[i].firstReader = s.rows
	}
	r.current.Store(state)
	state.cache, err = cache.Open(cache.Options{
		Replay: true, ReplayFrom: state.startTime(), Print: state.Messages, Logger: slog.New(logHandler{state}),
	})
	if err != nil {
		return false, err
	}
	err = state.takeSteps(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	state.review(ctx, err)
	err = cmp.Or(err, state.cache.Close(), state.results.End(), state.held.release())
	if err == nil && state.failed.Load() {
		err = output.ErrReported
	}
	return state.held.wasDiscarded(), err
}

// review discards the output of a run that has failed, if a wrong assumption may be the cause.
func (r *run) review(ctx context.Context, err error) {
	if errors.Is(err, rowfile.ErrWrongGuess) {
		r.held.discard()
	} else if err != nil && ctx.Err() == nil {
		_ = r.held.verify() // the run's own error is the one to report
	}
}

// interruptible returns when ctx ends, even if work has not. A pipe can block for ever, and its read cannot be interrupted.
func interruptible(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-done:
		return err
	}
}

func (r *run) takeSteps(ctx context.Context) error {
	for len(r.steps) > 0 {
		taken, err := r.takeStep(ctx)
		if err == nil {
			err = r.results.Flush()
		}
		if err != nil {
			return err
		}
		r.steps = r.steps[taken:]
		if !slices.ContainsFunc(r.steps, func(s *step) bool { return s.assumed }) {
			if err := r.held.release(); err != nil {
				return err
			}
		}
	}
	if r.Inspect != nil {
		r.Inspect(r.cache.Status())
	}
	if err := r.cache.Finish(ctx); err != nil {
		return err
	}
	r.warnOfLateRows()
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
	if containsWord(next.source, "view") {
		r.viewScripts = append(r.viewScripts, next.source)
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
			r.abortOnError(r.results.End())
		}
		return r.printRows(rows)
	})
	if selected {
		r.abortOnError(r.results.End())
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
