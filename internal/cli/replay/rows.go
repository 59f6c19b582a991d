package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A rowFile is a file of rows on its way into a table.
type rowFile struct {
	*step
	run       *run
	table     tuple.Table
	sortBytes int
	late      *lateFilter // nil unless the rows have times, and the table is a stream that does not deal with late ones
	refused   int         // rows set aside because the table has their keys
}

func (r *run) rowSource(ctx context.Context, s *step, sortBytes int) (_ *source, err error) {
	f := &rowFile{step: s, run: r, sortBytes: sortBytes}
	if f.table, err = r.tableFor(ctx, s); err != nil {
		return nil, err
	}
	if err := s.rows.Bind(f.table); err != nil {
		return nil, err
	}
	if timing := s.rows.Timing(); timing.Field != s.timing.Field || s.unreadable { // the table is not as it was foreseen
		s.timing = timing
		if err := s.checkOrder(ctx); err != nil {
			return nil, err
		}
	}
	if s.timing.Doubt != "" {
		if r.dependsOnTime(f.table.Name) {
			return nil, fmt.Errorf("a window or a Timer needs the rows' times, and %s %s", s.label(), s.timing.Doubt)
		}
		r.warnf("the rows take the clock's time, as %s %s", s.label(), s.timing.Doubt)
	}
	if err := r.trimUnselected(ctx, s, f.table); err != nil {
		return nil, err
	}
	if f.table.Persistent {
		s.rows.CountLines()
	} else if f.table.Time == "" && s.timing.Field != "" {
		if f.late, err = r.newLateFilter(ctx, f.table, s.isPipe()); err != nil {
			return nil, err
		}
	}
	src := &source{decode: f.decode, insert: func(p part) error { return f.insert(ctx, p) }, ended: f.ended}
	if s.isPipe() && !s.merged && f.table.Time != "" {
		src.stalled = func(waited time.Duration) error { return f.letTimePass(ctx, waited) }
	}
	return src, nil
}

// letTimePass moves the clock on while a quiet pipe has rows held back. As in a server, they then come out once their lateness has passed.
func (f *rowFile) letTimePass(ctx context.Context, waited time.Duration) error {
	c := f.run.cache
	status := c.Status()
	if !slices.ContainsFunc(status.Tables, func(t cache.TableStatus) bool { return t.Name == f.table.Name && t.Held > 0 }) {
		return nil
	}
	feed, err := c.Feed(ctx, cache.FeedOptions{})
	if err != nil {
		return err
	}
	return errors.Join(feed.Advance(c.Now().Add(waited)), feed.Close())
}

// decode sends the rows in order of time. Of a pipe it can sort only each batch.
func (f *rowFile) decode(ctx context.Context, send func(chunk) error) error {
	emit := func(rows rowfile.Rows) error {
		parts := chunk{{table: f.table.Name, rows: rows}}
		if f.late != nil {
			parts = f.late.split(rows)
		}
		if !f.timing.Unordered && !f.isPipe() && parts[0].rows.Batch == rows.Batch {
			parts[0].spares = f.rows.Spares()
		}
		return send(parts)
	}
	if f.timing.Unordered && !f.isPipe() {
		return rowfile.Sort(func() (rowfile.Rows, error) {
			if ctx.Err() != nil {
				return rowfile.Rows{}, ctx.Err()
			}
			return f.rows.Next()
		}, f.sortBytes, emit)
	}
	for latest := tuple.Time(0); ; {
		rows, err := f.rows.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case f.isPipe():
			err = emit(rows.Sorted())
		case rows.Time(0) < latest || !rows.InOrder():
			return fmt.Errorf("%s: %w", f.label(), rowfile.ErrWrongGuess)
		default:
			latest, err = rows.Time(rows.Len()-1), emit(rows)
		}
		if err != nil {
			return err
		}
	}
}

func (f *rowFile) insert(ctx context.Context, p part) error {
	write := f.run.cache.InsertSorted
	if f.isPipe() {
		write = f.run.cache.Insert
	}
	if p.table != f.table.Name {
		if err := f.run.noteLate(ctx, f.table, p.rows.Len()); err != nil {
			return fmt.Errorf("%s: %w", f.label(), err)
		}
	}
	inserted, err := p.rows.Insert(func(rows *tuple.Batch) error {
		_, err := write(ctx, p.table, rows)
		return err
	}, cache.ErrDuplicateKey, f.run.Rows.BadRows)
	if err != nil && !errors.As(err, new(*diag.Error)) {
		return fmt.Errorf("%s: %w", f.label(), err)
	}
	f.refused += p.rows.Len() - inserted
	return err
}

func (f *rowFile) ended(err error) error {
	for _, warning := range f.rows.Warnings() {
		f.run.warnf("%s", warning)
	}
	if f.refused > 0 {
		f.run.warnf("%s: %s set aside for a duplicate key", f.label(), diag.Count(f.refused, "row"))
	}
	return err
}

// dependsOnTime reports whether an automaton takes Timer, or a query has a window of time on a table or on what flows from it.
func (r *run) dependsOnTime(table string) bool {
	status := r.cache.Status()
	workers := slices.Concat(status.Automata, status.Queries)
	texts := append(scripts(r.steps), r.Queries...)
	for _, query := range status.Queries {
		texts = append(texts, query.Source)
	}
	for affected, i := []string{table}, 0; i < len(affected); i++ {
		if slices.ContainsFunc(texts, func(text string) bool { return syntax.HasTimeWindow(text, affected[i]) }) {
			return true
		}
		for _, w := range workers {
			for _, written := range w.Outputs {
				if slices.Contains(w.Inputs, affected[i]) && !slices.Contains(affected, written) {
					affected = append(affected, written)
				}
			}
		}
	}
	return slices.ContainsFunc(workers, func(w cache.WorkerStatus) bool { return slices.Contains(w.Inputs, "Timer") })
}
