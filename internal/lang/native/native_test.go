package native

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"testing"
	"unsafe"
)

func needMachineCode(t *testing.T) {
	t.Helper()
	if !Supported {
		t.Skip(Available())
	}
}

// A bench runs many small pieces of code, each on words of its own, and checks the word that each leaves.
type bench struct {
	*Assembler
	random *rand.Rand
	words  []int64
	checks []check
}

type check struct {
	what string
	at   int
	want int64
}

func newBench(t *testing.T) *bench {
	needMachineCode(t)
	return &bench{Assembler: NewAssembler(), random: rand.New(rand.NewPCG(1, 2))}
}

// word returns a new word of memory. Their offsets grow past every short encoding.
func (b *bench) word(n int64) Mem {
	b.words = append(b.words, n)
	return Arg1.At(8 * uintptr(len(b.words)-1))
}

func (b *bench) real(f float64) Mem { return b.word(int64(math.Float64bits(f))) }

// operand puts a number in a constant, in memory, in a register, or in memory that the register points to.
func (b *bench) operand(n int64, r Reg) Operand {
	switch b.random.IntN(4) {
	case 0:
		return Imm(n)
	case 1:
		return b.word(n)
	case 2:
		b.Move(r, Imm(n))
		return r
	default:
		offset := b.random.Int32N(600) - 300
		b.Compute(Add, r, Arg1, Imm(b.word(n).offset-offset))
		return Mem{r, 8, offset}
	}
}

// operands returns two operands, and a register for a result that may be either's.
func (b *bench) operands(x, y int64) (dst Reg, first, second Operand) {
	regs := b.random.Perm(int(R7) + 1)
	return Reg(regs[b.random.IntN(3)]), b.operand(x, Reg(regs[0])), b.operand(y, Reg(regs[1]))
}

func (b *bench) expect(got Operand, want int64, what ...any) {
	b.Move(b.word(^want), got)
	b.checks = append(b.checks, check{fmt.Sprintln(what...), len(b.words) - 1, want})
}

func (b *bench) expectJump(want bool, write func(to Label), what ...any) {
	taken, outcome := b.Label(), b.word(1)
	write(taken)
	b.Move(outcome, Imm(0))
	b.Place(taken)
	b.expect(outcome, map[bool]int64{true: 1}[want], what...)
}

func (b *bench) run(t *testing.T) {
	b.Return()
	code, err := Load(b.Assembler)
	if err != nil {
		t.Fatal(err)
	}
	Enter(code.Address(), nil, unsafe.Pointer(unsafe.SliceData(b.words)))
	runtime.KeepAlive(code)
	for _, c := range b.checks {
		if got := b.words[c.at]; got != c.want {
			t.Errorf("got %#x, want %#x, for %s", got, c.want, c.what)
		}
	}
}

var (
	edges = []int64{0, 1, -1, 2, 7, 127, 128, -128, -129, 4095, 4096, math.MaxInt32, math.MinInt32, 1 << 31, 1 << 32, 3037000500,
		0x0123456789abcdef, math.MaxInt64, math.MinInt64}
	reals = []float64{0, math.Copysign(0, -1), 1.5, -3, 1e308, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()}
)

