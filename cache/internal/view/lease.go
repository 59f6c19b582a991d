package view

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/internal/data/accountant"
)

// Leases lists the views that running queries read. A view keeps its rows in memory after their tables
// have let go of them, so a slow query, or one with a slow reader, can come to hold a copy of each.
type Leases struct {
	mu    sync.Mutex   // No other lock is taken while it is held.
	held  []*Lease     // the oldest first
	taken atomic.Int32 // counts those that have yet to be released
}

// A Lease is one query's hold on a view. A nil Lease holds nothing.
type Lease struct {
	leases *Leases
	view   *View
	cancel context.CancelCauseFunc

	paused  bool
	revoked bool
}

var errRevoked = fmt.Errorf("%w: the query has been stopped, because it kept too many rows that its tables no longer hold; "+
	"read its result sooner, or narrow its window", accountant.ErrShort)

// Take lists a view that shares no [Table] with another. cancel stops its query.
func (l *Leases) Take(v *View, cancel context.CancelCauseFunc) *Lease {
	if !slices.ContainsFunc(v.tables, func(t namedTable) bool { return t.pin().Released != nil }) {
		return nil
	}
	lease := &Lease{leases: l, view: v, cancel: cancel}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, lease)
	l.taken.Add(1)
	return lease
}

// Any reports whether any query has a lease.
func (l *Leases) Any() bool { return l.taken.Load() > 0 }

// Pinned returns about how much memory only the views keep.
func (l *Leases) Pinned() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pinned()
}

func (l *Leases) pinned() (bytes int64) {
	counted := map[*atomic.Int64]int64{} // how far into what a table has let go of, so that shared rows count once
	for _, lease := range l.held {
		for _, t := range lease.view.tables {
			if pin := t.pin(); pin.Released != nil {
				from, to := max(pin.From, counted[pin.Released]), min(pin.To, pin.Released.Load())
				bytes, counted[pin.Released] = bytes+max(to-from, 0), max(from, to)
			}
		}
	}
	return bytes
}

// Fit stops the oldest queries that pin rows until the rest pin at most room, and returns what they pin.
func (l *Leases) Fit(room int64) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		if pinned := l.pinned(); pinned <= room {
			return pinned
		}
		i := slices.IndexFunc(l.held, (*Lease).pinsRows)
		l.held[i].revoke()
		l.held = slices.Delete(l.held, i, i+1)
	}
}

func (l *Lease) pinsRows() bool {
	return slices.ContainsFunc(l.view.tables, func(t namedTable) bool {
		pin := t.pin()
		return pin.Released != nil && pin.Released.Load() > pin.From
	})
}

// revoke stops the query. One that is paused may never run again, so its rows are taken from it.
func (l *Lease) revoke() {
	l.revoked = true
	l.cancel(errRevoked)
	if l.paused {
		for _, t := range l.view.tables {
			t.discard()
		}
	}
}

// Pause says that the query waits for its reader, and will not touch the view until Resume.
// If either returns an error, it must not touch the view again.
func (l *Lease) Pause() error { return l.setPaused(true) }

// Resume ends a pause.
func (l *Lease) Resume() error { return l.setPaused(false) }

func (l *Lease) setPaused(paused bool) error {
	if l == nil {
		return nil
	}
	l.leases.mu.Lock()
	defer l.leases.mu.Unlock()
	if l.paused = paused; l.revoked {
		return errRevoked
	}
	return nil
}

// Release ends the lease.
func (l *Lease) Release() {
	if l == nil {
		return
	}
	l.leases.mu.Lock()
	defer l.leases.mu.Unlock()
	l.leases.taken.Add(-1)
	l.leases.held = slices.DeleteFunc(l.leases.held, func(other *Lease) bool { return other == l })
}
