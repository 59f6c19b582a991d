package cql_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
)

// A blockWorld is a snapshot of one table whose rows are in one run, as a ring's are.
type blockWorld struct {
	*world
	chunks chunks
}

// A packer packs rows as a stream does, so that their words keep their codes while they take at most so many bytes.
type packer struct {
	interner  tuple.Interner
	wordBytes int
}

func (p *packer) pack(rows *tuple.Batch, from, to int) *columnar.Block {
	interned := p.interner.Next(rows.Schema(), p.wordBytes)
	if _, err := p.interner.AppendRows(rows, from, to, math.MaxInt); err != nil {
		panic(err)
	}
	return columnar.Pack(interned)
}

// inBlocks cuts the rows of a table into blocks, and packs all but every fifth.
func inBlocks(w *world, table string, p *packer, size func() int) *blockWorld {
	b, rows := &blockWorld{world: w}, w.rows(table)
	for from := 0; from < rows.Len(); {
		to := min(from+size(), rows.Len())
		chunk := columnar.OfBatch(rows, from, to)
		if first := max(from-3, 0); len(b.chunks)%5 != 4 { // The block has earlier rows too, as at the start of a window.
			chunk = columnar.OfBlock(p.pack(rows, first, to), rows.Schema(), from-first, to-first)
		}
		b.chunks, from = append(b.chunks, chunk), to
	}
	return b
}

func (b *blockWorld) Scan(_ string, _ cql.Span, _ []bool, visit func(columnar.Run) error) error {
	return visit(b.chunks)
}

func (b *blockWorld) query(t *testing.T, text string, options cql.Options) ([][]tuple.Value, error) {
	t.Helper()
	return runOn(t.Context(), b, b.mustPlan(t, text, options))
}

func useCores(t *testing.T, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// wideRow returns a row whose values have many widths, and drift or jump as the rows go by.
func (g *generator) wideRow(n, spread int) []tuple.Value {
	row := g.row()
	if g.chance(50) {
		row[0] = tuple.IntValue(g.Int64N(1<<spread) - int64(n/8))
	}
	if row[2].Real() == 1 {
		row[2] = tuple.RealValue(g.NormFloat64() * 1e9)
	}
	if g.IntN(40) < spread {
		row[3] = tuple.StringValue(fmt.Sprint("a", g.IntN(1+n)))
	}
	return row
}

// scanCondition returns a condition that is mostly of a kind that has a kernel.
func (g *generator) scanCondition(depth int) string {
	compare := g.pick(" = ", " <> ", " < ", " <= ", " > ", " >= ")
	number := g.pick("0", "1", "3", "-4", "200", "70000", "0.5", "-0.0", "-1.25", "1e300", "null", "9223372036854775807", "9007199254740993", "'NaN'::real", "1 + 1")
	switch g.IntN(10) {
	case 0, 1, 2:
		return g.pick("i", "j", "r", "u") + compare + number
	case 3:
		return g.pick("''", "'a'", "'a7'", "'b'", "'zz'") + compare + g.pick("s", "v")
	case 4:
		return g.pick("u is null", "v is not null", "i is null", "j in (1, 2.5, -4)", "u not in (1, null)", "v in ('a', 'b')", "r in (0, 1)",
			"i between 2 and 300", "tstamp"+compare+"'2026-01-05 10:03:00'")
	case 5:
		return g.pick("s like '%a%'", "length(v) > 1", "coalesce(v, 'a') = 'a'", "(s <> 'a1500' or s::int > 0)", "i % 3 = 0", "i + j > 0", "s < v")
	case 6:
		return g.term('b', []string{"A"}, 2)
	}
	if depth == 0 {
		return "i" + compare + "2"
	}
	return g.pick("(", "not (") + g.scanCondition(depth-1) + g.pick(" and ", " or ") + g.scanCondition(depth-1) + ")"
}

func (g *generator) some(least, most int, item func() string) []string {
	items := make([]string, least+g.IntN(most-least+1))
	for i := range items {
		items[i] = item()
	}
	return items
}

// scanQuery returns a filter, a grouping, a DISTINCT or a top-N straight over the table A.
func (g *generator) scanQuery() string {
	from := " from A"
	if conditions := g.some(0, 3, func() string { return g.scanCondition(2) }); len(conditions) > 0 && g.chance(75) {
		from += " where " + strings.Join(conditions, " and ")
	}
	column := func() string { return g.pick("i", "j", "r", "s", "u", "v", "tstamp") }
	key := func() string {
		bucket := g.pick("time / 60", "time_bucket(interval 7 second, tstamp)", "date_trunc('minute', tstamp)", "time % 60")
		return g.pick(column(), column(), column(), "upper(v)", "i / 7", "j * 2", "s || u", bucket)
	}
	switch g.IntN(6) {
	case 0:
		return "select " + strings.Join(g.some(1, 3, key), ", ") + from + g.pick("", " limit 5", " limit 900")
	case 1:
		return "select distinct " + strings.Join(g.some(1, 3, key), ", ") + from
	case 2:
		order := func() string { return column() + g.pick("", " desc") + g.pick("", "", " nulls first", " nulls last") }
		return g.pick("select *", "select i + 1, v") + from + " order by " + strings.Join(g.some(1, 2, order), ", ") + g.pick(" limit 1", " limit 10", " limit 3 offset 40", " limit 5000")
	}
	filter := func() string { return g.pick("", "", " filter (where "+g.scanCondition(1)+")") }
	keys, calls := g.some(0, 3, key), g.some(1, 3, func() string {
		return g.pick(
			"count(*)"+filter(), g.pick("count(", "count(distinct ", "min(", "max(", "first(", "last(", "approx_count_distinct(")+key()+")"+filter(),
			g.pick("sum(", "sum(distinct ", "avg(", "stddev(", "median(")+g.pick("i", "j", "r", "u", "r * 0.1", "j + i", "i * u - 1", "i / 3 % u", "j * j", "r / i", "r - u", "i % 5")+")"+filter(),
			g.pick("arg_max(s, i)", "string_agg(v, ',')", "max(s)", "sum(i)"),
		)
	})
	if len(keys) > 0 {
		from += " group by " + strings.Join(keys, ", ")
	}
	return "select " + strings.Join(append(keys, calls...), ", ") + from
}

// The rows must have the very same bits and order, and so must those that come before an error.
func TestColumnKernelsAgreeWithThePlainWay(t *testing.T) {
	useCores(t, 4)
	var withRows, failed int
	for seed := range 18 * *effort {
		g, w := newGenerator(seed), newWorld(t, randomTables[0])
		g.local = true
		const rows = 3000
		firstExtreme, spread := []int{0, 2000, rows}[seed%3], []int{2, 7, 12, 20, 30, 45}[g.IntN(6)]
		for n := range rows {
			g.extreme = n >= firstExtreme
			if err := w.rows("A").Append(epoch.Add(time.Duration(n/2)*250*time.Millisecond), g.wideRow(n, spread)...); err != nil {
				t.Fatal(err)
			}
		}
		blocks := inBlocks(w, "A", &packer{wordBytes: []int{1 << 10, 128 << 10}[seed%2]}, func() int { return 1 + g.IntN([]int{170, 170, 2000}[seed/3%3]) })
		for range 30 {
			text := g.scanQuery()
			got, gotErr := blocks.query(t, text, cql.Options{})
			want, wantErr := blocks.query(t, text, cql.Options{Plain: true})
			if !slices.EqualFunc(got, want, slices.Equal) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				t.Fatalf("seed %d: %s\ngot  %d rows, %v: %.500s\nwant %d rows, %v: %.500s", seed, text, len(got), gotErr, fmt.Sprint(got), len(want), wantErr, fmt.Sprint(want))
			}
			if wantErr != nil {
				failed++
			} else if len(want) > 1 {
				withRows++
			}
		}
	}
	if withRows < 150 || failed < 15 {
		t.Errorf("only %d queries had rows, and %d failed", withRows, failed)
	}
}

