package machine

import (
	"math"
	"math/bits"
	"slices"

	"github.com/hwcache/hwcache/internal/data/paged"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/native"
	"github.com/hwcache/hwcache/tuple"
)

// Machine code hashes nothing. It finds a key by its code in the index's memo, and the
// interpreter deals with a key that has no code, or that the memo has yet to learn.

// lookupOp lowers the instructions that read and write the entries of maps and the rows of tables.
func (l *lowering) lookupOp(in bc.Instruction) bool {
	switch {
	case in.Op == bc.Lookup:
		return l.lookup(in)
	case in.Op == bc.Insert:
		return l.insert(in)
	case in.Op == bc.RowCell && l.isPaged(in.B):
		l.findRow(in.B, in.C, l.bail)
		l.loadValue(l.slot(in.A), l.row(imm(in.D)+1).At(uintptr(in.D)*pageCells.stride), in.Want)
		return true
	case in.Op == bc.LookupRow && l.isPaged(in.B):
		return l.lookupRow(in)
	case in.Op == bc.PutRow && l.isPaged(in.A):
		return l.overwrite(in)
	default:
		return false
	}
}

// recall mirrors the method of strindex.Index, for a memo in the struct at r0. It leaves the key's number in r1, and uses r2 and r3.
func (l *lowering) recall(memo member, key bc.Operand, absent native.Label) {
	const number = r1
	l.Compute(native.Sub, r2, lengthOf(memoAnswers.of(memo.of(r0))), imm(1))
	l.Compute(native.And, r2, r2, l.bits(key))
	answer := l.element(r2, memoAnswers, memo.of(r0), r2)
	l.bailIf(answerCode.of(answer), native.NotEqual, l.bits(key))
	l.Move(number, answerNumber.of(answer))
	l.Move(r3, answerStamp.of(answer))

	stamps, present := memoStamps.of(memo.of(r0)), l.Label()
	l.JumpIf(number, native.BelowOrEqual, imm(math.MaxInt32), present)
	l.bailIf(r3, native.NotEqual, stamps.At(memoStamps.stride).Sized(memoStamps.stride))
	l.Jump(absent)
	l.Place(present)
	l.bailIf(r3, native.NotEqual, stamps.Sized(memoStamps.stride))
}

// findEntry leaves a map in r0, and the number of a key in r1.
func (l *lowering) findEntry(from, key bc.Operand, absent native.Label) {
	l.pointer(r0, l.slot(from), dictType)
	l.recall(dictMemo, key, absent)
}

// entry returns the value that a map has for a key, or bails out unless it has one of a kind. It uses r0 to r3.
func (l *lowering) entry(from, key bc.Operand, kind bc.Kind) native.Mem {
	l.findEntry(from, key, l.bail)
	l.bailIf(dictKind.of(r0), native.NotEqual, imm(kind))
	switch {
	case kind.IsWord():
		return l.element(r1, dictWords, r0, r1)
	case kind.IsText():
		return l.element(r1, dictTexts, r0, r1)
	default:
		return l.element(r1, dictRefs, r0, r1)
	}
}

func (l *lowering) lookup(in bc.Instruction) bool {
	dst, kind := l.slot(in.A), in.Want.Kind()
	if kind == bc.Any {
		return false
	}
	switch value := l.entry(in.B, in.C, kind); {
	case kind.IsWord():
		l.Move(slotBits.of(dst), value)
	case kind.IsText():
		l.loadText(dst, value)
	default:
		l.assign(slotRef.of(dst), value)
	}
	l.setKind(dst, kind)
	return true
}

// insert mirrors the cases of [Machine.insert] that need no memory.
func (l *lowering) insert(in bc.Instruction) bool {
	switch value := l.slot(in.C); {
	case value.Kind.IsWord():
		l.Move(l.entry(in.A, in.B, value.Kind), slotBits.of(value))
	case value.Kind == bc.Sequence:
		place := l.entry(in.A, in.B, value.Kind)
		l.pointer(r2, value, sequenceType)
		l.bailIf(sequenceOwned.of(r2), native.NotEqual, lengthOf(sequenceValues.of(r2)))
		l.bailIf(machineCharged.of(theMachine), native.Greater, machineCheckAt.of(theMachine))
		l.assign(place, slotRef.of(value))
		l.Move(sequenceInContainer.of(r2), imm(1))
	default:
		return false
	}
	return true
}

func (l *lowering) isPaged(table bc.Operand) bool { return l.machine.tables[table].paged != nil }

