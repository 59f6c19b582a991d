package cql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// The rows are enough for a query to take a sample, and then to go on in another order.
func TestReorderingChangesNoRowOrError(t *testing.T) {
	const rows, perPush = 600, 50
	reordered := map[string]int{}
	for seed := range 300 * *effort {
		g, w := newGenerator(seed), newWorld(t, randomTables...)
		g.local, g.extreme = true, g.chance(30)
		for name, count := range []int{rows, 9, 3} {
			table := w.rows([]string{"A", "B", "P"}[name])
			for key := range count {
				row := g.row()
				if table == w.rows("P") {
					row[0] = tuple.IntValue(int64(key))
				}
				if err := table.Append(w.now, row...); err != nil {
					t.Fatal(err)
				}
			}
		}
		text := g.expand("select istream(*) from A [now] "+g.pick("where {b} and {b} and A.s like '%a%' and {b}",
			"join B [rows 9] on B.s = A.s join P on P.i = A.j join B [rows 5] C on C.i = A.i and C.j <> B.j where {b}"), []string{"A"}, 2)
		var outcomes [2]string
		for i, plain := range []bool{false, true} {
			watcher, err := w.watch(w.mustPlan(t, text, cql.Options{Plain: plain}))
			if err == nil {
				err = watcher.push("B", w.rows("B"), 0, 9)
			}
			for from := 0; from < rows && err == nil; from += perPush {
				err = watcher.push("A", w.rows("A"), from, from+perPush)
			}
			outcomes[i] = fmt.Sprint(sorted(watcher.rows), err)
			for _, line := range watcher.Explain() {
				if words := strings.Fields(line); strings.Contains(line, "% pass") && len(watcher.rows) > 0 {
					reordered[words[1]]++
				}
			}
		}
		if outcomes[0] != outcomes[1] {
			t.Fatalf("seed %d: %s\ngot  %.500s\nwant %.500s", seed, text, outcomes[0], outcomes[1])
		}
	}
	if reordered["filter"] < 10 || reordered["join"] < 5 {
		t.Errorf("too few queries with rows had an order: %v", reordered)
	}
}