// Large batches reach the memos, which must forget a group when it leaves the window. Some rows overflow, and are skipped.
func TestColumnKernelsAgreeInContinuousQueries(t *testing.T) {
	for seed := range 40 * *effort {
		g, w := newGenerator(seed), newWorld(t, randomTables[0])
		g.local = true
		rows := w.rows("A")
		for n := range 1800 {
			row := g.row()
			row[0] = tuple.IntValue(int64(g.IntN(6) + n/150%5*4)) // Groups leave, and come back.
			if g.IntN(400) == 0 {
				row[1] = tuple.IntValue(math.MaxInt64)
			}
			if err := rows.Append(epoch.Add(time.Duration(n/150)*time.Second), row...); err != nil {
				t.Fatal(err)
			}
		}
		keys := g.pick("i", "i, v", "s, u", "s", "i / 2")
		columns := keys + ", " + g.pick("count(*)", "max(j * 2)", "sum(i - u), count(*) filter (where s > 'a')", "count(distinct u), min(s)")
		where := g.pick("", " where u > 0 or s = 'a'", " where s like '%a%' and j + 1 > 0")
		text := g.pick(
			"select "+columns+" from A [range 2 seconds slide 1 second]"+where+" group by "+keys,
			"select istream("+columns+") from A"+where+" group by time / 2, "+keys,
		)
		var results [2][]string
		for i, plain := range []bool{false, true} {
			running, err := w.mustPlan(t, text, cql.Options{Plain: plain}).Start(cql.Start{
				Now: epoch, OnBadRow: func(error) {},
				Emit: func(chunk *tuple.Batch) error {
					for row := range chunk.Len() {
						results[i] = append(results[i], fmt.Sprint(chunk.Time(row), chunk.Values(row, nil)))
					}
					return nil
				},
			})
			if err != nil || running.Push(0, rows, 0, rows.Len()) != nil || running.Advance(epoch.Add(time.Minute)) != nil {
				t.Fatalf("%s did not run: %v", text, err)
			}
			slices.Sort(results[i])
		}
		if len(results[1]) == 0 || !slices.Equal(results[0], results[1]) {
			t.Fatalf("seed %d: %s\ngot  %.500s\nwant %.500s", seed, text, fmt.Sprint(results[0]), fmt.Sprint(results[1]))
		}
	}
}

