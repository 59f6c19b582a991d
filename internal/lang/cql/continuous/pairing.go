package continuous

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A pairing is a join that needs to know of each row whether it has a match, or when it can have no
// more: an outer join, that of an EXISTS, or one with a [plan.Band]. It keeps the rows of both sides, hashed.
type pairing struct {
	out   *outlet
	node  *plan.Join
	rest  expr.Eval // may be nil
	sides [2]*side
}

type side struct {
	buffer
	index   *index
	other   *side
	matches []int32 // by row

	// alone is the test that one of its rows must pass to be in the result by itself, with NULL for the other side.
	alone  plan.JoinTest
	output expr.Slots // what the result needs of it
	saved  *exec.Rows // those slots, while they are NULL

	expiries []expiry
	agenda   lists.Agenda
	// If its rows can match only others of their own instant, few ever do. So they
	// wait in unlisted, and are put in the index only when a row of the other side looks there.
	fleeting bool
	unlisted lists.Queue[int32]
}

type expiry struct {
	until  expr.Eval
	offset int64
	clock  *clockReader
}

func newPairing(n *plan.Join, inputs []*region, out *outlet) *pairing {
	c := out.c
	j := &pairing{out: out, node: n, sides: [2]*side{{buffer: buffer{c: c}}, {buffer: buffer{c: c}}}}
	if len(n.Rest) > 0 {
		j.rest = c.CompileAll(n.Rest)
	}
	switch {
	case n.Test != plan.NoTest:
		j.sides[0].alone = n.Test
	case n.Kind == ast.FullOuter:
		j.sides[0].alone, j.sides[1].alone = plan.Unmatched, plan.Unmatched
	case n.Kind == ast.LeftOuter:
		j.sides[0].alone = plan.Unmatched
	}
	for i, s := range j.sides {
		written := plan.Written(*n.Inputs()[i])
		s.other, s.output = j.sides[1-i], out.need.Among(written)
		s.saved = c.NewRows(s.output)
		keys := [][]*expr.Expr{n.Probe, n.Build}[i]
		s.index = s.buffer.index(keys, s.output.With(expr.Reads(n.Rest...).Among(written)))
		s.fleeting = n.Band != nil && n.Band.Stay(i) == 0
		if s.fleeting {
			s.keep(expr.Reads(keys...))
		}
		need := s.open(inputs[i].removes())
		s.rows.Own = !s.fleeting
		for k := 0; n.Band != nil && k < len(n.Band[i]); k++ {
			e := n.Band[i][k]
			s.expiries, need = append(s.expiries, expiry{c.Compile(e.Until), e.Offset, out.newClockReader(e.Other)}), need.With(expr.Reads(e.Until))
		}
		out.feed(inputs[i], need, func() error { return j.change(s) })
	}
	return j
}

// change adds the row in the frame to one side, or removes it.
func (j *pairing) change(s *side) error {
	c, weight := j.out.c, j.out.weight
	key, err := s.index.keys.Encode()
	if err != nil {
		return c.Skip(err)
	}
	deadline, err := s.deadline()
	if err != nil {
		return c.Skip(err)
	}
	for _, s := range j.sides {
		s.tidy(j.out.clock)
	}
	if err := s.other.listAll(); err != nil {
		return err
	}
	matches, first := int32(0), int32(none)
	if !s.index.keys.HasNull() {
		first = s.other.index.first(key)
	}
	for row := first; row != none; row = s.other.index.Next(row) {
		matched, err := j.pair(s.other, row, weight)
		if err != nil {
			return err
		}
		if matched {
			matches++
		}
	}
	if err := s.apply(weight, matches, deadline); err != nil || !j.isAlone(s, matches) {
		return err
	}
	return j.sendAlone(s, weight)
}

// pair tries the row in the frame, which is being added or removed, with a stored row of the other side.
func (j *pairing) pair(s *side, row int32, weight int64) (matched bool, err error) {
	if err := j.out.c.Tick(1); err != nil {
		return false, err
	}
	s.index.Load(row)
	if j.rest != nil {
		if holds, err := j.rest(); err != nil || !holds.Bool() {
			return false, j.out.c.Skip(err)
		}
	}
	if j.node.Test == plan.NoTest {
		if err := j.out.send(weight); err != nil {
			return true, err
		}
	}
	before := j.isAlone(s, s.matches[row])
	s.matches[row] += int32(weight)
	switch after := j.isAlone(s, s.matches[row]); {
	case before && !after:
		return true, j.sendAlone(s, -1)
	case after && !before:
		return true, j.sendAlone(s, 1)
	default:
		return true, nil
	}
}

