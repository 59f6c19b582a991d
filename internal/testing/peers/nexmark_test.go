package peers

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

type nexmarkQuery struct{ name, cql, sqlite string }

func nexmarkQueries(tb testing.TB) (queries []nexmarkQuery) {
	text, err := os.ReadFile("testdata/nexmark/queries.txt")
	must(tb, err)
	var counts []string
	for _, count := range []string{"count(*)", "count(distinct bidder)", "count(distinct auction)"} {
		counts = append(counts, count, count+" filter (where @low)", count+" filter (where @middle)", count+" filter (where @high)")
	}
	prices := strings.NewReplacer("@low", "price < 10000", "@middle", "price >= 10000 and price < 1000000", "@high", "price >= 1000000")
	whole := prices.Replace(strings.ReplaceAll(string(text), "@counts", strings.Join(counts, ", ")))
	for _, section := range strings.Split(whole, "\n== ")[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		cql, sqlite, _ := strings.Cut(body, "\nsqlite:\n")
		queries = append(queries, nexmarkQuery{strings.Fields(heading)[0], cql, sqlite})
	}
	if len(queries) != 23 {
		tb.Fatalf("there are %d queries", len(queries))
	}
	return queries
}

const sideRows = 10_000

// openAuction returns a cache in which the goroutine that inserts also runs the queries. The caller closes it.
func openAuction(tb testing.TB) rig {
	c, err := cache.Open(cache.Options{Replay: true, Location: time.UTC, QueryBytes: 2 << 30, Memory: 8 << 30})
	must(tb, err)
	tables, err := os.ReadFile("testdata/nexmark/tables.cql")
	must(tb, err)
	must(tb, c.ExecScript(tb.Context(), cache.ScriptSpec{File: "tables.cql", Source: string(tables)}))
	side, _ := c.Table("Side")
	rows := tuple.NewBatch(side.Schema)
	for id := range int64(sideRows) {
		must(tb, rows.Append(0, tuple.IntValue(id), tuple.StringValue(fmt.Sprint("label ", id))))
	}
	_, err = c.Insert(tb.Context(), "Side", rows)
	must(tb, err)
	return rig{tb, c}
}

func nexmarkInserts(tb testing.TB, count, perSecond int) []nexmarkInsert {
	r := openAuction(tb)
	defer r.Close()
	return nexmarkEvents(tb, r, count, perSecond)
}

// runAuction gives a query all the events, and returns the processor time from the first insert to its last row.
func runAuction(tb testing.TB, query string, inserts []nexmarkInsert, emit func(*tuple.Batch) error) time.Duration {
	r := openAuction(tb)
	defer r.Close()
	statement, err := r.Prepare(query)
	must(tb, err)
	running, err := statement.Start(tb.Context(), nil, emit)
	must(tb, err)
	start := processorTime(tb)
	for _, insert := range inserts {
		_, err := r.Insert(tb.Context(), insert.table, insert.rows)
		must(tb, err)
	}
	must(tb, r.Finish(tb.Context()))
	spent := processorTime(tb) - start
	must(tb, running.Err())
	for _, table := range r.Status().Tables {
		if table.Late > 0 {
			tb.Fatalf("%d rows of %s were late", table.Late, table.Name)
		}
	}
	return spent
}

func processorTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	must(tb, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// cellsOf returns a row as SQLite holds it.
func cellsOf(row []tuple.Value) []any {
	cells := make([]any, len(row))
	for i, v := range row {
		switch v.Type() {
		case tuple.Int, tuple.Tstamp:
			cells[i] = v.Int()
		case tuple.Real:
			cells[i] = v.Real()
		case tuple.String:
			cells[i] = v.Text()
		}
	}
	return cells
}

func auctionInSQLite(tb testing.TB, inserts []nexmarkInsert) *sql.DB {
	db, err := sql.Open("sqlite3", ":memory:")
	must(tb, err)
	db.SetMaxOpenConns(1) // Each connection would get its own in-memory database.
	tb.Cleanup(func() { db.Close() })
	exec := func(text string, args ...any) {
		_, err := db.Exec(text, args...)
		must(tb, err)
	}
	exec("create table Side as with recursive N(id) as (select 0 union all select id + 1 from N limit ?) select id, 'label ' || id as label from N", sideRows)
	exec("create index SideKey on Side (id)")
	for _, insert := range inserts {
		var names []string
		for _, column := range insert.rows.Schema().Columns() {
			names = append(names, column.Name)
		}
		exec("create table if not exists " + insert.table + " (" + strings.Join(names, ", ") + ")")
		for row := range insert.rows.Len() {
			exec("insert into "+insert.table+" values (?"+strings.Repeat(", ?", len(names)-1)+")", cellsOf(insert.rows.Values(row, nil))...)
		}
	}
	return db
}

// countInSQLite returns how often a query gives each row.
func countInSQLite(tb testing.TB, db *sql.DB, query string) map[string]int64 {
	rows, err := db.Query(query)
	must(tb, err)
	defer rows.Close()
	names, err := rows.Columns()
	must(tb, err)
	counts, cells, places := map[string]int64{}, make([]any, len(names)), make([]any, len(names))
	for i := range cells {
		places[i] = &cells[i]
	}
	for rows.Next() {
		must(tb, rows.Scan(places...))
		counts[fmt.Sprintln(cells...)]++
	}
	must(tb, rows.Err())
	return counts
}

func TestNEXMarkAgreesWithSQLite(t *testing.T) {
	inserts := nexmarkInserts(t, 10_000, 200)
	db := auctionInSQLite(t, inserts)
	for _, query := range nexmarkQueries(t) {
		t.Run(query.name, func(t *testing.T) {
			got, want := map[string]int64{}, countInSQLite(t, db, query.sqlite)
			runAuction(t, query.cql, inserts, func(rows *tuple.Batch) error {
				for i := range rows.Len() {
					row, weight := rows.Values(i, nil), int64(1)
					if rows.Schema().Column(0).Name == "change" {
						row, weight = row[1:], row[0].Int()
					}
					got[fmt.Sprintln(cellsOf(row)...)] += weight
				}
				return nil
			})
			maps.DeleteFunc(got, func(_ string, count int64) bool { return count == 0 })
			for row, count := range want {
				if got[row] != count {
					t.Fatalf("got %d of this row, want %d: %s", got[row], count, row)
				}
			}
			if len(want) == 0 || len(got) != len(want) {
				t.Errorf("got %d distinct rows, want %d", len(got), len(want))
			}
		})
	}
}

// BenchmarkNEXMark runs each query over 200,000 and 2 million events, at 10,000 to a second of their own time. The
// processor time is the whole process's, on one core: it includes sorting and storing the events, and collecting garbage.
func BenchmarkNEXMark(b *testing.B) {
	const few, many, perSecond = 200_000, 2_000_000, 10_000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	fewEvents, manyEvents := nexmarkInserts(b, few, perSecond), nexmarkInserts(b, many, perSecond)
	for _, query := range nexmarkQueries(b) {
		b.Run(query.name, func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			var short, long time.Duration
			emitted := 0
			for b.Loop() {
				runtime.GC()
				short += runAuction(b, query.cql, fewEvents, func(*tuple.Batch) error { return nil })
				runtime.GC()
				long += runAuction(b, query.cql, manyEvents, func(rows *tuple.Batch) error {
					emitted += rows.Len()
					return nil
				})
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.N)*many/1e6/long.Seconds(), "Mevents/s")
			b.ReportMetric(float64(long)/float64(short), "x-time-for-10x")
			b.ReportMetric(float64(emitted)/float64(b.N)/many, "rows/event")
		})
	}
}
