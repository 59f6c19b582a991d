package syntax

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/testing/compat"
)

func parseOne(text string) (Statement, error) {
	return ParseOne(diag.Source{Name: "x", Text: text}, Options{Lift: true})
}

func TestErrorsQuoteTheirLine(t *testing.T) {
	script := "select 'é';\r\n\r\nselect 'é'; select a,\r\n\tb c d; select 2 3\r\n" + strings.Repeat("select 1;", 50) + "select 'é' ]"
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

func TestEveryKindOfLineEndReadsAlike(t *testing.T) {
	for _, path := range goldenFiles(t) {
		_, scripts := goldenCases(t, path)
		for _, script := range append(scripts, "-- one\n\nselect 1\nnonsense here\nselect 'open\nselect a,\n\tb c d\n") {
			if strings.ContainsAny(script, "\r\"") { // "..." may hold a carriage return
				continue
			}
			for _, end := range []string{"\r\n", "\r"} {
				if got, want := errorsIn(strings.ReplaceAll(script, "\n", end)), errorsIn(script); !slices.Equal(got, want) {
					t.Errorf("%q with %q:\ngot  %q\nwant %q", script, end, got, want)
				}
			}
		}
	}
}

func errorsIn(script string) (messages []string) {
	for _, err := range Parse(diag.Source{Name: "x", Text: script}, testOptions) {
		if err != nil {
			messages = append(messages, err.Error())
		}
	}
	return messages
}

func TestParseOneWantsExactlyOne(t *testing.T) {
	for text, want := range map[string]string{
		" # nothing\n;":     "x:2:2: expected a statement",
		"select 1 select 2": "x:1:10: expected one statement",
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

// This also checks that the grammar's word lists match the order of its tokens.
func TestOnlyReservedWordsCannotBeNames(t *testing.T) {
	for word, kind := range keywords() {
		text := strings.ReplaceAll("create table w (w int) insert into w (w) values (1) update w set w += w delete from w where w = 1\n"+
			"select w, w.w, 1 + w as w from w [last] as w where w > 0 group by w order by w desc", " w ", " "+word+" ")
		text = strings.NewReplacer("(w", "("+word, " w,", " "+word+",", "w.w", word+"."+word).Replace(text)
		lines := results(text)
		failed := len(lines) != 5 || slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "x:") })
		if failed != (isReserved(kind) || kind == g.CQLTIMESTAMP) { // No column may hide the row's time.
			t.Errorf("%s as a name: %q", word, lines)
		}
		if _, err := parseOne("select * from T " + word); (err == nil) == (isReserved(kind) || isClauseWord(kind)) {
			t.Errorf("%s as a bare alias: %v", word, err)
		}
	}
}

