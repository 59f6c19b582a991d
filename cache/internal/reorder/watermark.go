package reorder

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A Watermark is the time before which a stream takes no more rows. It never goes back.
//
// It is the greatest time seen less the lateness, and moves on at the clock's pace while nothing arrives.
// Once that has taken it past all the rows, it stays the lateness behind the clock. Otherwise one
// row from a source whose clock is fast would keep it ahead, and all the others would be late.
type Watermark struct {
	lateness time.Duration
	floor    tuple.Time // where it was at the last arrival, or has been raised to
	greatest tuple.Time // of the times seen; 0 before the first row
	arrived  tuple.Time // the clock's time at the last arrival
}

// Lateness returns how far the watermark stays behind the rows.
func (w *Watermark) Lateness() time.Duration { return w.lateness }

// SetLateness changes that. A longer one takes effect as the rows catch up.
func (w *Watermark) SetLateness(lateness time.Duration, now tuple.Time) {
	w.Rebase(now, now)
	w.lateness = lateness
}

// Greatest returns the greatest time seen, or 0 if there has been no row.
func (w *Watermark) Greatest() tuple.Time { return w.greatest }

// At returns the watermark at a time of the clock. It is 0 before the first row, and never afterwards.
func (w *Watermark) At(now tuple.Time) tuple.Time {
	if w.greatest == 0 {
		return w.floor
	}
	idle := now - min(now, w.arrived)
	paced := w.front().Add(time.Duration(min(idle, never/4)) - w.lateness)
	return max(w.floor, min(paced, max(now.Add(-w.lateness), w.greatest.Add(1))), 1)
}

// front returns the time that the lateness counts back from.
func (w *Watermark) front() tuple.Time { return max(w.greatest, w.floor) }

// When returns the time of the clock at which the watermark will reach t, if nothing arrives.
func (w *Watermark) When(t tuple.Time) tuple.Time {
	if w.greatest == 0 || t == never {
		return never
	}
	t, front := t.Add(w.lateness), w.front()
	at := w.arrived.Add(time.Duration(min(t-min(t, front), never/4)))
	if t > w.greatest.Add(w.lateness+1) {
		at = max(at, t)
	}
	return at
}

// Arrive notes that rows have come, of which the latest has the time greatest. Late rows count if they are the
// latest yet, so that a source which has fallen behind can catch up. The other late ones must not hold the stream back.
func (w *Watermark) Arrive(greatest, now tuple.Time) {
	if floor := w.At(now); greatest >= min(floor, w.greatest) {
		w.floor, w.greatest, w.arrived = floor, max(w.greatest, greatest), now
	}
}

// Raise moves the watermark to t, if it is before that.
func (w *Watermark) Raise(t tuple.Time) { w.floor = max(w.floor, t) }

// Rebase takes it that no time has passed between two readings of the clock, because it has been set.
func (w *Watermark) Rebase(from, to tuple.Time) {
	idle := from - min(from, w.arrived)
	w.Raise(w.At(from))
	w.arrived = to - min(to, idle, tuple.Time(w.lateness))
}
