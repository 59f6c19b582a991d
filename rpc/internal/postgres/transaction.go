package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// A transaction is what a client believes to be one. Each statement takes effect by itself, so this
// only counts the writes, in order to refuse a rollback that would be a lie.
//
// It is never in PostgreSQL's failed state, because drivers take that to mean that its writes are gone.
type transaction struct {
	open       bool // between BEGIN and its end; otherwise it lasts for one round of messages
	access     access
	writes     int64 // statements that have changed something
	savepoints []savepoint
}

type savepoint struct {
	name   string
	writes int64
}

// An access is READ ONLY or READ WRITE.
type access uint8

const (
	defaultAccess access = iota
	readOnly
	readWrite
)

func (c *conn) isReadOnly() bool {
	return c.transaction.access == readOnly || c.transaction.access == defaultAccess && c.settings.readOnly
}

func (c *conn) checkWritable(action string) error {
	if err := c.role.Permit(backend.Admin, action); err != nil || !c.isReadOnly() {
		return err
	}
	return failf(readOnlyTransaction, "cannot %s in a read-only transaction", action)
}

func (c *conn) endTransaction() {
	c.transaction = transaction{}
	c.closePortals(func(p *portal) bool { return !p.held })
	c.settings.endTransaction()
}

// modes are what may follow BEGIN or SET TRANSACTION.
type modes struct {
	access   access
	isolated bool // It asks for more than READ COMMITTED.
}

func parseModes(s *lexer.Scanner) (m modes) {
	for {
		switch {
		case s.Take("read", "only"):
			m.access = readOnly
		case s.Take("read", "write"):
			m.access = readWrite
		case s.Take("isolation", "level", "serializable"), s.Take("isolation", "level", "repeatable", "read"):
			m.isolated = true
		case s.Take("isolation", "level", "read", "committed"), s.Take("isolation", "level", "read", "uncommitted"):
		case s.Take("not", "deferrable"), s.TakeAny("deferrable", ","):
		default:
			return m
		}
	}
}

func (c *conn) warnOfIsolation(m modes) {
	if m.isolated {
		c.warn(warning, "the isolation level is READ COMMITTED: each statement sees the tables as they are when it starts")
	}
}

func (c *conn) setModes(m modes) {
	c.warnOfIsolation(m)
	if m.access != defaultAccess {
		c.transaction.access = m.access
	}
}

func (c *conn) parseTransaction(s *lexer.Scanner) (action, error) {
	verb := s.TakeValue()
	s.TakeAny("work", "transaction")
	switch {
	case verb == "begin" || verb == "start":
		m := parseModes(s)
		return func(context.Context, []tuple.Value) (string, error) {
			c.transaction.open = true
			c.setModes(m)
			return "BEGIN", nil
		}, nil
	case verb == "commit" || verb == "end":
		return func(context.Context, []tuple.Value) (string, error) {
			c.endTransaction()
			return "COMMIT", nil
		}, nil
	case verb == "abort" || verb == "rollback" && !s.Take("to"):
		return func(context.Context, []tuple.Value) (string, error) {
			defer c.endTransaction()
			return "ROLLBACK", refuseRollback(c.transaction.writes)
		}, nil
	}
	if verb != "savepoint" {
		s.Take("savepoint")
	}
	name, err := takeName(s)
	return func(context.Context, []tuple.Value) (string, error) { return c.transaction.useSavepoint(verb, name) }, err
}

func refuseRollback(writes int64) error {
	if writes == 0 {
		return nil
	}
	return failf(featureNotSupported, "cannot roll back %s: each statement takes effect at once, and stands", diag.Count(writes, "write"))
}

// useSavepoint runs SAVEPOINT, RELEASE or ROLLBACK TO.
func (t *transaction) useSavepoint(verb, name string) (string, error) {
	if !t.open {
		return "", failf(noActiveTransaction, "a savepoint can be used only after BEGIN")
	}
	if verb == "savepoint" {
		if len(t.savepoints) == maxSavepoints {
			return "", &wire.LimitError{What: "savepoints", Seen: maxSavepoints + 1, Allowed: maxSavepoints}
		}
		t.savepoints = append(t.savepoints, savepoint{strings.Clone(name), t.writes}) // The copy lets the statement's text go.
		return "SAVEPOINT", nil
	}
	for i, point := range slices.Backward(t.savepoints) {
		switch {
		case point.name != name:
		case verb == "release":
			t.savepoints = t.savepoints[:i]
			return "RELEASE", nil
		default:
			t.savepoints = t.savepoints[:i+1]
			return "ROLLBACK", refuseRollback(t.writes - point.writes)
		}
	}
	return "", failf(invalidSavepoint, "there is no savepoint %q", name)
}
