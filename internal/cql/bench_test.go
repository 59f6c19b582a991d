package cql_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// whole is a snapshot that gives each table as it lies, in one batch, so that only the query is timed.
type whole struct{ *world }

func (w whole) Scan(name string, _ cql.Span, _ []bool, visit func(*tuple.Batch) error) error {
	return visit(w.rows(name))
}

// BenchmarkShapes times each way of running a query, for profiling. Package peers has the comparisons.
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

// passOver returns the function that takes a query through all of S. For a continuous one that is one more second of rows.
func passOver(b *testing.B, w *world, q *cql.Query) func() error {
	discard := func(*tuple.Batch) error { return nil }
	if !q.Continuous() {
		return func() error { return q.Run(b.Context(), whole{w}, nil, discard) }
	}
	rows, now := w.rows("S"), epoch
	running, err := q.Start(cql.Start{Now: now, Tables: func() cql.Snapshot { return whole{w} }, Emit: discard})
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
