package cql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
)

func TestBytecodeAgreesWithTheTree(t *testing.T) { vmtest.OnBothEngines(t, holdBytecodeToTheTree) }

func holdBytecodeToTheTree(t *testing.T) {
	failures := 0
	for seed := range 1500 * *effort {
		g, w := newGenerator(seed), newWorld(t, randomTables[0])
		g.extreme, g.local = true, true
		for range 3 {
			if err := w.rows("A").Append(w.now, g.row()...); err != nil {
				t.Fatal(err)
			}
		}
		// The OR stops the planner from splitting the condition, so its parts fail in a fixed order.
		text := g.expand(g.pick("select {i}, {b} from A", "select {r}, {s} from A", "select i from A where {b} or false"), []string{"A"}, 4)
		got, gotErr := w.run(w.mustPlan(t, text, cql.Options{}))
		want, wantErr := w.run(w.mustPlan(t, text, cql.Options{Plain: true}))
		if fmt.Sprint(got, gotErr) != fmt.Sprint(want, wantErr) {
			t.Fatalf("seed %d: %s\ngot  %v, %v\nwant %v, %v", seed, text, got, gotErr, want, wantErr)
		}
		if wantErr != nil {
			failures++
		}
	}
	if failures == 0 {
		t.Error("no expression failed, so errors were not compared")
	}
}

func TestSortingAgreesWithThePlainSort(t *testing.T) {
	g, w := newGenerator(0), newWorld(t, randomTables[0])
	g.extreme = true
	for range 300 {
		if err := w.rows("A").Append(w.now, g.row()...); err != nil {
			t.Fatal(err)
		}
	}
	for _, key := range []string{"j", "r", "-r", "u", "v", "'1234567' || v", "u > 1"} {
		for _, way := range []string{"", "desc", "nulls last", "desc nulls first, i", "limit 7", "desc limit 20 offset 30"} {
			text := "select * from A order by " + key + " " + way
			got, err := w.run(w.mustPlan(t, text, cql.Options{}))
			want, _ := w.run(w.mustPlan(t, text, cql.Options{Plain: true}))
			if err != nil || len(got) == 0 || !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s: the orders differ; %v", text, err)
			}
		}
	}
}

// An event either inserts a row into a table or, if it has no row, advances the watermark.
type event struct {
	table string
	time  tuple.Time
	row   []tuple.Value
}

// events returns random events at multiples of a quarter of a second, so that many fall on a window boundary.
func (g *generator) events(n int) (events []event) {
	now, keys := epoch, int64(0)
	for range n {
		now = now.Add(time.Duration([]int{0, 0, 1, 1, 2, 3, 4, 30}[g.IntN(8)]) * time.Second / 4)
		if name := g.pick("A", "A", "A", "A", "B", "B", "P", ""); name != "" {
			row := g.row()
			if name == "P" {
				row[0], keys = tuple.IntValue(keys), keys+1
			}
			events = append(events, event{name, now, row})
		} else {
			events = append(events, event{time: now})
		}
	}
	return append(events, event{time: now.Add(8 * time.Second)})
}

// replay returns what a query emits. It pushes consecutive rows of a stream as one batch.
func replay(t *testing.T, text string, options cql.Options, events []event) []string {
	w := newWorld(t, randomTables...)
	watcher, err := w.watch(w.mustPlan(t, text, options))
	for i, pushed := 0, 0; i < len(events) && err == nil; i++ {
		e := events[i]
		if e.table == "" {
			err = watcher.Advance(e.time)
			continue
		}
		rows := w.rows(e.table)
		err = rows.Append(e.time, e.row...)
		pushed++
		if err == nil && events[i+1].table != e.table {
			err, pushed = watcher.push(e.table, rows, rows.Len()-pushed, rows.Len()), 0
		}
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return sorted(watcher.rows)
}

func (g *generator) anyWindow(slide string) string {
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("[rows %d%s]", g.IntN(6), slide)
	case 1:
		return fmt.Sprintf("[partition by %s rows %d%s]", g.pick("i", "s", "v", "i, s"), 1+g.IntN(3), slide)
	case 2:
		return "[range unbounded" + slide + "]"
	default:
		return fmt.Sprintf("[range %d millis%s]", []int{0, 500, 1000, 2000, 3250, 7000}[g.IntN(6)], slide)
	}
}

