package gapl_test

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

func mustCompile(t *testing.T, source string) *gapl.Program {
	t.Helper()
	program, err := gapl.Compile("x.gapl", source, vmtest.Tables())
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestErrorText(t *testing.T) {
	for source, want := range map[string]string{
		"subscribe e to Nums;\r\nbehavior {\r\n\tsend('é', e.nn);\r\n}\r\n": "x.gapl:3:14: Nums has no column nn; did you mean n?\n" +
			"  \tsend('é', e.nn);\n  \t            ^",
		"subscribe e to Nums;\nbehavior { send('a); }":            "x.gapl:2:17: this ' is never closed\n  behavior { send('a); }\n                  ^",
		"# one\rsubscribe e to Nums; // two\rbehavior { f(); }\r": "x.gapl:3:12: there is no function f\n  behavior { f(); }\n             ^",
		"": `x.gapl:1:1: expected "subscribe", found end of text`,
	} {
		if _, err := gapl.Compile("x.gapl", source, vmtest.Tables()); err == nil || err.Error() != want {
			t.Errorf("got:\n%v\nwant:\n%s", err, want)
		}
	}
}

func TestCheckStopsAfter100Mistakes(t *testing.T) {
	for _, line := range []string{"send(e.wrong);\n", "send(1 2);\n"} {
		for lines, want := range map[int]int{99: 99, 5000: 101} {
			source := "subscribe e to Nums; behavior {\n" + strings.Repeat(line, lines) + "}"
			mistakes := gapl.Check("x.gapl", source, vmtest.Tables())
			if stopped := strings.Contains(mistakes[len(mistakes)-1].Message, "stopped after 100 errors"); len(mistakes) != want || stopped != (want > 100) {
				t.Errorf("%d times %q: %d mistakes, the last being %v", lines, line, len(mistakes), mistakes[len(mistakes)-1])
			}
		}
	}
}

func TestStringsKeepAnyBytes(t *testing.T) {
	program := mustCompile(t, "subscribe e to Nums; initialization { send('\xff\x00', lower('A\xfe')); } behavior {}")
	host := vmtest.NewHost(program)
	if err := vm.New(program, host, vm.Options{}).Init(); err != nil || host.Lines[0] != `"\xff\x00" "a\xfe"` {
		t.Errorf("got %s, %v", host.Lines, err)
	}
}

func TestLimits(t *testing.T) {
	behavior := func(body string) string { return "subscribe e to Nums; behavior {" + body + "}" }
	for _, test := range []struct {
		name    string
		program func(n int) string
		most    int
		want    string
	}{
		{"bytes", func(n int) string { return behavior(strings.Repeat(" ", n-len(behavior("")))) }, 4 << 20, "4194305 bytes, and the limit is 4194304"},
		{"tokens", func(n int) string { return behavior(strings.Repeat(";", n)) }, 249_992, "token 250001, and the limit is 250000"},
		{"brackets", func(n int) string { return behavior(strings.Repeat("(", n) + "1" + strings.Repeat(")", n) + ";") }, 996, "the limit is 1000"},
		{"chain", func(n int) string { return behavior("1" + strings.Repeat("+1", n) + ";") }, 996, "the limit is 1000"},
		{"signs", func(n int) string { return behavior(strings.Repeat("!", n) + "true;") }, 996, "the limit is 1000"},
		{"else if", func(n int) string { return behavior(strings.Repeat("if (true) ; else ", n) + ";") }, 997, "the limit is 1000"},
		{"blocks", func(n int) string { return behavior(strings.Repeat("{", n) + strings.Repeat("}", n)) }, 499, "the limit is 1000"},
		{"fields", func(n int) string {
			var fields strings.Builder
			for i := range n {
				fmt.Fprintf(&fields, "int f%d;", i)
			}
			return "subscribe e to Nums; record R {" + fields.String() + "} behavior {}"
		}, 1000, "1001 fields, and the limit is 1000"},
		{"pattern", func(n int) string { return behavior("matches('', '" + strings.Repeat("a", n) + "');") }, 16 << 10, "16385 bytes, and the limit is 16384"},
	} {
		t.Run(test.name, func(t *testing.T) {
			mustCompile(t, test.program(test.most))
			if got := gapl.Check("x.gapl", test.program(test.most+1), vmtest.Tables()); len(got) != 1 || !strings.Contains(got[0].Message, test.want) {
				t.Errorf("over the limit: %.200v, want %q", got, test.want)
			}
		})
	}
}

func TestNestingCostsLinearWork(t *testing.T) {
	for _, shape := range [][4]string{
		{"if (true) if (true) ; else ", "1;", "", ")"}, // full LL prediction never got to the end of this
		{"if (true) ", ";", " else ;", "]"},
		{"if (true) ", ";", " else ;", ""},
		{"{ 1; 1; 1; 1; 1; 1; 1; 1; ", "", "}", ""},
		{"abs(1 + ", "1", ")", ";"},
		{"for (in in Sequence()) ", ";", "", ""},
		{"R{a: ", "1", "}.a", ";"},
	} {
		cost := func(n int) uint64 {
			source := "subscribe e to Nums; behavior {" + strings.Repeat(shape[0], n) + shape[1] + strings.Repeat(shape[2], n) + shape[3] + "}"
			return vmtest.Allocated(func() { _, _ = gapl.Compile("x.gapl", source, vmtest.Tables()) })
		}
		cost(3) // ANTLR learns the shape
		if small, large := cost(50), cost(400); large > 12*small {
			t.Errorf("%q: %d bytes for 50 levels, and %d for 400", shape, small, large)
		}
	}
}

// ANTLR keeps what it learns from looking ahead. A grammar that had to look to the end of a statement would learn from each new one.
func TestParserKeepsNothingOfAProgram(t *testing.T) {
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, statement := range []string{"return -?;", "return ?;", "row<Nums> r = ?;", "f(?).n = ?;", "x = ?;", "for (x in in - ?) ;", "x = R{n: ?}.n;"} {
		compile := func(depth int) {
			nested := strings.Repeat("(1 + f(", depth) + "1" + strings.Repeat("))", depth)
			gapl.Check("x.gapl", "subscribe e to Nums; function f() {"+strings.ReplaceAll(statement, "?", nested)+"} behavior {}", vmtest.Tables())
		}
		compile(3)
		before := liveHeap()
		compile(150)
		if grown := liveHeap() - before; grown > 100<<10 {
			t.Errorf("%s: %d bytes stayed", statement, grown)
		}
	}
}

func TestSpreadingWideEventsIsOnlyCounted(t *testing.T) {
	wide := tuple.NewSchema(slices.Repeat([]tuple.Column{{Name: "n", Type: tuple.Int}}, 1000)...)
	source := "subscribe e to Wide; behavior { publish('Wide'" + strings.Repeat(", e", 2000) + "); }"
	var err error
	bytes := vmtest.Allocated(func() { _, err = gapl.Compile("x.gapl", source, vmtest.Catalog{{Name: "Wide", Schema: wide}}) })
	if !strings.Contains(fmt.Sprint(err), "the number of values is 2000000") || bytes > 32<<20 {
		t.Errorf("allocated %d bytes, and got %.100v", bytes, err)
	}
}

func TestGuard(t *testing.T) {
	address, port := &bytecode.Guard{Column: 3, Value: tuple.StringValue("a")}, &bytecode.Guard{Column: 4, Value: tuple.IntValue(53)}
	for body, want := range map[string]*bytecode.Guard{
		"if (f.daddr == 'a') send(f);":                     address,
		"{ if ('a' == f.daddr && n / n > 0) send(f); }":    address,
		"if (f.nbytes > 9 && f.dport == 53) send(f);":      port,
		"if (f.daddr == me) send(f);":                      address,
		"if (f.dport != 53 || n > 0) return; send(f);":     port,
		"if (f.daddr == 'a') { int local = bump(); }":      address,
		"if (bump() > 0 && f.daddr == 'a') send(f);":       nil,
		"if (f.daddr == moved) bump();":                    nil,
		"if (f.daddr == me) me = 'b';":                     nil,
		"if (f.daddr == 'a') send(f); n += 1;":             nil,
		"if (f.daddr == 'a') send(f); else n += 1;":        nil,
		"if (f.daddr == 'a' || n > 0) send(f);":            nil,
		"if (f.daddr != 'a') send(f);":                     nil,
		"if (f.daddr == 'a') return; send(f);":             nil,
		"if (f.dport != 53 && n > 0) return; send(f);":     nil,
		"if (1 / n > 0 && f.daddr == 'a') send(f);":        nil,
		"if (f.daddr == f.saddr) send(f);":                 nil,
		"if (f.daddr == 'a') f = NULL;":                    nil,
		"if (!(f.daddr == 'a' && f.dport == 53)) send(f);": nil,
	} {
		got := bytecode.Unseal(mustCompile(t, "subscribe f to Flows; int n; string me = 'a', moved = 'a'; function int bump() { moved = 'b'; return 1; } behavior {"+body+"}")).Guard
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
	for _, source := range []string{
		"subscribe e to Sparse; behavior { if (e.i == 0) send(e); }",
		"subscribe e to Nums; subscribe t to Timer; behavior { if (e.n == 0) send(e); }",
	} {
		if got := bytecode.Unseal(mustCompile(t, source)).Guard; got != nil {
			t.Errorf("%s: got %v", source, got)
		}
	}
}

func TestProgramTellsItsHostWhatItTouches(t *testing.T) {
	p := bytecode.Unseal(mustCompile(t, `subscribe t to timer; associate a with allowances; associate b with BWUsage;
		behavior { remove(b, 'k'); publish('Nums', 1); publish('nums', 2); publish('Later', 1); }`))
	got := fmt.Sprint(p.Topics[0].Name, p.Topics[0].Schema, p.Tables[0].Name, p.Tables[0].Written, p.Tables[1].Written, p.Publishes, p.PublishesAnywhere)
	if want := "Timer()Allowancesfalse true [Nums Later] false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !bytecode.Unseal(mustCompile(t, "subscribe e to Nums; behavior { publish(currentTopic(), 1); }")).PublishesAnywhere {
		t.Error("a computed target was missed")
	}
}

func TestConcurrentCompiles(t *testing.T) {
	chunks := readChunks(t)
	var group sync.WaitGroup
	var results [4]string
	for i := range results {
		group.Go(func() {
			for _, c := range chunks {
				if program, err := gapl.Compile(c.name, c.source, vmtest.Tables()); err != nil {
					results[i] += err.Error()
				} else {
					results[i] += program.Listing()
				}
			}
		})
	}
	group.Wait()
	for _, result := range results[1:] {
		if result != results[0] {
			t.Fatal("the same programs compiled differently")
		}
	}
}

// FuzzCompile requires any text to compile, or to be refused with a place in it.
func FuzzCompile(f *testing.F) {
	for _, c := range readChunks(f) {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		program, err := gapl.Compile("x.gapl", source, vmtest.Tables())
		if err == nil {
			program.Listing()
		} else if e, ok := errors.AsType[*gapl.SourceError](err); !ok || e.Line < 1 || e.Line > 1+strings.Count(source, "\n")+strings.Count(source, "\r") || e.Column < 1 {
			t.Fatalf("an error with no place: %v", err)
		}
	})
}

