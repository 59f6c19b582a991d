package rowfile

import (
	"errors"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Rows are a batch from a file. After [Reader.CountLines] they know where each was.
type Rows struct {
	*tuple.Batch
	file  string
	lines []int
}

// Slice returns the rows from start up to end.
func (r Rows) Slice(start, end int) Rows {
	if r.Batch = r.Batch.Slice(start, end); r.lines != nil {
		r.lines = r.lines[start:end]
	}
	return r
}

// Insert passes the rows to insert, which takes all of a batch or none, and returns how many
// went in. If they know their lines and are refused with an error that matches refusal, it
// inserts those before the first that is to blame, and the error gives that one's line.
func (r Rows) Insert(insert func(*tuple.Batch) error, refusal error) (inserted int, err error) {
	for n := r.Len(); inserted < r.Len(); {
		rest := r.Batch
		if n < r.Len() {
			rest = rest.Slice(inserted, min(inserted+n, r.Len()))
		}
		switch err := insert(rest); {
		case err == nil:
			inserted += rest.Len()
		case r.lines == nil || !errors.Is(err, refusal):
			return inserted, err
		case rest.Len() == 1:
			return inserted, &diag.Error{File: r.file, Line: r.lines[inserted], Column: 1, Message: err.Error()}
		default:
			n = (rest.Len() + 1) / 2
		}
	}
	return inserted, nil
}
