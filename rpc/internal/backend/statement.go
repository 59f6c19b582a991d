package backend

import (
	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
)

// Every protocol takes a statement through the same two steps. [Core.Prepare] parses it, and
// then [Core.AdmitOnce] or [Core.AdmitContinuous] decides whether the client may run it now.

// Prepare parses a statement, and applies the role's memory limit to it.
func (c *Core) Prepare(role Role, cql string) (*cache.Statement, error) {
	return c.PrepareIn(cache.DialectStandard, role, cql)
}

// PrepareIn is Prepare for a protocol whose clients mean something else by double quotes.
func (c *Core) PrepareIn(dialect cache.Dialect, role Role, cql string) (*cache.Statement, error) {
	// Parsing takes far more memory than the text, and no quota counts that memory.
	if role < Admin && len(cql) > longStatement {
		select {
		case c.parsing <- struct{}{}:
			defer func() { <-c.parsing }()
		case <-c.Life.Done():
			return nil, ErrShutdown
		}
	}
	statement, err := c.Cache.PrepareIn(dialect, cql)
	if limit := role.Quota().QueryBytes; err == nil && limit > 0 {
		statement = statement.With(cache.StatementOptions{QueryBytes: limit, LagBytes: limit})
	}
	return statement, err
}

// AdmitOnce checks that the role may run a statement to completion, and charges it to the role's
// quota until the caller calls release. A continuous select is refused, and the error ends with
// howToFollow, which tells the client what its protocol offers instead.
func (c *Core) AdmitOnce(role Role, statement *cache.Statement, howToFollow string) (release func(), err error) {
	if err := role.permitStatement(statement); err != nil {
		return nil, err
	}
	switch {
	case statement.Continuous():
		return nil, wire.Errorf(wire.CodeContinuous, "this select is continuous, so it has no one result: %s", howToFollow)
	case statement.Kind() == "insert": // writers wait for a subscriber that lags, and must not be refused meanwhile
		return func() {}, nil
	default:
		return c.Access.Acquire(role, RunningQueries)
	}
}

// AdmitContinuous is like [Core.AdmitOnce] for a statement that the client wants to follow. Anything
// but a continuous select is refused, and the error ends with howToRun.
func (c *Core) AdmitContinuous(role Role, statement *cache.Statement, howToRun string) (release func(), err error) {
	if err := role.permitStatement(statement); err != nil {
		return nil, err
	}
	if !statement.Continuous() {
		return nil, wire.Errorf(wire.CodeRequest, "only a continuous select can be followed: give it a SLIDE or ISTREAM, or %s", howToRun)
	}
	return c.Access.Acquire(role, Subscriptions, ContinuousQueries)
}

func (r Role) permitStatement(statement *cache.Statement) error {
	if statement.ReadOnly() {
		return r.Permit(Reader, statement.Kind())
	}
	return r.Permit(Admin, statement.Kind())
}
