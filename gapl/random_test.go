package gapl_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/gapl/internal/codegen"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// productions is a grammar of programs that are well typed and that end. The first choice of each does not recurse.
var productions = map[string][]string{
	"int": {"i", "j", "e.i", "e.i", "1", "2", "-3", "(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(<int> / <int>)",
		"(<int> % 3)", "(<int> & <int>)", "(<int> | <int>)", "-(<int>)", "abs(<int>)", "max(<int>, <int>)", "length(<string>)",
		"seqSize(<seq>)", "seqElement(<seq>, 0)", "lookup(ints, <key>, <int>)", "mapSize(seqs)", "winSize(<window>)", "old.i",
		"seqElement(lookup(scores, Identifier(1)), 2)", "sum(<int>, <int>)", "disturb(<int>)", "<pair>.n", "lookup(scores, '1').score"},
	"real": {"r", "e.r", "0.5", "(0.0 / 0.0)", "(<real> + <real>)", "(<real> * <real>)", "(<real> / <real>)", "(<real> - <real>)",
		"float(<int>)", "average(<window>)", "stdDev(<window>)", "winMax(<window>)", "min(<real>, <real>)",
		"(<int> + <real>)", "half(<int>)", "half(<any> / 2)", "winMin(<window>)", "winSum(<window>)"},
	"string": {"s", "u", "e.s", "e.s", "'a'", "''", "String(<int>)", "String(e.s)", "String(<key>, <int>)", "lower(<string>)",
		"lookup(texts, <key>, <string>)", "old.s", "<pair>.text", "textOf(e)", "textOf(old)", "substr(<string>, 1)"},
	"key": {"k", "k", "Identifier(e.s)", "Identifier(<string>)", "Identifier(<int> % 3)", "Identifier(k)", "e.s"},
	"bool": {"b", "e.b", "true", "!(<bool>)", "(<bool> && <bool>)", "(<bool> || <bool>)", "(<int> <compare> <int>)",
		"(e.i <compare> <int>)", "(<real> <compare> <real>)", "(<string> <compare> <string>)", "(<bool> <compare> <bool>)",
		"(e.t <compare> old.t)", "(<any> <compare> <any>)", "(<string> == NULL)", "(k != NULL)", "(<any> == NULL)",
		"hasEntry(ints, <key>)", "hasEntry(scores, <key>)", "(<pair> == <pair>)", "(<any> <compare> <int>)", "(<int> <compare> <real>)"},
	"pair":    {"pair", "Pair{n: <int>}", "Pair{text: <string>, n: <int>}", "lookup(pairs, <key>, <pair>)", "same(<pair>)", "copy(<pair>)"},
	"compare": {"==", "!=", "<", "<=", ">", ">="},
	"any":     {"seqElement(p, 0)", "seqElement(<seq>, 0)", "(<any> + <any>)", "seqElement(<seq>, seqSize(q) - 1)"},
	"seq": {"p", "q", "Sequence(<int>)", "Sequence(<int>, <string>)", "Sequence(<int>, <real>, <string>)",
		"lookup(seqs, <key>, <seq>)", "lookup(scores, <key>, <seq>)", "grown(<seq>, <int>)"},
	"new":    {"Sequence(i)", "Sequence(<int>, <string>)", "lookup(seqs, <key>, <seq>)", "lookup(scores, <key>, <seq>)"},
	"window": {"w", "lookup(windows, <key>, w)"},
	"stmt": {"send(i, s, p, q);", "i = <int>;", "j += <int>;", "r = <real>;", "b = <bool>;", "s = <string>;", "u = <string>;", "s = NULL;",
		"k = Identifier(<key>);", "p = <new>;", "q = <new>;", "old = e;", "send(<int>, <real>, <bool>, <string>, <seq>, <any>);",
		"append(<seq>, <string>);", "append(<window>, <int>);", "append(rows, Sequence(<int>, <string>));", "send(rows);",
		"if (winSize(rows) > 0) p = winElement(rows, 0);", "insert(ints, <key>, <int>);", "insert(texts, <key>, <string>);",
		"insert(seqs, <key>, <seq>);", "insert(seqs, <key>, <seq>);", "insert(windows, <key>, Window(int, ROWS, 2));",
		"remove(ints, <key>);", "remove(seqs, <key>);", "remove(scores, <key>);", "frequent(ints, <key>, 3);",
		"insert(scores, <key>, Sequence(<int> % 3, <string>, <int>, <real>));", "publish('Mixed', e.i, e.r, e.s, e.b, e.t);",
		"if (hasEntry(ints, k)) { <stmt> send(lookup(ints, k)); }", "if (hasEntry(seqs, k)) q = lookup(seqs, k);",
		"if (hasEntry(scores, k)) { <stmt> send(seqElement(lookup(scores, k), 1), lookup(scores, k)); }",
		"pair = <pair>;", "pair.n += <int>;", "pair.text = <string>;", "same(<pair>).text = <string>;", "insert(pairs, <key>, <pair>);",
		"lookup(pairs, <key>, <pair>).text = <string>;", "lookup(scores, '1', row<Scores>{id: 1}).score += <int>;", "send(i, disturb(<int>), i, s, p, <pair>);",
		"{ int i = <int>; string s; sequence p = <seq>; <stmt> <stmt> send(i, s, p); }", "{ Pair pair = <pair>; <stmt> send(pair); }",
		"for (key, pair in pairs) <loop>", "for (row<Scores> score in scores) { send(score); <loop> }", "q = reverse(<seq>);",
		"if (<bool>) <block>", "if (<bool>) <block> else <block>", "if (<string>) <block>", "if (<bool>) return;",
		"for (k in seqs) <loop>", "for (q in rows) <loop>", "while (fuel < e.i) { fuel += 1; <loop> }",
		"while (fuel <= 3) { fuel += 1; <loop> }", "while (<bool> && fuel < 5) { fuel += 1; <loop> }"},
	"block": {"{ <stmt> }", "{ <stmt> <stmt> }", "{ <stmt> <stmt> <stmt> }"},
	"loop":  {"<block>", "{ <stmt> if (<bool>) break; <stmt> }", "{ if (<bool>) continue; <stmt> }"},
	"program": {`subscribe e to Mixed; associate scores with Scores;
		int i, j, fuel; real r; bool b; string s, u; identifier k; event<Mixed> old; sequence p = Sequence(1), q = Sequence(2);
		map ints = Map(int), texts = Map(string), seqs = Map(sequence), windows = Map(window);
		window w = Window(int, ROWS, 3), rows = Window(sequence, ROWS, 2);
		record Pair { int n; string text; } Pair pair = Pair{}; map pairs = Map(Pair);
		function int sum(int a, int b) { a += b; return a; }
		function real half(real x) { return x / 2; }
		function string textOf(event<Mixed> m) { if (m.i > 2) return m.s; return String(m.s, e.s); }
		function Pair same(Pair p) { return p; }
		function sequence grown(sequence from, int n) { sequence more = Sequence(n); append(more, seqSize(from)); return more; }
		function int disturb(int n) { i += n; s = String(n); p = Sequence(n); k = Identifier(n % 3); pair = Pair{n: n}; return sum(i, 1); }
		function act(int j, string u) { <block> <block> }
		initialization { insert(scores, k, Sequence(1, 'one', 1, 1.0)); }
		behavior { fuel = 0; if (!(old != NULL)) old = e; <block> <block> act(<int>, <string>); <block> <last> }`},
	"last": {";", "send(i, j, r, b, s, u, k, p, q); print(seqs, texts, pairs, pair);"},
}

