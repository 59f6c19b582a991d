package backend

import (
	"slices"
	"sync"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// ErrOldestGuest is why a connection that a [GuestList] evicts is closed.
var ErrOldestGuest = wire.Errorf(wire.CodeQuota, "too many connections have yet to show a token: the limit is %d, and this was the oldest", MaxGuests)

// A GuestList bounds the connections that have shown no token, which anyone can open and no quota
// counts. The newest evicts the oldest, so holding connections open locks nobody out.
type GuestList[Conn comparable] struct {
	mu    sync.Mutex
	conns []Conn // oldest first
}

// Add lists a connection. If the list was full, the caller must close the evicted one.
func (l *GuestList[Conn]) Add(conn Conn) (evicted Conn, full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	full = len(l.conns) == MaxGuests
	if full {
		evicted = l.conns[0]
		l.conns = slices.Delete(l.conns, 0, 1)
	}
	l.conns = append(l.conns, conn)
	return evicted, full
}

// Remove takes a connection off the list, if it is there.
func (l *GuestList[Conn]) Remove(conn Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = slices.DeleteFunc(l.conns, func(other Conn) bool { return other == conn })
}