// isAlone reports whether a row with so many matches is now in the result by itself. In a
// band, a row is not called unmatched while a match can still come, so nothing is ever taken back.
func (j *pairing) isAlone(s *side, matches int32) bool {
	return s.alone == plan.Matched && matches > 0 || s.alone == plan.Unmatched && matches == 0 && j.node.Band == nil
}

func (j *pairing) sendAlone(s *side, weight int64) error {
	s.other.saved.Store(0)
	for _, slot := range s.other.output {
		j.out.c.Frame[slot] = tuple.Value{}
	}
	err := j.out.send(weight)
	s.other.saved.Load(0)
	return err
}

// deadline returns the watermark from which the row in the frame can have no more matches.
func (s *side) deadline() (tuple.Time, error) {
	deadline := never
	for _, e := range s.expiries {
		until, err := e.until()
		if err != nil {
			return 0, err
		}
		switch until.Type() {
		case tuple.Tstamp:
			until = tuple.TstampValue(until.Tstamp().Add(time.Duration(e.offset)))
		case tuple.Int:
			sum, fits := builtin.AddExact(until.Int(), e.offset)
			if until = tuple.IntValue(sum); !fits {
				continue
			}
		}
		deadline = min(deadline, e.clock.deadline(until))
	}
	return deadline, nil
}

// apply stores the row in the frame, or removes its copy.
func (s *side) apply(weight int64, matches int32, deadline tuple.Time) error {
	if weight < 0 {
		row, err := s.find()
		if row != none {
			s.remove(row)
		}
		return err
	}
	row, err := s.store()
	if err != nil {
		return err
	}
	*lists.Reach(&s.matches, row, 0) = matches
	if len(s.expiries) > 0 {
		s.agenda.Push(deadline, row)
	}
	if !s.fleeting {
		return s.list(row)
	}
	s.unlisted.Push(row)
	return nil
}

func (s *side) listAll() error {
	for s.unlisted.Len() > 0 {
		row := s.unlisted.Pop()
		s.index.Load(row)
		if err := s.list(row); err != nil {
			return err
		}
	}
	return nil
}

// tidy forgets the rows that can match no more by a time, unless one may have to be sent as unmatched.
func (s *side) tidy(now tuple.Time) {
	for s.agenda.Due() <= now && s.alone != plan.Unmatched {
		s.forget(s.agenda.Pop())
	}
}

func (s *side) forget(row int32) {
	s.remove(row)
	if s.unlisted.Len() > 0 && *s.unlisted.At(0) == row { // they expire in the order in which they came
		s.unlisted.Pop()
	}
}

// due returns when the side next has work that cannot wait for its next row.
func (s *side) due() tuple.Time {
	if s.alone == plan.Unmatched {
		return s.agenda.Due()
	}
	if due := s.agenda.Due(); due != never {
		return min(due.Add(tidyDelay), never-1)
	}
	return never
}

func (j *pairing) settle() error { return nil }

func (j *pairing) bytes() (total int64) {
	for _, s := range j.sides {
		total += s.buffer.bytes() + s.agenda.Bytes() + 4*int64(cap(s.matches)+s.unlisted.Cap())
	}
	return total
}

// A bandJoin is a pairing that forgets each row once it can match no more. The pairs that it has made stay in the result.
type bandJoin struct{ *pairing }

func (j bandJoin) settle() error {
	for _, s := range j.sides {
		for j.out.passed(s.agenda.Due()) {
			row := s.agenda.Pop()
			if s.alone == plan.Unmatched && s.matches[row] == 0 {
				s.index.Load(row)
				if err := j.sendAlone(s, 1); err != nil {
					return err
				}
			}
			s.forget(row)
		}
	}
	return nil
}

func (j bandJoin) due() tuple.Time { return min(j.sides[0].due(), j.sides[1].due()) }
func (j bandJoin) finish() error   { return nil }

// rewind keeps the deadlines of fleeting rows in the order of their arrival.
func (j bandJoin) rewind(now tuple.Time) {
	for _, s := range j.sides {
		if s.fleeting {
			s.agenda.Hasten(now)
		}
	}
}
