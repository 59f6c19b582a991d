package cql_test

import (
	"database/sql"
	"flag"
	"slices"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

var effort = flag.Int("effort", 1, "multiply the number of random cases")

func TestRandomQueriesAgreeWithSQLite(t *testing.T) {
	withRows := 0
	for seed := range 20 * *effort {
		g, w := newGenerator(seed), newWorld(t, randomTables...)
		db := mirror(t, g, w)
		for range 30 {
			text := g.compound(g.kinds(), 2)
			if g.chance(15) {
				text = "with B as (" + strings.ReplaceAll(g.compound("iirsis", 0), " B as ", " A as ") + ") " + text
			}
			want := sorted(askSQLite(t, db, text))
			for _, plain := range []bool{false, true} {
				rows, err := w.run(w.mustPlan(t, text, cql.Options{Plain: plain}))
				if got := sorted(rows); err != nil || !slices.Equal(got, want) {
					t.Fatalf("seed %d, plain %t: %s\ngot  %q, %v\nwant %q", seed, plain, text, got, err, want)
				}
			}
			withRows += min(len(want), 1)
		}
	}
	if withRows < 300 {
		t.Errorf("only %d queries had any rows", withRows)
	}
}

// mirror fills the world's tables, and returns a SQLite database with the same rows.
func mirror(t *testing.T, g *generator, w *world) *sql.DB {
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxOpenConns(1) // Each connection would get its own in-memory database.
	t.Cleanup(func() { db.Close() })
	for _, name := range []string{"A", "B", "P"} {
		if _, err := db.Exec("create table " + name + " (i integer, j integer, r real, s text, u integer, v text)"); err != nil {
			t.Fatal(err)
		}
		size := g.IntN(12)
		if name == "A" && g.chance(15) {
			size = 90 // enough for groups to be memoised
		}
		for range size {
			row := g.row()
			_, err := db.Exec("insert into "+name+" values (?, ?, ?, ?, ?, ?)", row[0].Int(), row[1].Int(), row[2].Real(), row[3].Text(),
				sql.NullInt64{Int64: row[4].Int(), Valid: !row[4].IsNull()}, sql.NullString{String: row[5].Text(), Valid: !row[5].IsNull()})
			if err != nil || w.rows(name).Append(w.now, row...) != nil {
				t.Fatal("cannot insert", row, err)
			}
		}
	}
	return db
}

func askSQLite(t *testing.T, db *sql.DB, text string) (all [][]tuple.Value) {
	rows, err := db.Query(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	defer rows.Close()
	names, _ := rows.Columns()
	cells, places := make([]any, len(names)), make([]any, len(names))
	for i := range cells {
		places[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			t.Fatal(err)
		}
		row := make([]tuple.Value, len(cells))
		for i, cell := range cells {
			switch cell := cell.(type) {
			case int64:
				row[i] = tuple.IntValue(cell)
			case float64:
				row[i] = tuple.RealValue(cell)
			case string:
				row[i] = tuple.StringValue(cell)
			}
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return all
}
