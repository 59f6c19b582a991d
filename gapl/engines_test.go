package gapl_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// holdEnginesEqual runs a program over rows of Mixed with each engine, in runs of some length. It returns what the program did.
func holdEnginesEqual(t *testing.T, text string, rows *tuple.Batch, runLength int) ([]string, error) {
	t.Helper()
	program, err := gapl.Compile("random.gapl", text, vmtest.Tables())
	if err != nil {
		return nil, err
	}
	return vmtest.HoldEnginesEqual(t, text, func() []string {
		host := vmtest.NewHost(program)
		m := vm.New(program, host, vm.Options{MaxBytes: 1 << 20})
		if err := m.Init(); err != nil {
			t.Fatal(err)
		}
		for row := 0; row < rows.Len(); {
			if row, err = m.Run(0, rows, row, min(row+runLength, rows.Len())); err != nil {
				fault := fmt.Sprint(row, err)
				if strings.Contains(fault, "bytes of memory") { // The engines' maps need not remember the same lookups.
					return append(host.Lines[:0], "out of memory")
				}
				host.Lines = append(host.Lines, fault)
			}
			if row%3 == 0 {
				m.Release()
			}
		}
		return host.Lines
	}), nil
}

func mixedRows() *tuple.Batch {
	mixed, _ := vmtest.Tables().Table("Mixed")
	return tuple.NewBatch(mixed.Schema)
}

// codedRows are enough for a map to start remembering its lookups. Most of their texts have codes.
func codedRows(random *rand.Rand) *tuple.Batch {
	rows, texts := mixedRows(), []string{"", "a", "B", "1", "2"}
	var words []uint64
	for _, text := range texts {
		words = append(words, rows.AddWord(text))
	}
	for range 300 {
		row, text := rows.Extend(1), random.IntN(len(texts))
		rows.SetInt(row, 0, random.Int64N(5))
		rows.SetBits(row, 1, math.Float64bits(float64(random.IntN(4))/2))
		rows.SetBits(row, 2, words[text])
		rows.SetBits(row, 3, random.Uint64N(2))
		rows.SetBits(row, 4, random.Uint64N(3))
		if random.IntN(8) == 0 {
			rows.SetText(row, 2, texts[text])
		}
	}
	return rows
}

// tryEngines holds the engines equal on a program of one of the two grammars, and returns how many lines it made.
func tryEngines(t *testing.T, random *rand.Rand, wellTyped bool) int {
	text := vmtest.Expand(loose, random, "program", 4)
	if wellTyped {
		text = vmtest.Expand(productions, random, "program", 6)
	}
	lines, err := holdEnginesEqual(t, text, codedRows(random), 1+random.IntN(100))
	if err != nil && wellTyped {
		t.Fatal(err)
	}
	return len(lines)
}

func TestMachineCodeEqualsTheInterpreter(t *testing.T) {
	programs, lines := 150**effort, 0
	for seed := range uint64(programs) {
		lines += tryEngines(t, rand.New(rand.NewPCG(seed, 2)), seed%3 != 0)
	}
	if lines < 100*programs {
		t.Errorf("%d programs made %d lines, which tests too little", programs, lines)
	}
}

func FuzzMachineCode(f *testing.F) {
	for seed := range 10 {
		f.Add(vmtest.Script(seed, 200), seed%2 == 0)
	}
	f.Fuzz(func(t *testing.T, script []byte, wellTyped bool) { tryEngines(t, vmtest.Choices(script), wellTyped) })
}

func TestMachineCodeAtTheEdges(t *testing.T) {
	ints := []int64{0, 1, -1, 2, 3, 7, -7, -8, 10, 641, 1 << 31, 1<<32 + 1, 1 << 62, math.MaxInt64 - 1, math.MaxInt64, math.MinInt64 + 1, math.MinInt64}
	reals := []float64{0, math.Copysign(0, -1), 1.5, -3, 1e308, 5e-324, math.Inf(1), math.Inf(-1), math.NaN()}
	// Rows come in pairs, which have every two of those numbers, and texts that differ at any one place or none.
	rows := mixedRows()
	for n := range 1200 {
		text := []byte(strings.Repeat("abcdefg", 11)[:n%75])
		for _, pick := range []int{n % len(ints), n / len(ints) % len(ints)} {
			err := rows.Append(0, tuple.IntValue(ints[pick]), tuple.RealValue(reals[pick%len(reals)]), tuple.StringValue(string(text)),
				tuple.BoolValue(n%2 == 0), tuple.TstampValue(tuple.Time(ints[pick])))
			if err != nil {
				t.Fatal(err)
			}
			if at := n / 75 * len(text) / 14; at < len(text) {
				text[at] = '!'
			}
		}
	}
	sent := []string{
		"a.i + b.i, a.i - b.i, a.i * b.i, a.i & b.i, a.i | b.i, -a.i, abs(a.i), min(a.i, b.i), max(a.i, b.i), float(a.i)",
		"a.i / b.i", "a.i % b.i",
		"a.r + b.r, a.r - b.r, a.r * b.r, a.r / b.r, -a.r, abs(a.r), min(a.r, b.r), max(a.r, b.r), sqrt(a.r)",
		"float(a.t), tstampDelta(a.t, b.i, a.b), length(a.s), !a.b",
		"x + y, x * y, x / y, -x, abs(x), max(x, y), x < y, x == y, x <= 1, x <= 1.5",
	}
	for _, field := range []string{"i", "r", "s", "t"} {
		sent = append(sent, strings.ReplaceAll("a.f == b.f, a.f != b.f, a.f < b.f, a.f <= b.f, a.f > b.f, a.f >= b.f && true", ".f", "."+field))
	}
	for _, n := range ints[:len(ints)-1] {
		if n != 0 {
			sent = append(sent, fmt.Sprintf("a.i / %[1]d, a.i %% %[1]d, (a.i * b.i) / %[1]d, (a.i * %[1]d) %% %[1]d", n))
		}
	}
	for _, values := range sent {
		values = strings.NewReplacer("x", "seqElement(Sequence(a.i, a.r), n % 4 / 2)", "y", "seqElement(Sequence(b.i, b.r), n % 6 / 3)",
			"max", "max").Replace(values)
		text := "subscribe b to Mixed; event<Mixed> a; int n; behavior { n += 1; if (n % 2 == 1) a = b; else send(0, " + values + "); }"
		if lines, err := holdEnginesEqual(t, text, rows, rows.Len()); err != nil || len(lines) != rows.Len()/2 {
			t.Errorf("%s: %d lines, and the error %v", text, len(lines), err)
		}
	}
}