// loose is a grammar that gives any builtin arguments of about the right kinds, some of which are known
// only when the program runs. The compiler refuses many of its programs, and most of the rest fault.
var loose = map[string][]string{
	"value": {"i", "e.i", "e.r", "e.s", "e.b", "e.t", "s", "x", "next(it)", "lookup(<map>, <key>)", "lookup(<map>, <key>, <value>)",
		"winElement(<window>, <int>)", "seqElement(<seq>, <int>)", "lookup(m, k)", "lookup(m, k)"},
	"int": {"0", "1", "i", "e.i", "<any>", "-(<int>)", "floor(<real>)", "(<int> / <int>)", "winSize(<window>)", "mapSize(<map>)",
		"IP4Mask(<int>)", "tstampDiff(<time>, <time>)", "dayInWeek(<time>)", "yearIn(<time>)", "length(<string>)"},
	"real": {"e.r", "<any>", "power(<real>, <real>)", "sqrt(<real>)", "float(<time>)", "stdDev(<window>)", "average(<window>)", "winMax(<window>)"},
	"time": {"e.t", "<any>", "tstampDelta(<time>, <int>, <bool>)", "periodStart(<time>, 'month', <int>, '')", "periodEnd(<time>, 'week', <int>, 'UTC')",
		"Timestamp(String(<int>, '/1/', <int>, ':0:0:0'))"},
	"string": {"e.s", "s", "<any>", "currentTopic()", "String(<value>, <any>)", "lower(<string>)"},
	"bool": {"e.b", "hasNext(it)", "hasEntry(<map>, <key>)", "<any>", "(<any> < <any>)", "(<any> == NULL)", "matches(<string>, <string>)",
		"contains(<string>, <string>)", "inNetwork(String('10.0.0.', <int>), String('10.0.0.0/', <int>))", "(<bool> || <bool>)"},
	"key":    {"k", "k", "e.s", "Identifier(<any>)"},
	"any":    {"lookup(m, k)", "x", "next(it)", "seqElement(<seq>, 0)", "winElement(<window>, 0)", "lookup(<map>, <key>, <any>)", "max(<any>, <any>)", "-(<any>)"},
	"map":    {"m", "m", "n"},
	"window": {"w", "v", "lookup(m, k)", "lookup(n, <key>, <window>)", "Window(<element>, <unit>, <int>)"},
	"seq": {"q", "lookup(m, k)", "next(it)", "winElement(<window>, 0)", "Sequence(<any>, <value>)", "lsqrf(<window>)", "mapMax(scores, 3)",
		"pair", "sort(<window>)", "sort(<seq>)", "sort(<map>)", "sortByValue(<map>)", "split(<string>, <string>)"},
	"thing":   {"<value>", "<seq>", "<window>", "<any>"},
	"element": {"int", "real", "string", "tstamp", "bool", "sequence"},
	"unit":    {"ROWS", "SECS"},
	"stmt": {"print(<thing>);", "m = Map(<element>);", "m = Map(window);", "n = Map(window);", "w = Window(<element>, <unit>, <int>);", "v = lookup(<map>, <key>);",
		"q = Sequence(<value>, <any>);", "q = lookup(<map>, <key>);", "insert(<map>, <key>, <thing>);", "insert(m, k, <thing>);", "remove(<map>, <key>);",
		"append(<window>, <thing>);", "append(<window>, <thing>, <time>);", "append(<seq>, <any>);", "append(lookup(m, k), <any>);", "frequent(m, <key>, <int>);",
		"it = Iterator(<window>);", "it = Iterator(<map>);", "it = Iterator(scores);", "destroy(q);", "destroy(w);", "destroy(it);", "i = <int>;", "s = <string>;",
		"k = Identifier(<any>);", "send(<thing>);", "send(<real>, <seq>, <any>, old);", "old = currentEvent();", "publish('Mixed', old);", "publish(<string>, <seq>);",
		"insert(scores, k, Sequence(<int>, <string>, <any>, <real>));", "if (<bool>) <stmt> else <stmt>", "for (x in <window>) <stmt>", "for (q in <window>) <stmt>",
		"for (x in lookup(m, k)) <stmt>", "for (x in it) <stmt>",
		"pair = <seq>;", "pair.n += <any>;", "insert(pairs, k, <seq>);", "put(pairs, <seq>);", "put(m, <seq>);", "send(lookup(pairs, k).text);",
		"lookup(pairs, <key>, <seq>).text = <any>;", "for (key, x in <map>) <stmt>", "{ real r = <any>; send(r); }", "send(sortByValue(pairs, 'n'));"},
	"program": {`subscribe e to Mixed; associate scores with Scores;
		int i; string s; identifier k; event old; sequence q = Sequence(1); map m = Map(int), n = Map(window);
		window w = Window(int, ROWS, 2), v = Window(sequence, SECS, 1); iterator it = Iterator(w);
		record Pair { int n; string text; } Pair pair; map pairs = Map(Pair);
		function put(map into, sequence value) { insert(into, k, value); }
		initialization {
			insert(m, k, 1); insert(n, k, w); append(w, 1); append(v, q, tstampNow());
			if (false) { m = Map(real); m = Map(string); m = Map(bool); m = Map(tstamp); m = Map(sequence); m = Map(window); it = Iterator(v); }
		}
		behavior { for (x in Sequence(e.i, e.s)) {
			if (e.i == 0) { <stmt> <stmt> } else if (e.i == 1) { <stmt> <stmt> } else if (e.i == 2) <stmt> else if (e.i == 3) <stmt> else send(q, i, s);
		} }`},
}

