// Package native writes, maps and enters machine code for amd64 and arm64. It knows nothing of bytecode.
//
// An [Assembler] takes a dozen kinds of instruction that both processors have, and amd64.go and arm64.go
// encode them. [Load] makes the result executable, and [Enter] runs it.
//
// # Living with Go's runtime
//
// The code runs on its goroutine's stack, but uses none of it, calls nothing, and leaves alone the registers that
// hold the goroutine and the frame. So to the runtime it is a leaf function at an unknown address: a
// profiling signal counts it as external code, and a signal to preempt it is ignored. That leaves two duties to the code.
//
//   - Every loop must return to Go when [Assembler.JumpIfPreempted] says so, or a collection would wait for it.
//   - It may store a pointer only if [Assembler.JumpIfCollecting] does not jump. Compiled Go tests the same flag to
//     skip its write barrier. The flag changes only while the world is stopped, and so never while the code runs.
//
// An Assembler belongs to one goroutine. Everything else is safe for concurrent use.
package native

import (
	"runtime"
	"unsafe"
)

// An Operand is a [Reg], an [Imm] or a [Mem].
type Operand interface{ operand() }

// A Reg is a register of 64 bits.
type Reg uint8

// The registers. Arg0 and Arg1 start with the arguments of [Enter].
const (
	R0 Reg = iota
	R1
	R2
	R3
	R4
	R5
	R6
	R7
	Arg0
	Arg1

	goroutine
	temp0 // These three are the encoders' own.
	temp1
	temp2
	regCount
)

// An Imm is a constant.
type Imm int64

// A Mem is an unsigned integer in memory, of 1, 2, 4 or 8 bytes.
type Mem struct {
	base   Reg
	size   uint8
	offset int32
}

func (Reg) operand() {}
func (Imm) operand() {}
func (Mem) operand() {}

// At returns the 8 bytes at an offset from the address in r.
func (r Reg) At(offset uintptr) Mem { return Mem{r, 8, int32(offset)} }

// At returns the 8 bytes at an offset from m.
func (m Mem) At(offset uintptr) Mem { return Mem{m.base, 8, m.offset + int32(offset)} }

// Sized returns the integer of some bytes that starts where m does.
func (m Mem) Sized(bytes uintptr) Mem { return Mem{m.base, uint8(bytes), m.offset} }

// An Op is an operation on two integers, or for the first four on two reals.
type Op uint8

// The operations. Integers wrap, and a shift takes an [Imm].
const (
	Add Op = iota
	Sub
	Mul
	Div // signed; the divisor must be neither 0 nor -1
	Rem // likewise
	And
	Or
	Xor
	MulHigh // the upper half of a signed product
	ShiftLeft
	ShiftRight
	ShiftRightSigned
)

// A Cond is a comparison.
type Cond uint8

// The comparisons. Each is next to its opposite.
const (
	Equal Cond = iota
	NotEqual
	Less
	GreaterOrEqual
	LessOrEqual
	Greater
	Below // this and the rest are unsigned
	AboveOrEqual
	BelowOrEqual
	Above
)

// Is returns the comparison that holds when the outcome of c is the given one.
func (c Cond) Is(outcome bool) Cond {
	if outcome {
		return c
	}
	return c ^ 1
}

// A Label is a place in the code.
type Label int32

// An encoder writes the instructions of one processor. Reals stay in memory between instructions.
type encoder interface {
	// Move copies src to a register or to memory.
	Move(dst, src Operand)
	// Compute sets dst to a op b.
	Compute(op Op, dst Reg, a, b Operand)
	// ComputeExact is Compute for Add, Sub or Mul, and jumps if the result has wrapped.
	ComputeExact(op Op, dst Reg, a, b Operand, overflow Label)
	// ComputeReal sets dst to a op b.
	ComputeReal(op Op, dst, a, b Mem)
	// Sqrt sets dst to the square root of a real.
	Sqrt(dst, src Mem)
	// IntToReal sets dst to the real that is nearest to a signed integer.
	IntToReal(dst Mem, src Operand)

	// Jump goes to a label.
	Jump(to Label)
	// JumpIf jumps if a comparison of a with b holds.
	JumpIf(a Operand, cond Cond, b Operand, to Label)
	// JumpIfReal jumps if Equal, Less or LessOrEqual comes out as outcome. With a NaN all three are false.
	JumpIfReal(a Mem, cond Cond, b Mem, outcome bool, to Label)
	// JumpTo goes to an address.
	JumpTo(address Operand)
	// Return ends [Enter].
	Return()

	// aim completes the jump that was noted at an offset in the code.
	aim(jump, target int)
}

// An Assembler collects machine code for this processor.
type Assembler struct {
	encoder
	*buffer
}

// A buffer is the code so far, and what is needed to complete its jumps.
type buffer struct {
	code   []byte
	labels []int // the offset of each, or -1
	jumps  []jump
}

type jump struct {
	at int
	to Label
}

func (b *buffer) noteJump(to Label) { b.jumps = append(b.jumps, jump{len(b.code), to}) }

// NewAssembler returns an empty assembler. Use it only if [Available] returns nil.
func NewAssembler() *Assembler {
	b := new(buffer)
	if runtime.GOARCH == "arm64" {
		return &Assembler{arm64{b}, b}
	}
	return &Assembler{amd64{b}, b}
}

// Label returns a new target for jumps.
func (b *buffer) Label() Label {
	b.labels = append(b.labels, -1)
	return Label(len(b.labels) - 1)
}

// Place puts a label at the next instruction.
func (b *buffer) Place(label Label) { b.labels[label] = len(b.code) }

// Offset returns where a label is, from the start of the code.
func (b *buffer) Offset(label Label) uintptr { return uintptr(b.labels[label]) }

// Len returns the bytes of code so far.
func (b *buffer) Len() int { return len(b.code) }

// finish completes the jumps, and returns the code.
func (a *Assembler) finish() []byte {
	for _, j := range a.jumps {
		if a.labels[j.to] < 0 {
			panic("native: a jump goes to a label that was never placed")
		}
		a.aim(j.at, a.labels[j.to])
	}
	return a.code
}

// stackGuardOffset is where a goroutine keeps the limit that every Go function compares its stack
// with. The runtime makes that negative to ask the goroutine to yield.
const stackGuardOffset = 16

// JumpIfPreempted jumps if the runtime wants the goroutine to yield, which its next call of a Go function will do.
func (a *Assembler) JumpIfPreempted(to Label) {
	a.JumpIf(goroutine.At(stackGuardOffset), Less, Imm(0), to)
}

// writeBarrier is the runtime's flag, which it has promised to keep: see go.dev/issue/67401.
//
//go:linkname writeBarrier runtime.writeBarrier
var writeBarrier struct {
	enabled bool
	_       [3]byte
	_       uint64
}

// JumpIfCollecting jumps if the garbage collector is marking, when only Go may store a pointer.
func (a *Assembler) JumpIfCollecting(to Label) {
	a.Move(temp0, Imm(uintptr(unsafe.Pointer(&writeBarrier.enabled))))
	a.JumpIf(temp0.At(0).Sized(1), NotEqual, Imm(0), to)
}
