package statement

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/tuple"
)

// An insert whose values are all literals is the commonest statement. It never reaches the parser.
// A scanner lifts the values out, and the head, which is the text before them, is looked up.

// A literalInsert is such a statement and its literals, in one allocation. It keeps
// its target when it is recycled, since the next insert usually has the same head.
type literalInsert struct {
	Statement
	literals syntax.PlainInsert
}

func (e *Engine) newLiteralInsert() *literalInsert {
	s, _ := e.literals.Get().(*literalInsert)
	if s == nil {
		s = &literalInsert{Statement: Statement{engine: e}}
		s.plain = &s.literals
	}
	return s
}

// scanLiterals returns nil unless text is an insert of literals.
func (e *Engine) scanLiterals(text string) *literalInsert {
	s := e.newLiteralInsert()
	if !s.scan(text) {
		s.recycle()
		return nil
	}
	return s
}

// scan reports whether text is an insert of literals, and if so makes s that statement.
func (s *literalInsert) scan(text string) bool {
	s.text = text
	if target := s.target.Load(); target != nil && s.literals.LiftAfter(target.head, text, s.engine.location()) {
		return true
	}
	s.literals.Forget()
	s.target.Store(nil)
	return s.literals.Lift(text, s.engine.location())
}

func (s *literalInsert) recycle() {
	s.text = ""
	s.literals.Forget()
	s.engine.literals.Put(s)
}

// insertLiterals is the fast twin of insert.
func (s *Statement) insertLiterals(ctx context.Context) (Result, error) {
	target, err := s.currentTarget(s.targetOfHead)
	if err != nil {
		return Result{}, err
	}
	return s.write(ctx, target, s.plain.Replace, func(rows *tuple.Batch) error { return s.appendLiterals(rows, target) })
}

func (s *Statement) appendLiterals(rows *tuple.Batch, target *insertTarget) error {
	start := 0
	for row, end := range s.plain.Ends {
		if culprit, err := target.appendRow(rows, s.plain.Values[start:end]); err != nil {
			return s.errorAt(s.syntax().Locate(row, culprit), err)
		}
		start = end
	}
	return nil
}

// targetOfHead runs the parser only on a head that it has not seen lately.
func (s *Statement) targetOfHead(version uint64) (*insertTarget, error) {
	targets := &s.engine.targets
	if target := targets.get(version, s.plain.Head); target != nil {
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
	targets.put(version, target.head, target)
	return target, nil
}
