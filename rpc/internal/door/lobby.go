package door

import (
	"slices"
	"sync"
)

// A Lobby bounds the connections that no quota counts, which anyone can open. The
// newest displaces the oldest, so holding connections open locks nobody out.
type Lobby[Conn comparable] struct {
	mu      sync.Mutex
	waiting []Conn // oldest first
}

// Add seats a connection. If the lobby was full, the caller must close the one that is displaced.
func (l *Lobby[Conn]) Add(conn Conn) (displaced Conn, full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if full = len(l.waiting) == LobbySeats; full {
		displaced = l.waiting[0]
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
	l.waiting = append(l.waiting, conn)
	return displaced, full
}

// Remove frees a connection's seat, if it has one.
func (l *Lobby[Conn]) Remove(conn Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(other Conn) bool { return other == conn })
}
