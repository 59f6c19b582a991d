package cql_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// numbered returns a world whose stream S has rows of n = 0, 1, ..., a millisecond apart, with ten values of k.
func numbered(tb testing.TB, rows int) *world {
	w := newWorld(tb, "create table S (k varchar(8), n integer)", "create persistenttable P (k varchar(8) primary key, m integer)")
	for n := range rows {
		err := w.rows("S").Append(epoch.Add(time.Duration(n)*time.Millisecond), tuple.StringValue(fmt.Sprint("k", n%10)), tuple.IntValue(int64(n)))
		if err != nil {
			tb.Fatal(err)
		}
	}
	return w
}

func (w *world) answer(t *testing.T, text string, options cql.Options, params ...tuple.Value) string {
	t.Helper()
	rows, err := w.run(w.mustPlan(t, text, options, params...), params...)
	if err != nil {
		return err.Error()
	}
	return strings.Join(sorted(rows), "")
}

func TestParameters(t *testing.T) {
	w := numbered(t, 20)
	const text = "select n from S [since ?] where n < ? and k <> ? limit ?"
	params := []tuple.Value{tuple.StringValue("2026-01-05 10:00:00.002"), tuple.StringValue("9"), tuple.StringValue("k4"), tuple.IntValue(3)}
	if got := w.answer(t, text, cql.Options{}, params...); got != "3 5 6 " {
		t.Errorf("got %q", got)
	}
	if got := w.answer(t, "select count(*) from S where n = ?", cql.Options{}, tuple.Value{}); got != "0 " {
		t.Errorf("with NULL, got %q", got)
	}
	if got := w.answer(t, "select n from S where n = ?", cql.Options{}, tuple.StringValue("x")); !strings.Contains(got, `1:27: "x" is not a valid`) {
		t.Errorf("with a bad number, got %q", got)
	}
	if _, err := w.run(w.mustPlan(t, "select ?", cql.Options{}, tuple.IntValue(1)), tuple.RealValue(1)); err == nil {
		t.Error("a parameter of another type than was planned is accepted")
	}
}

