package backend

import (
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// IdleCursors lists the cursors that wait for a fetch. Each keeps old rows in memory and takes a
// place in its role's quota, so one that its client has abandoned must not stay for ever.
type IdleCursors struct {
	mu      sync.Mutex
	waiting [Roles][]*idleCursor // the longest idle first
}

type idleCursor struct {
	since  time.Time
	expire func(reason error)
}

// Add lists a cursor until the caller calls resume. If it waits too long, or another needs its place,
// expire is called instead, once, on any goroutine. That must close the cursor and release its quota.
func (c *IdleCursors) Add(role Role, expire func(reason error)) (resume func()) {
	cursor := &idleCursor{time.Now(), expire}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[role] = append(c.waiting[role], cursor)
	timer := time.AfterFunc(CursorTimeout, func() {
		if c.take(role, func(other *idleCursor) bool { return other == cursor }) != nil {
			expire(wire.Errorf(wire.CodeStalled, "the cursor was closed, because it was not fetched for %v", CursorTimeout))
		}
	})
	return func() {
		timer.Stop()
		c.take(role, func(other *idleCursor) bool { return other == cursor })
	}
}

// take removes and returns the longest idle of a role's cursors that passes a test, or nil.
func (c *IdleCursors) take(role Role, test func(*idleCursor) bool) *idleCursor {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.waiting[role], test)
	if i < 0 {
		return nil
	}
	cursor := c.waiting[role][i]
	c.waiting[role] = slices.Delete(c.waiting[role], i, i+1)
	return cursor
}

// AdmitCursor charges a cursor to a role's quota until the caller calls release. If
// the quota is used up, it takes the place of one that has been idle for [CursorGrace].
func (c *Core) AdmitCursor(role Role) (release func(), err error) {
	for {
		if release, err = c.Access.Acquire(role, Cursors); err == nil {
			return release, nil
		}
		oldest := c.Idle.take(role, func(cursor *idleCursor) bool { return time.Since(cursor.since) >= CursorGrace })
		if oldest == nil {
			return nil, err
		}
		oldest.expire(wire.Errorf(wire.CodeStalled, "the cursor was closed to make room for another, because it was not fetched for %v", CursorGrace))
	}
}
