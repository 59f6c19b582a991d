package native

import (
	"encoding/binary"
	"math/bits"
)

// arm64 encodes for ARMv8.0.
type arm64 struct{ *buffer }

var arm64Numbers = [regCount]uint32{
	R0: 2, R1: 3, R2: 4, R3: 5, R4: 6, R5: 7, R6: 8, R7: 9, Arg0: 0, Arg1: 1, goroutine: 28, temp0: 10, temp1: 11, temp2: 12,
}

// zeroRegister reads as 0, and drops what is written to it.
const zeroRegister = 31

// emit writes an instruction whose fields Rd, Rn and Rm are the given numbers.
func (x arm64) emit(opcode, d, n, m uint32) {
	x.code = binary.LittleEndian.AppendUint32(x.code, opcode|m<<16|n<<5|d)
}

// number returns that of a register which holds an operand.
func (x arm64) number(o Operand, spare Reg) uint32 { return arm64Numbers[inReg(x, o, spare)] }

// The loads and stores, in their form with an unscaled offset.
const storeInt, loadInt, storeReal, loadReal = 0x38000000, 0x38400000, 0x3c000000, 0x3c400000

func (x arm64) access(opcode, register uint32, m Mem) {
	scale, base := bits.TrailingZeros8(m.size), arm64Numbers[m.base]
	opcode |= uint32(scale) << 30
	if steps := m.offset >> scale; steps<<scale == m.offset && steps >= 0 && steps < 1<<12 {
		x.emit(opcode|1<<24|uint32(steps)<<10, register, base, 0)
	} else {
		x.emit(opcode|0x206800, register, base, x.number(Imm(m.offset), temp2)) // with the offset in a register
	}
}

func (x arm64) Move(dst, src Operand) {
	if to, ok := dst.(Mem); ok {
		if src == Imm(0) {
			x.access(storeInt, zeroRegister, to)
		} else {
			x.access(storeInt, x.number(src, temp0), to)
		}
		return
	}
	d := arm64Numbers[dst.(Reg)]
	switch src := src.(type) {
	case Reg:
		if src != dst {
			x.emit(arm64Ops[Or], d, zeroRegister, arm64Numbers[src])
		}
	case Mem:
		x.access(loadInt, d, src)
	case Imm:
		x.emit(0xd2800000, d, uint32(uint16(src)), 0) // movz
		for part := uint32(1); part < 4; part++ {
			if half := uint16(src >> (16 * part)); half != 0 {
				x.emit(0xf2800000|part<<21, d, uint32(half), 0) // movk
			}
		}
	}
}

var arm64Ops = [...]uint32{
	Add: 0x8b000000, Sub: 0xcb000000, Mul: 0x9b007c00, Div: 0x9ac00c00,
	And: 0x8a000000, Or: 0xaa000000, Xor: 0xca000000, MulHigh: 0x9b407c00,
}

// setFlags makes an addition or a subtraction set the condition flags.
const setFlags = 1 << 29

// arithmetic writes an instruction of arm64Ops.
func (x arm64) arithmetic(op Op, flags, d uint32, a, b Operand) {
	n := x.number(a, temp0)
	if k, ok := b.(Imm); ok && k >= 0 && k < 1<<12 && (op == Add || op == Sub) {
		x.emit([...]uint32{Add: 0x91000000, Sub: 0xd1000000}[op]|flags|uint32(k)<<10, d, n, 0)
	} else {
		x.emit(arm64Ops[op]|flags, d, n, x.number(b, temp1))
	}
}

func (x arm64) Compute(op Op, dst Reg, a, b Operand) {
	switch d := arm64Numbers[dst]; op {
	case Rem:
		n, m, quotient := x.number(a, temp0), x.number(b, temp1), arm64Numbers[temp2]
		x.emit(arm64Ops[Div], quotient, n, m)
		x.emit(0x9b008000|n<<10, d, quotient, m) // msub
	case ShiftLeft:
		count := uint32(b.(Imm))
		x.emit(0xd3400000|(63-count)<<10, d, x.number(a, temp0), -count%64) // ubfm
	case ShiftRight:
		x.emit(0xd340fc00, d, x.number(a, temp0), uint32(b.(Imm))) // ubfm
	case ShiftRightSigned:
		x.emit(0x9340fc00, d, x.number(a, temp0), uint32(b.(Imm))) // sbfm
	default:
		x.arithmetic(op, 0, d, a, b)
	}
}

