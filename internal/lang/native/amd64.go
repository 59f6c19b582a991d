package native

import "encoding/binary"

// amd64 encodes for x86-64, with nothing newer than SSE2.
type amd64 struct{ *buffer }

// Multiplying and dividing use RAX and RDX, so those are temporaries. RSP and RBP stay as Go has them.
const rax, rcx, rdx = temp0, temp1, temp2

var amd64Numbers = [regCount]byte{
	R0: 7, R1: 8, R2: 9, R3: 10, R4: 11, R5: 12, R6: 13, R7: 15, Arg0: 3, Arg1: 6, goroutine: 14, rax: 0, rcx: 1, rdx: 2,
}

// The prefixes that select an operand's size, or an instruction on reals.
const (
	noPrefix     = 0
	prefix64     = 0x48
	prefix16     = 0x66
	prefixScalar = 0xf2
)

// emit writes an instruction whose ModRM byte names rm, a register or memory, and field, a register's number or more of the opcode.
func (x amd64) emit(prefix byte, opcode uint16, field byte, rm Operand) {
	m, inMemory := rm.(Mem)
	if !inMemory {
		m.base = rm.(Reg)
	}
	base := amd64Numbers[m.base]
	rex := 0x40 | field>>3<<2 | base>>3
	if prefix == prefix64 {
		rex |= prefix64
	} else if prefix != noPrefix {
		x.bytes(prefix)
	}
	x.bytes(rex)
	if opcode > 0xff {
		x.bytes(byte(opcode >> 8))
	}
	modRM := field&7<<3 | base&7
	if !inMemory {
		x.bytes(byte(opcode), 0xc0|modRM)
		return
	}
	mode, offsetBytes := byte(0x80), uint8(4)
	if m.offset == int32(int8(m.offset)) {
		mode, offsetBytes = 0x40, 1
	}
	x.bytes(byte(opcode), mode|modRM)
	if base&7 == 4 { // R12 can be named only by a SIB byte.
		x.bytes(0x24)
	}
	x.immediate(Imm(m.offset), offsetBytes)
}

func (x amd64) bytes(code ...byte) { x.code = append(x.code, code...) }

func (x amd64) immediate(n Imm, size uint8) {
	x.code = binary.LittleEndian.AppendUint64(x.code, uint64(n))[:len(x.code)+int(size)]
}

// smallImm returns an operand as a constant, if it is one that an instruction can hold.
func smallImm(o Operand) (Imm, bool) {
	n, ok := o.(Imm)
	return n, ok && n == Imm(int32(n))
}

// inReg returns a register that holds an operand, which is spare unless the operand is a register.
func inReg(e encoder, o Operand, spare Reg) Reg {
	if r, ok := o.(Reg); ok {
		return r
	}
	e.Move(spare, o)
	return spare
}

// regOrWord is like inReg, but leaves a word of 8 bytes in memory.
func (x amd64) regOrWord(o Operand, spare Reg) Operand {
	if m, ok := o.(Mem); ok && m.size == 8 {
		return m
	}
	return inReg(x, o, spare)
}

func (x amd64) Move(dst, src Operand) {
	if to, ok := dst.(Mem); ok {
		x.store(to, src)
		return
	}
	number := amd64Numbers[dst.(Reg)]
	switch src := src.(type) {
	case Reg:
		if src != dst {
			x.emit(prefix64, 0x8b, number, src) // mov
		}
	case Mem:
		prefix := [...]byte{8: prefix64}[src.size]
		x.emit(prefix, [...]uint16{1: 0x0fb6, 2: 0x0fb7, 4: 0x8b, 8: 0x8b}[src.size], number, src) // movzx or mov
	case Imm:
		if src == Imm(uint32(src)) {
			x.bytes(0x40|number>>3, 0xb8|number&7) // mov, which clears the upper half
			x.immediate(src, 4)
		} else {
			x.bytes(prefix64|number>>3, 0xb8|number&7)
			x.immediate(src, 8)
		}
	}
}

func (x amd64) store(to Mem, src Operand) {
	prefix, wide := [...]byte{2: prefix16, 8: prefix64}[to.size], uint16(min(to.size-1, 1))
	if n, ok := smallImm(src); ok {
		x.emit(prefix, 0xc6|wide, 0, to)
		x.immediate(n, min(to.size, 4))
	} else {
		x.emit(prefix, 0x88|wide, amd64Numbers[inReg(x, src, rax)], to)
	}
}

// amd64Fields has the part of the opcode that tells apart the operations of one group.
var amd64Fields = [...]byte{Add: 0, Or: 1, And: 4, Sub: 5, Xor: 6, ShiftLeft: 4, ShiftRight: 5, ShiftRightSigned: 7}

const compareField = 7

// arithmetic writes add, or, and, sub, xor or cmp.
func (x amd64) arithmetic(field byte, dst Reg, src Operand) {
	if n, ok := smallImm(src); ok {
		x.emit(prefix64, 0x81, field, dst)
		x.immediate(n, 4)
	} else {
		x.emit(prefix64, uint16(field)<<3|3, amd64Numbers[dst], x.regOrWord(src, rcx))
	}
}

