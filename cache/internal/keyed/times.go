package keyed

import (
	"slices"
	"sort"

	"github.com/hwcache/hwcache/tuple"
)

// A history is what a table knows of the times of its writes.
type history struct {
	latest  tuple.Time // of the last write
	highest tuple.Time // No write before the last setback had a later time.
	// setbacks are the writes whose time was before that of the write before them. One that a later
	// one undercuts is left out, so their times rise. No element is ever overwritten.
	setbacks []Stamp
	unknown  bool // It must be worked out from the rows.
}

// noteSetback records a write whose time is before h.latest, in a table of some rows.
func (h *history) noteSetback(stamp Stamp, rows int) {
	if h.unknown || len(h.setbacks) > 2*rows+pageRows { // Most are of rows that have gone.
		*h = history{unknown: true}
		return
	}
	h.highest = max(h.highest, h.latest)
	if kept := sort.Search(len(h.setbacks), func(i int) bool { return h.setbacks[i].Time >= stamp.Time }); kept < len(h.setbacks) {
		h.setbacks = slices.Clip(h.setbacks[:kept])
	}
	h.setbacks = append(h.setbacks, stamp)
}

// Times gives rows the times that a query sees, so that none reads as later than one written after it.
type Times struct {
	setbacks []Stamp
	future   Stamp // Rows up to its order read as no later than its time.
}

// Times returns the times of the rows held now. A row that is later than horizon was
// written before the clock stepped back, and reads as having the time stepped.
func (t *Table) Times(horizon, stepped tuple.Time) Times {
	h := &t.history
	if h.unknown {
		*h = history{}
		for row := range t.Rows() {
			if row.Time < h.latest {
				h.noteSetback(row.Stamp, t.Len())
			}
			h.latest = row.Time
		}
	}
	times := Times{h.setbacks, Stamp{Time: stepped}}
	if max(h.highest, h.latest) > horizon {
		for _, p := range t.store.Pages {
			for _, stamp := range &p.Stamps {
				if stamp.Time > horizon {
					times.future.Order = max(times.future.Order, stamp.Order)
				}
			}
		}
	}
	return times
}

// Of returns the time of the row with a stamp.
func (t *Times) Of(stamp Stamp) tuple.Time {
	at := stamp.Time
	if stamp.Order <= t.future.Order {
		at = min(at, t.future.Time)
	}
	if n := len(t.setbacks); n > 0 && stamp.Order < t.setbacks[n-1].Order {
		next := sort.Search(n, func(i int) bool { return t.setbacks[i].Order > stamp.Order })
		at = min(at, t.setbacks[next].Time)
	}
	return at
}
