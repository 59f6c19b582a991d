package exec

import (
	"math"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/tuple"
)

// A Snapshot is some tables as they were at one moment. Reading it holds up no writer.
type Snapshot interface {
	// Now returns the moment.
	Now() tuple.Time

	// Scan visits the rows of a table that span selects, oldest first. Only the time and
	// the columns marked in wanted are sure to be filled; nil means all. A run is
	// valid only during the visit, but its strings stay valid.
	Scan(table string, span Span, wanted []bool, visit func(columnar.Run) error) error
}

// A Span selects the newest Last of the rows with From <= time <= To.
type Span struct {
	From, To tuple.Time
	Last     int64

	// Poll marks a [since t] window, with From = t+1. It excludes times at which the
	// table may still gain rows, and allows for steps of the clock.
	Poll bool
}

// Everything returns the span that selects every row.
func Everything() Span { return Span{To: math.MaxUint64, Last: math.MaxInt64} }
