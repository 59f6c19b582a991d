package machine

import (
	"math/bits"
	"unsafe"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/native"
)

// A lowering translates a program to machine code, one instruction at a time and for any processor.
//
// The code for an instruction mirrors the usual case of its code in the interpreter. It makes all its checks before it
// changes anything, and if one fails it bails out: it returns to Go with m.pc at that instruction, which the interpreter
// then executes from its start. So machine code never allocates, calls the host or words a fault.
//
// The code holds no address of a machine, and few of its constants, so programs of one shape get equal code.
type lowering struct {
	*native.Assembler
	machine *Machine
	program *bc.Program

	entries     []native.Label // for each instruction
	interpreted []bool         // for each instruction, whether its code only bails out
	cold        []func()       // writes code that seldom runs, after all the rest

	pc   int
	bail native.Label // of the instruction at pc
}

// The registers that keep their values. The others are scratch within an instruction.
const (
	theMachine = native.Arg0
	theSlots   = native.Arg1

	r0, r1, r2, r3, r4, r5, r6, r7 = native.R0, native.R1, native.R2, native.R3, native.R4, native.R5, native.R6, native.R7
)

// imm is a constant of machine code.
type imm = native.Imm

func lower(m *Machine) *lowering {
	code := m.program.Code
	l := &lowering{Assembler: native.NewAssembler(), machine: m, program: m.program, interpreted: make([]bool, len(code))}
	for range code {
		l.entries = append(l.entries, l.Label())
	}
	for pc := 0; pc < len(code) && l.Len() <= native.MaxCodeBytes; pc++ {
		l.pc = pc
		l.Place(l.entries[pc])
		l.bail = l.rarely(func() { l.returnAt(pc) })
		if !l.instruction(code[pc]) {
			l.interpreted[pc] = true
			l.returnAt(pc)
		}
	}
	for _, write := range l.cold {
		write()
	}
	return l
}

// instruction writes the code for an instruction. If there is none it writes nothing, and returns false.
func (l *lowering) instruction(in bc.Instruction) bool {
	return l.control(in) || l.test(in) || l.arithmetic(in) || l.value(in) || l.sequenceOp(in) || l.lookupOp(in)
}

func (l *lowering) returnAt(pc int) {
	l.Move(machinePC.of(theMachine), imm(pc))
	l.Return()
}

// rarely returns the label of some code that is kept out of the way. That must end with a jump.
func (l *lowering) rarely(write func()) native.Label {
	label, bail := l.Label(), l.bail
	l.cold = append(l.cold, func() {
		l.Place(label)
		l.bail = bail
		write()
	})
	return label
}

func (l *lowering) bailIf(a native.Operand, cond native.Cond, b native.Operand) {
	l.JumpIf(a, cond, b, l.bail)
}

// willStorePointers must come before an instruction stores a pointer, or overwrites one.
func (l *lowering) willStorePointers() { l.JumpIfCollecting(l.bail) }

// An operand is a slot as machine code sees it.
type operand struct {
	native.Mem
	bc.Slot
}

func (l *lowering) slot(number bc.Operand) operand {
	return operand{theSlots.At(uintptr(number) * unsafe.Sizeof(slot{})), l.program.Slots[number]}
}

func (l *lowering) bits(number bc.Operand) native.Mem { return slotBits.of(l.slot(number)) }

// constant returns the word in a slot, if that never changes.
func (l *lowering) constant(number bc.Operand) (int64, bool) {
	s := l.program.Slots[number]
	return s.Value.Int(), s.Role == bc.Constant && s.Kind.IsWord()
}

// list returns the slots of a list operand.
func (l *lowering) list(start, count bc.Operand) []bc.Operand { return l.program.Lists[start:][:count] }

// setKind records what a slot now holds, if that can vary.
func (l *lowering) setKind(dst operand, kind bc.Kind) {
	if dst.Kind == bc.Any {
		l.Move(slotKind.of(dst), imm(kind))
	}
}

// pointer loads the pointer that a slot refers to, or bails out if that is not of a type.
func (l *lowering) pointer(dst native.Reg, s operand, typ imm) {
	l.bailIf(slotRef.of(s), native.NotEqual, typ)
	l.Move(dst, pointerIn(slotRef.of(s)))
}

// element returns an element of a struct's slice, or bails out if the index is out of range.
// It takes a register for the address, which must not be the struct's.
func (l *lowering) element(r native.Reg, slice member, of location, index native.Operand) native.Mem {
	l.bailIf(lengthOf(slice.of(of)), native.BelowOrEqual, index)
	return l.uncheckedElement(r, slice, of, index)
}