// Each list of restricted words is recorded as one fact, so a new keyword must be usable wherever an ordinary name is.
func TestReleasedWords(t *testing.T) {
	var facts []string
	for use, statement := range map[string]string{
		"a name": "select ? from ? as ?", "an alias without AS": "select 1 ?, 2 from T ?", "a function": "select ?(), ?(1, 2)",
	} {
		refused := slices.DeleteFunc(slices.Sorted(maps.Keys(keywords())), func(word string) bool {
			_, err := parseOne(strings.ReplaceAll(statement, "?", word))
			return err == nil
		})
		facts = append(facts, fmt.Sprintf("cannot be %s: %s", use, strings.Join(refused, " ")))
	}
	for word := range keywords() {
		facts = append(facts, "keyword "+word)
	}
	for _, op := range operators {
		facts = append(facts, "symbol "+op.text)
	}
	for name, typ := range types {
		facts = append(facts, fmt.Sprintf("type %s is %s", name, typ))
	}
	for name, bytes := range sizeUnits {
		facts = append(facts, fmt.Sprintf("size %q is %d", name, bytes))
	}
	for _, table := range []map[string]time.Duration{units, shortUnits} {
		for name, length := range table {
			facts = append(facts, fmt.Sprintf("unit %s is %s", name, length))
		}
	}
	compat.Hold(t, "testdata/released/words.txt", facts)
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return "select " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	list := func(n int) string { return "select 1 in (1" + strings.Repeat(",1", (n-6)/2) + ")" }
	sized := func(n int) string { return "select '" + strings.Repeat("x", n-len("select ''")) + "'" }
	columns := func(n int) string { return "select 1" + strings.Repeat(",1", n-1) }
	rows := func(n int) string { return "insert into T values (1)" + strings.Repeat(",(1)", n-1) }
	table := func(n int) string {
		var text strings.Builder
		for i := range n - 1 {
			fmt.Fprintf(&text, ", c%d int", i)
		}
		return "create table T (c int" + text.String() + ")"
	}
	for i, test := range []struct{ text, refusal string }{
		{nested(maxBrackets), ""},
		{nested(maxBrackets + 1), "x:1:108: brackets are nested 101 deep, and the limit is 100"},
		{nested(200_000), "nested 200000 deep"},
		{strings.Repeat("select (", maxBrackets) + "select 1" + strings.Repeat(")", maxBrackets), "levels deep"},
		{"select 1" + strings.Repeat(" or 1", 990), ""},
		{"select 1" + strings.Repeat(" or 1", 991), "1001 levels deep, and the limit is 1000"},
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
		{"select 1 group by 1" + strings.Repeat(",1", 999) + " order by 1" + strings.Repeat(",1", 999), ""},
		{"select 1 group by 1" + strings.Repeat(",1", 1000), "1001 keys, and the limit is 1000"},
		{"select 1 order by 1" + strings.Repeat(",1", 1000), "1001 keys, and the limit is 1000"},
		{"select 1 from T [partition by a" + strings.Repeat(",a", 1000) + " rows 1]", "1001 keys, and the limit is 1000"},
		{table(1000), ""},
		{table(1001), "1001 columns, and the limit is 1000"},
		{"select interval '9223372036854775807 ns'", ""},
		{"select interval '9223372036854775808 ns'", "over the limit of 292 years"},
		{"select timestamp '2554-07-21T23:34:33.709551615Z'", ""},
		{"select timestamp '2554-07-21T23:34:33.709551616Z'", "outside the years 1970 to 2554"},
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
			last = statement
			if err != nil {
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

func TestLinesThatNeverEndAStatementAreReadAFewTimes(t *testing.T) {
	if errs := errorsIn(strings.Repeat("with\nx\n", 2000)); len(errs) == 0 || len(errs) > 4*maxRereads {
		t.Errorf("%d errors, half of them after reading to the end", len(errs))
	}
}

func TestLookingAheadForUpdateStopsSoon(t *testing.T) {
	s := scanner{text: strings.Repeat("update-", 1000)}
	s.skipShortName()
	if s.offset > 3*maxNameBytes {
		t.Errorf("looked %d bytes ahead", s.offset)
	}
	longest := "`" + strings.Repeat("``", maxNameBytes) + "`"
	if errs := errorsIn("select 1 update " + longest + " set a = 1"); len(errs) > 0 {
		t.Error(errs)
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
		checkMatchesParser(t, script)
		lines := strings.Count(script, "\n") + strings.Count(script, "\r") + 1
		for statement, err := range Parse(diag.Source{Text: script}, testOptions) {
			if err != nil {
				if place, ok := errors.AsType[*diag.Error](err); !ok || place.Line < 1 || place.Line > lines || place.Column < 1 {
					t.Fatalf("an error with no real place: %v", err)
				}
				continue
			}
			// Named streams are stored as text, so a statement's text must parse the same way on its own.
			again, err := ParseOne(diag.Source{Text: statement.Text}, testOptions)
			if err != nil || dump(again.Tree) != dump(statement.Tree) {
				t.Fatalf("%q reads differently on its own: %v", statement.Text, err)
			}
		}
	})
}
