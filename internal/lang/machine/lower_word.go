package machine

import (
	"math"
	"math/bits"
	"time"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/native"
)

// The operations that are one instruction of machine code.
var (
	wordConds = map[bc.Op]native.Cond{
		bc.EqWord: native.Equal, bc.LtInt: native.Less, bc.LeInt: native.LessOrEqual, bc.LtTime: native.Below, bc.LeTime: native.BelowOrEqual,
		bc.JumpEqWord: native.Equal, bc.JumpLtInt: native.Less, bc.JumpLeInt: native.LessOrEqual,
	}
	realConds = map[bc.Op]native.Cond{
		bc.EqReal: native.Equal, bc.LtReal: native.Less, bc.LeReal: native.LessOrEqual,
		bc.JumpEqReal: native.Equal, bc.JumpLtReal: native.Less, bc.JumpLeReal: native.LessOrEqual,
	}
	nativeOps = map[bc.Op]native.Op{
		bc.AddInt: native.Add, bc.SubInt: native.Sub, bc.MulInt: native.Mul, bc.DivInt: native.Div, bc.ModInt: native.Rem,
		bc.AndInt: native.And, bc.OrInt: native.Or,
		bc.AddExact: native.Add, bc.SubExact: native.Sub, bc.MulExact: native.Mul,
		bc.AddReal: native.Add, bc.SubReal: native.Sub, bc.MulReal: native.Mul, bc.DivReal: native.Div,
	}
)

// A condition writes a jump that is taken if its test comes out as when.
type condition func(when bool, to native.Label)

// test lowers the conditional jumps, and the instructions that give the outcome of a test as a bool.
func (l *lowering) test(in bc.Instruction) bool {
	jumpIf := l.condition(in)
	switch {
	case jumpIf == nil:
		return false
	case in.Op.Format()[0] == bc.JumpOperand:
		jumpIf(in.When, l.entries[in.A])
	default:
		l.choose(l.bits(in.A), jumpIf, imm(1), imm(0))
	}
	return true
}

// choose sets dst to one of two words.
func (l *lowering) choose(dst native.Mem, jumpIf condition, yes, no native.Operand) {
	otherwise, done := l.Label(), l.Label()
	jumpIf(false, otherwise)
	l.Move(dst, yes)
	l.Jump(done)
	l.Place(otherwise)
	l.Move(dst, no)
	l.Place(done)
}

func (l *lowering) compare(a native.Operand, cond native.Cond, b native.Operand) condition {
	return func(when bool, to native.Label) { l.JumpIf(a, cond.Is(when), b, to) }
}

// unless makes a condition of code that jumps if a test fails.
func (l *lowering) unless(jumpIfNot func(to native.Label)) condition {
	return func(when bool, to native.Label) {
		if !when {
			jumpIfNot(to)
			return
		}
		failed := l.Label()
		jumpIfNot(failed)
		l.Jump(to)
		l.Place(failed)
	}
}

// condition returns the test that an instruction makes, or nil.
func (l *lowering) condition(in bc.Instruction) condition {
	if cond, ok := wordConds[in.Op]; ok {
		return l.compare(l.bits(in.B), cond, l.bits(in.C))
	}
	if cond, ok := realConds[in.Op]; ok {
		return func(when bool, to native.Label) { l.JumpIfReal(l.bits(in.B), cond, l.bits(in.C), when, to) }
	}
	switch in.Op {
	case bc.JumpIf:
		return l.compare(l.bits(in.B), native.NotEqual, imm(0))
	case bc.Not:
		return l.compare(l.bits(in.B), native.Equal, imm(0))
	case bc.JumpAbsent:
		return l.compare(slotKind.of(l.slot(in.B)), native.Equal, imm(bc.Null))
	case bc.IsNull:
		if s := l.slot(in.B); s.Kind >= bc.Sequence && s.Kind != bc.Any {
			return l.compare(slotRef.of(s), native.Equal, imm(0))
		}
	case bc.EqText, bc.JumpEqText:
		return l.unless(func(to native.Label) { l.jumpIfTextsDiffer(slotText.of(l.slot(in.B)), slotText.of(l.slot(in.C)), to) })
	case bc.HasEntry, bc.JumpHasEntry:
		return l.unless(func(to native.Label) { l.findEntry(in.B, in.C, to) })
	case bc.HasRow, bc.JumpHasRow:
		if l.isPaged(in.B) {
			return l.unless(func(to native.Label) { l.findRow(in.B, in.C, to) })
		}
	}
	return nil
}

