package pattern

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

// A partial is a match that is under way. A partition's are in order of their first rows, and then of preference.
type partial struct {
	state       int32
	cell        cell
	first, last int64      // the numbers of its rows, among those of all partitions
	deadline    tuple.Time // when WITHIN ends it
}

// A move takes one of a partition's partial matches, by its index, to a state.
type move struct{ from, to int32 }

// chooseMoves works out where the row in the frame takes some partial matches. It
// changes none of them, so a row whose conditions fail can be passed over.
func (m *matcher) chooseMoves(partials []partial) error {
	m.moves, m.collided = m.moves[:0], false
	var decided int64 // the first row of partial matches that a complete one is preferred to
	for from := range partials {
		p := &partials[from]
		if p.first == decided {
			continue
		}
		if from == 0 || m.apart && p.first != partials[from-1].first {
			m.group++
		}
		complete, err := m.chooseFor(p, int32(from))
		switch {
		case err != nil:
			return err
		case complete && !m.program.Overlap:
			return nil // All that follow are less preferred, or begin within this match.
		case complete:
			decided = p.first
		}
	}
	return nil
}

// chooseFor adds the moves of one partial match. It reports whether the last of them is sure to give a match.
func (m *matcher) chooseFor(p *partial, from int32) (complete bool, err error) {
	for _, to := range m.states[p.state].Next {
		state := &m.states[to]
		if state.Variable == noVariable { // The match ended before this row.
			m.moves = append(m.moves, move{from, to})
			continue
		}
		taken := m.reached[to] == m.group
		if taken && !m.stateful {
			continue
		}
		v := &m.variables[state.Variable]
		holds, err := m.test(v, p.cell)
		if err != nil {
			return false, err
		}
		if holds == (to == end) { // The variable of the end is the one that must be absent.
			continue
		}
		if holds {
			if err := m.evaluateArgs(v); err != nil {
				return false, err
			}
		}
		m.moves, m.reached[to], m.collided = append(m.moves, move{from, to}), m.group, m.collided || taken
		if state.complete && !m.program.absent {
			return true, nil
		}
	}
	return false, nil
}

// makeMoves appends to next what the chosen moves make of some partial matches, which it uses up.
func (m *matcher) makeMoves(partials, next []partial) (_ []partial, err error) {
	moves := m.moves
	for from := range partials {
		p := &partials[from]
		if len(moves) == 0 || moves[0].from != int32(from) {
			m.cells.release(p.cell)
			continue
		}
		for ; len(moves) > 0 && moves[0].from == int32(from); moves = moves[1:] {
			next = append(next, *p)
			moved := &next[len(next)-1]
			moved.state = moves[0].to
			if p.cell == emptyCell || len(moves) > 1 && moves[1].from == int32(from) {
				moved.cell = m.cells.clone(p.cell)
			}
			if moved.state != end {
				moved.last = m.row
				if failure := m.cells.take(moved.cell, &m.variables[m.states[moved.state].Variable]); failure != nil {
					err = cmp.Or(err, failure)
				}
			}
		}
	}
	if m.collided {
		next = m.dropEquals(next)
	}
	return next, err
}

// dropEquals drops each partial match that no condition can tell from a preferred one.
func (m *matcher) dropEquals(partials []partial) []partial {
	m.seen.Reset()
	return slices.DeleteFunc(partials, func(p partial) bool {
		if m.states[p.state].Variable == noVariable {
			return false
		}
		m.seenKey = binary.AppendUvarint(m.seenKey[:0], uint64(p.state))
		if m.apart {
			m.seenKey = binary.AppendUvarint(m.seenKey, uint64(p.first))
		}
		m.seenKey = m.cells.appendKey(m.seenKey, p.cell)
		_, isNew := m.seen.Add(unsafe.String(unsafe.SliceData(m.seenKey), len(m.seenKey)))
		if !isNew {
			m.cells.release(p.cell)
		}
		return !isNew
	})
}

// isFinal reports whether a partial match is complete, and can take no more rows.
func (m *matcher) isFinal(p *partial) bool {
	next := m.states[p.state].Next
	return len(next) > 0 && next[0] == end && !m.program.absent
}

// settle yields the matches of a partition that nothing can now displace, and drops the partial matches whose deadlines
// are not after now.
func (m *matcher) settle(number int, now tuple.Time) (err error) {
	part := &m.partitions[number]
	kept, skipThrough := 0, int64(0)
	for i := range part.partials {
		p := &part.partials[i]
		expired := p.deadline <= now
		// Under PAST LAST ROW any earlier partial match may yet swallow this one.
		waits := kept > 0 && (!m.program.Overlap || part.partials[kept-1].first == p.first)
		switch {
		case p.first <= skipThrough:
		case expired && m.states[p.state].complete, !waits && m.isFinal(p):
			if err == nil {
				err = m.emit(number, p.cell)
			}
			skipThrough = p.last
			if m.program.Overlap {
				skipThrough = p.first
			}
		case !expired:
			if kept != i {
				part.partials[kept] = *p
			}
			kept++
			continue
		}
		m.cells.release(p.cell)
	}
	part.partials = part.partials[:kept]
	return err
}

func (m *matcher) emit(number int, c cell) error {
	if err := m.cells.load(c, m.frame); err != nil {
		return m.c.Skip(err)
	}
	m.keys.Load(number)
	return m.yield()
}
