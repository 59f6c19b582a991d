package cache

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/cql/syntax"
	"github.com/hwcache/hwcache/tuple"
)

// An insert whose values are all literals is the commonest statement. It never reaches the
// parser: a scanner lifts the values out, and what comes before them is looked up.

// A plainStatement is a statement and its literals in one allocation. It keeps its
// target when it is used again, since the next insert mostly has the same head.
type plainStatement struct {
	Statement
	literals syntax.PlainInsert
}

// lift returns nil unless text is an insert of plain literals.
func (c *Cache) lift(text string) *plainStatement {
	s, _ := c.recent.plain.Get().(*plainStatement)
	if s == nil {
		s = &plainStatement{Statement: Statement{cache: c}}
		s.plain = &s.literals
	}
	if target := s.target.Load(); target == nil || !s.literals.LiftAfter(target.head, text, c.options.Location) {
		s.literals.Forget()
		if s.target.Store(nil); !s.literals.Lift(text, c.options.Location) {
			s.release()
			return nil
		}
	}
	s.text = text
	return s
}

func (s *plainStatement) release() {
	s.text = ""
	s.literals.Forget()
	s.cache.recent.plain.Put(s)
}

// plainTarget runs the parser only on a head that it has not seen lately.
func (s *Statement) plainTarget(version uint64) (*insertTarget, error) {
	targets := &s.cache.recent.targets
	if target := targets.Get(version, s.plain.Head); target != nil {
		return target, nil
	}
	head, err := s.syntax().Target()
	if err != nil {
		return nil, err
	}
	target, err := s.newInsertTarget(version, head)
	if err != nil {
		return nil, err
	}
	target.head = strings.Clone(s.plain.Head)
	targets.Put(version, target.head, target)
	return target, nil
}

// insertPlain is the fast twin of insert.
func (s *Statement) insertPlain(ctx context.Context) (Result, error) {
	target, version := s.target.Load(), s.cache.catalogVersion.Load()
	if target == nil || target.version != version {
		var err error
		if target, err = s.plainTarget(version); err != nil {
			return Result{}, err
		}
		s.target.Store(target)
	}
	return s.write(ctx, target, s.plain.Replace, func(rows *tuple.Batch) error {
		start := 0
		for row, end := range s.plain.Ends {
			if culprit, err := target.appendRow(rows, s.plain.Values[start:end]); err != nil {
				return s.placed(s.syntax().Locate(row, culprit), err)
			}
			start = end
		}
		return nil
	})
}
