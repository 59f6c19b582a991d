package cache_test

import (
	"fmt"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func TestContinuousQueriesSeeEveryChangeToATable(t *testing.T) {
	// The first join finds rows by the table's key, and the second by an index of its own.
	for _, on := range []string{"k = n", "k + 0 = n"} {
		c, err := cache.Open(cache.Options{Replay: true})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		exec := func(statements ...string) {
			for _, text := range statements {
				if _, err := c.Exec(t.Context(), text); err != nil {
					t.Fatal(err)
				}
			}
		}
		exec("create table S (n integer)", "create persistenttable P (k integer primary key, name varchar)")
		statement, err := c.Prepare("select istream(name) from S left join P on " + on)
		if err != nil {
			t.Fatal(err)
		}
		var names []tuple.Value
		_, err = statement.Start(t.Context(), nil, func(rows *tuple.Batch) error {
			for row := range rows.Len() {
				names = rows.Values(row, names)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, change := range []string{"select 1", "insert into P values (1, 'a')", "select 1", "update P set name = 'b'", "delete from P"} {
			exec(change, "insert into S values (1)")
		}
		if got, want := fmt.Sprint(names), "[NULL a a b NULL]"; got != want {
			t.Errorf("on %s: got %s, want %s", on, got, want)
		}
	}
}
