package machine

import (
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

var errDivision = errors.New("division by zero")

// execute is the interpreter. It goes on from an instruction, and then runs the routine again for
// each row up to m.stopRow. Once the program is compiled, it also returns where machine code takes over.
//
// This is the hot loop. It holds only what is both common and short; other common
// opcodes are one call away, and the rest are in executeRare.
func (m *Machine) execute(next *instruction) error {
	for {
		in := next
		next, m.pc = in.next, in.pc
		switch in.op {
		case bc.End:
			m.row++
			if m.row >= m.stopRow || m.turns >= turnsPerRun {
				m.running = false
				return nil
			}
			m.input.bits, m.turnLimit, next = uint64(m.row), m.turns+turnsPerCheck, m.entry
		case bc.Resume:
			return nil
		case bc.Jump:
			next = in.jump
		case bc.JumpIf:
			if in.b.bits != 0 {
				next = in.jump
			}
		case bc.JumpEqWord:
			if in.b.bits == in.c.bits {
				next = in.jump
			}
		case bc.JumpLtInt:
			if in.b.int() < in.c.int() {
				next = in.jump
			}
		case bc.JumpLeInt:
			if in.b.int() <= in.c.int() {
				next = in.jump
			}
		case bc.JumpEqReal:
			if in.b.real() == in.c.real() {
				next = in.jump
			}
		case bc.JumpLtReal:
			if in.b.real() < in.c.real() {
				next = in.jump
			}
		case bc.JumpLeReal:
			if in.b.real() <= in.c.real() {
				next = in.jump
			}
		case bc.JumpEqText:
			if in.b.text == in.c.text {
				next = in.jump
			}
		case bc.JumpHasEntry:
			d, ok := in.b.ref.(*dict)
			if !ok {
				return nullError(bc.Map)
			}
			if m.find(d, in.c) >= 0 {
				next = in.jump
			}
		case bc.JumpHasRow:
			if in.table.has(in.c) {
				next = in.jump
			}

		case bc.Loop:
			next = in.jump
			if !m.turn() {
				if err := m.checkBudget(); err != nil {
					return err
				}
			}
		case bc.LoopLtInt:
			if in.b.int() < in.c.int() {
				next = in.jump
				if !m.turn() {
					if err := m.checkBudget(); err != nil {
						return err
					}
				}
			}
		case bc.LoopLeInt:
			if in.b.int() <= in.c.int() {
				next = in.jump
				if !m.turn() {
					if err := m.checkBudget(); err != nil {
						return err
					}
				}
			}

		case bc.Enter:
			in.a.bits, next = uint64(in.pc), in.jump
			if !m.turn() {
				if err := m.checkBudget(); err != nil {
					return err
				}
			}
		case bc.Leave:
			next = m.code[in.a.bits].next

		case bc.MoveWord:
			in.a.bits = in.b.bits
		case bc.MoveText:
			in.a.bits, in.a.text = in.b.bits, in.b.text
		case bc.Not:
			in.a.setBool(in.b.bits == 0)

		case bc.AddInt:
			in.a.bits = in.b.bits + in.c.bits
		case bc.SubInt:
			in.a.bits = in.b.bits - in.c.bits
		case bc.MulInt:
			in.a.bits = in.b.bits * in.c.bits
		case bc.DivInt:
			if in.c.bits == 0 {
				return errDivision
			}
			in.a.setInt(in.b.int() / in.c.int())
		case bc.ModInt:
			if in.c.bits == 0 {
				return errDivision
			}
			in.a.setInt(in.b.int() % in.c.int())
		case bc.AndInt:
			in.a.bits = in.b.bits & in.c.bits
		case bc.OrInt:
			in.a.bits = in.b.bits | in.c.bits
		case bc.AddReal:
			in.a.setReal(in.b.real() + in.c.real())
		case bc.SubReal:
			in.a.setReal(in.b.real() - in.c.real())
		case bc.MulReal:
			in.a.setReal(in.b.real() * in.c.real())
		case bc.DivReal:
			in.a.setReal(in.b.real() / in.c.real())
		case bc.IntToReal:
			in.a.setReal(float64(in.b.int()))

		case bc.EqWord:
			in.a.setBool(in.b.bits == in.c.bits)
		case bc.LtInt:
			in.a.setBool(in.b.int() < in.c.int())
		case bc.LeInt:
			in.a.setBool(in.b.int() <= in.c.int())
		case bc.LtTime:
			in.a.setBool(in.b.bits < in.c.bits)
		case bc.LeTime:
			in.a.setBool(in.b.bits <= in.c.bits)
		case bc.EqReal:
			in.a.setBool(in.b.real() == in.c.real())
		case bc.LtReal:
			in.a.setBool(in.b.real() < in.c.real())
		case bc.LeReal:
			in.a.setBool(in.b.real() <= in.c.real())
		case bc.EqText:
			in.a.setBool(in.b.text == in.c.text)
		case bc.Dynamic:
			switch {
			case in.b.kind == bc.Int && in.c.kind == bc.Int && in.jump != nil:
				next = in.jump
				if in.want.Has(bc.Int) {
					in.a.kind = bc.Int
				}
			case in.b.kind == in.c.kind || in.b.kind.Set()|in.c.kind.Set() == bc.Numbers:
				next = m.resolve(in)
			default:
				return fmt.Errorf("cannot mix %v and %v", in.b.kind.Set(), in.c.kind.Set())
			}

		case bc.Field:
			rows, ok := in.b.ref.(*tuple.Batch)
			if !ok {
				return nullError(bc.Event)
			}
			in.a.bits = rows.Bits(int(in.b.bits), in.number)
		case bc.FieldText:
			rows, ok := in.b.ref.(*tuple.Batch)
			if !ok {
				return nullError(bc.Event)
			}
			in.a.setCell(rows, int(in.b.bits), in.number)
		case bc.EventTime:
			rows, ok := in.b.ref.(*tuple.Batch)
			if !ok {
				return nullError(bc.Event)
			}
			in.a.bits = uint64(rows.Time(int(in.b.bits)))
		case bc.SeqElement:
			q, ok := in.b.ref.(*sequence)
			if !ok {
				return nullError(bc.Sequence)
			}
			i := in.c.bits
			if i >= uint64(len(q.values)) {
				return rangeError(int64(i), bc.Sequence, len(q.values))
			}
			if in.want.Has(bc.Kind(q.values[i].Type())) {
				in.a.set(q.values[i])
			} else if err := in.a.setPromoted(q.values[i], in.want); err != nil {
				return err
			}
		case bc.GetField:
			q, ok := in.b.ref.(*sequence)
			if ok && in.number < len(q.values) && in.want.Has(bc.Kind(q.values[in.number].Type())) {
				in.a.set(q.values[in.number])
			} else if err := getUnusualField(in); err != nil {
				return err
			}
		case bc.SetField:
			if err := m.setField(in); err != nil {
				return err
			}
		case bc.SeqSize:
			q, ok := in.b.ref.(*sequence)
			if !ok {
				return nullError(bc.Sequence)
			}
			in.a.bits = uint64(len(q.values))
		case bc.RowCell:
			row := in.table.row(in.c)
			if row == nil {
				return in.table.missing(in.c.text)
			}
			in.a.set(row[in.number])

		case bc.Load:
			in.a.set(m.frame[in.number])
		case bc.JumpAbsent:
			if in.b.kind == bc.Null {
				next = in.jump
			}
		case bc.AddExact:
			if !in.a.setExact(builtin.AddExact(in.b.int(), in.c.int())) {
				return builtin.ErrOverflow
			}
		case bc.SubExact:
			if !in.a.setExact(builtin.SubtractExact(in.b.int(), in.c.int())) {
				return builtin.ErrOverflow
			}
		case bc.MulExact:
			if !in.a.setExact(builtin.MultiplyExact(in.b.int(), in.c.int())) {
				return builtin.ErrOverflow
			}
		case bc.Call:
			if err := m.call(in); err != nil {
				return err
			}
		case bc.Select:
			m.selected = append(m.selected, int32(m.row))

		case bc.Move:
			if err := m.move(in); err != nil {
				return err
			}
		case bc.NewSequence:
			m.buildSequence(in)
		case bc.Append:
			if err := m.appendTo(in); err != nil {
				return err
			}
		case bc.Lookup:
			if err := m.lookup(in); err != nil {
				return err
			}
		case bc.Insert:
			if err := m.insert(in); err != nil {
				return err
			}
		case bc.PutRow:
			if err := m.putRow(in); err != nil {
				return err
			}
		case bc.Send:
			if err := m.send(in); err != nil {
				return err
			}
		case bc.Publish:
			if err := m.publish(in); err != nil {
				return err
			}
		case bc.PublishEvent:
			if err := m.publishEvent(in); err != nil {
				return err
			}
		case bc.CallBuiltin:
			call := m.builtins[in.number]
			value, err := call.run(&call.Call)
			if err == nil && call.result == nil && m.turns <= m.turnLimit {
				in.a.set(value)
			} else if err := call.finish(in.a, value, err); err != nil {
				return err
			}
		default:
			if err := m.executeRare(in); err != nil {
				return err
			}
			if m.turns > m.turnLimit { // Work on a large value counts as turns.
				if err := m.checkBudget(); err != nil {
					return err
				}
			}
		}
	}
}

// resolve returns the typed instruction that a Dynamic one stands for this time.
func (m *Machine) resolve(in *instruction) *instruction {
	typed := &m.resolved
	typed.pc, typed.next, typed.a, typed.b, typed.c = in.pc, in.next, in.a, in.b, in.c
	if in.b.kind != in.c.kind {
		typed.b, typed.c = m.asReal(in.b), m.asReal(in.c)
	}
	kind := typed.b.kind
	typed.op = bc.Op(in.number).For(kind)
	if in.want.Kind() == bc.Any {
		in.a.kind = kind
	}
	return typed
}