const eventsPerTrial = 30

// A trial counts what random programs have done.
type trial struct {
	used          map[bytecode.Op]bool
	lines, faults int
}

// run holds a program's plain code and its fused code to the same output and faults. Its error is the compiler's.
func (tr *trial) run(t *testing.T, random *rand.Rand, text string) error {
	mixed, _ := vmtest.Tables().Table("Mixed")
	rows := tuple.NewBatch(mixed.Schema)
	for range eventsPerTrial {
		err := rows.Append(vmtest.EventTime, tuple.IntValue(random.Int64N(5)), tuple.RealValue(float64(random.IntN(4))/2),
			tuple.StringValue([]string{"", "a", "B", "1", "2"}[random.IntN(5)]), tuple.BoolValue(random.IntN(2) == 0), tuple.TstampValue(tuple.Time(random.IntN(3))))
		if err != nil {
			t.Fatal(err)
		}
	}

	var transcripts [2][]string
	for i, style := range []codegen.Style{codegen.Plain, codegen.Fused} {
		program, err := gapl.CompileAs(diag.Source{Name: "random.gapl", Text: text}, vmtest.Tables(), style)
		if err != nil {
			return err
		}
		for _, in := range bytecode.Unseal(program).Code {
			tr.used[in.Op] = true
		}
		host := vmtest.NewHost(program)
		m := vm.New(program, host, vm.Options{})
		if err := m.Init(); err != nil {
			t.Fatal(err)
		}
		// Only the fused machine is released, and it gets its events in runs of random length.
		for row := 0; row < rows.Len(); {
			if row, err = m.Run(0, rows, row, min(row+1+i*random.IntN(8), rows.Len())); err != nil {
				host.Lines, tr.faults = append(host.Lines, fmt.Sprint(row, err)), tr.faults+i
			}
			if style == codegen.Fused && random.IntN(2) == 0 {
				m.Release()
			}
		}
		transcripts[i] = host.Lines
	}
	// The two hold different garbage, so they need not run out of memory at one place.
	plain, fused := strings.Join(transcripts[0], "\n"), strings.Join(transcripts[1], "\n")
	if plain != fused && !strings.Contains(plain+fused, "and the limit is") {
		t.Fatalf("%s\nplain:\n%s\nfused:\n%s", text, plain, fused)
	}
	tr.lines += len(transcripts[0])
	return nil
}

