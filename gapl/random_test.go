package gapl_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/gapl/internal/codegen"
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/vmtest"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// productions is a grammar of programs that are well typed and that end. The first choice of each does not recurse.
var productions = map[string][]string{
	"int": {"i", "j", "e.i", "e.i", "1", "2", "-3", "(<int> + <int>)", "(<int> - <int>)", "(<int> * <int>)", "(<int> / <int>)",
		"(<int> % 3)", "(<int> & <int>)", "(<int> | <int>)", "-(<int>)", "abs(<int>)", "max(<int>, <int>)", "length(<string>)",
		"seqSize(<seq>)", "seqElement(<seq>, 0)", "lookup(ints, <key>, <int>)", "mapSize(seqs)", "winSize(<window>)", "old.i",
		"seqElement(lookup(scores, Identifier(1)), 2)"},
	"real": {"r", "e.r", "0.5", "(0.0 / 0.0)", "(<real> + <real>)", "(<real> * <real>)", "(<real> / <real>)", "(<real> - <real>)",
		"float(<int>)", "average(<window>)", "stdDev(<window>)", "winMax(<window>)", "min(<real>, <real>)"},
	"string": {"s", "u", "e.s", "e.s", "'a'", "''", "String(<int>)", "String(e.s)", "String(<key>, <int>)", "lower(<string>)",
		"lookup(texts, <key>, <string>)", "old.s"},
	"key": {"k", "k", "Identifier(e.s)", "Identifier(<string>)", "Identifier(<int> % 3)", "Identifier(k)", "e.s"},
	"bool": {"b", "e.b", "true", "!(<bool>)", "(<bool> && <bool>)", "(<bool> || <bool>)", "(<int> <compare> <int>)",
		"(e.i <compare> <int>)", "(<real> <compare> <real>)", "(<string> <compare> <string>)", "(<bool> <compare> <bool>)",
		"(e.t <compare> old.t)", "(<any> <compare> <any>)", "(<string> == NULL)", "(k != NULL)", "(<any> == NULL)",
		"hasEntry(ints, <key>)", "hasEntry(scores, <key>)"},
	"compare": {"==", "!=", "<", "<=", ">", ">="},
	"any":     {"seqElement(p, 0)", "seqElement(<seq>, 0)", "(<any> + <any>)", "seqElement(<seq>, seqSize(q) - 1)"},
	"seq": {"p", "q", "Sequence(<int>)", "Sequence(<int>, <string>)", "Sequence(<int>, <real>, <string>)",
		"lookup(seqs, <key>, <seq>)", "lookup(scores, <key>, <seq>)"},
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
		"if (<bool>) <block>", "if (<bool>) <block> else <block>", "if (<string>) <block>", "if (<bool>) return;",
		"for (k in seqs) <loop>", "for (q in rows) <loop>", "while (fuel < e.i) { fuel += 1; <loop> }",
		"while (fuel <= 3) { fuel += 1; <loop> }", "while (<bool> && fuel < 5) { fuel += 1; <loop> }"},
	"block": {"{ <stmt> }", "{ <stmt> <stmt> }", "{ <stmt> <stmt> <stmt> }"},
	"loop":  {"<block>", "{ <stmt> if (<bool>) break; <stmt> }", "{ if (<bool>) continue; <stmt> }"},
	"program": {`subscribe e to Mixed; associate scores with Scores;
		int i, j, fuel; real r; bool b; string s, u; identifier k; event<Mixed> old; sequence p = Sequence(1), q = Sequence(2);
		map ints = Map(int), texts = Map(string), seqs = Map(sequence), windows = Map(window);
		window w = Window(int, ROWS, 3), rows = Window(sequence, ROWS, 2);
		initialization { insert(scores, k, Sequence(1, 'one', 1, 1.0)); }
		behavior { fuel = 0; if (!(old != NULL)) old = e; <block> <block> <block> <block> <last> }`},
	"last": {";", "send(i, j, r, b, s, u, k, p, q); print(seqs); print(texts);"},
}

var nonterminal = regexp.MustCompile(`<[a-z]+>`)

func expand(random *rand.Rand, symbol string, depth int) string {
	choices := productions[symbol]
	if depth > 0 {
		choices = choices[random.IntN(len(choices)):]
	}
	return nonterminal.ReplaceAllStringFunc(choices[0], func(inner string) string {
		return expand(random, strings.Trim(inner, "<>"), depth-1)
	})
}

func TestFusedCodeEqualsPlainCode(t *testing.T) {
	const programs, events = 300, 30
	used, lines, faults := map[bytecode.Op]bool{}, 0, 0
	for seed := range uint64(programs) {
		random := rand.New(rand.NewPCG(seed, 1))
		source := diag.Source{Name: "random.gapl", Text: expand(random, "program", 7)}
		mixed, _ := vmtest.Tables().Table("Mixed")
		rows := tuple.NewBatch(mixed.Schema)
		for range events {
			err := rows.Append(vmtest.EventTime, tuple.IntValue(random.Int64N(5)), tuple.RealValue(float64(random.IntN(4))/2),
				tuple.StringValue([]string{"", "a", "B", "1", "2"}[random.IntN(5)]), tuple.BoolValue(random.IntN(2) == 0), tuple.TstampValue(tuple.Time(random.IntN(3))))
			if err != nil {
				t.Fatal(err)
			}
		}

		var transcripts [2][]string
		for i, style := range []codegen.Style{codegen.Plain, codegen.Fused} {
			program, err := gapl.CompileAs(source, vmtest.Tables(), style)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			for _, in := range bytecode.Unseal(program).Code {
				used[in.Op] = true
			}
			host := vmtest.NewHost(program)
			m := vm.New(program, host, vm.Options{})
			if err := m.Init(); err != nil {
				t.Fatal(err)
			}
			// Only the fused machine is released, and it gets its events in runs of random length.
			for row := 0; row < events; {
				if row, err = m.Run(0, rows, row, min(row+1+i*random.IntN(8), events)); err != nil {
					host.Lines, faults = append(host.Lines, fmt.Sprint(row, err)), faults+i
				}
				if style == codegen.Fused && random.IntN(2) == 0 {
					m.Release()
				}
			}
			transcripts[i] = host.Lines
		}
		if plain, fused := transcripts[0], transcripts[1]; !slices.Equal(plain, fused) {
			t.Fatalf("seed %d:\n%s\nplain:\n%s\nfused:\n%s", seed, source.Text, strings.Join(plain, "\n"), strings.Join(fused, "\n"))
		}
		lines += len(transcripts[0])
	}

	if faults == 0 || faults > programs*events/3 || lines < programs*events {
		t.Errorf("the programs made %d lines and %d faults, which tests too little", lines, faults)
	}
	for op := bytecode.JumpEqWord; op <= bytecode.RowCell; op++ {
		if !used[op] {
			t.Errorf("no program used %v", op)
		}
	}
}
