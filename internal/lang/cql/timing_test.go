package cql_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// These tests run queries over streams with no window. Once the input is closed, what such a query has
// emitted must add up to what a snapshot gives, and TestWindowFunctionsAgreeWithSQLite holds snapshots to SQLite.

// streamEvents returns random rows of A and B, and a world that has them all, as well as some rows of P.
func (g *generator) streamEvents(t *testing.T, n int) (events []event, w *world) {
	w = newWorld(t, randomTables...)
	for key := range int64(4) {
		row := g.row()
		if row[0] = tuple.IntValue(key); w.rows("P").Append(epoch, row...) != nil {
			t.Fatal("cannot insert", row)
		}
	}
	events = slices.DeleteFunc(g.events(n), func(e event) bool { return e.table == "P" })
	for _, e := range events {
		if e.table != "" && w.rows(e.table).Append(e.time, e.row...) != nil {
			t.Fatal("cannot insert", e)
		}
	}
	w.now = events[len(events)-1].time
	return events, w
}

// emitted returns all that a query emits over the events of a world. If lagging is set, the rows of B come only
// just before each watermark, as those of a named stream may. It checks that no row goes back in time or behind a watermark.
func emitted(t *testing.T, w *world, text string, events []event, lagging bool) [][]tuple.Value {
	t.Helper()
	now := w.now
	w.now = epoch
	watcher, err := w.watch(w.mustPlan(t, text, cql.Options{Continuous: true}))
	w.now = now
	var pushed, arrived [2]int
	var floor tuple.Time
	checked := 0
	check := func(watermark tuple.Time) {
		for _, row := range watcher.rows[checked:] {
			if row[0].Tstamp() < floor {
				t.Fatalf("%s: a row of %v came after %v", text, row[0], floor)
			}
			floor = row[0].Tstamp()
		}
		checked, floor = len(watcher.rows), max(floor, watermark)
	}
	for i := 0; i < len(events) && err == nil; i++ {
		e, batchGoesOn := events[i], i+1 < len(events) && events[i+1].table == events[i].table
		if stream := slices.Index([]string{"A", "B"}, e.table); stream >= 0 {
			arrived[stream]++
		}
		for stream, name := range []string{"A", "B"} {
			if pushed[stream] < arrived[stream] && err == nil && (e.table == "" || !batchGoesOn && (!lagging || name == "A")) {
				err, pushed[stream] = watcher.push(name, w.rows(name), pushed[stream], arrived[stream]), arrived[stream]
			}
		}
		if e.table == "" && err == nil {
			err = watcher.Advance(e.time)
			check(e.time)
		}
	}
	if err == nil {
		err = watcher.Finish()
		check(0)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return watcher.rows
}

// net returns the rows that remain when each that CHANGES has removed is taken away.
func net(t *testing.T, changes [][]tuple.Value) (rows [][]tuple.Value) {
	for _, change := range changes {
		row := change[2:]
		if change[1].Int() > 0 {
			rows = append(rows, row)
			continue
		}
		i := slices.IndexFunc(rows, func(other []tuple.Value) bool {
			return slices.Equal(sorted([][]tuple.Value{row}), sorted([][]tuple.Value{other}))
		})
		if i < 0 {
			t.Fatalf("%s was removed, and never added", show(row))
		}
		rows = slices.Delete(rows, i, i+1)
	}
	return rows
}

func (g *generator) bucket(of string) string {
	return fmt.Sprintf(g.pick("%s.time / 3", "%s.time", "(%s.time + 1) / 4 * 4", "time_bucket(interval 1500 millis, %s.tstamp)", "date_trunc('minute', %s.tstamp)"), of)
}

func (g *generator) band() string {
	bucket := g.bucket("@")
	return g.pick(
		"b.tstamp between a.tstamp and a.tstamp + interval 2 seconds",
		"b.tstamp - a.tstamp < interval 1 second and a.tstamp - interval 500 millis <= b.tstamp",
		"abs(a.tstamp - b.tstamp) < interval 1 second", "a.tstamp = b.tstamp", "b.time >= a.time - 1 and b.time < a.time + 2",
		strings.ReplaceAll(bucket, "@", "a")+" = "+strings.ReplaceAll(bucket, "@", "b"),
	)
}

// appending returns a random select with the columns tstamp, i, j, r, s, u and v, to which rows are only ever added.
func (g *generator) appending() string {
	const columns = "select a.tstamp, a.i, a.j, a.r, a.s, a.u, a.v"
	return g.pick(
		columns+" from A a", columns+" from A a where j > -3",
		columns+" from A a union all "+columns+" from B a",
		"select a.tstamp, a.i, p.j, a.r, p.s, a.u, p.v from A a join P p on p.i = a.u",
		"select a.tstamp, a.i, b.j, a.r, b.s, a.u, b.v from A a "+g.pick("", "left ")+"join B b on a.i % 2 = b.i % 2 and "+g.band(),
		columns+" from A a where "+g.pick("", "not ")+"exists (select 1 from B b where b.i < a.i and "+g.band()+")",
	)
}

// lookingBack returns a random window function that is ordered by time, and needs no later row.
func (g *generator) lookingBack() string {
	partition := g.pick("", "partition by t.i ", "partition by t.v ", "partition by t.s, "+g.bucket("t")+" ")
	total := partition + "order by t.tstamp, t.i, t.j, t.r, t.s, t.u, t.v"
	aggregate := g.pick("count(*)", "sum(t.j)", "max(t.r)", "median(t.j)", "min(t.v)", "count(distinct t.s)", "avg(t.u) filter (where t.j > 0)")
	return g.pick(
		g.pick("row_number()", "lag(t.j)", "lag(t.v, 2, 'none')")+" over ("+total+")",
		g.pick("rank()", "dense_rank()")+" over ("+partition+"order by "+g.pick("t.tstamp", g.bucket("t"))+")",
		g.pick(aggregate, "first_value(t.u)", "last_value(t.j)")+" over ("+total+" rows between "+g.pick("unbounded", "3", "1")+" preceding and "+g.pick("current row", "2 preceding")+")",
		aggregate+" over ("+partition+"order by t.tstamp"+g.pick("", " range current row", " range 2 seconds preceding", " range between 3 seconds preceding and 1 second preceding")+")",
		aggregate+" over ("+partition+"order by t.time / 2"+g.pick("", " range 1 preceding")+")",
	)
}

// endless returns a random query over streams with no window.
func (g *generator) endless() string {
	from := " from (" + g.appending() + ") t"
	if g.chance(15) {
		from = " from A t"
	}
	buckets := "select " + g.bucket("t") + " as tb, t.s, count(*) as n, max(t.j) as most, count(distinct t.u) as kinds" + from + " group by 1, 2"
	rank := g.pick("rank", "dense_rank", "row_number") + "()"
	return g.pick(
		"select t.i, t.j, t.v"+from,
		"select a.i, b.j from A a "+g.pick("", "left ", "right ", "full ")+"join B b on a.s = b.s and "+g.band(),
		"select a.i, b.j, c.r from A a join B b on a.i % 2 = b.i % 2 and "+g.band()+" join A c on c.s = b.s and "+strings.ReplaceAll(g.band(), "a.t", "c.t"),
		buckets,
		"select tb, sum(n), min(most) from ("+buckets+") group by tb",
		"select s, sum(n), max(kinds) from ("+buckets+") group by s",
		"select tb, s, n - lag(n) over (partition by s order by tb), sum(n) over (order by tb) from ("+buckets+")",
		"select tb, n, n * 100 / sum(n) over (partition by tb) from ("+buckets+")",
		"select * from (select tb, n, "+rank+" over (partition by tb order by n desc) as place from ("+buckets+")) where place <= 2",
		"select x.s, x.n from ("+buckets+") x join (select tb, max(n) as top from ("+buckets+") group by tb) y on x.tb = y.tb and x.n = y.top",
		"select t.i, t.j, "+g.lookingBack()+from,
		"select t.i, t.j, "+g.lookingBack()+from,
		"select * from (select t.i, t.j, "+rank+" over (partition by t.i order by t.j desc) as place"+from+") where place <= 2",
		"select * from (select t.j, "+rank+" over (partition by "+g.bucket("t")+" order by t.j) as place"+from+") where place = 1",
		"select i, avg(top), max(top) from (select t.i, t.s, max(t.r) as top"+from+" group by 1, 2) group by i",
	)
}

func TestEndlessQueriesAddUpToTheSnapshot(t *testing.T) {
	ways := map[string]int{"each group as it closes": 0, "each partition as it closes": 0, "looks back": 0, "while it can match": 0, "follows each change": 0}
	for seed := range 700 * *effort {
		g := newGenerator(seed)
		text := g.endless()
		events, w := g.streamEvents(t, 50)
		want, err := w.run(w.mustPlan(t, text, cql.Options{Plain: true}))
		text = wrap("changes", text)
		plan := strings.Join(w.mustPlan(t, text, cql.Options{}).Explain(), "\n")
		lagging := g.chance(50) && (strings.Contains(plan, "while it can") || strings.Contains(plan, "closes"))
		if got := sorted(net(t, emitted(t, w, text, events, lagging))); err != nil || !slices.Equal(got, sorted(want)) {
			t.Fatalf("seed %d: %s\n%s\ngot  %q\nwant %q, %v", seed, text, plan, got, sorted(want), err)
		}
		for way := range ways {
			ways[way] += min(strings.Count(plan, way), len(want), 1)
		}
	}
	for way, count := range ways {
		if count < 30 {
			t.Errorf("only %d plans with rows said %q", count, way)
		}
	}
}

// Sessions and tumbling rows have no snapshot form, so these snapshots spell them out with window functions.
func TestSessionsAndTumblingRowsAgreeWithWindowFunctions(t *testing.T) {
	const items = "select s, count(*), sum(j), max(r), first(u), min(tstamp) from "
	for seed := range 60 * *effort {
		g := newGenerator(seed)
		events, w := g.streamEvents(t, 80)
		gap, rows, partition := fmt.Sprint(250*(1+g.IntN(12)), " millis"), 1+g.IntN(5), g.pick("", "partition by i", "partition by s")
		for continuous, snapshot := range map[string]string{
			items + "A [session " + gap + "] where j > -3 group by s": items + `(select *, sum(starts) over (partition by s order by tstamp) as session from
				(select *, coalesce(tstamp - lag(tstamp) over (partition by s order by tstamp) >= interval ` + gap + `, true) as starts from A where j > -3)) group by s, session`,
			fmt.Sprintf("%s A [%s rows %d slide %[3]d] where j > -3 group by s", items, partition, rows): fmt.Sprintf(
				"%s (select *, (row_number() over (%s) - 1) / %d as part from A) where j > -3 group by s, part%s", items, partition, rows, strings.Replace(partition, "partition by", ",", 1)),
		} {
			want, err := w.run(w.mustPlan(t, snapshot, cql.Options{}))
			got := emitted(t, w, continuous, events, false)
			for i := range got {
				got[i] = got[i][1:]
			}
			if err != nil || len(want) == 0 || !slices.Equal(sorted(got), sorted(want)) {
				t.Fatalf("seed %d: %s\ngot  %q\nwant %q, %v", seed, continuous, sorted(got), sorted(want), err)
			}
		}
	}
}

// A window on a subquery is one on the stream that CREATE STREAM would make of it.
func TestWindowOnASubqueryIsOneOnItsStream(t *testing.T) {
	for seed := range 100 * *effort {
		g := newGenerator(seed)
		events, w := g.streamEvents(t, 40)
		inner := g.pick(
			"select i, j from A where j > 0", "select i, sum(j) as j from A [range 2 seconds slide 1 second] group by i",
			"select i, count(*) as j from A group by time / 2, i", "select i, max(j) as j from A [rows 3] group by i",
		)
		outer := g.pick(
			"select i, sum(j), count(*) from @ [range 3 seconds slide 1500 millis] group by i", "select istream(max(j)) from @ [rows 2]",
			"select sum(j) from @ [range unbounded] group by time / 4", "select count(*), min(j) from @ [session 1 second] group by i",
		)
		got := emitted(t, w, strings.Replace(outer, "@", "("+inner+")", 1), events, false)

		named, end := newWorld(t, "create table A (i integer, j_or_null integer)", "create table B (i integer)"), events[len(events)-1].time
		var second []event
		for _, row := range emitted(t, w, inner, events, false) {
			second = append(second, event{table: "A", time: row[0].Tstamp()})
			if named.rows("A").Append(row[0].Tstamp(), row[1:]...) != nil {
				t.Fatal("cannot insert", row)
			}
			end = max(end, row[0].Tstamp())
		}
		want := emitted(t, named, strings.Replace(outer, "@", "A", 1), append(second, event{time: end}), false)
		if len(want) == 0 || !slices.Equal(sorted(got), sorted(want)) {
			t.Fatalf("seed %d: %s over %s\ngot  %q\nwant %q", seed, outer, inner, sorted(got), sorted(want))
		}
	}
}

func TestBucketsAreLocalDaysAndMonths(t *testing.T) {
	zone, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	days := []string{"2026-03-28T23:59:59.999999999Z | 24 ", "2026-03-29T22:59:59.999999999Z | 23 ", "2026-03-30T22:59:59.999999999Z | 24 ", "2026-03-31T22:59:59.999999999Z | 24 "}
	for bucket, want := range map[string][]string{
		"date(tstamp)": days, "date_trunc('day', tstamp)": days,
		"date_trunc('month', tstamp)": {"2026-03-31T22:59:59.999999999Z | 95 "},
	} {
		w := newWorld(t, "create table S (n integer)")
		w.now = tuple.TimeOf(time.Date(2026, time.March, 28, 0, 0, 0, 0, zone))
		watcher, err := w.watch(w.mustPlan(t, "select istream(count(*)) from S group by "+bucket, cql.Options{Location: zone}))
		for hour := 0; hour < 100 && err == nil; hour++ {
			err = w.rows("S").Append(w.now.Add(time.Duration(hour)*time.Hour), tuple.IntValue(1))
		}
		if err != nil || watcher.push("S", w.rows("S"), 0, 100) != nil || !slices.Equal(sorted(watcher.rows), want) {
			t.Errorf("by %s: got %q, %v", bucket, sorted(watcher.rows), err)
		}
	}
}

// Each of these sees 100,000 different keys, and must forget them as time passes.
func TestStateFollowsTheWindowAndNotTheStream(t *testing.T) {
	w := numbered(t, 100_000)
	for _, text := range []string{
		"select n, count(*) from S group by time, n",
		"select n, count(*) from S [session 1 second] group by n",
		"select n, count(*) from S [rows 100 slide 100] group by n",
		"select sum(n) over (partition by n order by tstamp range 1 second preceding) from S",
		"select lag(n) over (partition by time, n order by tstamp) from S",
		"select n, rank() over (partition by time, k order by n desc) from S",
		"select * from (select n, row_number() over (partition by k order by n desc) as place from S) where place <= 3",
		"select n from S order by n desc limit 3",
		"select a.n from S a left join S b on b.n = a.n + 1 and b.tstamp between a.tstamp and a.tstamp + interval 1 second",
		"select changes(max(c)) from (select n, count(*) as c from S [range 1 second] group by n)",
		"select n from S [range 1 second] except select n + 1 from S [range 1 second]",
		"select a.n, rank() over (partition by a.n order by b.n) from S a [range 1 second] full join S b [rows 10] on a.n = b.n",
	} {
		running, err := w.mustPlan(t, text, cql.Options{Continuous: true, MaxBytes: 2 << 20}).Start(cql.Start{Now: epoch, Emit: func(*tuple.Batch) error { return nil }})
		if err == nil {
			err = running.Push(0, w.rows("S"), 0, 100_000)
		}
		if err != nil || running.Bytes() == 0 {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestEveryOperatorIsChargedForItsState(t *testing.T) {
	w := numbered(t, 20_000)
	for _, text := range []string{
		"select n, count(*) from S group by time / 3600, n",
		"select n, count(*) from S [session 1 hour] group by n",
		"select count(*) from S [partition by n rows 100 slide 100]",
		"select lag(n) over (partition by n order by tstamp) from S",
		"select max(n) over (order by tstamp range 1 hour preceding) from S",
		"select sum(n) over (order by time / 3600) from S",
		"select n, rank() over (partition by time / 3600 order by n desc) from S",
		"select * from (select row_number() over (partition by n order by tstamp desc) as place from S) where place = 1",
		"select a.n from S a join S b on b.n = a.n and abs(b.tstamp - a.tstamp) < interval 1 hour",
		"select max(c) from (select n, count(*) as c from S group by n)",
		"select n from S except select -n from S",
		"select istream(n) from (select n from S) [range 1 hour slide 1 hour]",
	} {
		watcher, err := w.watch(w.mustPlan(t, text, cql.Options{Continuous: true, MaxBytes: 128 << 10}))
		if err == nil {
			err = watcher.push("S", w.rows("S"), 0, 20_000)
		}
		if !strings.Contains(fmt.Sprint(err), "the limit is 131072") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// The function seen counts the rows that reach the top of each query, which would grow with the window if that ran again.
func TestWorkFollowsTheChangeAndNotTheWindow(t *testing.T) {
	const rows = 3000
	w, calls := numbered(t, rows), 0
	options := cql.Options{Functions: []*function.Scalar{function.Pure("seen", tuple.Int, func(args []tuple.Value) (tuple.Value, error) {
		calls++
		return args[0], nil
	}, tuple.Int)}}
	for _, text := range []string{
		"select istream(max(seen(a.n + b.n))) from S a @ join S b @ on a.n = b.n + 1",
		"select istream(max(seen(total))) from (select sum(n) as total from S @ group by n / 2)",
		"select istream(sum(seen(n))) from (select n from S @ union all select -n from S @)",
		"select istream(seen(n)) from (select n, rank() over (order by n % 1000 desc) as place from S @) where place <= 3",
		"select istream(seen(n)) from (select n, rank() over (order by n) as place from S [rows 5000])",
		"select istream(seen(n)) from (select n from S @ order by n desc limit 3)",
		"select changes(seen(a.n + b.n)) from S a @ left join S b @ on a.n = b.n + 1",
		"select istream(seen(n)) from (select n from S @ except select n + 2 from S @ where n % 2 = 0)",
		"select istream(seen(n)) from S a @ where not exists (select 1 from S b @ where b.n = a.n + 1 and b.n % 2 = 0)",
		"select istream(seen(n + (select count(*) from S b @ where b.n = a.n - 1))) from S a @",
		"select max(seen(total)) from (select sum(n) as total from S [range 1 second slide 10 millis] group by n / 2)",
	} {
		calls = 0
		watcher, err := w.watch(w.mustPlan(t, strings.ReplaceAll(text, "@", "[range 1 second]"), options))
		if err == nil {
			err = cmp.Or(watcher.push("S", w.rows("S"), 0, rows), watcher.Advance(w.rows("S").Time(rows-1)))
		}
		if err != nil || calls == 0 || calls > 8*rows {
			t.Errorf("%s: %d calls for %d rows; %v", text, calls, rows, err)
		}
	}
}