func (l *lowering) arithmetic(in bc.Instruction) bool {
	const signBit = math.MinInt64
	switch op := nativeOps[in.Op]; in.Op {
	case bc.MoveWord:
		l.Move(l.bits(in.A), l.bits(in.B))
	case bc.AddInt, bc.SubInt, bc.MulInt, bc.AndInt, bc.OrInt:
		l.compute(op, in.A, l.bits(in.B), l.bits(in.C))
	case bc.DivInt, bc.ModInt:
		l.divide(op, in)
	case bc.AddExact, bc.SubExact, bc.MulExact:
		l.ComputeExact(op, r0, l.bits(in.B), l.bits(in.C), l.bail)
		l.Move(l.bits(in.A), r0)
	case bc.NegInt:
		l.compute(native.Sub, in.A, imm(0), l.bits(in.B))
	case bc.AbsInt:
		l.Compute(native.ShiftRightSigned, r1, l.bits(in.B), imm(63))
		l.Compute(native.Xor, r0, l.bits(in.B), r1)
		l.compute(native.Sub, in.A, r0, r1)
	case bc.MinInt:
		l.choose(l.bits(in.A), l.compare(l.bits(in.B), native.Less, l.bits(in.C)), l.bits(in.B), l.bits(in.C))
	case bc.MaxInt:
		l.choose(l.bits(in.A), l.compare(l.bits(in.B), native.Greater, l.bits(in.C)), l.bits(in.B), l.bits(in.C))

	case bc.AddReal, bc.SubReal, bc.MulReal, bc.DivReal:
		l.ComputeReal(op, l.bits(in.A), l.bits(in.B), l.bits(in.C))
	case bc.NegReal:
		l.compute(native.Xor, in.A, l.bits(in.B), imm(signBit))
	case bc.AbsReal:
		l.compute(native.And, in.A, l.bits(in.B), imm(^signBit))
	case bc.MinReal:
		l.choose(l.bits(in.A), l.realIsLess(l.bits(in.B), l.bits(in.C)), l.bits(in.B), l.bits(in.C))
	case bc.MaxReal:
		l.choose(l.bits(in.A), l.realIsLess(l.bits(in.C), l.bits(in.B)), l.bits(in.B), l.bits(in.C))
	case bc.IntToReal:
		l.IntToReal(l.bits(in.A), l.bits(in.B))
	case bc.TimeToReal:
		l.bailIf(l.bits(in.B), native.Less, imm(0))
		l.IntToReal(l.bits(in.A), l.bits(in.B))
	case bc.Sqrt:
		l.Sqrt(l.bits(in.A), l.bits(in.B))

	case bc.TimeDelta:
		inMillis := l.Label()
		l.Move(r0, imm(time.Millisecond))
		l.JumpIf(l.bits(in.D), native.NotEqual, imm(0), inMillis)
		l.Move(r0, imm(time.Second))
		l.Place(inMillis)
		l.Compute(native.Mul, r0, r0, l.bits(in.C))
		l.compute(native.Add, in.A, r0, l.bits(in.B))
	case bc.Dynamic:
		l.dynamic(in)
	default:
		return false
	}
	return true
}

// compute sets a slot to a op b. It uses r0.
func (l *lowering) compute(op native.Op, dst bc.Operand, a, b native.Operand) {
	l.Compute(op, r0, a, b)
	l.Move(l.bits(dst), r0)
}

// realIsLess is a < b for min and max. It bails out on a NaN and on zeros of two signs, which those have rules for.
func (l *lowering) realIsLess(a, b native.Mem) condition {
	return l.unless(func(notLess native.Label) {
		l.JumpIfReal(b, native.Less, a, true, notLess)
		l.JumpIf(a, native.Equal, b, notLess)
		l.JumpIfReal(a, native.Less, b, false, l.bail)
	})
}

// divide lowers DivInt and ModInt. It uses r0 and r1.
func (l *lowering) divide(op native.Op, in bc.Instruction) {
	divisor, isConstant := l.constant(in.C)
	if !isConstant || divisor < 2 {
		l.Compute(native.Add, r0, l.bits(in.C), imm(1))
		l.bailIf(r0, native.BelowOrEqual, imm(1)) // 0 is a fault, and -1 can trap.
		l.compute(op, in.A, l.bits(in.B), l.bits(in.C))
		return
	}
	// Multiplying by the reciprocal is several times quicker. The method is Granlund and Montgomery's.
	shift := bits.Len64(uint64(divisor-1)) - 1
	reciprocal, _ := bits.Div64(1<<shift, 0, uint64(divisor))
	dividend := l.bits(in.B)
	l.Compute(native.MulHigh, r1, imm(reciprocal+1), dividend)
	l.Compute(native.Add, r1, r1, dividend)
	l.Compute(native.ShiftRightSigned, r1, r1, imm(shift))
	l.Compute(native.ShiftRightSigned, r0, dividend, imm(63))
	l.Compute(native.Sub, r1, r1, r0)
	if op == native.Div {
		l.Move(l.bits(in.A), r1)
		return
	}
	l.Compute(native.Mul, r1, r1, imm(divisor))
	l.compute(native.Sub, in.A, dividend, r1)
}

// dynamic lowers a Dynamic instruction for two ints and for two reals.
func (l *lowering) dynamic(in bc.Instruction) {
	a, b, c, done := l.slot(in.A), l.slot(in.B), l.slot(in.C), l.Label()
	for _, kind := range []bc.Kind{bc.Int, bc.Real} {
		if b.Kind != bc.Any && b.Kind != kind || c.Kind != bc.Any && c.Kind != kind {
			continue
		}
		otherKind := l.Label()
		for _, s := range []operand{b, c} {
			if s.Kind == bc.Any {
				l.JumpIf(slotKind.of(s), native.NotEqual, imm(kind), otherKind)
			}
		}
		if l.instruction(bc.Instruction{Op: bc.Op(in.D).For(kind), A: in.A, B: in.B, C: in.C}) {
			l.setKind(a, kind)
			l.Jump(done)
		}
		l.Place(otherKind)
	}
	l.Jump(l.bail)
	l.Place(done)
}
