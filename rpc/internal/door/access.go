package door

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"sync"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
)

// A Role is what a client may do. Each may do all that the one before it may.
type Role int32

// The roles.
const (
	Guest  Role = iota // has shown no token, and may only show one
	Reader             // may run selects and subscribe
	Admin              // may do anything
	Roles              // how many there are
)

func (r Role) String() string { return [Roles]string{"guest", "reader", "admin"}[r] }

// Permit returns an error unless the role is at least needed. The action completes "cannot ...".
func (r Role) Permit(needed Role, action string) error {
	switch {
	case r >= needed:
		return nil
	case r == Guest:
		return wire.Errorf(wire.CodeDenied, "cannot %s without a token: send auth first", action)
	default:
		return wire.Errorf(wire.CodeDenied, "a reading token cannot %s", action)
	}
}

// PermitStatement returns an error unless the role may run the statement.
func (r Role) PermitStatement(statement *cache.Statement) error {
	if statement.ReadOnly() {
		return r.Permit(Reader, statement.Kind())
	}
	return r.Permit(Admin, statement.Kind())
}

// A Resource is something of which all the clients in a role share a quota.
type Resource int

// The resources.
const (
	Connections Resource = iota
	Subscriptions
	RunningQueries
	ContinuousQueries
	PreparedBytes // of text; a parsed statement takes up to about 75 times as much
	Resources     // how many there are
)

func (r Resource) String() string {
	return [Resources]string{"connections", "subscriptions", "running queries", "continuous queries", "bytes of prepared statements"}[r]
}

// Access is the policy that every door with tokens applies. Each role has its
// own quotas, so that no number of readers can lock out an admin.
type Access struct {
	tokens [Roles][]byte // digests, so that comparing them reveals no length; nil for none

	mu   sync.Mutex
	used [Roles][Resources]int
}

// NewAccess takes the two tokens. An empty one lets nobody in.
func NewAccess(readToken, adminToken string) *Access {
	a := new(Access)
	for r, token := range [Roles]string{Reader: readToken, Admin: adminToken} {
		if token != "" {
			digest := sha256.Sum256([]byte(token))
			a.tokens[r] = digest[:]
		}
	}
	return a
}

// Authenticate returns the role that a token grants, or Guest, in constant time.
func (a *Access) Authenticate(token string) Role {
	digest := sha256.Sum256([]byte(token))
	granted := int(Guest)
	for r := Reader; r < Roles; r++ {
		granted = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], a.tokens[r]), int(r), granted)
	}
	return Role(granted)
}

// Sign returns a signature that only a holder of the role's token could make. It fails if the role has none.
func (a *Access) Sign(r Role, message string) (signature []byte, ok bool) {
	mac := hmac.New(sha256.New, a.tokens[r])
	mac.Write([]byte(message))
	return mac.Sum(nil), a.tokens[r] != nil
}

// Acquire takes one of each resource from a role's quota, or none. The caller must call release, once.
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
