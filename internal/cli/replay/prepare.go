package replay

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// prepare reads the start of each data file, and learns its times.
func (r *run) prepare(ctx context.Context, assume bool) (err error) {
	for _, s := range r.steps {
		switch s.kind {
		case rowsStep:
			s.rows, err = rowfile.NewReader(s.label(), s.content(), r.rowOptions())
		case captureStep:
			err = s.openCapture()
		}
		if err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(r.steps, func(s *step) bool { return s.kind == rowsStep }) {
		return r.checkTimeFlag()
	}
	if err := r.bindToFutureTables(ctx, assume); err != nil {
		return err
	}
	for _, s := range r.steps {
		if assume && s.needsOrderCheck() && !s.timing.Unordered {
			r.assumeOrder(ctx, s)
		} else if err := s.checkOrder(ctx); err != nil {
			return err
		}
	}
	return r.checkTimeFlag()
}

func (r *run) assumeOrder(ctx context.Context, s *step) {
	check := s.rows.OrderCheck()
	s.assumed = true
	r.held.hold(func() error {
		order, err := check(ctx)
		if order.Unordered {
			return fmt.Errorf("%s: %w", s.label(), rowfile.ErrWrongGuess)
		}
		return err
	})
}

// infer returns the columns of the table to make from a file, and from any others for the same table.
func (r *run) infer(ctx context.Context, s *step, assume bool) (*tuple.Schema, error) {
	var files []*rowfile.Reader
	for _, other := range r.steps {
		if other.kind == rowsStep && strings.EqualFold(other.name, s.name) && !other.isPipe() {
			files = append(files, other.rows)
		}
	}
	if len(files) > 1 && !s.isPipe() {
		return rowfile.InferTogether(files)
	}
	if !assume {
		return s.rows.InferAfter(s.firstReader)
	}
	schema, err := s.rows.Guess()
	if rows := s.rows; rows.HasGuessed() {
		s.assumed = true
		r.held.hold(func() error { return rows.CheckGuess(ctx) })
	}
	return schema, err
}

func (r *run) rowOptions() rowfile.Options {
	options := r.Rows
	options.Location, options.KeepTimes, options.MaxWait = time.Local, true, maxPipeWait
	return options
}

func (s *step) openCapture() (err error) {
	if s.capture, err = populators.OpenCapture(s.content()); err != nil {
		return fmt.Errorf("%s: %w%s", s.label(), err, s.otherKinds())
	}
	s.capture.Name, s.timing.Earliest = s.label(), s.capture.FirstTime()
	return nil
}

// bindToFutureTables binds each file of rows to its table as that will be, since the table bears on which line is
// the header and which field is the time. It finds that out by running the scripts' definitions on a cache of its own.
// A failure here is only noted, because it recurs in its turn when the steps are taken.
func (r *run) bindToFutureTables(ctx context.Context, assume bool) error {
	tables, err := cache.Open(cache.Options{Replay: true, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer tables.Close()
	for i, s := range r.steps {
		fills := func(later *step) bool { return later.kind == rowsStep && syntax.Creates(s.source, later.name) }
		if s.kind == scriptStep && slices.ContainsFunc(r.steps[i:], fills) {
			_ = defineTables(ctx, tables, s.path, s.source)
		}
		if s.kind != rowsStep {
			continue
		}
		if table, exists := tables.Table(s.name); exists {
			err = s.rows.Bind(table)
		} else if s.inferred, err = r.infer(ctx, s, assume); err == nil {
			_ = tables.Create(ctx, r.inferredTable(s))
		}
		if s.unreadable = err != nil; !s.unreadable {
			s.timing = s.rows.Timing()
		}
	}
	return nil
}

func (s *step) needsOrderCheck() bool {
	return s.kind == rowsStep && !s.isPipe() && s.timing.Field != "" && !s.timing.Whole
}

// checkOrder reads a file through, unless its order is known or cannot be.
func (s *step) checkOrder(ctx context.Context) (err error) {
	if s.needsOrderCheck() {
		s.timing.Order, err = s.rows.OrderCheck()(ctx)
	}
	return err
}

// checkTimeFlag refuses a name that no file has taken for its time, as it is likely misspelt.
func (r *run) checkTimeFlag() error {
	for _, name := range r.Rows.Time {
		if name != rowfile.NoTime && !slices.ContainsFunc(r.steps, func(s *step) bool { return s.unreadable || s.timing.Chosen == name }) {
			return diag.Usagef("--time %s: no file has such a column, unless its table's TIME option or an earlier --time names another", name)
		}
	}
	return nil
}

// startTime returns the earliest time in the data files, or 0 if they have none.
func (r *run) startTime() (start tuple.Time) {
	for _, s := range r.steps {
		if first := s.timing.Earliest; first != 0 && (start == 0 || first < start) {
			start = first
		}
	}
	return start
}
