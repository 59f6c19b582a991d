package machine

import (
	"math"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/native"
	"github.com/hwcache/hwcache/tuple"
)

// value lowers the moves, and the instructions on text, events and the frame.
func (l *lowering) value(in bc.Instruction) bool {
	switch in.Op {
	case bc.MoveText:
		l.willStorePointers()
		l.moveText(l.slot(in.A), l.slot(in.B))
	case bc.Move:
		return l.move(l.slot(in.A), l.slot(in.B), in.Want)
	case bc.Length:
		l.Move(l.bits(in.A), lengthOf(slotText.of(l.slot(in.B))))
	case bc.Load:
		l.loadValue(l.slot(in.A), l.element(r0, machineFrame, theMachine, imm(in.B)), bc.Anything)
	case bc.EventTime:
		l.Move(l.bits(in.A), l.cell(in.B, imm(0)))
	case bc.Field:
		l.Move(l.bits(in.A), l.cell(in.B, 1+imm(in.C)))
	case bc.FieldText:
		l.loadCellText(l.slot(in.A), l.cell(in.B, 1+imm(in.C)))
	case bc.FieldAny:
		l.fieldAny(in)
	default:
		return false
	}
	return true
}

func (l *lowering) moveText(dst, src operand) {
	l.Move(slotBits.of(dst), slotBits.of(src))
	l.copyPair(slotText.of(dst), slotText.of(src))
}

func (l *lowering) move(dst, src operand, want bc.KindSet) bool {
	switch {
	case src.Kind == bc.Any:
		l.Move(r0, slotKind.of(src))
		l.bailIf(r0, native.AboveOrEqual, imm(bc.String))
		l.bailIfUnwanted(r0, want|bc.String.Set())
		l.Move(slotBits.of(dst), slotBits.of(src))
		l.Move(slotKind.of(dst), r0)
		return true
	case !want.Has(src.Kind) || src.Kind == bc.Event:
		return false
	case src.Kind.IsText():
		l.willStorePointers()
		l.moveText(dst, src)
	case src.Kind >= bc.Sequence:
		l.assign(slotRef.of(dst), slotRef.of(src))
		l.Move(machineRefusals.of(theMachine), imm(0))
	default:
		l.Move(slotBits.of(dst), slotBits.of(src))
	}
	l.setKind(dst, src.Kind)
	return true
}

// bailIfUnwanted checks the type of a basic value.
func (l *lowering) bailIfUnwanted(typ native.Reg, want bc.KindSet) {
	for kind := bc.Null; kind <= bc.String; kind++ {
		if !want.Has(kind) {
			l.bailIf(typ, native.Equal, imm(kind))
		}
	}
}

// loadValue is [slot.set] for a tuple.Value in memory, and bails out if its kind is not wanted. It uses r7.
func (l *lowering) loadValue(dst operand, v native.Mem, want bc.KindSet) {
	if kind := want.Kind(); kind != bc.Any {
		l.bailIf(valueType.of(v), native.NotEqual, imm(kind))
		if kind == bc.String {
			l.loadText(dst, valueText.of(v))
		} else {
			l.Move(slotBits.of(dst), valueBits.of(v))
		}
		l.setKind(dst, kind)
		return
	}
	loaded := l.Label()
	l.Move(r7, valueType.of(v))
	l.bailIfUnwanted(r7, want)
	l.JumpIf(r7, native.Equal, imm(bc.String), l.rarely(func() {
		l.loadText(dst, valueText.of(v))
		l.Jump(loaded)
	}))
	l.Move(slotBits.of(dst), valueBits.of(v))
	l.Place(loaded)
	l.Move(slotKind.of(dst), r7)
}

// loadText is [slot.setText].
func (l *lowering) loadText(dst operand, text native.Mem) {
	l.willStorePointers()
	l.copyPair(slotText.of(dst), text)
	l.Move(slotBits.of(dst), imm(1))
}

// storeValue is [slot.value], for a slot that holds a basic value. The caller must be free to store pointers.
func (l *lowering) storeValue(v native.Mem, src operand) {
	if src.Kind.IsText() {
		l.copyPair(valueText.of(v), slotText.of(src))
		l.Move(valueBits.of(v), imm(0))
		l.Move(valueType.of(v), imm(tuple.String))
		return
	}
	l.clearPair(valueText.of(v))
	l.Move(valueBits.of(v), slotBits.of(src))
	if src.Kind == bc.Any { // The caller has made sure that it is a word.
		l.Move(valueType.of(v), slotKind.of(src))
	} else {
		l.Move(valueType.of(v), imm(src.Kind))
	}
}

