package cache_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// Publishing whole events skips staging. Publishing their columns is the plain twin.
func TestPublishedEventsEqualTheirColumns(t *testing.T) {
	behaviors := []string{
		"publish('A', @);",
		"if (e.n % 3 != 0) publish('A', @);",
		"if (e.n % 700 != 0) publish('A', @); else publish('B', @);",
		"publish('A', @); if (e.n % 400 == 0) publish('A', 'mark', -e.n);",
		"publish('A', @); if (e.n % 500 == 0) { publish('B', @); publish('A', @); }",
		"if (e.n % 2000 < 900) publish('A', @); else publish('B', @);",
	}
	const columns = " (word varchar, n integer);"
	for _, replay := range []bool{false, true} {
		for _, behavior := range behaviors {
			run := func(row string) (got []string) {
				b := open(t, cache.Options{Replay: replay, ReplayFrom: tuple.TimeOf(morning)}, "create table S"+columns+"create table A"+columns+"create table B"+columns)
				b.listen("subscribe e to S; behavior { " + strings.ReplaceAll(behavior, "@", row) + " }")
				order := b.listen("subscribe a to A; subscribe b to B; behavior { if (currentTopic() == 'A') send('A', a.word, a.n); else send('B', b.word, b.n); }")
				table, _ := b.Table("S")
				rows := tuple.NewBatch(table.Schema)
				for n := range 5000 {
					b.must(rows.Append(tuple.TimeOf(morning).Add(time.Duration(n)*time.Millisecond), tuple.StringValue(fmt.Sprint("w", n%97)), tuple.IntValue(int64(n))))
				}
				b.insert("S", rows)
				b.drain()
				stored := "select word, n from A"
				if replay {
					stored = "select * from A" // with their times
				}
				result, err := b.Exec(b.ctx, stored)
				b.must(err)
				return append(order.all(), lines(result.Rows)...)
			}
			if got, want := run("e"), run("e.word, e.n"); len(want) < 5000 || !slices.Equal(got, want) {
				t.Errorf("replay %t, %s: %d lines differ from the twin's %d", replay, behavior, len(got), len(want))
			}
		}
	}
}