// loadTable puts a paged.Table in r0.
func (l *lowering) loadTable(table bc.Operand) {
	l.Move(r0, associationPaged.of(l.uncheckedElement(r0, machineTables, theMachine, imm(table))))
}

// findRow leaves a table in r0, and the place of a key in r1.
func (l *lowering) findRow(table, key bc.Operand, absent native.Label) {
	l.loadTable(table)
	l.recall(tableMemo, key, absent)
	l.Move(tableLast.of(r0), r1)
}

// row mirrors [paged.Table.Row] for the table in r0 and the place in r1, and bails out if the row has too few cells.
// It leaves the page in r2, the row's index in that in r1, and the address of the cells in r3.
func (l *lowering) row(cells imm) native.Reg {
	l.bailIf(tableWidth.of(r0), native.Less, cells)
	l.Compute(native.ShiftRight, r2, r1, imm(bits.TrailingZeros(paged.PageRows)))
	l.Move(r2, l.element(r2, tablePages, r0, r2))
	l.Compute(native.And, r1, r1, imm(paged.PageRows-1))
	l.Compute(native.Mul, r3, r1, tableWidth.of(r0))
	l.element(r3, pageCells, r2, r3)
	return r3
}

func (l *lowering) lookupRow(in bc.Instruction) bool {
	t := &l.machine.tables[in.B]
	width := t.schema.Len()
	if t.nullable || width > maxSpareCapacity {
		return false
	}
	l.findRow(in.B, in.C, l.bail)
	cells := l.row(imm(width))
	values := l.newSequence(slotRef.of(l.slot(in.A)), width, 0)
	for at := uintptr(0); at < uintptr(width)*pageCells.stride; at += wordBytes {
		l.Move(values.At(at), cells.At(at))
	}
	return true
}

// overwrite mirrors [paged.Table.Overwrite], for the row that was found last.
func (l *lowering) overwrite(in bc.Instruction) bool {
	types := columnTypes(l.machine.tables[in.A].schema)
	if slices.Contains(types[1:], tuple.String) || len(types) > maxSpareCapacity {
		return false
	}
	const table, index, page, values, given = r0, r1, r2, r4, r5
	width, record := imm(len(types)), l.slot(in.C)
	l.loadTable(in.A)
	l.bailIf(tableWriteTime.of(table), native.Equal, imm(0))
	l.Move(index, tableLast.of(table))
	cells := l.row(width)
	l.bailIf(pageGeneration.of(page), native.NotEqual, tableGeneration.of(table))

	loadValues := func() {
		l.Move(values, pointerIn(slotRef.of(record)))
		l.Move(given, lengthOf(sequenceValues.of(values)))
		l.Move(values, sequenceValues.of(values))
	}
	eachGiven := func(from imm, write func(cell, value native.Mem)) {
		done := l.Label()
		for i := from; i < width; i++ {
			l.JumpIf(given, native.Equal, i, done)
			write(cells.At(uintptr(i)*pageCells.stride), values.At(uintptr(i)*pageCells.stride))
		}
		l.Place(done)
	}
	l.pointer(values, record, sequenceType)
	l.bailIf(sequenceHasNulls.of(values), native.NotEqual, imm(0))
	loadValues()
	l.bailIf(given, native.NotEqual, l.arrayElement(r6, pageGiven, page, index).Sized(pageGiven.stride))
	l.bailIf(given, native.Equal, imm(0))
	l.bailIf(given, native.Above, width)
	eachGiven(0, func(cell, value native.Mem) { l.bailIf(valueType.of(cell), native.NotEqual, valueType.of(value)) })
	if types[0] == tuple.String {
		l.jumpIfTextsDiffer(valueText.of(cells), valueText.of(values), l.bail)
		loadValues()
	} else {
		l.bailIf(valueBits.of(cells), native.NotEqual, valueBits.of(values))
	}

	eachGiven(1, func(cell, value native.Mem) { l.Move(valueBits.of(cell), valueBits.of(value)) })
	l.increase(tableWrites.of(table), 1)
	stamp := l.arrayElement(r3, pageStamps, page, index)
	l.Move(stampOrder.of(stamp), tableWrites.of(table))
	l.Move(stampTime.of(stamp), tableWriteTime.of(table))
	return true
}

// arrayElement returns an element of a struct's array. It takes a register for the address.
func (l *lowering) arrayElement(r native.Reg, array member, of, index native.Reg) native.Mem {
	l.scale(r, index, array.stride)
	l.Compute(native.Add, r, r, of)
	return r.At(array.offset)
}