// FuzzRun requires any program that compiles to run, or to fault. Anything else is a bug of ours.
func FuzzRun(f *testing.F) {
	for _, c := range readChunks(f) {
		f.Add(c.source, int64(1), "a")
	}
	f.Fuzz(func(t *testing.T, source string, number int64, text string) {
		program, err := gapl.Compile("x.gapl", source, vmtest.Tables())
		if err != nil {
			return
		}
		allow := func(err error) {
			if _, ok := errors.AsType[*vm.Fault](err); err != nil && !ok {
				t.Fatalf("not a fault: %v", err)
			}
		}
		m := vm.New(program, vmtest.NewHost(program), vm.Options{MaxBytes: 1 << 16})
		allow(m.Init())
		for range 2 {
			for i, topic := range program.Topics() {
				rows := tuple.NewBatch(topic.Schema)
				row := rows.Extend(1)
				for column := range topic.Schema.Len() {
					switch typ := topic.Schema.Column(column).Type; typ {
					case tuple.String:
						rows.SetText(row, column, text)
					case tuple.Bool:
						rows.SetInt(row, column, number&1)
					default:
						rows.SetInt(row, column, number)
					}
				}
				_, err := m.Run(i, rows, 0, 1)
				allow(err)
				m.Release()
			}
		}
	})
}
