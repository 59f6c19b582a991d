package cql_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// A jsonGenerator makes documents and paths from few enough names that they often meet.
type jsonGenerator struct{ *rand.Rand }

func (g jsonGenerator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g jsonGenerator) number() string {
	return g.oneOf("0", "-0", "7", "9", "10", "-12", "9007199254740993", "9007199254740992", "-9223372036854775808",
		"26.5", "26.50", "-0.25", "1e2", "1.5E-3", "1e30", "-1e999")
}

func (g jsonGenerator) document(depth int) string {
	var parts []string
	blank := g.oneOf("", "", " ", "\n\t")
	switch kind := g.IntN(6); {
	case depth > 0 && kind < 3:
		for range g.IntN(5) {
			parts = append(parts, g.oneOf(`"a"`, `"a"`, `"b"`, `"\u0062"`, `"a.b"`, `"é x"`, `"0"`, `"A"`)+blank+":"+g.document(depth-1))
		}
		return blank + "{" + strings.Join(parts, ","+blank) + "}"
	case depth > 0 && kind < 5:
		for range g.IntN(4) {
			parts = append(parts, g.document(depth-1))
		}
		return "[" + strings.Join(parts, ",") + blank + "]" + blank
	default:
		return g.oneOf(g.number(), g.number(), "true", "false", "null", `""`, `"it's"`, `" x  y "`, `"\"\\\n\/"`, `"\u00e9\ud83d\ude00"`, `"é<"`)
	}
}

func (g jsonGenerator) path() string {
	path := "$"
	for range g.IntN(3) {
		path += g.oneOf(".a", ".a", ".b", `."a.b"`, `."é x"`, ".é x", ".0", "[0]", "[1]", "[#-1]", "[#-2]", "[#]")
	}
	return "'" + path + "'"
}

func (g jsonGenerator) operand() string {
	return g.oneOf(g.path(), g.path(), "'a'", "'b'", "'a.b'", "'é x'", "'0'", "'[1]'", "0", "1", "-1", "-3")
}

func (g jsonGenerator) extraction() string {
	return g.oneOf(
		"json_extract(d, "+g.path()+")", "json_extract(d, "+g.path()+", "+g.path()+")",
		"d ->> "+g.operand(), "d -> "+g.operand(), "d -> "+g.operand()+" ->> "+g.operand())
}

// documents returns a world and a SQLite database that both have a table J of some documents.
func documents(t *testing.T, count int, document func() string) (*world, *sql.DB) {
	const create = "create table J (n integer, d varchar)"
	w := newWorld(t, create)
	db, err := sql.Open("sqlite3", ":memory:")
	if err == nil {
		db.SetMaxOpenConns(1) // Each connection would get its own in-memory database.
		t.Cleanup(func() { db.Close() })
		_, err = db.Exec(create)
	}
	for n := 0; n < count && err == nil; n++ {
		text := document()
		if _, err = db.Exec("insert into J values (?, ?)", n, text); err == nil {
			err = w.rows("J").Append(w.now, tuple.IntValue(int64(n)), tuple.StringValue(text))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return w, db
}

// sameValue reports whether ours is SQLite's value, or the text of that.
func sameValue(ours, theirs tuple.Value) bool {
	converted, err := ours.Convert(theirs.Type())
	return err == nil && function.Compare(converted, theirs) == 0
}

func agreeWithSQLite(t *testing.T, w *world, db *sql.DB, query string) (found int) {
	t.Helper()
	want := askSQLite(t, db, query)
	got, err := w.run(w.mustPlan(t, query, cql.Options{}))
	if err != nil || len(got) != len(want) {
		t.Fatalf("%s: got %d rows and %v, want %d", query, len(got), err, len(want))
	}
	for i := range want {
		if !slices.EqualFunc(got[i], want[i], sameValue) {
			t.Fatalf("%s:\ngot  %q\nwant %q", query, got[i], want[i])
		}
		if !want[i][0].IsNull() {
			found++
		}
	}
	return found
}

func TestJSONAgreesWithSQLite(t *testing.T) {
	g, found := jsonGenerator{rand.New(rand.NewPCG(1, 2))}, 0
	w, db := documents(t, 200, func() string { return g.document(3) })
	for range 150 * *effort {
		found += agreeWithSQLite(t, w, db, fmt.Sprintf("select %s, d from J order by n", g.extraction()))
	}
	if found < 5000 {
		t.Errorf("only %d paths led anywhere", found)
	}
}

func TestValuesFromJSONSortAsInSQLite(t *testing.T) {
	g := jsonGenerator{rand.New(rand.NewPCG(3, 4))}
	value := func() string { return g.oneOf(g.number(), g.number(), g.number(), "null", "true", `"x"`, `"-"`, "[1]") }
	w, db := documents(t, 300, func() string { return "[" + value() + "," + value() + "]" })
	for _, query := range []string{
		"select n, d from J order by d ->> 0, d ->> 1 desc, n",
		"select n, d from J where d ->> 0 < d ->> 1 order by n",
		"select n, d from J where d ->> 0 = d ->> 1 order by n",
		"select min(d ->> 0), max(d ->> 1) from J group by n / 3 order by n / 3",
		"select n, max(d ->> 0) from J group by n / 5 order by 1",
	} {
		if agreeWithSQLite(t, w, db, query) == 0 {
			t.Errorf("%s has no rows", query)
		}
	}
}

func TestDamagedJSONIsRefusedAsInSQLite(t *testing.T) {
	g := jsonGenerator{rand.New(rand.NewPCG(5, 6))}
	w, db := documents(t, 1000, func() string {
		text := g.document(2)
		at := g.IntN(len(text))
		return text[:at] + g.oneOf("", "", ",", "}", "]", `"`, ":", "1", " ") + text[at+g.IntN(2):]
	})
	agreeWithSQLite(t, w, db, "select cast(json_valid(d) as integer), d from J order by n")
}
