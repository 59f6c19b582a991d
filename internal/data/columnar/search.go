package columnar

import (
	"sort"

	"github.com/hwcache/hwcache/tuple"
)

// FirstAt returns the first row in [from, to) whose time is t or later, or to if there is none. The rows must be in order of time.
func FirstAt(rows *tuple.Batch, from, to int, t tuple.Time) int {
	switch {
	case from == to || rows.Time(from) >= t:
		return from
	case rows.Time(to-1) < t:
		return to
	default:
		return from + sort.Search(to-from, func(i int) bool { return rows.Time(from+i) >= t })
	}
}
