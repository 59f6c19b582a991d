package machine

import (
	"slices"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/native"
)

// sequenceOp lowers the instructions on sequences, rows and records.
func (l *lowering) sequenceOp(in bc.Instruction) bool {
	switch in.Op {
	case bc.SeqSize:
		l.pointer(r0, l.slot(in.B), sequenceType)
		l.Move(l.bits(in.A), lengthOf(sequenceValues.of(r0)))
	case bc.SeqElement:
		l.pointer(r0, l.slot(in.B), sequenceType)
		l.loadValue(l.slot(in.A), l.element(r1, sequenceValues, r0, l.bits(in.C)), in.Want)
	case bc.GetField:
		l.pointer(r0, l.slot(in.B), sequenceType)
		l.loadValue(l.slot(in.A), l.element(r1, sequenceValues, r0, imm(in.C)), in.Want)
	case bc.SetField:
		return l.setField(l.slot(in.A), imm(in.B), l.slot(in.C))
	case bc.Append:
		return l.appendWord(l.slot(in.A), l.list(in.B, in.C))
	case bc.NewSequence:
		return l.buildSequence(l.slot(in.A), l.list(in.B, in.C))
	default:
		return false
	}
	return true
}

func (l *lowering) setField(record operand, number imm, value operand) bool {
	if !value.Kind.IsWord() {
		return false
	}
	l.pointer(r0, record, sequenceType)
	l.bailIf(sequenceHasNulls.of(r0), native.NotEqual, imm(0))
	field := l.element(r1, sequenceValues, r0, number)
	l.bailIf(valueType.of(field), native.NotEqual, imm(value.Kind))
	l.Move(valueBits.of(field), slotBits.of(value))
	return true
}

// appendWord mirrors the first case of [Machine.appendToSequence].
func (l *lowering) appendWord(target operand, list []bc.Operand) bool {
	if target.Kind != bc.Sequence || len(list) != 1 || !l.slot(list[0]).Kind.IsWord() {
		return false
	}
	l.pointer(r0, target, sequenceType)
	l.bailIf(sequenceOwned.of(r0), native.NotEqual, lengthOf(sequenceValues.of(r0)))
	l.willStorePointers()
	l.storeValue(l.push(sequenceValues, r0), l.slot(list[0]))
	l.increase(sequenceOwned.of(r0), 1)
	return true
}

func (l *lowering) buildSequence(dst operand, list []bc.Operand) bool {
	if len(list) > maxSpareCapacity {
		return false
	}
	for _, number := range list {
		if s := l.slot(number); s.Kind == bc.Any {
			l.bailIf(slotKind.of(s), native.AboveOrEqual, imm(bc.String))
		}
	}
	owned := len(list)
	if slices.ContainsFunc(list, func(number bc.Operand) bool { return l.slot(number).Kind == bc.String }) {
		owned = 0
	}
	values := l.newSequence(slotRef.of(dst), len(list), owned)
	for i, number := range list {
		l.storeValue(values.At(uintptr(i)*sequenceValues.stride), l.slot(number))
	}
	return true
}

// newSequence mirrors [Machine.newSequence] where that need not allocate, and returns where the values go. It uses r4 to r7.
func (l *lowering) newSequence(place native.Mem, size, owned int) (values native.Reg) {
	const q, old, last = r4, r5, r6
	header := sequenceValues.of(q)
	takeSpare, unshared, ready := l.Label(), l.Label(), l.Label()
	l.willStorePointers()
	l.JumpIf(place, native.NotEqual, sequenceType, takeSpare)
	l.Move(q, pointerIn(place))
	l.JumpIf(sequenceRefs.of(q), native.Greater, imm(1), takeSpare)
	l.bailIf(capacityOf(header), native.Above, imm(maxSpareCapacity))
	l.bailIf(capacityOf(header), native.Below, imm(size))
	l.Jump(ready)

	l.Place(takeSpare)
	l.Compute(native.Sub, last, lengthOf(machineSpare.of(theMachine)), imm(1))
	spare := l.element(r7, machineSpare, theMachine, last)
	l.Move(q, spare)
	l.bailIf(capacityOf(header), native.Below, imm(size))
	l.Move(spare, imm(0))
	l.Move(lengthOf(machineSpare.of(theMachine)), last)
	l.increase(sequenceRefs.of(q), 1)
	l.JumpIf(place, native.NotEqual, sequenceType, unshared)
	l.Move(old, pointerIn(place))
	l.increase(sequenceRefs.of(old), -1)
	l.Place(unshared)
	l.Move(place, sequenceType)
	l.Move(pointerIn(place), q)

	// Values past the new end must not keep text alive.
	l.Place(ready)
	again, trimmed := l.Label(), l.Label()
	l.Move(last, lengthOf(header))
	l.JumpIf(last, native.LessOrEqual, imm(size), trimmed)
	l.Place(again)
	l.Compute(native.Sub, last, last, imm(1))
	l.clearPair(valueText.of(l.uncheckedElement(r7, sequenceValues, q, last)))
	l.JumpIf(last, native.Greater, imm(size), again)
	l.Place(trimmed)

	l.Move(lengthOf(header), imm(size))
	l.Move(sequenceOwned.of(q), imm(owned))
	l.Move(sequenceInContainer.of(q), imm(0))
	l.Move(sequenceHasNulls.of(q), imm(0))
	l.Move(r5, header)
	return r5
}

// assign mirrors [Machine.assign]. It uses r4 to r7.
func (l *lowering) assign(place, ref native.Mem) {
	const old, q = r4, r5
	drop, dropped, counted, done := l.Label(), l.Label(), l.Label(), l.Label()
	l.willStorePointers()
	l.Move(q, pointerIn(ref))
	l.JumpIf(place, native.NotEqual, sequenceType, dropped)
	l.Move(old, pointerIn(place))
	l.JumpIf(old, native.Equal, q, done)
	l.JumpIf(sequenceRefs.of(old), native.NotEqual, imm(1), drop)
	l.JumpIf(lengthOf(machineSpare.of(theMachine)), native.GreaterOrEqual, imm(maxSpare), drop)
	l.JumpIf(capacityOf(sequenceValues.of(old)), native.Greater, imm(maxSpareCapacity), drop)
	l.Move(l.push(machineSpare, theMachine), old)
	l.Place(drop)
	l.increase(sequenceRefs.of(old), -1)

	l.Place(dropped)
	l.JumpIf(ref, native.NotEqual, sequenceType, counted)
	l.increase(sequenceRefs.of(q), 1)
	l.Place(counted)
	l.copyPair(place, ref)
	l.Place(done)
}