// A probe is a function of text that is always true, and counts its calls and the goroutines that it is made for.
type probe struct{ calls, made atomic.Int64 }

func (p *probe) options(onCall func()) cql.Options {
	return cql.Options{Functions: []*function.Scalar{{
		Name: "probe", Params: []tuple.Type{tuple.String}, Result: tuple.Bool,
		New: func(*function.Env) function.Func {
			p.made.Add(1)
			return func([]tuple.Value) (tuple.Value, error) {
				p.calls.Add(1)
				onCall()
				return tuple.BoolValue(true), nil
			}
		},
	}}}
}

// packedNumbers has so many blocks of 1,000 rows, all packed. The column k has 10 values.
func packedNumbers(t *testing.T, blocks int) *blockWorld {
	b := &blockWorld{world: numbered(t, 1000*blocks)}
	p := packer{wordBytes: 128 << 10}
	for rows := b.rows("S"); len(b.chunks) < blocks; {
		from := 1000 * len(b.chunks)
		b.chunks = append(b.chunks, columnar.OfBlock(p.pack(rows, from, from+1000), rows.Schema(), 0, 1000))
	}
	return b
}

func TestEachWordIsEvaluatedOnceOnEachCore(t *testing.T) {
	useCores(t, 4)
	b := packedNumbers(t, 64)
	for _, text := range []string{
		"select count(*) from S where probe(k)",
		"select count(*) from S group by probe(k)",
		"select n from S where probe(k) order by n desc limit 1",
		"select median(n) from S where probe(k)",
	} {
		var p probe
		if _, err := b.query(t, text, p.options(func() {})); err != nil || p.calls.Load() != 10*p.made.Load() || p.made.Load() < 4 {
			t.Errorf("%s: %d calls on %d goroutines; %v", text, p.calls.Load(), p.made.Load(), err)
		}
	}
}

func TestHelpersStopWithTheirQuery(t *testing.T) {
	useCores(t, 4)
	b, stop := packedNumbers(t, 64), errors.New("stop")
	ctx, cancel := context.WithCancelCause(t.Context())
	var p probe
	_, err := runOn(ctx, b, b.mustPlan(t, "select count(*) from S where probe(k || n)", p.options(func() { cancel(stop) })))
	if calls := p.calls.Load(); !errors.Is(err, stop) || calls > 4*5*1000 { // Each goroutine checks once in 5 of these blocks.
		t.Errorf("got %v after %d calls", err, calls)
	}
}

// Whether a query fits its memory does not depend on the cores, and helpers give back all that they take.
// The first rows are all in one group, or the scan would not be divided.
func TestHelpersKeepToTheQuerysMemory(t *testing.T) {
	b := packedNumbers(t, 32)
	outcomes := map[bool]int{}
	for limit := int64(256 << 10); limit <= 32<<20; limit *= 2 {
		var results [2]string
		for i, cores := range []int{1, 4} {
			useCores(t, cores)
			budget := accountant.New(1<<30, func() {})
			rows, err := b.query(t, "select count(*), sum(c) from (select count(*) c from S group by max(n, 9000))", cql.Options{MaxBytes: limit, Budget: budget})
			if held := budget.Usage().Accounts[accountant.Queries]; held != 0 {
				t.Errorf("on %d cores, %d bytes are still held", cores, held)
			}
			results[i] = fmt.Sprint(rows, err != nil)
			outcomes[err != nil]++
		}
		if results[0] != results[1] {
			t.Errorf("with %d bytes, one core gives %s and four give %s", limit, results[0], results[1])
		}
	}
	if len(outcomes) != 2 {
		t.Errorf("the limits were not on both sides of the need: %v", outcomes)
	}
}

func TestTheBuffersOfManyScansAreCharged(t *testing.T) {
	b := packedNumbers(t, 1)
	for scans, want := range map[int]string{2: "<nil>", 200: "and the limit is 262144"} {
		_, err := b.query(t, joined("select sum(n * 2 + 1) from S where n % 2 = 0", scans, " union all "), cql.Options{MaxBytes: 256 << 10})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d scans: got %v", scans, err)
		}
	}
}

func TestAScanCopiesALongWordOnce(t *testing.T) {
	w, long := numbered(t, 0), strings.Repeat("x", 100<<10)
	rows := w.rows("S")
	word := rows.AddWord(long)
	for range 1000 {
		rows.SetBits(rows.Extend(1), 0, word)
	}
	b := &blockWorld{w, chunks{columnar.OfBlock(columnar.Pack(rows), rows.Schema(), 0, rows.Len())}}
	q := b.mustPlan(t, "select count(*) from S where (k = 'a') = (n > 0)", cql.Options{})
	var got [][]tuple.Value
	var err error
	if bytes := vmtest.Allocated(func() { got, err = runOn(t.Context(), b, q) }); fmt.Sprint(got, err) != "[[1000]] <nil>" || bytes > 4<<20 {
		t.Errorf("allocated %d bytes, and got %v, %v", bytes, got, err)
	}
}