// wrap puts the columns of a query's first SELECT in a stream operator.
func wrap(op, text string) string { return "select " + op + "(*) from (" + text + ")" }

// refused reports whether a random query cannot run continuously.
func refused(t *testing.T, text string) bool {
	q, err := newWorld(t, randomTables...).plan(text, cql.Options{})
	if err != nil && !strings.Contains(err.Error(), "for ever") && !strings.Contains(err.Error(), "SLIDE") {
		t.Fatal(err)
	}
	return err != nil || !q.Continuous()
}

// ranked returns a random query with a window function, over rows that may be those of a join or of groups.
func (g *generator) ranked() string {
	flat := *g
	flat.local = true
	from := g.pick("A t "+g.window(), "("+flat.core("iirsis", 0)+") t")
	if g.chance(50) {
		return "select t.i, t.j, " + flat.windowCall() + " from " + from
	}
	rank := g.pick("rank", "dense_rank", "row_number") + "() over (" + g.pick("", "partition by t.i ") + "order by t.j" + g.pick("", " desc") + ")"
	return "select j, place from (select t.j, " + rank + " as place from " + from + ")" + g.pick("", " where place <= 2", " where place = 1", " where place < 4")
}

// compareContinuous checks that a random continuous query gives the same rows with and without fast
// paths. It returns the text and the rows, or nothing if the query is rejected.
func (g *generator) compareContinuous(t *testing.T) (text string, rows []string) {
	slide := g.pick("", " slide 1 second", " slide 1500 millis", " slide 250 millis", "")
	g.window, g.local = func() string { return g.anyWindow(slide) }, g.chance(70)
	if g.chance(20) {
		g.window = func() string { return g.pick(g.anyWindow(slide), "[range unbounded"+slide+"]") }
	}
	text = g.compound(g.kinds(), g.IntN(3))
	if g.chance(15) { // These aggregates depend on row order, so they cannot be compared with SQLite.
		text = "select " + g.pick("s, i", "count(*)") + ", first(j), last(v), round(stddev(r), 6), avg(u) from A " + g.window() + g.pick(" group by s", " group by i, s")
	}
	if g.chance(15) {
		text = g.ranked()
	} else if g.chance(30) {
		flat, outer := *g, []string{"t"}
		flat.local = true
		text = "select t.i, t.s from A t " + g.window() + " where " + g.pick(flat.subquery('b', outer, 0), flat.subquery('b', outer, 0), "t.j <= "+flat.subquery('i', outer, 0))
	}
	text = wrap(g.pick("istream", "istream", "istream", "dstream", "rstream", "changes", "changes"), text)
	if refused(t, text) {
		return "", nil
	}
	events := g.events(40)
	got, want := replay(t, text, cql.Options{}, events), replay(t, text, cql.Options{Plain: true}, events)
	if !slices.Equal(got, want) {
		t.Fatalf("%s\ngot  %q\nwant %q", text, got, want)
	}
	return text, want
}

func TestCopyingInBatchesAgreesWithCopyingRows(t *testing.T) {
	rows := 0
	for seed := range 60 {
		g := newGenerator(seed)
		g.local = true
		text := "select istream(" + g.pick("*", "s, i", "v, u, v as again, timestamp", "r, j") + ") from A " +
			g.pick("", "[now]", "[range 1 second]", "[rows 0]", "[rows 2]") + g.expand(g.pick("", " where {b}"), []string{"A"}, 2)
		events := g.events(40)
		got, want := replay(t, text, cql.Options{}, events), replay(t, text, cql.Options{Plain: true}, events)
		if !slices.Equal(got, want) {
			t.Fatalf("%s\ngot  %q\nwant %q", text, got, want)
		}
		rows += len(want)
	}
	if rows < 100 {
		t.Errorf("only %d rows were compared", rows)
	}
}

