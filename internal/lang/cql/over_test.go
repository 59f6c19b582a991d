package cql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/cql"
)

// frame returns a random frame clause. Only if ranged is set does the order allow RANGE to have offsets.
func (g *generator) frame(unit string, ranged bool) string {
	bounds := []string{"unbounded preceding", "3 preceding", "1 preceding", "0 preceding", "current row", "1 following", "2 following", "unbounded following"}
	if unit == "range" && !ranged {
		bounds = []string{bounds[0], bounds[4], bounds[7]}
	}
	start := g.IntN(len(bounds) - 1)
	end := max(start+g.IntN(len(bounds)-start), 1)
	if strings.HasSuffix(bounds[start], "1 preceding") && g.chance(10) {
		end = 1 // an empty frame
	}
	return fmt.Sprintf(" %s between %s and %s", unit, bounds[start], bounds[end])
}

// windowCall returns a random call of a window function over the columns of t. Where ties
// would matter, the order has every column, so that rows which tie cannot be told apart.
func (g *generator) windowCall() string {
	scope := []string{"t"}
	partition := g.pick("", "partition by t.i ", "partition by t.v ", "partition by t.j % 2, t.s ")
	order := "order by " + g.pick("t.j", "t.u", "t.r", "t.i + t.j") + g.pick("", " desc", " nulls last", " desc nulls first")
	total := order + ", t.i, t.j, t.r, t.s, t.u, t.v"
	aggregate := g.pick(slices.Concat(aggregatesOf['r'], aggregatesOf['s'], []string{"count(*)", "count({i})", "sum({i})", "min({i})", "max({i})", "avg({i})"})...) +
		g.pick("", "", " filter (where {b})")
	var call string
	switch g.IntN(6) {
	case 0:
		call = g.pick("rank()", "dense_rank()", "percent_rank()", "cume_dist()") + " over (" + partition + g.pick(order, order, "") + ")"
	case 1:
		call = g.pick("row_number()", "ntile(3)", "lag({i})", "lead({s})", "lag({s}, 2, {s})", "lead({i}, 2, -1)", "lag({i}, 0)") + " over (" + partition + total + ")"
	case 2:
		call = g.pick(aggregate, aggregate, "first_value({i})", "last_value({s})") + " over (" + partition + total + g.frame("rows", false) + ")"
	case 3:
		call = aggregate + " over (" + partition + g.pick(order, total, "") + g.pick("", g.frame("range", false)) + ")"
	default:
		call = aggregate + " over (" + partition + order + g.frame("range", true) + ")"
	}
	return g.expand(call, scope, g.IntN(2))
}

func TestWindowFunctionsAgreeWithSQLite(t *testing.T) {
	rows := 0
	for seed := range 25 * *effort {
		g, w := newGenerator(seed), newWorld(t, randomTables...)
		g.local = true
		db := mirror(t, g, w)
		for range 25 {
			text := g.pick(
				"select t.i, t.j, t.s, "+g.windowCall()+" from A t",
				"select t.r, t.u, "+g.windowCall()+" from A t where t.j > -3",
				"select distinct "+g.windowCall()+" from B t",
				"select i, sum(j) filter (where u > 0), count(distinct s) filter (where j < 1), rank() over w, sum(count(*)) over (w rows unbounded preceding) "+
					"from A group by i having count(*) > 1 window p as (partition by i % 2), w as (p order by count(*) desc, i)",
				"select i, j, place from (select i, j, "+g.pick("rank", "dense_rank", "row_number")+"() over (partition by i order by j desc) as place from A) where "+
					g.pick("place <= 2", "place = 1", "3 > place", "place > 1"),
			)
			want := sorted(askSQLite(t, db, text))
			got, err := w.run(w.mustPlan(t, text, cql.Options{}))
			if err != nil || !slices.Equal(sorted(got), want) {
				t.Fatalf("seed %d: %s\ngot  %q, %v\nwant %q", seed, text, sorted(got), err, want)
			}
			rows += len(want)
		}
	}
	if rows < 2000 {
		t.Errorf("only %d rows were compared", rows)
	}
}
