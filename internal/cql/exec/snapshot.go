package exec

import (
	"math"

	"github.com/hwcache/hwcache/tuple"
)

// A Snapshot is some tables as they were at one moment. Reading it holds up no writer.
type Snapshot interface {
	// Now returns the moment.
	Now() tuple.Time

	// Scan visits the rows of a table that span selects, oldest first. Only the
	// time and the columns marked in wanted are sure to be filled; nil wants all.
	// A batch is valid during the visit, and the strings in it for ever.
	Scan(table string, span Span, wanted []bool, visit func(*tuple.Batch) error) error
}

// A Span selects the newest Last of the rows with From <= time <= To.
type Span struct {
	From, To tuple.Time
	Last     int64

	// Poll marks a [since t] window, with From = t+1. It leaves out rows at times
	// that the table may still add to, and follows the clock's steps.
	Poll bool
}

// Everything returns the span that selects every row.
func Everything() Span { return Span{To: math.MaxUint64, Last: math.MaxInt64} }
