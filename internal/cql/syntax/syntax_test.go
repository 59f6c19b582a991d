package syntax

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/cql/ast"
	g "github.com/hwcache/hwcache/internal/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/diag"
)

func parseOne(text string) (Statement, error) {
	return ParseOne(diag.Source{Name: "x", Text: text}, Options{Lift: true})
}

func TestErrorsQuoteTheirLine(t *testing.T) {
	script := "\ufeffselect 'é';\r\n\r\nselect 'é'; select a,\r\n\tb c d; select 2 3\r\n" + strings.Repeat("select 1;", 50) + "select 'é' ]"
	var got []string
	for _, err := range Parse(diag.Source{Name: "x", Text: script}, Options{}) {
		if err != nil {
			got = append(got, err.Error())
		}
	}
	want := []string{
		"x:4:6: expected the end of the statement, found \"d\"\n  \tb c d; select 2 3\n  \t    ^",
		"x:4:18: expected the end of the statement, found \"3\"\n  \tb c d; select 2 3\n  \t" + strings.Repeat(" ", 16) + "^",
		"x:5:462: expected the end of the statement, found \"]\"\n  " + script[len(script)-82:] + "\n  " + strings.Repeat(" ", 80) + "^",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestParseOneWantsExactlyOne(t *testing.T) {
	for text, want := range map[string]string{
		" # nothing\n;":     "x:2:2: expected a statement",
		"select 1 select 2": "x:1:10: expected one statement",
		"\xff\xfes\x00":     "x:1:1: this text is in UTF-16",
	} {
		if _, err := parseOne(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestStatementFacts(t *testing.T) {
	const text = "select SUM( T.qty ), T.Name, (a), a+1 AS b, ? -- why\n || ?, CASE WHEN a IN (1) THEN 2 END, '\xff' from T [rows 1 slide 1s]"
	statement, err := parseOne("  " + text + " ;")
	if err != nil {
		t.Fatal(err)
	}
	if statement.Text != text || statement.Params != 2 || !statement.Continuous {
		t.Errorf("got %+v", statement)
	}
	names := each(statement.Tree.(*ast.Select).Body.(*ast.Core).Items, ast.Item.ResultName)
	if want := []string{"sum( T.qty )", "Name", "a", "b", "? || ?", "CASE WHEN a IN (1) THEN 2 END", "'\xff'"}; !slices.Equal(names, want) {
		t.Errorf("the columns are named %q, want %q", names, want)
	}
}

// This also holds the grammar's lists of words to the order of its tokens.
func TestOnlyReservedWordsCannotBeNames(t *testing.T) {
	for word, kind := range keywords() {
		text := strings.ReplaceAll("create table w (w int) insert into w (w) values (1) update w set w += w delete from w where w = 1\n"+
			"select w, w.w, 1 + w as w from w [last] as w where w > 0 group by w order by w desc", " w ", " "+word+" ")
		text = strings.NewReplacer("(w", "("+word, " w,", " "+word+",", "w.w", word+"."+word).Replace(text)
		lines := results(text)
		failed := len(lines) != 5 || slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "x:") })
		if failed != (isReserved(kind) || kind == g.CQLTIMESTAMP) { // no column may hide the row's time
			t.Errorf("%s as a name: %q", word, lines)
		}
		if _, err := parseOne("select * from T " + word); (err == nil) == (isReserved(kind) || isClauseWord(kind)) {
			t.Errorf("%s as a bare alias: %v", word, err)
		}
	}
	if reserved := g.CQLWITH - g.CQLAND + 1; reserved != 18 {
		t.Errorf("%d words are reserved; to reserve another breaks the scripts that use it", reserved)
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return "select " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	list := func(n int) string { return "select 1 in (1" + strings.Repeat(",1", (n-6)/2) + ")" }
	sized := func(n int) string { return "select '" + strings.Repeat("x", n-len("select ''")) + "'" }
	columns := func(n int) string { return "select 1" + strings.Repeat(",1", n-1) }
	rows := func(n int) string { return "insert into T values (1)" + strings.Repeat(",(1)", n-1) }
	for i, test := range []struct{ text, refusal string }{
		{nested(maxBrackets), ""},
		{nested(maxBrackets + 1), "x:1:108: brackets are nested 101 deep, and the limit is 100"},
		{nested(200_000), "nested 200000 deep"},
		{strings.Repeat("select (", maxBrackets) + "select 1" + strings.Repeat(")", maxBrackets), "levels deep"},
		{"select 1" + strings.Repeat(" or 1", 980), ""},
		{"select 1" + strings.Repeat(" or 1", maxDepth), "levels deep, and the limit is 1000"},
		{"select " + strings.Repeat("not ", 50_000) + "1", "levels deep"},
		{"select " + strings.Repeat("- ", 50_000) + "1", "levels deep"},
		{"select " + strings.Repeat("case ", 50_000), "levels deep"},
		{"select 1" + strings.Repeat(" union select 1", 5_000), "levels deep"},
		{list(maxTokens), ""},
		{list(maxTokens + 2), "100002 tokens, and the limit is 100000"},
		{sized(maxBytes), ""},
		{sized(maxBytes + 1), "16777217 bytes, and the limit is 16777216"},
		{columns(maxColumns), ""},
		{columns(maxColumns + 1), "1001 columns, and the limit is 1000"},
		{"select " + strings.Repeat("x", maxNameBytes), ""},
		{"select " + strings.Repeat("x", maxNameBytes+1), "256 bytes, and the limit is 255"},
		{rows(maxValues), ""},
		{rows(maxValues + 1), "at most 2097152 values"},
		{rows(50_000) + ",\n(oops)", "x:2:2: this insert has"},
	} {
		if _, err := parseOne(test.text); (err == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("%d: %.40s: got %.200v, want %q", i, test.text, err, test.refusal)
		}
	}
}

func TestLongScriptOfInsertsBypassesTheParser(t *testing.T) {
	const n = 100_000
	script := diag.Source{Text: strings.Repeat(usualInsert+"\n", n)}
	var last Statement
	allocations := testing.AllocsPerRun(1, func() {
		for statement, err := range Parse(script, Options{Lift: true}) {
			if last = statement; err != nil {
				t.Fatal(err)
			}
		}
	})
	if last.Plain == nil || last.Pos.Line != n || allocations > 2*n {
		t.Errorf("%v allocations, ending at %+v", allocations, last.Pos)
	}
}

func TestEachLineOfNonsenseIsReadOnce(t *testing.T) {
	const n = 2000
	script, errs := diag.Source{Text: strings.Repeat("these are some words\n", n)}, 0
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, err := range Parse(script, Options{}) {
		if err != nil {
			errs++
		}
	}
	runtime.ReadMemStats(&after)
	if perLine := (after.TotalAlloc - before.TotalAlloc) / n; errs != n || perLine > 64<<10 {
		t.Errorf("%d errors, and %d bytes for each", errs, perLine)
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range goldenFiles(f) {
		_, scripts := goldenCases(f, path)
		for _, script := range scripts {
			f.Add(script)
		}
	}
	f.Add(usualInsert)
	f.Fuzz(func(t *testing.T, script string) {
		checkTwins(t, script)
		lines := strings.Count(script, "\n") + 1
		for statement, err := range Parse(diag.Source{Text: script}, testOptions) {
			if err != nil {
				if place, ok := errors.AsType[*diag.Error](err); !ok || place.Line < 1 || place.Line > lines || place.Column < 1 {
					t.Fatalf("an error with no real place: %v", err)
				}
				continue
			}
			// Named streams are stored as their text, which must mean the same on its own.
			again, err := ParseOne(diag.Source{Text: statement.Text}, testOptions)
			if err != nil || dump(again.Tree) != dump(statement.Tree) {
				t.Fatalf("%q reads differently on its own: %v", statement.Text, err)
			}
		}
	})
}