// cell returns a word of an event's row. It leaves the batch in r0, and uses r1.
func (l *lowering) cell(event bc.Operand, word native.Operand) native.Mem {
	l.pointer(r0, l.slot(event), batchType)
	l.Compute(native.Mul, r1, l.bits(event), batchStride.of(r0))
	l.Compute(native.Add, r1, r1, word)
	return l.element(r1, batchCells, r0, r1)
}

// loadCellText is [slot.setCell], for the batch in r0. It uses r2 to r4.
func (l *lowering) loadCellText(dst operand, cell native.Mem) {
	const offset, length, scratch = r2, r3, r4
	const wordShift = 4 // A word starts at a multiple of 16 bytes, and the quotient is its number.
	l.willStorePointers()
	l.Compute(native.And, offset, cell.At(4).Sized(4), imm(math.MaxInt32))
	l.Move(length, cell.Sized(4))
	l.Compute(native.Add, scratch, offset, length)
	l.bailIf(scratch, native.Above, lengthOf(batchText.of(r0)))

	coded, placed := l.Label(), l.Label()
	l.Move(scratch, imm(1))
	l.JumpIf(cell, native.GreaterOrEqual, imm(0), coded)
	l.Compute(native.ShiftRight, scratch, offset, imm(wordShift))
	l.Compute(native.Add, scratch, scratch, batchCodeBase.of(r0))
	l.Place(coded)
	l.Move(slotBits.of(dst), scratch)

	// An empty string at the very end would point into the next object.
	l.JumpIf(length, native.Equal, imm(0), l.rarely(func() {
		l.Move(offset, imm(0))
		l.Jump(placed)
	}))
	l.Compute(native.Add, offset, offset, batchText.of(r0))
	l.Place(placed)
	l.Move(slotText.of(dst), offset)
	l.Move(lengthOf(slotText.of(dst)), length)
}

// fieldAny mirrors [tuple.Batch.Value].
func (l *lowering) fieldAny(in bc.Instruction) {
	const typ = r5
	dst, number := l.slot(in.A), imm(in.C)
	present, done := l.Label(), l.Label()
	l.pointer(r0, l.slot(in.B), batchType)
	l.Move(r1, batchSchema.of(r0))
	column := l.element(r2, schemaColumns, r1, number)
	l.Move(typ, columnType.of(column))
	l.JumpIf(columnNullable.of(column), native.Equal, imm(0), present)

	l.Compute(native.Add, r2, batchWidth.of(r0), 1+number/64)
	l.Compute(native.And, r2, l.cell(in.B, r2), imm(1)<<(number%64))
	l.JumpIf(r2, native.Equal, imm(0), present)
	l.Move(slotBits.of(dst), imm(0))
	l.Move(typ, imm(bc.Null))
	l.Jump(done)

	l.Place(present)
	cell := l.cell(in.B, 1+number)
	text := l.Label()
	l.JumpIf(typ, native.Equal, imm(bc.String), text)
	l.Move(slotBits.of(dst), cell)
	l.Jump(done)
	l.Place(text)
	l.loadCellText(dst, cell)
	l.Place(done)
	l.Move(slotKind.of(dst), typ)
}

// maxComparedBytes is the length above which Go compares strings more quickly.
const maxComparedBytes = 64

// jumpIfTextsDiffer compares two strings in memory. It uses r4 to r7, and only r4 of those may point to a or b.
func (l *lowering) jumpIfTextsDiffer(a, b native.Mem, differ native.Label) {
	const p, q, length, scratch = r4, r5, r6, r7
	same := l.Label()
	l.Move(length, lengthOf(a))
	l.JumpIf(length, native.NotEqual, lengthOf(b), differ)
	l.Move(q, b)
	l.Move(p, a)
	l.JumpIf(p, native.Equal, q, same)
	l.bailIf(length, native.Above, imm(maxComparedBytes))
	// The largest step that fits goes from the start, and the last one steps back to end with the text.
	for _, step := range []imm{8, 4, 1} {
		shorter, again := l.Label(), l.Label()
		l.JumpIf(length, native.Below, step, shorter)
		l.Place(again)
		l.JumpIf(p.At(0).Sized(uintptr(step)), native.NotEqual, q.At(0).Sized(uintptr(step)), differ)
		l.Compute(native.Sub, length, length, step)
		l.Compute(native.Add, p, p, step)
		l.Compute(native.Add, q, q, step)
		l.JumpIf(length, native.Above, step, again)
		l.Compute(native.Sub, scratch, length, step)
		l.Compute(native.Add, p, p, scratch)
		l.Compute(native.Add, q, q, scratch)
		l.JumpIf(p.At(0).Sized(uintptr(step)), native.NotEqual, q.At(0).Sized(uintptr(step)), differ)
		l.Jump(same)
		l.Place(shorter)
	}
	l.Place(same)
}
