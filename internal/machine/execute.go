package machine

import (
	"errors"
	"fmt"

	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/exact"
	"github.com/hwcache/hwcache/tuple"
)

var errDivision = errors.New("division by zero")

// execute runs the routine at entry for each row up to m.stop, and at least once.
//
// This is the hot loop. It holds only what is both common and short; other common
// opcodes are one call away, and the rest are in executeRare.
func (m *Machine) execute(entry *instruction) error {
	for next := entry; ; {
		in := next
		next, m.pc = in.next, in.pc
		switch in.op {
		case bc.End:
			if m.row++; m.row >= m.stop || m.turns >= turnsPerRun {
				return nil
			}
			m.input.bits, m.turnLimit, next = uint64(m.row), m.turns+turnsPerReview, entry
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
			if d.find(in.c.text) >= 0 {
				next = in.jump
			}
		case bc.JumpHasRow:
			t, key := in.table, in.c.text
			t.key, t.row, t.version = key, t.Find(key), m.version
			if t.row != nil {
				next = in.jump
			}

		case bc.Loop:
			if next = in.jump; !m.turn() {
				if err := m.review(); err != nil {
					return err
				}
			}
		case bc.LoopLtInt:
			if in.b.int() < in.c.int() {
				if next = in.jump; !m.turn() {
					if err := m.review(); err != nil {
						return err
					}
				}
			}
		case bc.LoopLeInt:
			if in.b.int() <= in.c.int() {
				if next = in.jump; !m.turn() {
					if err := m.review(); err != nil {
						return err
					}
				}
			}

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
			if in.b.kind != in.c.kind {
				return fmt.Errorf("cannot mix %v and %v", in.b.kind.Set(), in.c.kind.Set())
			}
			next = m.resolve(in)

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
			in.a.setText(rows.Text(int(in.b.bits), in.number))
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
			if kind := bc.Kind(q.values[i].Type()); !in.want.Has(kind) {
				return mismatch(in.want, kind)
			}
			in.a.set(q.values[i])
		case bc.SeqSize:
			q, ok := in.b.ref.(*sequence)
			if !ok {
				return nullError(bc.Sequence)
			}
			in.a.bits = uint64(len(q.values))
		case bc.RowCell:
			t, key := in.table, in.c.text
			row := t.row
			if t.version != m.version || t.key != key {
				row = t.Find(key)
			}
			if row == nil {
				return t.missing(key)
			}
			in.a.set(row[in.number])

		case bc.Load:
			in.a.set(m.frame[in.number])
		case bc.JumpAbsent:
			if in.b.kind == bc.Null {
				next = in.jump
			}
		case bc.AddExact:
			if !in.a.setExact(exact.Add(in.b.int(), in.c.int())) {
				return exact.ErrOverflow
			}
		case bc.SubExact:
			if !in.a.setExact(exact.Subtract(in.b.int(), in.c.int())) {
				return exact.ErrOverflow
			}
		case bc.MulExact:
			if !in.a.setExact(exact.Multiply(in.b.int(), in.c.int())) {
				return exact.ErrOverflow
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
		default:
			if err := m.executeRare(in); err != nil {
				return err
			}
			if m.turns > m.turnLimit { // by work on large values
				if err := m.review(); err != nil {
					return err
				}
			}
		}
	}
}

// resolve returns the typed instruction that a Dynamic one stands for this time.
func (m *Machine) resolve(in *instruction) *instruction {
	if in.want.Kind() == bc.Any {
		in.a.kind = in.b.kind
	}
	m.resolved = *in
	m.resolved.op = bc.Op(in.number).For(in.b.kind)
	return &m.resolved
}