func (x amd64) Compute(op Op, dst Reg, a, b Operand) {
	result := dst
	if m, ok := b.(Mem); a != dst && (b == dst || ok && m.base == dst) || op == Div || op == Rem || op == MulHigh {
		result = rax
	}
	if n, ok := smallImm(b); ok && op == Mul {
		x.emit(prefix64, 0x69, amd64Numbers[dst], x.regOrWord(a, rax)) // imul
		x.immediate(n, 4)
		return
	}
	x.Move(result, a)
	switch op {
	case Mul:
		x.emit(prefix64, 0x0faf, amd64Numbers[result], x.regOrWord(b, rcx)) // imul
	case MulHigh:
		x.emit(prefix64, 0xf7, 5, x.regOrWord(b, rcx)) // imul
		result = rdx
	case Div, Rem:
		x.bytes(prefix64, 0x99)                        // cqo
		x.emit(prefix64, 0xf7, 7, x.regOrWord(b, rcx)) // idiv
		if op == Rem {
			result = rdx
		}
	case ShiftLeft, ShiftRight, ShiftRightSigned:
		x.emit(prefix64, 0xc1, amd64Fields[op], result)
		x.immediate(b.(Imm), 1)
	default:
		x.arithmetic(amd64Fields[op], result, b)
	}
	x.Move(dst, result)
}

func (x amd64) ComputeExact(op Op, dst Reg, a, b Operand, overflow Label) {
	x.Compute(op, dst, a, b)
	x.branch(ifOverflow, overflow)
}

// Reals pass through XMM0.
func (x amd64) loadReal(src Mem)  { x.emit(prefixScalar, 0x0f10, 0, src) }
func (x amd64) storeReal(dst Mem) { x.emit(prefixScalar, 0x0f11, 0, dst) }

func (x amd64) ComputeReal(op Op, dst, a, b Mem) {
	x.loadReal(a)
	x.emit(prefixScalar, [...]uint16{Add: 0x0f58, Sub: 0x0f5c, Mul: 0x0f59, Div: 0x0f5e}[op], 0, b)
	x.storeReal(dst)
}

func (x amd64) Sqrt(dst, src Mem) {
	x.loadReal(src)
	x.bytes(prefixScalar, 0x0f, 0x51, 0xc0) // sqrtsd
	x.storeReal(dst)
}

func (x amd64) IntToReal(dst Mem, src Operand) {
	x.Move(rax, src)
	x.bytes(0x0f, 0x57, 0xc0)                         // xorps, so that the next waits for no earlier value
	x.bytes(prefixScalar, prefix64, 0x0f, 0x2a, 0xc0) // cvtsi2sd
	x.storeReal(dst)
}

// The condition codes. A comparison of reals sets the parity flag if one is a NaN.
const ifOverflow, ifParity = 0x0, 0xa

var amd64Conds = [...]byte{
	Equal: 0x4, NotEqual: 0x5, Less: 0xc, GreaterOrEqual: 0xd, LessOrEqual: 0xe, Greater: 0xf,
	Below: 0x2, AboveOrEqual: 0x3, BelowOrEqual: 0x6, Above: 0x7,
}

func (x amd64) branch(code byte, to Label) {
	x.bytes(0x0f, 0x80|code, 0, 0, 0, 0)
	x.noteJump(to)
}

func (x amd64) Jump(to Label) {
	x.bytes(0xe9, 0, 0, 0, 0)
	x.noteJump(to)
}

// aim takes the end of a jump, from which its distance counts.
func (x amd64) aim(jump, target int) {
	binary.LittleEndian.PutUint32(x.code[jump-4:], uint32(target-jump))
}

func (x amd64) JumpIf(a Operand, cond Cond, b Operand, to Label) {
	if n, ok := b.(Imm); ok && n == Imm(int8(n)) {
		x.emit(prefix64, 0x83, compareField, x.regOrWord(a, rax))
		x.immediate(n, 1)
	} else {
		x.arithmetic(compareField, inReg(x, a, rax), b)
	}
	x.branch(amd64Conds[cond], to)
}

func (x amd64) JumpIfReal(a Mem, cond Cond, b Mem, outcome bool, to Label) {
	// A NaN reads as both below and equal, so b is tested for being above a.
	x.loadReal(b)
	x.emit(prefix16, 0x0f2e, 0, a) // ucomisd
	switch {
	case cond == Less:
		x.branch(amd64Conds[Above.Is(outcome)], to)
	case cond == LessOrEqual:
		x.branch(amd64Conds[AboveOrEqual.Is(outcome)], to)
	case outcome:
		unordered := x.Label()
		x.branch(ifParity, unordered)
		x.branch(amd64Conds[Equal], to)
		x.Place(unordered)
	default:
		x.branch(ifParity, to)
		x.branch(amd64Conds[NotEqual], to)
	}
}

func (x amd64) JumpTo(address Operand) { x.emit(noPrefix, 0xff, 4, x.regOrWord(address, rax)) }

func (x amd64) Return() { x.bytes(0xc3) }
