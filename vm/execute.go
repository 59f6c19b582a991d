package vm

import (
	"errors"
	"fmt"

	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/exact"
	"github.com/hwcache/hwcache/tuple"
)

var (
	errDivision = errors.New("division by zero")
	errTurns    = fmt.Errorf("loops went over the limit of %d turns for one event", maxTurns)
)

// execute runs the routine at entry for each row up to m.stop, and at least once.
//
// This is the hot loop. It holds only what is both common and short; other common
// opcodes are one call away, and the rest are in executeRare.
func (m *Machine) execute(entry int) error {
	code, s := m.program.Code, m.slots
	for pc := entry; ; {
		in := &code[pc]
		m.pc = pc
		pc++
	dispatch:
		var err error
		switch in.Op {
		case bc.End:
			if m.row++; m.row >= m.stop || m.turns >= turnsPerRun {
				return nil
			}
			m.input.bits, m.turnLimit, pc = uint64(m.row), m.turns+maxTurns, entry
		case bc.Jump:
			pc = int(in.A)
		case bc.JumpIf:
			if (s[in.B].bits != 0) == in.When {
				pc = int(in.A)
			}
		case bc.JumpEqWord:
			if (s[in.B].bits == s[in.C].bits) == in.When {
				pc = int(in.A)
			}
		case bc.JumpLtInt:
			if (s[in.B].int() < s[in.C].int()) == in.When {
				pc = int(in.A)
			}
		case bc.JumpLeInt:
			if (s[in.B].int() <= s[in.C].int()) == in.When {
				pc = int(in.A)
			}
		case bc.JumpEqReal:
			if (s[in.B].real() == s[in.C].real()) == in.When {
				pc = int(in.A)
			}
		case bc.JumpLtReal:
			if (s[in.B].real() < s[in.C].real()) == in.When {
				pc = int(in.A)
			}
		case bc.JumpLeReal:
			if (s[in.B].real() <= s[in.C].real()) == in.When {
				pc = int(in.A)
			}
		case bc.JumpEqText:
			if (s[in.B].text == s[in.C].text) == in.When {
				pc = int(in.A)
			}
		case bc.JumpHasEntry:
			d, ok := s[in.B].ref.(*dict)
			if !ok {
				return nullError(bc.Map)
			}
			if (d.find(s[in.C].text) >= 0) == in.When {
				pc = int(in.A)
			}
		case bc.JumpHasRow:
			t, key := &m.tables[in.B], s[in.C].text
			t.key, t.row, t.version = key, t.Find(key), m.version
			if (t.row != nil) == in.When {
				pc = int(in.A)
			}

		case bc.Loop:
			if pc = int(in.A); !m.turn() {
				return errTurns
			}
		case bc.LoopLtInt:
			if s[in.B].int() < s[in.C].int() {
				if pc = int(in.A); !m.turn() {
					return errTurns
				}
			}
		case bc.LoopLeInt:
			if s[in.B].int() <= s[in.C].int() {
				if pc = int(in.A); !m.turn() {
					return errTurns
				}
			}

		case bc.MoveWord:
			s[in.A].bits = s[in.B].bits
		case bc.MoveText:
			s[in.A].bits, s[in.A].text = s[in.B].bits, s[in.B].text
		case bc.Not:
			s[in.A].setBool(s[in.B].bits == 0)
		case bc.IsAbsent:
			s[in.A].setBool(s[in.B].kind == bc.Null)

		case bc.AddInt:
			s[in.A].bits = s[in.B].bits + s[in.C].bits
		case bc.SubInt:
			s[in.A].bits = s[in.B].bits - s[in.C].bits
		case bc.MulInt:
			s[in.A].bits = s[in.B].bits * s[in.C].bits
		case bc.DivInt:
			if s[in.C].bits == 0 {
				return errDivision
			}
			s[in.A].setInt(s[in.B].int() / s[in.C].int())
		case bc.ModInt:
			if s[in.C].bits == 0 {
				return errDivision
			}
			s[in.A].setInt(s[in.B].int() % s[in.C].int())
		case bc.AndInt:
			s[in.A].bits = s[in.B].bits & s[in.C].bits
		case bc.OrInt:
			s[in.A].bits = s[in.B].bits | s[in.C].bits
		case bc.AddReal:
			s[in.A].setReal(s[in.B].real() + s[in.C].real())
		case bc.SubReal:
			s[in.A].setReal(s[in.B].real() - s[in.C].real())
		case bc.MulReal:
			s[in.A].setReal(s[in.B].real() * s[in.C].real())
		case bc.DivReal:
			s[in.A].setReal(s[in.B].real() / s[in.C].real())
		case bc.IntToReal:
			s[in.A].setReal(float64(s[in.B].int()))

		case bc.EqWord:
			s[in.A].setBool(s[in.B].bits == s[in.C].bits)
		case bc.LtInt:
			s[in.A].setBool(s[in.B].int() < s[in.C].int())
		case bc.LeInt:
			s[in.A].setBool(s[in.B].int() <= s[in.C].int())
		case bc.LtTime:
			s[in.A].setBool(s[in.B].bits < s[in.C].bits)
		case bc.LeTime:
			s[in.A].setBool(s[in.B].bits <= s[in.C].bits)
		case bc.EqReal:
			s[in.A].setBool(s[in.B].real() == s[in.C].real())
		case bc.LtReal:
			s[in.A].setBool(s[in.B].real() < s[in.C].real())
		case bc.LeReal:
			s[in.A].setBool(s[in.B].real() <= s[in.C].real())
		case bc.EqText:
			s[in.A].setBool(s[in.B].text == s[in.C].text)
		case bc.Dynamic:
			if in, err = m.resolve(in); err == nil {
				goto dispatch
			}

		case bc.Field:
			rows, ok := s[in.B].ref.(*tuple.Batch)
			if !ok {
				return nullError(bc.Event)
			}
			s[in.A].bits = rows.Bits(int(s[in.B].bits), int(in.C))
		case bc.FieldText:
			rows, ok := s[in.B].ref.(*tuple.Batch)
			if !ok {
				return nullError(bc.Event)
			}
			s[in.A].setText(rows.Text(int(s[in.B].bits), int(in.C)))
		case bc.EventTime:
			rows, ok := s[in.B].ref.(*tuple.Batch)
			if !ok {
				return nullError(bc.Event)
			}
			s[in.A].bits = uint64(rows.Time(int(s[in.B].bits)))
		case bc.SeqElement:
			q, ok := s[in.B].ref.(*sequence)
			if !ok {
				return nullError(bc.Sequence)
			}
			i := s[in.C].bits
			if i >= uint64(len(q.values)) {
				return rangeError(int64(i), bc.Sequence, len(q.values))
			}
			if kind := bc.Kind(q.values[i].Type()); !in.Want.Has(kind) {
				return mismatch(in.Want, kind)
			}
			s[in.A].set(q.values[i])
		case bc.SeqSize:
			q, ok := s[in.B].ref.(*sequence)
			if !ok {
				return nullError(bc.Sequence)
			}
			s[in.A].bits = uint64(len(q.values))
		case bc.RowCell:
			t, key := &m.tables[in.B], s[in.C].text
			row := t.row
			if t.version != m.version || t.key != key {
				row = t.Find(key)
			}
			if row == nil {
				return t.missing(key)
			}
			s[in.A].set(row[in.D])

		case bc.Load:
			s[in.A].set(m.frame[in.B])
		case bc.JumpAbsent:
			if (s[in.B].kind == bc.Null) == in.When {
				pc = int(in.A)
			}
		case bc.AddExact:
			if !s[in.A].setExact(exact.Add(s[in.B].int(), s[in.C].int())) {
				return exact.ErrOverflow
			}
		case bc.SubExact:
			if !s[in.A].setExact(exact.Subtract(s[in.B].int(), s[in.C].int())) {
				return exact.ErrOverflow
			}
		case bc.MulExact:
			if !s[in.A].setExact(exact.Multiply(s[in.B].int(), s[in.C].int())) {
				return exact.ErrOverflow
			}
		case bc.Call:
			err = m.call(in)
		case bc.Select:
			m.selected = append(m.selected, int32(m.row))

		case bc.Move:
			err = m.move(in)
		case bc.NewSequence:
			m.buildSequence(in)
		case bc.Append:
			err = m.appendTo(in)
		case bc.Lookup:
			err = m.lookup(in)
		case bc.Insert:
			err = m.insert(in)
		case bc.PutRow:
			err = m.putRow(in)
		case bc.Send:
			err = m.send(in)
		case bc.Publish:
			err = m.publish(in)
		case bc.PublishEvent:
			err = m.publishEvent(in)
		default:
			err = m.executeRare(in)
		}
		if err != nil {
			return err
		}
	}
}

// turn counts one turn of a loop, and reports whether the budget allows it.
func (m *Machine) turn() bool {
	m.turns++
	return m.turns <= m.turnLimit
}

// spend counts work on a large value against the budget for loops.
func (m *Machine) spend(bytes int64) {
	if bytes >= bulkBytes {
		m.turns += bytes / bytesPerTurn
	}
}

// resolve returns the typed instruction that a Dynamic one stands for this time.
func (m *Machine) resolve(in *bc.Instruction) (*bc.Instruction, error) {
	kind := m.slots[in.B].kind
	if other := m.slots[in.C].kind; other != kind {
		return nil, fmt.Errorf("cannot mix %v and %v", kind.Set(), other.Set())
	}
	if in.Want.Kind() == bc.Any {
		m.slots[in.A].kind = kind
	}
	m.resolved = *in
	m.resolved.Op = bc.Op(in.D).For(kind)
	return &m.resolved, nil
}
