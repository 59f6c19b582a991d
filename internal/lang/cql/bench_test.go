package cql_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A singleBatch is a snapshot that returns each table as one batch without copying, so that only the query is timed.
type singleBatch struct{ *world }

func (w singleBatch) Scan(name string, _ cql.Span, _ []bool, visit func(columnar.Run) error) error {
	return visit(columnar.Rows{Batch: w.rows(name)})
}

// BenchmarkShapes times each execution strategy, for profiling. Comparisons with other engines are in package peers.
func BenchmarkShapes(b *testing.B) {
	const rows = 20_000
	g, w := newGenerator(1), newWorld(b, "create table S (a varchar, p integer, n integer)", "create persistenttable P (a varchar primary key, m integer)")
	for i := range rows {
		address := tuple.StringValue(fmt.Sprint("192.168.1.", g.IntN(256)))
		if w.rows("S").Append(0, address, tuple.IntValue(g.Int64N(8)), tuple.IntValue(g.Int64N(1500))) != nil ||
			i < 256 && w.rows("P").Append(0, tuple.StringValue(fmt.Sprint("192.168.1.", i)), tuple.IntValue(int64(i%4))) != nil {
			b.Fatal("cannot insert")
		}
	}
	for _, shape := range [][2]string{
		{"filter", "select count(*) from S where p = 3 or n * 2 > 2900"},
		{"project", "select a, n * 8 + p from S"},
		{"group", "select a, sum(n) from S group by a"},
		{"group2", "select a, p, sum(n), max(n) from S group by a, p"},
		{"computed", "select n / 100, sum(n * 8) from S group by 1"},
		{"join", "select m, sum(n) from S join P using (a) group by m"},
		{"top", "select a from S order by n desc limit 10"},
		{"sort", "select a from S order by n"},
		{"slide-distinct", "select a, count(distinct n) from S [range 1 minute slide 1 second] group by a"},
		{"slide-join", "select m, sum(n) from S [range 1 minute slide 1 second] join P using (a) group by m"},
		{"slide-rows", "select a, max(n) from S [rows 5000 slide 1 second] group by a"},
		{"each-filter", "select istream(a, n) from S where p = 3"},
		{"each-join", "select istream(x.n, y.n) from S x [range 1 second], S y [range 1 second] where x.a = y.a and x.n = y.n + 1"},
		{"bucket", "select istream(a, sum(n)) from S group by time / 10, a"},
		{"session", "select a, sum(n) from S [session 500 millis] group by a"},
		{"moving", "select istream(a, avg(n) over (partition by a order by tstamp rows 9 preceding)) from S"},
		{"top-three", "select istream(*) from (select a, n, row_number() over (partition by a order by n desc) as r from S [range 1 second]) where r <= 3"},
		{"each-nested", "select istream(max(total)) from (select sum(n) as total from S [range 1 second] group by a)"},
		{"each-group", "select istream(a, sum(n)) from S [range 1 second] group by a"},
	} {
		for _, plain := range []bool{false, true} {
			q := w.mustPlan(b, shape[1], cql.Options{Plain: plain})
			if plain && q.Continuous() {
				continue
			}
			b.Run(fmt.Sprintf("%s/plain=%t", shape[0], plain), func(b *testing.B) {
				pass := passOver(b, w, q)
				for b.Loop() {
					if err := pass(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
			})
		}
	}
}

// passOver returns a function that runs a query over all of S. For a continuous
// query, each call pushes one more second of rows.
func passOver(b *testing.B, w *world, q *cql.Query) func() error {
	discard := func(*tuple.Batch) error { return nil }
	if !q.Continuous() {
		return func() error { return q.Run(b.Context(), singleBatch{w}, nil, discard) }
	}
	rows, now := w.rows("S"), epoch
	running, err := q.Start(cql.Start{Now: now, Tables: func() cql.Snapshot { return singleBatch{w} }, Emit: discard})
	if err != nil {
		b.Fatal(err)
	}
	return func() error {
		for row := range rows.Len() {
			rows.SetTime(row, now+tuple.Time(row))
		}
		if err := running.Push(0, rows, 0, rows.Len()); err != nil {
			return err
		}
		now = now.Add(time.Second)
		return running.Advance(now)
	}
}

// BenchmarkPacked times snapshots of a million packed rows. Use -cpu to choose the number of cores.
func BenchmarkPacked(b *testing.B) {
	const blocks = 256
	g, p := newGenerator(1), packer{wordBytes: 128 << 10}
	w := &blockWorld{world: newWorld(b, "create table S (a varchar, b varchar, port integer, n integer, r real, u integer null)")}
	for rows := w.rows("S"); len(w.chunks) < blocks; rows.Reset() {
		for row := range columnar.MaxRows {
			if rows.Append(epoch.Add(time.Duration(len(w.chunks)*columnar.MaxRows+row)*time.Millisecond),
				tuple.StringValue(fmt.Sprint("203.0.113.", g.IntN(200))), tuple.StringValue(fmt.Sprint("192.168.1.", g.IntN(256))),
				tuple.IntValue(32768+g.Int64N(20_000)), tuple.IntValue(64+g.Int64N(1400)), tuple.RealValue(g.Float64()),
				[]tuple.Value{{}, tuple.IntValue(g.Int64N(9))}[g.IntN(2)]) != nil {
				b.Fatal("cannot insert")
			}
		}
		w.chunks = append(w.chunks, columnar.OfBlock(p.pack(rows, 0, rows.Len()), rows.Schema(), 0, rows.Len()))
	}
	for _, shape := range [][2]string{
		{"filter", "select count(*) from S where n > 1000 and port < 40000"},
		{"filter-real", "select count(*) from S where r > 0.9"},
		{"filter-computed", "select count(*) from S where n * 2 > port"},
		{"equal", "select count(*) from S where a = '203.0.113.7'"},
		{"like", "select count(*) from S where a like '%.11%'"},
		{"total", "select sum(n), avg(r), max(tstamp) from S"},
		{"group", "select b, sum(n) from S group by b"},
		{"group-null", "select u, sum(u) from S group by u"},
		{"group-computed", "select b, sum(n * 8) from S group by b"},
		{"group-filter", "select b, count(*) filter (where n > 700), avg(n * r) from S group by b"},
		{"pairs", "select a, b, sum(n) t from S group by a, b order by t desc limit 10"},
		{"unique", "select count(*) from (select distinct port, n from S)"},
		{"bucket", "select time / 60, sum(n) from S group by 1"},
		{"distinct", "select count(distinct port) from S"},
		{"distinct-text", "select b, count(distinct a) from S group by b"},
		{"top", "select b, n from S order by n desc, port limit 10"},
		{"latest", "select * from S order by tstamp desc limit 10"},
		{"rows", "select a, n from S"},
	} {
		q := w.mustPlan(b, shape[1], cql.Options{MaxBytes: 1 << 30})
		b.Run(shape[0], func(b *testing.B) {
			for b.Loop() {
				if err := q.Run(b.Context(), w, nil, func(*tuple.Batch) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/blocks/columnar.MaxRows, "ns/row")
		})
	}
}
