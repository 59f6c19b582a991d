package exec

import (
	"errors"

	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// An answer is what a subquery gave for one outer row.
type answer struct {
	value tuple.Value
	rows  int
	set   function.Set // for IN
}

// A subquery caches its answers by the outer values that it reads. An uncorrelated one therefore runs once.
type subquery struct {
	*plan.Subquery
	c         *Context
	place     *expr.Expr
	run       Step
	enough    error
	freshness freshness
	account   *Account

	outer   *Keys
	numbers Numbers
	answers []answer
	bytes   int64
	current answer
}

func (c *Context) subquery(e *expr.Expr) function.Func {
	node := e.Query.(*plan.Subquery)
	s := &subquery{
		Subquery: node, c: c, place: e, enough: errors.New("a row exists"),
		freshness: c.freshnessOf(node.Root), account: c.NewAccount(), outer: c.SlotKeys(node.Outer),
	}
	indexes := c.liveIndexes
	s.run = c.Build(node.Root, expr.Reads(node.Columns...), s.add)
	if c.liveIndexes > indexes { // A table that is read through its own key may change with no new snapshot.
		s.freshness.changes = &c.evaluations
	}
	return s.call
}

func (s *subquery) call(args []tuple.Value) (tuple.Value, error) {
	switch a, err := s.answer(); {
	case err != nil:
		return tuple.Value{}, err
	case s.Kind == plan.Exists:
		return tuple.BoolValue(a.rows > 0), nil
	case s.Kind == plan.In:
		return a.set.Has(args[0]), nil
	default:
		return a.value, nil
	}
}

func (s *subquery) answer() (*answer, error) {
	// The cache is only an optimization, so it must not be what exhausts the query's memory.
	full := len(s.Outer) > 0 && (len(s.answers) == maxCachedAnswers || s.bytes > s.c.maxBytes/16 || s.c.Plain)
	if s.freshness.stale() || full {
		s.numbers.Reset()
		clear(s.answers)
		s.answers, s.bytes = s.answers[:0], 0
		s.freshness.renew()
	}
	key, err := s.outer.Encode()
	if err != nil {
		return nil, err
	}
	if number := s.numbers.Find(key); number >= 0 {
		return &s.answers[number], nil
	}
	s.current = answer{}
	if err := ignoreStop(s.run(), s.enough); err != nil {
		return nil, err
	}
	const answerBytes = 160 // including its entry in numbers
	s.numbers.Add(key)
	s.answers = append(s.answers, s.current)
	s.bytes += answerBytes + int64(len(key)+len(s.current.value.Text())) + s.current.set.Bytes()
	return &s.current, s.account.Set(s.bytes)
}

func (s *subquery) add() error {
	s.current.rows++
	switch {
	case s.Kind == plan.Exists:
		return s.enough
	case s.Kind == plan.In:
		s.current.set.Add(s.c.Frame[s.Columns[0].Slot])
		return s.account.Set(s.bytes + s.current.set.Bytes())
	case s.current.rows > 1:
		return s.c.Fail(s.place.Pos, "this subquery stands for one value, but gave more than one row; add LIMIT 1 or an aggregate")
	default:
		s.current.value = s.c.Frame[s.Columns[0].Slot]
		return nil
	}
}
