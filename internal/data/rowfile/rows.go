package rowfile

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Rows are a batch from a file. After [Reader.CountLines] they carry their line numbers.
type Rows struct {
	*tuple.Batch
	file  string
	lines []int
}

// Slice returns the rows from start up to end.
func (r Rows) Slice(start, end int) Rows {
	r.Batch = r.Batch.Slice(start, end)
	if r.lines != nil {
		r.lines = r.lines[start:end]
	}
	return r
}

// InOrder reports whether no row is earlier than the one before it.
func (r Rows) InOrder() bool {
	for row := 1; row < r.Len(); row++ {
		if r.Time(row) < r.Time(row-1) {
			return false
		}
	}
	return true
}

// Sorted returns the rows in order of time, with ties as they were.
func (r Rows) Sorted() Rows {
	if r.InOrder() {
		return r
	}
	order := make([]int, r.Len())
	for row := range order {
		order[row] = row
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Time(a), r.Time(b)) })
	sorted := Rows{Batch: tuple.NewBatch(r.Schema()), file: r.file}
	for _, row := range order {
		_ = sorted.AppendRows(r.Batch, row, row+1) // the schemas are the same
		if r.lines != nil {
			sorted.lines = append(sorted.lines, r.lines[row])
		}
	}
	return sorted
}

// Insert passes the rows to insert, which must take all of a batch or none, and returns how many were inserted.
//
// If insert fails with an error that matches refusal and the rows have line numbers, Insert bisects the batch. It inserts
// the rows before the first bad one, and returns an error with that row's line. Given a writer like
// [Options.BadRows], it sets that row aside instead, and goes on.
func (r Rows) Insert(insert func(*tuple.Batch) error, refusal error, badRows io.Writer) (inserted int, err error) {
	for next, n := 0, r.Len(); next < r.Len(); {
		rest := r.Batch
		if n < r.Len() || next > 0 {
			rest = rest.Slice(next, min(next+n, r.Len()))
		}
		switch err := insert(rest); {
		case err == nil:
			inserted, next = inserted+rest.Len(), next+rest.Len()
			if badRows != nil {
				n *= 2 // the next bad row may be far away
			}
		case r.lines == nil || !errors.Is(err, refusal):
			return inserted, err
		case rest.Len() > 1:
			n = (rest.Len() + 1) / 2
		case badRows == nil:
			return inserted, &diag.Error{File: r.file, Line: r.lines[next], Column: 1, Message: err.Error()}
		default:
			if err := (badRow{r.file, r.lines[next], err.Error(), asJSON(rest)}).write(badRows); err != nil {
				return inserted, err
			}
			next++
		}
	}
	return inserted, nil
}

// asJSON stands in for the text of a row, which is gone by the time that a table refuses it.
func asJSON(row *tuple.Batch) string {
	var text strings.Builder
	w := output.NewWriter(&text, output.JSONL)
	_ = errors.Join(w.Rows(row), w.End()) // a Builder does not fail
	return strings.TrimSpace(text.String())
}