func (x arm64) ComputeExact(op Op, dst Reg, a, b Operand, overflow Label) {
	d := arm64Numbers[dst]
	if op != Mul {
		x.arithmetic(op, setFlags, d, a, b)
		x.branch(0x6, overflow) // vs
		return
	}
	// A product fits if its upper half only repeats the sign of its lower half.
	n, m, high := x.number(a, temp0), x.number(b, temp1), arm64Numbers[temp2]
	x.emit(arm64Ops[MulHigh], high, n, m)
	x.emit(arm64Ops[Mul], d, n, m)
	x.emit(arm64Ops[Sub]|setFlags|0x80fc00, zeroRegister, high, d) // cmp, with asr #63
	x.branch(arm64Conds[NotEqual], overflow)
}

// Reals pass through D0 and D1.
func (x arm64) ComputeReal(op Op, dst, a, b Mem) {
	x.access(loadReal, 0, a)
	x.access(loadReal, 1, b)
	x.emit([...]uint32{Add: 0x1e602800, Sub: 0x1e603800, Mul: 0x1e600800, Div: 0x1e601800}[op], 0, 0, 1)
	x.access(storeReal, 0, dst)
}

func (x arm64) Sqrt(dst, src Mem) {
	x.access(loadReal, 0, src)
	x.emit(0x1e61c000, 0, 0, 0) // fsqrt
	x.access(storeReal, 0, dst)
}

func (x arm64) IntToReal(dst Mem, src Operand) {
	x.emit(0x9e620000, 0, x.number(src, temp0), 0) // scvtf
	x.access(storeReal, 0, dst)
}

var arm64Conds = [...]uint32{
	Equal: 0x0, NotEqual: 0x1, Less: 0xb, GreaterOrEqual: 0xa, LessOrEqual: 0xd, Greater: 0xc,
	Below: 0x3, AboveOrEqual: 0x2, BelowOrEqual: 0x9, Above: 0x8,
}

const alwaysBranch = 0x14000000

func (x arm64) branch(code uint32, to Label) {
	x.noteJump(to)
	x.emit(0x54000000, code, 0, 0)
}

func (x arm64) Jump(to Label) {
	x.noteJump(to)
	x.emit(alwaysBranch, 0, 0, 0)
}

// aim takes the start of a jump, from which its distance counts. A conditional one reaches [MaxCodeBytes].
func (x arm64) aim(jump, target int) {
	opcode, words := binary.LittleEndian.Uint32(x.code[jump:]), uint32((target-jump)/4)
	if opcode == alwaysBranch {
		opcode |= words % (1 << 26)
	} else {
		opcode |= words % (1 << 19) << 5
	}
	binary.LittleEndian.PutUint32(x.code[jump:], opcode)
}

func (x arm64) JumpIf(a Operand, cond Cond, b Operand, to Label) {
	x.arithmetic(Sub, setFlags, zeroRegister, a, b)
	x.branch(arm64Conds[cond], to)
}

func (x arm64) JumpIfReal(a Mem, cond Cond, b Mem, outcome bool, to Label) {
	x.access(loadReal, 0, a)
	x.access(loadReal, 1, b)
	x.emit(0x1e602000, 0, 0, 1) // fcmp
	// A NaN reads as unsigned greater, so the unsigned conditions are false for it.
	unsigned := [...]Cond{Equal: Equal, Less: Below, LessOrEqual: BelowOrEqual}[cond]
	x.branch(arm64Conds[unsigned.Is(outcome)], to)
}

func (x arm64) JumpTo(address Operand) { x.emit(0xd61f0000, 0, x.number(address, temp0), 0) } // br

func (x arm64) Return() { x.emit(0xd65f03c0, 0, 0, 0) }