func TestIntegerOperations(t *testing.T) {
	exact := map[Op]func(z, x, y *big.Int) *big.Int{
		Add: (*big.Int).Add, Sub: (*big.Int).Sub, Mul: (*big.Int).Mul, Div: (*big.Int).Quo, Rem: (*big.Int).Rem,
		And: (*big.Int).And, Or: (*big.Int).Or, Xor: (*big.Int).Xor,
		MulHigh: func(z, x, y *big.Int) *big.Int { return z.Rsh(z.Mul(x, y), 64) },
	}
	b := newBench(t)
	for _, x := range edges {
		for _, y := range edges {
			for op := range ShiftLeft {
				if (op == Div || op == Rem) && (y == 0 || y == -1) {
					continue
				}
				want := exact[op](new(big.Int), big.NewInt(x), big.NewInt(y))
				wrapped := int64(new(big.Int).And(want, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
				dst, first, second := b.operands(x, y)
				b.Compute(op, dst, first, second)
				b.expect(dst, wrapped, op, x, y, dst, first, second)
				if op <= Mul {
					dst, first, second := b.operands(x, y)
					b.expectJump(!want.IsInt64(), func(to Label) { b.ComputeExact(op, dst, first, second, to) }, "overflow", op, x, y)
					b.expect(dst, wrapped, "exact", op, x, y)
				}
			}
		}
		for _, count := range []int{0, 1, 32, 63} {
			for op, want := range map[Op]int64{ShiftLeft: x << count, ShiftRight: int64(uint64(x) >> count), ShiftRightSigned: x >> count} {
				dst, first, _ := b.operands(x, 0)
				b.Compute(op, dst, first, Imm(count))
				b.expect(dst, want, op, x, count)
			}
		}
	}
	b.run(t)
}

func TestComparisons(t *testing.T) {
	b := newBench(t)
	for _, x := range edges {
		for _, y := range edges {
			holds := map[Cond]bool{Equal: x == y, Less: x < y, LessOrEqual: x <= y, Below: uint64(x) < uint64(y), BelowOrEqual: uint64(x) <= uint64(y)}
			for cond := range Above + 1 {
				_, first, second := b.operands(x, y)
				b.expectJump(holds[cond&^1] == (cond&1 == 0), func(to Label) { b.JumpIf(first, cond, second, to) }, cond, x, y, first, second)
			}
		}
	}
	b.run(t)
}

func TestNarrowLoadsAndStores(t *testing.T) {
	b := newBench(t)
	for _, x := range edges {
		for _, size := range []uintptr{1, 2, 4} {
			mask := int64(1)<<(8*size) - 1
			b.expect(b.word(x).Sized(size), x&mask, "load", size, x)
			for r := range R7 + 1 {
				place := b.word(-1)
				b.Move(place.Sized(size), b.operand(x, r))
				b.expect(place, x|^mask, "store", size, x, r)
			}
		}
	}
	b.run(t)
}

func TestReals(t *testing.T) {
	b := newBench(t)
	expect := func(got Mem, want float64, what ...any) {
		if math.IsNaN(want) { // Its bits differ between processors.
			b.expectJump(true, func(to Label) { b.JumpIfReal(got, Equal, got, false, to) }, what...)
		} else {
			b.expect(got, int64(math.Float64bits(want)), what...)
		}
	}
	result := b.word(0)
	for _, x := range reals {
		for _, y := range reals {
			for op, want := range []float64{Add: x + y, Sub: x - y, Mul: x * y, Div: x / y} {
				b.ComputeReal(Op(op), result, b.real(x), b.real(y))
				expect(result, want, op, x, y)
			}
			for cond, holds := range map[Cond]bool{Equal: x == y, Less: x < y, LessOrEqual: x <= y} {
				for _, outcome := range []bool{false, true} {
					b.expectJump(holds == outcome, func(to Label) { b.JumpIfReal(b.real(x), cond, b.real(y), outcome, to) }, cond, x, y, outcome)
				}
			}
		}
		b.Sqrt(result, b.real(x))
		expect(result, math.Sqrt(x), "sqrt", x)
	}
	for _, n := range edges {
		b.IntToReal(result, b.operand(n, R3))
		expect(result, float64(n), "convert", n)
	}
	b.run(t)
}

// load maps code that holds some number and has at least some size.
func load(number, size int) (*Code, error) {
	a := NewAssembler()
	a.Move(R0, Imm(number))
	a.Return()
	a.code = append(a.code, make([]byte, max(size-a.Len(), 0))...)
	return Load(a)
}

func awaitAllFreed() {
	for MappedBytes() > 0 {
		runtime.GC()
		runtime.Gosched()
	}
}

func TestEqualCodeIsMappedOnce(t *testing.T) {
	needMachineCode(t)
	first, err1 := load(1, 0)
	again, err2 := load(1, 0)
	other, err3 := load(2, 0)
	if err := cmp.Or(err1, err2, err3); err != nil || first != again || first == other {
		t.Errorf("got %p, %p and %p, and the error %v", first, again, other, err)
	}
}