func TestFusedCodeEqualsPlainCode(t *testing.T) {
	const programs = 300
	tr := trial{used: map[bytecode.Op]bool{}}
	for seed := range uint64(programs) {
		random := rand.New(rand.NewPCG(seed, 1))
		if err := tr.run(t, random, vmtest.Expand(productions, random, "program", 7)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if tr.faults == 0 || tr.faults > programs*eventsPerTrial*2/5 || tr.lines < programs*eventsPerTrial {
		t.Errorf("the programs made %d lines and %d faults, which tests too little", tr.lines, tr.faults)
	}
	for op := bytecode.JumpEqWord; op <= bytecode.RowCell; op++ {
		if !tr.used[op] {
			t.Errorf("no program used %v", op)
		}
	}
}

var effort = flag.Int("effort", 1, "multiply the number of random programs")

func TestKindsKnownOnlyAtRunTimeAreChecked(t *testing.T) {
	programs, compiled := 100**effort, 0
	tr := trial{used: map[bytecode.Op]bool{}}
	for seed := range uint64(programs) {
		random := rand.New(rand.NewPCG(seed, 1))
		if tr.run(t, random, vmtest.Expand(loose, random, "program", 4)) == nil {
			compiled++
		}
	}
	if compiled < programs/4 || tr.faults == 0 || !tr.used[bytecode.Dynamic] {
		t.Errorf("%d of %d programs compiled, with %d faults, which tests too little", compiled, programs, tr.faults)
	}
}

// FuzzGenerated lets the fuzzer choose among the productions of the two grammars.
func FuzzGenerated(f *testing.F) {
	for seed := range 10 {
		f.Add(vmtest.Script(seed, 200), seed%2 == 0)
	}
	f.Fuzz(func(t *testing.T, script []byte, wellTyped bool) {
		tr, random := trial{used: map[bytecode.Op]bool{}}, vmtest.Choices(script)
		if !wellTyped {
			_ = tr.run(t, random, vmtest.Expand(loose, random, "program", 5)) // it may be refused
		} else if err := tr.run(t, random, vmtest.Expand(productions, random, "program", 7)); err != nil {
			t.Fatal(err)
		}
	})
}
