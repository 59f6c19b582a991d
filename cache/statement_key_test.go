package cache_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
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
				"select * from P where k = ? or k in (4, 1, 4, null, 9)",
				"select * from P where (k = ? and v = 1) or k = 2",
				"select * from P where k = ? or v in (1, 3)",
				"select * from P where k = ? or k not in (1, 2)",
				"select * from P where k = ? or k in (1.0, 2)",
				"select v, (select count(*) from P) from P where k = ?",
				"select v from P [rows 2] where k = ?",
				"select x.v, S.n from S left join P x on x.k = ? and x.v = S.n",
				"select x.v, S.n from P x left join S on x.v = S.n and x.k = ?",
				"select count(*) from S where n = (select v from P where k = ?)",
				"select * from (select k, v from P order by v, k limit 2) where k = ?",
				"select x.k, y.k from P x, P y where x.k = ?",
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
	for _, text := range []string{
		"select * from P where k = 5",
		"select (select k from P where 5 = k)",
		"select * from P where k in (5, 7)",
		"update P set k = k where k = 5 and tstamp is null",
	} {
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

// allocated returns how many bytes work allocates.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLimitOfAQueryIsNotPassedByCopiesOfAPersistentTable(t *testing.T) {
	const rows, depth = 100_000, 60
	visits := int64(0)
	b := open(t, cache.Options{Functions: []cache.Function{{
		Name: "visit", Params: []tuple.Type{tuple.Int}, Result: tuple.Int,
		Call: func(args []tuple.Value) (tuple.Value, error) { visits++; return args[0], nil },
	}}}, "create persistenttable P (k integer primary key)")
	b.insert("P", numbers(0, rows))
	b.run("update P set k = k where k in (0, 70000)")

	nested := strings.Repeat("select count(*) from P where k < (", depth) + "select 90000" + strings.Repeat(")", depth)
	b.prepare(nested) // Parsing is not what is measured.
	if bytes := allocated(func() { b.expect(nested, "90000") }); bytes > 16<<20 {
		t.Errorf("%d nested scans allocated %d bytes", depth, bytes)
	}
	for query, want := range map[string]string{
		"select k from P where visit(k) >= 0 limit 1":                  "1",
		"select k from P where visit(k) >= 0 and k in (0, 99999, 500)": "500; 99999; 0",
		"select k from P [rows 3] where visit(k) >= 0":                 "99999; 0; 70000",
	} {
		b.prepare(query)
		visits = 0
		if bytes := allocated(func() { b.expect(query, want) }); bytes > 2*rows || visits > 100 {
			t.Errorf("%s read %d rows, and allocated %d bytes", query, visits, bytes)
		}
	}
}
