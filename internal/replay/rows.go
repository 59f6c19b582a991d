package replay

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/rowfile"
	"github.com/hwcache/hwcache/tuple"
)

func (r *run) rowSource(ctx context.Context, s *step) (*source, error) {
	table, err := r.tableFor(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := s.rows.Bind(table.Schema); err != nil {
		return nil, err
	}
	if table.Persistent {
		s.rows.CountLines()
	}
	insert := func(rows *tuple.Batch) error {
		_, err := r.cache.Insert(ctx, table.Name, rows)
		return err
	}
	times := &timeJudge{latest: s.first}
	return &source{
		decode: func(_ context.Context, send func(chunk) error) error {
			return times.read(s.rows, func(rows rowfile.Rows) error { return send(chunk{{table: table.Name, rows: rows}}) })
		},
		insert: func(p part) error {
			_, err := p.rows.Insert(insert, cache.ErrDuplicateKey)
			if err != nil && !errors.As(err, new(*diag.Error)) {
				return fmt.Errorf("%s: %w", s.label(), err)
			}
			return err
		},
		ended: func(err error) error {
			for _, warning := range s.rows.Warnings() {
				r.warnf("%s", warning)
			}
			r.untimed += times.untimed
			return err
		},
	}, nil
}

// firstTime returns the first time to believe among the first of a file, or 0.
func firstTime(times []tuple.Time) tuple.Time {
	// A zero, which a reader gives as 1, is either where relative times start or a stand-in for no time.
	for len(times) > 1 && times[0] == 1 && isFarAfter(times[1], 1) {
		times = times[1:]
	}
	switch {
	case len(times) == 0:
		return 0
	case len(times) > 1 && times[1] > 1 && isFarAfter(times[0], times[1]) && isFarAfter(times[0], times[min(2, len(times)-1)]):
		return times[1]
	default:
		return times[0]
	}
}

func isFarAfter(t, earlier tuple.Time) bool { return t > earlier.Add(farFuture) }

// A timeJudge takes the time from a row that is alone in a far future. Otherwise
// the clock would jump there, and make all the rows after it late.
type timeJudge struct {
	latest  tuple.Time // the latest time that was believed
	untimed int64

	suspect    *tuple.Batch // holds a row that the next row's time will decide on
	suspectRow int
}

type batchReader interface {
	Next() (rowfile.Rows, error)
	Timed() bool
}

// read passes on a file's batches, each once its times are settled.
func (j *timeJudge) read(file batchReader, send func(rowfile.Rows) error) error {
	var held rowfile.Rows
	for {
		rows, readErr := file.Next()
		if readErr == nil && file.Timed() {
			j.judge(rows.Batch)
		}
		if held.Batch != nil {
			if j.suspect == held.Batch {
				j.believe()
			}
			if err := send(held); err != nil {
				return err
			}
		}
		switch held.Batch = nil; {
		case errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil:
			return readErr
		case j.suspect == rows.Batch:
			held = rows
		default:
			if err := send(rows); err != nil {
				return err
			}
		}
	}
}

func (j *timeJudge) judge(rows *tuple.Batch) {
	for row := range rows.Len() {
		t := rows.Time(row)
		if t == 0 {
			j.untimed++
			continue
		}
		if j.suspect != nil {
			if isFarAfter(j.suspect.Time(j.suspectRow), t) && !isFarAfter(j.latest, t) {
				j.suspect.SetTime(j.suspectRow, 0)
				j.untimed++
			}
			j.believe()
		}
		if isFarAfter(t, j.latest) {
			j.suspect, j.suspectRow = rows, row
		} else {
			j.latest = max(j.latest, t)
		}
	}
}

// believe accepts whatever time the suspect row now has.
func (j *timeJudge) believe() {
	j.latest, j.suspect = max(j.latest, j.suspect.Time(j.suspectRow)), nil
}
