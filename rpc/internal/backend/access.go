package backend

import (
	"sync"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// A Role says what a client may do. Each role includes the rights of those before it.
type Role int32

// The roles.
const (
	Guest   Role = iota // has shown no token, and may only show one
	Monitor             // may read metrics
	Reader              // may run selects and subscribe
	Admin               // may do anything
	Roles               // how many there are
)

func (r Role) String() string { return [Roles]string{"guest", "monitor", "reader", "admin"}[r] }

// Permit returns an error unless the role is at least needed. The action completes "cannot ...".
func (r Role) Permit(needed Role, action string) error {
	switch {
	case r >= needed:
		return nil
	case r == Guest:
		return wire.Errorf(wire.CodeDenied, "cannot %s without a token: send auth first", action)
	case r == Monitor:
		return wire.Errorf(wire.CodeDenied, "the token for metrics cannot %s", action)
	default:
		return wire.Errorf(wire.CodeDenied, "a reading token cannot %s", action)
	}
}

// A Resource is something of which all the clients in a role share a quota.
type Resource int

// The resources.
const (
	Connections Resource = iota
	Subscriptions
	RunningQueries
	Cursors
	ContinuousQueries
	PreparedBytes // of text; a parsed statement takes up to about 75 times as much
	Resources     // how many there are
)

func (r Resource) String() string {
	return [Resources]string{"connections", "subscriptions", "running queries", "open cursors", "continuous queries", "bytes of prepared statements"}[r]
}

// Access holds the quotas that all protocols share. Each role has its
// own quotas, so that no number of readers can lock out an admin.
type Access struct {
	mu   sync.Mutex
	used [Roles][Resources]int
}

// Acquire takes one of each resource from a role's quota, or fails and takes none.
// The caller must call release exactly once.
func (a *Access) Acquire(r Role, needs ...Resource) (release func(), err error) {
	return a.AcquireMany(r, 1, needs...)
}

// AcquireMany is Acquire for any amount.
func (a *Access) AcquireMany(r Role, amount int, needs ...Resource) (release func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, what := range needs {
		if used, allowed := a.used[r][what], r.Quota().Shared[what]; used+amount > allowed {
			return nil, wire.Errorf(wire.CodeQuota, "too many %s: this would make %d, and the limit for %ss is %d", what, used+amount, r, allowed)
		}
	}
	for _, what := range needs {
		a.used[r][what] += amount
	}
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, what := range needs {
			a.used[r][what] -= amount
		}
	}, nil
}

// Used returns how much of its quota a role holds.
func (a *Access) Used(r Role, what Resource) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used[r][what]
}
