package syntax

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// checkMatchesParser checks that a lifted insert equals the parser's result for
// the same text. It reports whether the insert was lifted.
func checkMatchesParser(t rapid.TB, text string) bool {
	var plain PlainInsert
	if !plain.Lift(text, testOptions.Location) {
		return false
	}
	checkLiftAfter(t, plain.Head, text)
	source := diag.Source{Name: "x", Text: text}
	lifted := plain.Statement(source)
	head, headErr := lifted.Target()
	options := testOptions
	options.Dialect = Original // A plain insert has no columns in scope, so it marks no string as a possible name.
	parsed, err := ParseOne(source, options)
	if err != nil || headErr != nil {
		if err == nil || headErr == nil {
			t.Fatalf("%q: the parser says %v, but of the head it says %v", text, err, headErr)
		}
		return true
	}
	start := 0
	for i, end := range plain.Ends {
		row := ast.Row{At: ast.At{Pos: lifted.Locate(i, -1)}}
		for j, value := range plain.Values[start:end] {
			row.Values = append(row.Values, &ast.Literal{At: ast.At{Pos: lifted.Locate(i, j)}, Value: value})
		}
		head.Rows, start = append(head.Rows, row), end
	}
	if !reflect.DeepEqual(head, parsed.Tree) || lifted.Text != parsed.Text || lifted.Source != parsed.Source {
		t.Fatalf("%q:\nlifted %s\nparsed %s", text, dump(head), dump(parsed.Tree))
	}
	return true
}

// checkLiftAfter checks that the fast path agrees with Lift, on text and on small variations of it.
func checkLiftAfter(t rapid.TB, head, text string) {
	for _, text := range []string{text, text[:len(text)-1], text + "x", head, head + "x(1)", head + " (1)", head + "(1); ", "x" + head[1:] + "(1)"} {
		var short, plain PlainInsert
		if !short.LiftAfter(head, text, testOptions.Location) {
			if text == head+" (1)" && len(text) <= maxBytes {
				t.Fatalf("%q was not lifted after its head", text)
			}
		} else if !plain.Lift(text, testOptions.Location) || !reflect.DeepEqual(&short, &plain) {
			t.Fatalf("%q: after its head it is %v, and alone %v", text, short, plain)
		}
	}
}

func TestLiftingEqualsParsing(t *testing.T) {
	blank := rapid.SampledFrom([]string{"", "", " ", " ", "\n", "\r\n\t", " -- (a, 'b\n", "/* , */", "\u00a0"})
	value := rapid.OneOf(
		rapid.Map(rapid.Int64(), func(n int64) string { return fmt.Sprint(n) }),
		rapid.Map(rapid.Float64(), func(f float64) string { return fmt.Sprintf("%e", f) }),
		rapid.Map(rapid.String(), func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }),
		rapid.SampledFrom([]string{"007", "- 5", "-0.0", ".5", "5.", "0xfF", "-0x1", `"a'),(\"`, `""`, "TRUE", "false", "Null",
			"@16680edaf5b10000@", "2020/6/1:01:02:03", "-9223372036854775808", "'é'"}))
	lifted := 0
	rapid.Check(t, func(t *rapid.T) {
		words := []string{"INSERT ", "into ", rapid.SampledFrom([]string{"T ", "`a b`", "old-log ", "values ", "from "}).Draw(t, "table"),
			rapid.SampledFrom([]string{"", "(a)", "(values, `b`, in-bytes)", "(a, A)"}).Draw(t, "columns"), "Values"}
		for range rapid.IntRange(1, 3).Draw(t, "rows") {
			words = append(words, "(")
			for _, v := range rapid.SliceOfN(value, 1, 10).Draw(t, "values") {
				words = append(words, v, ",")
			}
			words = append(words[:len(words)-1], ")", ",")
		}
		words[len(words)-1] = rapid.SampledFrom([]string{"", ";", "on duplicate KEY update", " ;; "}).Draw(t, "tail")
		// Some texts are corrupted. Those must be rejected, or read as the parser reads them.
		if rapid.IntRange(0, 3).Draw(t, "damage") == 0 {
			words = slices.Insert(words, rapid.IntRange(0, len(words)).Draw(t, "at"),
				rapid.SampledFrom([]string{"-", "1", "x", "(", ")", ",", "'", "?", "e5", "+ 1", "\u00a0"}).Draw(t, "extra"))
		}
		var text strings.Builder
		for _, word := range words {
			text.WriteString(blank.Draw(t, "blank") + word)
		}
		if checkMatchesParser(t, text.String()) {
			lifted++
		}
	})
	if lifted < 30 {
		t.Errorf("only %d inserts were lifted", lifted)
	}
}

const usualInsert = `insert into Flows values (6, '192.168.1.20', 40000, "10.0.0.2", 443, 12, 15000)`

func TestLiftingAllocatesNothing(t *testing.T) {
	plain := new(PlainInsert)
	if n := testing.AllocsPerRun(100, func() { plain.Lift(usualInsert, nil) }); n != 0 || len(plain.Values) != 7 {
		t.Errorf("%v allocations for %d values", n, len(plain.Values))
	}
}

func BenchmarkInsert(b *testing.B) {
	b.Run("lifted", func(b *testing.B) {
		plain := new(PlainInsert)
		for b.Loop() {
			plain.Lift(usualInsert, nil)
		}
	})
	b.Run("parsed", func(b *testing.B) {
		for b.Loop() {
			if _, err := ParseOne(diag.Source{Text: usualInsert}, Options{}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