func (l *lowering) uncheckedElement(r native.Reg, slice member, of location, index native.Operand) native.Mem {
	if n, ok := index.(imm); ok {
		l.Move(r, slice.of(of))
		return r.At(uintptr(n) * slice.stride)
	}
	l.scale(r, index, slice.stride)
	l.Compute(native.Add, r, r, slice.of(of))
	return r.At(0)
}

// push lengthens a struct's slice and returns the new element, or bails out if it is full. It uses r6 and r7.
func (l *lowering) push(slice member, of location) native.Mem {
	l.Move(r6, lengthOf(slice.of(of)))
	l.bailIf(r6, native.AboveOrEqual, capacityOf(slice.of(of)))
	added := l.uncheckedElement(r7, slice, of, r6)
	l.Compute(native.Add, r6, r6, imm(1))
	l.Move(lengthOf(slice.of(of)), r6)
	return added
}

func (l *lowering) scale(dst native.Reg, n native.Operand, factor uintptr) {
	if bits.OnesCount64(uint64(factor)) == 1 {
		l.Compute(native.ShiftLeft, dst, n, imm(bits.TrailingZeros64(uint64(factor))))
	} else {
		l.Compute(native.Mul, dst, n, imm(factor))
	}
}

// increase adds to a word in memory. It uses r7.
func (l *lowering) increase(word native.Mem, by imm) {
	l.Compute(native.Add, r7, word, by)
	l.Move(word, r7)
}

// copyPair copies a string or an interface.
func (l *lowering) copyPair(dst, src native.Mem) {
	l.Move(dst, src)
	l.Move(dst.At(wordBytes), src.At(wordBytes))
}

func (l *lowering) clearPair(dst native.Mem) {
	l.Move(dst, imm(0))
	l.Move(dst.At(wordBytes), imm(0))
}

func (l *lowering) control(in bc.Instruction) bool {
	switch in.Op {
	case bc.End:
		l.end()
	case bc.Jump:
		l.Jump(l.entries[in.A])
	case bc.Loop:
		l.turn()
		l.Jump(l.entries[in.A])
	case bc.LoopLtInt, bc.LoopLeInt:
		cond := native.Less
		if in.Op == bc.LoopLeInt {
			cond = native.LessOrEqual
		}
		l.JumpIf(l.bits(in.B), cond.Is(false), l.bits(in.C), l.entries[l.pc+1])
		l.turn()
		l.Jump(l.entries[in.A])
	case bc.Enter:
		subroutine := l.program.Subroutines[in.A]
		l.turn()
		l.Move(l.bits(subroutine.Caller), imm(l.pc))
		l.Jump(l.entries[subroutine.Entry])
	case bc.Leave:
		caller := l.element(r0, machineCode, theMachine, l.bits(l.program.Subroutines[in.A].Caller))
		l.Move(r0, instructionNext.of(caller))
		l.JumpTo(instructionAddress.of(r0))
	case bc.Select:
		l.Move(l.push(machineSelected, theMachine).Sized(machineSelected.stride), machineRow.of(theMachine))
	default:
		return false
	}
	return true
}

// turn counts a turn, unless the budget is due for a check or the goroutine must yield.
func (l *lowering) turn() {
	l.JumpIfPreempted(l.bail)
	l.Compute(native.Add, r0, machineTurns.of(theMachine), imm(1))
	l.bailIf(r0, native.Greater, machineTurnLimit.of(theMachine))
	l.Move(machineTurns.of(theMachine), r0)
}

func (l *lowering) end() {
	const row, turns = r0, r1
	finished := l.Label()
	l.Compute(native.Add, row, machineRow.of(theMachine), imm(1))
	l.JumpIf(row, native.GreaterOrEqual, machineStopRow.of(theMachine), finished)
	l.Move(turns, machineTurns.of(theMachine))
	l.JumpIf(turns, native.GreaterOrEqual, imm(turnsPerRun), finished)
	l.JumpIfPreempted(l.bail)

	l.Move(machineRow.of(theMachine), row)
	l.Move(r2, machineInput.of(theMachine))
	l.Move(slotBits.of(r2), row)
	l.Compute(native.Add, turns, turns, imm(turnsPerCheck))
	l.Move(machineTurnLimit.of(theMachine), turns)
	l.Move(r2, machineEntry.of(theMachine))
	l.JumpTo(instructionAddress.of(r2))

	l.Place(finished)
	l.Move(machineRow.of(theMachine), row)
	l.Move(machineRunning.of(theMachine), imm(0))
	l.Return()
}