// FuzzGenerated lets the fuzzer choose the parts of a continuous query, and its events.
func FuzzGenerated(f *testing.F) {
	for seed := range 10 {
		f.Add(vmtest.Script(seed, 400))
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		vmtest.OnBothEngines(t, func(t *testing.T) { (&generator{Rand: vmtest.Choices(script)}).compareContinuous(t) })
	})
}

func TestIncrementalAgreesWithRunningAgain(t *testing.T) {
	ways := map[string]int{}
	for seed := range 1200 * *effort {
		text, want := newGenerator(seed).compareContinuous(t)
		if text == "" {
			continue
		}
		plan := strings.Join(newWorld(t, randomTables...).mustPlan(t, text, cql.Options{}).Explain(), "\n")
		for _, way := range []string{
			"every", "matches", "the changes that", "the changes every", "whole result", "merge", "partial results", "keeps its rows",
			"follows each change", "semi", "anti", "window", "limit", "except", "full",
		} {
			ways[way] += 0
			if len(want) > 0 && strings.Contains(plan, way) {
				ways[way]++
			}
		}
	}
	for way, count := range ways {
		if count < 10 {
			t.Errorf("only %d plans with rows said %q", count, way)
		}
	}
}

// The comparison above uses the same window code on both sides. This test checks
// windows against snapshot queries, which use separate code.
func TestSlidesAgreeWithSnapshots(t *testing.T) {
	const slide = " slide 1500 millis"
	for seed := range 200 * *effort {
		g := newGenerator(seed)
		g.window = func() string { return g.anyWindow(slide) }
		text := g.compound(g.kinds(), g.IntN(2))
		if refused(t, text) {
			continue
		}
		events := slices.DeleteFunc(g.events(30), func(e event) bool { return e.table == "P" })
		w := newWorld(t, randomTables...)
		snapshot := w.mustPlan(t, strings.ReplaceAll(text, slide, ""), cql.Options{Plain: true})
		var want [][]tuple.Value
		for waiting := events; ; {
			w.now = w.now.Add(1500 * time.Millisecond)
			if w.now > events[len(events)-1].time {
				break
			}
			for ; waiting[0].time < w.now; waiting = waiting[1:] {
				if e := waiting[0]; e.table != "" && w.rows(e.table).Append(e.time, e.row...) != nil {
					t.Fatal("cannot insert", e)
				}
			}
			rows, err := w.run(snapshot)
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range rows {
				want = append(want, append([]tuple.Value{tuple.TstampValue(w.now - 1)}, row...))
			}
		}
		if got := replay(t, text, cql.Options{}, events); !slices.Equal(got, sorted(want)) {
			t.Fatalf("seed %d: %s\ngot  %q\nwant %q", seed, text, got, sorted(want))
		}
	}
}

// A monotonic query over windows that never drop rows must, in total, emit exactly
// what a snapshot query returns at the end.
func TestMatchesAddUpToTheSnapshot(t *testing.T) {
	tried := 0
	for seed := range 500 * *effort {
		g := newGenerator(seed)
		g.window, g.local = func() string { return "[rows 100]" }, true
		text := g.core(g.kinds(), g.IntN(2))
		w := newWorld(t, randomTables...)
		if strings.Contains(text, " P as") || !strings.Contains(w.mustPlan(t, wrap("istream", text), cql.Options{}).Explain()[0], "matches") {
			continue
		}
		events := g.events(25)
		for i, e := range events {
			events[i].time = epoch
			if e.table != "" && w.rows(e.table).Append(epoch, e.row...) != nil {
				t.Fatal("cannot insert", e)
			}
		}
		want, err := w.run(w.mustPlan(t, "select now(), * from ("+text+")", cql.Options{Plain: true}))
		if got := replay(t, wrap("istream", text), cql.Options{}, events); err != nil || !slices.Equal(got, sorted(want)) {
			t.Fatalf("seed %d: %s\ngot  %q\nwant %q, %v", seed, text, got, sorted(want), err)
		}
		tried++
	}
	if tried < 50 {
		t.Errorf("only %d queries were tried", tried)
	}
}
