package rpc

import (
	"crypto/sha256"
	"crypto/subtle"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/wire"
)

// A role is what a client may do.
type role int32

const (
	guest  role = iota // has shown no token, and may only show one
	reader             // may run selects and subscribe
	admin              // may do anything
	roles
)

func (r role) String() string { return [roles]string{"guest", "reader", "admin"}[r] }

// permit returns an error unless the role is at least needed. The action completes "cannot ...".
func (r role) permit(needed role, action string) error {
	switch {
	case r >= needed:
		return nil
	case r == guest:
		return wire.Errorf(wire.CodeDenied, "cannot %s without a token: send auth first", action)
	default:
		return wire.Errorf(wire.CodeDenied, "a reading token cannot %s", action)
	}
}

// A resource is something of which all the clients in a role share a quota.
type resource int

const (
	connections resource = iota
	subscriptions
	runningQueries
	continuousQueries
	resources
)

func (r resource) String() string {
	return [resources]string{"connections", "subscriptions", "running queries", "continuous queries"}[r]
}

// access is the policy that every door with tokens applies. Each role has its
// own quotas, so that no number of guests or readers can lock out an admin.
type access struct {
	tokens [roles][]byte // digests, so that comparing them reveals no length; nil for none
	quotas [roles]quota
	used   [roles][resources]atomic.Int64
}

// newAccess takes the two tokens. An empty one lets nobody in.
func newAccess(readToken, adminToken string) *access {
	a := &access{quotas: defaultQuotas()}
	for r, token := range [roles]string{reader: readToken, admin: adminToken} {
		if token != "" {
			digest := sha256.Sum256([]byte(token))
			a.tokens[r] = digest[:]
		}
	}
	return a
}

// authenticate returns the role that a token grants, or guest, in constant time.
func (a *access) authenticate(token string) role {
	digest := sha256.Sum256([]byte(token))
	granted := int(guest)
	for r := reader; r < roles; r++ {
		granted = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], a.tokens[r]), int(r), granted)
	}
	return role(granted)
}

// acquire takes one of a role's quota. If it returns nil, the caller must release it.
func (a *access) acquire(r role, what resource) error {
	used, allowed := &a.used[r][what], a.quotas[r].shared[what]
	for {
		n := used.Load()
		if n >= allowed {
			return wire.Errorf(wire.CodeLimit, "too many %s: %d are open, and the limit for %ss is %d", what, n, r, allowed)
		}
		if used.CompareAndSwap(n, n+1) {
			return nil
		}
	}
}

func (a *access) release(r role, what resource) { a.used[r][what].Add(-1) }

// prepare parses a statement, and confines it if the role's queries have limits of their own.
func (s *Server) prepare(r role, cql string) (*cache.Statement, error) {
	statement, err := s.cache.Prepare(cql)
	if limit := s.access.quotas[r].query; err == nil && limit > 0 {
		statement = statement.With(cache.StatementOptions{QueryBytes: limit, LagBytes: limit})
	}
	return statement, err
}
