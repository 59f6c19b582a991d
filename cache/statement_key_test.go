package cache_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// Finding a row by its key is a fast path. Its twin is the same condition in a form that names no key.
func TestASelectByKeyEqualsAScan(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, streamS+"create persistenttable P (k integer primary key, v integer)")
	b.register(cache.AutomatonSpec{
		Name: "writer", Save: true,
		Source: "subscribe s to S; associate p with P; behavior { insert(p, Identifier(s.n), Sequence(s.n, 1)); }",
	})
	definition, _ := b.Table("P")
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 150 {
		k := random.IntN(6)
		switch random.IntN(12) {
		case 0:
			b.run(fmt.Sprint("delete from P where k = ", k))
		case 1, 2:
			b.wait([]time.Duration{time.Second, time.Hour, -time.Hour}[random.IntN(3)])
		case 3, 4: // ahead of the clock, so that the automaton's next row is earlier
			rows := tuple.NewBatch(definition.Schema)
			b.must(rows.Append(b.Now().Add(time.Second), tuple.IntValue(int64(k)), tuple.IntValue(2)))
			b.must(b.liveFeed().Insert("P", rows))
		case 5:
			b.run(fmt.Sprint("update P set v = (select count(*) from P) where k = ", k))
		default:
			b.insert("S", numbers(k, 1))
			b.drain()
		}
		if round%50 == 49 {
			b = b.restart(options)
		}
		for k := range 6 {
			key := tuple.IntValue(int64(k))
			for _, query := range []string{
				"select * from P where k = ?",
				"select count(*), max(v) as k from P x where v > 0 and x.k = ?",
				"select v as k from P where k = ?",
				"select v, (select count(*) from P) from P where k = ?",
				"select v from P [rows 2] where k = ?",
				"with Q as (select k + 1 as k from P) select k from Q where k = ?",
			} {
				scanned, err := b.Exec(b.ctx, strings.Replace(query, "k = ?", "k + 0 = ?", 1), key)
				b.must(err)
				b.expect(query, strings.Join(lines(scanned.Rows), "; "), key)
			}
		}
	}
}

func TestAStatementByKeyAllocatesNothingForOtherRows(t *testing.T) {
	for _, text := range []string{"select * from P where k = 5", "update P set k = k where k = 5 and tstamp is null"} {
		allocations := func(rows int) float64 {
			b := open(t, cache.Options{}, "create persistenttable P (k integer primary key)")
			b.insert("P", numbers(0, rows))
			return testing.AllocsPerRun(20, func() { b.must(second(b.Exec(b.ctx, text))) })
		}
		if few, many := allocations(10), allocations(30_000); many > few+10 {
			t.Errorf("%s: %v allocations among few rows, and %v among many", text, few, many)
		}
	}
}
