package vmtest

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/machine"
)

// OnBothEngines runs a test with every program interpreted, and then with every program compiled.
func OnBothEngines(t *testing.T, test func(*testing.T)) {
	for _, engine := range []string{machine.Interpreter, machine.Compiler} {
		t.Run(engine, func(t *testing.T) {
			t.Setenv(machine.EngineVariable, engine)
			test(t)
		})
	}
}

// HoldEnginesEqual fails unless run gives the same lines with the interpreter as with machine code, and returns them.
func HoldEnginesEqual(t *testing.T, program string, run func() []string) []string {
	t.Helper()
	t.Setenv(machine.EngineVariable, machine.Interpreter)
	want := run()
	t.Setenv(machine.EngineVariable, machine.Compiler)
	got := run()
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("%s\nfrom line %d, machine code gives %.200q\nand the interpreter %.200q",
				program, i+1, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
		}
	}
	return want
}

var nonterminal = regexp.MustCompile(`<[a-z]+>`)

// Expand returns random text for a symbol of a grammar, whose choices name others as <symbol>.
// Below some depth it takes the first choice of each, which must not recurse.
func Expand(grammar map[string][]string, random *rand.Rand, symbol string, depth int) string {
	choices := grammar[symbol]
	if depth > 0 {
		choices = choices[random.IntN(len(choices)):]
	}
	return nonterminal.ReplaceAllStringFunc(choices[0], func(inner string) string {
		return Expand(grammar, random, strings.Trim(inner, "<>"), depth-1)
	})
}