func TestCalendarFollowsTheLocation(t *testing.T) {
	india := cql.Options{Location: time.FixedZone("", 5*3600+1800)}
	got := numbered(t, 1).answer(t, "select hour(tstamp), date_trunc('hour', tstamp), tstamp = '2026-01-05 15:30:00' from S", india)
	if want := "15 | 2026-01-05T09:30:00Z | true "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDayBeginsWhenTheClocksSkipMidnight(t *testing.T) {
	zone, err := time.LoadLocation("America/Sao_Paulo")
	if err != nil {
		t.Fatal(err)
	}
	got := numbered(t, 0).answer(t, "select date_trunc('day', '2018-11-04 12:00')", cql.Options{Location: zone})
	if want := "2018-11-04T03:00:00Z "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTimesReadAlikeEverywhere(t *testing.T) {
	w := numbered(t, 1)
	for _, text := range []string{"2026-01-05T10:00", "2026-01-05 11:00:00+01", "2026-01-05 11:00:00+01:00", "2026/1/5:10:0:0"} {
		query := strings.ReplaceAll("select tstamp = timestamp '#', tstamp = '#', tstamp = cast('#' as tstamp) from S", "#", text)
		if got := w.answer(t, query, cql.Options{}); got != "true | true | true " {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestTextFunctionsOnOddText(t *testing.T) {
	many := strings.Repeat("é", 200) + "x"
	got := numbered(t, 0).answer(t, "select hex(lower('A\xff')), hex(upper('a\xff')), trim('xéaéx', '"+many+"'), rtrim('xaé', '"+many+"')", cql.Options{})
	if want := "61FF | 41FF | a | xa "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMemoryLimit(t *testing.T) {
	w, small := numbered(t, 5000), cql.Options{MaxBytes: 64 << 10}
	for text, fits := range map[string]bool{
		"select n from S":                                  true,
		"select n from S order by n desc limit 5":          true,
		"select k, sum(n) from S group by k":               true,
		"select (select s.n) from S s":                     true,
		"select n from S order by n":                       false,
		"select distinct n from S":                         false,
		"select count(distinct n) from S":                  false,
		"select n, count(*) from S":                        false,
		"select 1 from S a, S b where a.n = b.n":           false,
		"select 1 where 1 in (select n from S)":            false,
		"select 1 except select n from S":                  false,
		"select count(*) from S [partition by n rows 100]": false,
	} {
		_, err := w.run(w.mustPlan(t, text, small))
		if refused := err != nil && strings.Contains(err.Error(), "the limit is 65536"); refused == fits || fits && err != nil {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for text, fits := range map[string]bool{
		"select k, max(n) from S [range 1 hours slide 1 minutes] group by k": true,
		"select istream(n) from S":                                true,
		"select n from S [rows 10 slide 1 minutes]":               true,
		"select n from S [range 1 hours slide 1 minutes]":         false,
		"select istream(distinct n) from S":                       false,
		"select count(*) from S [range 1 seconds slide 1 millis]": false, // The rows wait for the watermark.
	} {
		watcher, err := w.watch(w.mustPlan(t, text, small))
		if err == nil {
			err = watcher.push("S", w.rows("S"), 0, 5000)
		}
		if refused := err != nil && strings.Contains(err.Error(), "the limit is 65536"); refused == fits || fits && err != nil {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestCancellation(t *testing.T) {
	w, stop := numbered(t, 2000), errors.New("stop")
	for _, text := range []string{
		"select count(*) from S a, S b, S c, S d where trip(d.n + a.n)",
		"select (select count(*) from S b, S c, S d where trip(d.n + a.n + b.n)) + 1 from S a",
		"select n from S where trip(n) order by -n % 977",
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		trip := function.Pure("trip", tuple.Bool, func([]tuple.Value) (tuple.Value, error) {
			cancel(stop)
			return tuple.BoolValue(true), nil
		}, tuple.Int)
		err := w.mustPlan(t, text, cql.Options{Functions: []*function.Scalar{trip}}).Run(ctx, w, nil, func(*tuple.Batch) error { return nil })
		if !errors.Is(err, stop) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// A countingWorld counts the rows that a query scans.
type countingWorld struct {
	*world
	rows int
}

func (c *countingWorld) Scan(name string, span cql.Span, wanted []bool, visit func(columnar.Run) error) error {
	return c.world.Scan(name, span, wanted, func(run columnar.Run) error {
		chunk := run.Chunk(0) // A world's runs have no more.
		c.rows += chunk.Len()
		return visit(run)
	})
}

func TestReadsNoMoreThanItMust(t *testing.T) {
	w := numbered(t, 1000)
	for text, want := range map[string]int{
		"select n from S where tstamp >= '2026-01-05 10:00:00.990'":                  10,
		"select n from S limit 1":                                                    100, // one block
		"select n from S a where exists (select 1 from S b where b.n = a.n + 1)":     2000,
		"select n from S a where n > (select avg(n) from S b where b.k = a.k)":       2000,
		"select n from S where n in (select n from S [rows 5]) and n > (select 0.5)": 1005,
	} {
		counter := &countingWorld{world: w}
		if err := w.mustPlan(t, text, cql.Options{}).Run(t.Context(), counter, nil, func(*tuple.Batch) error { return nil }); err != nil || counter.rows != want {
			t.Errorf("%s: read %d rows, want %d; %v", text, counter.rows, want, err)
		}
	}
}

func TestJoinOnATablesKeyNeverScansIt(t *testing.T) {
	w := numbered(t, 100)
	if err := w.rows("P").Append(epoch, tuple.StringValue("k3"), tuple.IntValue(50)); err != nil {
		t.Fatal(err)
	}
	matches := 0
	running, err := w.mustPlan(t, "select istream(n) from S join P using (k) where n > m and m > 0", cql.Options{}).Start(cql.Start{
		Now: epoch, Finder: w.finder,
		Tables: func() cql.Snapshot { t.Error("the query asked for a snapshot"); return w },
		Emit:   func(rows *tuple.Batch) error { matches += rows.Len(); return nil },
	})
	if err != nil || running.Push(0, w.rows("S"), 0, 100) != nil || matches != 5 {
		t.Errorf("got %d matches, %v", matches, err)
	}
}

func TestGuard(t *testing.T) {
	w := numbered(t, 0)
	for text, want := range map[string]string{
		"select istream(n) from S where n = 5 and 'a' = k":                                                 "0 a",
		"select sum(n) from S [range 5 seconds slide 1 seconds] where n = ?":                               "1 7",
		"select istream(a.n) from S a [now], S b [now] where a.n = 1 and b.n = 1":                          "1 1",
		"select istream(a.n) from S a [now], S b [now] where a.n = 1 and b.n = 2":                          "",
		"select istream(n) from S where k = 'a' or n = 5":                                                  "",
		"select sum(n) from S [rows 5 slide 1 seconds] where k = 'a'":                                      "",
		"select istream(sum(n)) from S [range 5 seconds] where k = 'a'":                                    "",
		"select n from S [range 1 seconds slide 1 seconds] where n = 1 and exists (select 1 from S [now])": "",
	} {
		params := []tuple.Value{tuple.IntValue(7)}[:strings.Count(text, "?")]
		watcher, err := w.watch(w.mustPlan(t, text, cql.Options{}, params...), params...)
		if err != nil {
			t.Fatal(err)
		}
		if column, value, ok := watcher.Guard(); ok != (want != "") || ok && fmt.Sprint(column, value) != want {
			t.Errorf("%s: got %d, %v, %t", text, column, value, ok)
		}
	}
}

func TestSteadyStreamsAllocateNothing(t *testing.T) {
	const perSecond, seconds = 1000, 30
	w := numbered(t, perSecond*seconds)
	for _, text := range []string{
		"select k, sum(n), max(n), avg(n * 2) from S [range 5 seconds slide 1 seconds] where n % 3 > 0 group by k",
		"select istream(n + 1) from S where k like 'k%' or n < 0",
	} {
		running, err := w.mustPlan(t, text, cql.Options{}).Start(cql.Start{Now: epoch, Emit: func(*tuple.Batch) error { return nil }})
		second, rows := 0, w.rows("S")
		step := func() {
			second++
			err = cmp.Or(err, running.Push(0, rows, (second-1)*perSecond, second*perSecond), running.Advance(epoch.Add(time.Duration(second)*time.Second)))
		}
		for range 10 {
			step()
		}
		held := running.Bytes()
		if allocations := testing.AllocsPerRun(seconds-11, step); err != nil || allocations > 0 || running.Bytes() != held {
			t.Errorf("%s: %v allocations a second, from %d bytes to %d; %v", text, allocations, held, running.Bytes(), err)
		}
	}
}

// spans is a user-defined aggregate: the maximum minus the minimum.
type spans struct{ least, most aggregate.States }

func (s spans) Grow(n int)   { s.least.Grow(n); s.most.Grow(n) }
func (s spans) Reset(i int)  { s.least.Reset(i); s.most.Reset(i) }
func (s spans) Bytes() int64 { return s.least.Bytes() + s.most.Bytes() }

func (s spans) Add(i int, args []tuple.Value) error {
	return errors.Join(s.least.Add(i, args), s.most.Add(i, args))
}

func (s spans) Merge(i int, from aggregate.States, j int) {
	s.least.Merge(i, from.(spans).least, j)
	s.most.Merge(i, from.(spans).most, j)
}

func (s spans) Result(i int) (tuple.Value, error) {
	least, _ := s.least.Result(i)
	most, _ := s.most.Result(i)
	return tuple.IntValue(most.Int() - least.Int()), nil
}

func TestExtraFunctions(t *testing.T) {
	bound := map[string]aggregate.Bound{}
	for _, f := range aggregate.Standard() {
		bound[f.Name], _ = f.Bind([]aggregate.Arg{{Type: tuple.Int}})
	}
	options := cql.Options{
		Functions: []*function.Scalar{function.Pure("liar", tuple.Int, func([]tuple.Value) (tuple.Value, error) { return tuple.StringValue(""), nil }, tuple.Int)},
		Aggregates: []aggregate.Func{{Name: "span", Bind: func([]aggregate.Arg) (aggregate.Bound, error) {
			span := bound["max"]
			span.New = func() aggregate.States { return spans{bound["min"].New(), bound["max"].New()} }
			return span, nil
		}}},
	}
	w := numbered(t, 3000)
	for _, text := range []string{"select liar(n) from S", "select liar(1)"} {
		if got := w.answer(t, text, options); !strings.Contains(got, "1:8: expected") {
			t.Errorf("%s, which returns the wrong type, gave %q", text, got)
		}
	}
	watcher, err := w.watch(w.mustPlan(t, "select span(n) from S [range 2 seconds slide 1 seconds]", options))
	if err != nil || watcher.push("S", w.rows("S"), 0, 3000) != nil || watcher.Advance(epoch.Add(3*time.Second)) != nil {
		t.Fatal("the query failed", err)
	}
	if got := fmt.Sprint(watcher.rows[0][1], watcher.rows[1][1], watcher.rows[2][1]); got != "999 1999 1999" {
		t.Errorf("got %s", got)
	}
}

func TestOneQueryRunsOnManyGoroutines(t *testing.T) {
	w := numbered(t, 300)
	q := w.mustPlan(t, "select k, count(*) from S a where k like 'k_' and n in (1, 11, 12) and exists (select 1 from S b where b.n = a.n + 1) group by k", cql.Options{})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if rows, err := w.run(q); err != nil || fmt.Sprint(rows) != "[[k1 2] [k2 1]]" {
				t.Errorf("got %v, %v", rows, err)
			}
		})
	}
	group.Wait()
}

// FuzzQuery plans and runs arbitrary text. Every failure must be an error with a source position.
func FuzzQuery(f *testing.F) {
	for seed := range 20 {
		g := newGenerator(seed)
		g.extreme = true
		if seed%2 == 0 {
			g.window = func() string { return g.anyWindow(g.pick("", " slide 1 second")) }
		}
		f.Add(g.compound(g.kinds(), 1))
		f.Add(wrap("istream", g.core(g.kinds(), 1)))
	}
	expressions, err := os.ReadFile("testdata/expressions.txt")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(expressions)) {
		if strings.HasPrefix(line, "select") {
			f.Add(line)
		}
	}
	g, w := newGenerator(0), newWorld(f, randomTables...)
	g.extreme = true
	for _, e := range g.events(20) {
		if e.table != "" && w.rows(e.table).Append(e.time, e.row...) != nil {
			f.Fatal("cannot insert", e)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		statement, err := parse(text)
		if _, ok := statement.Tree.(*ast.Select); err != nil || !ok {
			return
		}
		if err := w.exercise(t, text); err != nil && !errors.As(err, new(*diag.Error)) && !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", text, err)
		}
	})
}

func (w *world) exercise(t *testing.T, text string) error {
	q, err := w.plan(text, cql.Options{MaxBytes: 1 << 20})
	if err != nil {
		return err
	}
	if len(q.Explain()) == 0 {
		t.Error("no plan")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	discard := func(*tuple.Batch) error { return nil }
	if !q.Continuous() {
		return q.Run(ctx, w, nil, discard)
	}
	running, err := q.Start(cql.Start{Context: ctx, Now: epoch, Tables: w.snapshots(), Finder: w.finder, Emit: discard})
	if err != nil {
		return err
	}
	running.Guard()
	for input, table := range running.Inputs() {
		if err := running.Push(input, w.rows(table.Name), 0, w.rows(table.Name).Len()); err != nil {
			return err
		}
	}
	if err := running.Advance(epoch.Add(5 * time.Second)); err != nil {
		return err
	}
	running.Rewind(epoch.Add(time.Second))
	return running.Finish()
}
