package cache_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A LIMIT in a subquery keeps filters, groupings and sorts away from the scan, so that they take a row at a time.
// The stream has rows in its archive, in packed blocks and in the open one, and some are older than its last column.
func TestColumnKernelsAgreeWithRowsOnEveryPartOfAStream(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer, r real, s varchar, u integer null) capacity 1 MiB archived for 1 hours")
	random := rand.New(rand.NewPCG(1, 2))
	schema := tuple.NewSchema(
		tuple.Column{Name: "n", Type: tuple.Int}, tuple.Column{Name: "r", Type: tuple.Real},
		tuple.Column{Name: "s", Type: tuple.String}, tuple.Column{Name: "u", Type: tuple.Int, Nullable: true},
	)
	for second := range 80 {
		rows := tuple.NewBatch(schema)
		for range 1000 {
			u := []tuple.Value{{}, tuple.IntValue(random.Int64N(5)), tuple.IntValue(7)}[random.IntN(3)]
			b.must(rows.Append(0, tuple.IntValue(int64(100*second+random.IntN(300))), tuple.RealValue(random.NormFloat64()), tuple.StringValue(fmt.Sprint("k", random.IntN(30))), u))
		}
		b.insert("S", rows)
		b.wait(time.Second)
		if second == 30 {
			b.run("alter table S add column added integer default 4")
		}
	}
	if held := b.table("S").Rows; held < 50_000 || held > 75_000 {
		t.Fatalf("the ring holds %d rows", held)
	}
	answer := func(text string) (rows [][]tuple.Value) {
		result, err := b.Exec(b.ctx, text)
		b.must(err)
		for row := range result.Rows.Len() {
			rows = append(rows, result.Rows.Values(row, nil))
		}
		return rows
	}
	for _, window := range []string{"", "[rows 45678]", "[range 20 seconds]", "[interval [2026/1/5:10:00:03, 2026/1/5:10:01:11)]"} {
		for _, query := range []string{
			"select s, u, count(*), sum(n), min(tstamp), sum(added) from # group by s, u",
			"select sum(r), avg(n), count(u) from # where n between 500 and 7000 and (r > 0.5 or s = 'k3')",
			"select count(distinct n), count(distinct s), max(s) from # where added = 4 and tstamp > '2026-01-05 10:00:09'",
			"select n, r from # where s like '%9' and u is null and n % 2 = 0",
			"select s, n from # order by u desc, n desc limit 30",
			"select r from # where s < 'k2' order by tstamp desc limit 3",
		} {
			got, want := answer(strings.Replace(query, "#", "S "+window, 1)), answer(strings.Replace(query, "#", "(select * from S "+window+" limit 1000000)", 1))
			if len(want) == 0 || !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s %s:\ngot  %.300s\nwant %.300s", query, window, fmt.Sprint(got), fmt.Sprint(want))
			}
		}
	}
}
