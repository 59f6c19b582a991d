package cache_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// Each limit of docs/reference/limits.md is tried here on both sides of its edge.

func TestLimitOfAStream(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer) capacity 4096")
	wantError(t, second(b.Exec(b.ctx, "create table T (n integer) capacity 4095")), "4095", "4096")
	wantError(t, second(cache.Open(cache.Options{StreamBytes: 4095})), "4095", "4096")
	for n := range 2000 {
		b.insert("S", numbers(n, 1))
		s := b.table("S")
		result := b.expect("select min(n), max(n) from S", fmt.Sprint(s.Evicted, n))
		if s.Bytes > s.Capacity+16 || s.Evicted > 0 && s.Bytes < s.Capacity/2 || s.Evicted > 0 != (len(result.Warnings) > 0) {
			t.Fatalf("after %d rows: %+v, and the warnings %q", n+1, s, result.Warnings)
		}
		if s.Evicted > 100 {
			return
		}
	}
	t.Error("nothing was evicted")
}

func TestLimitOfAPersistentTable(t *testing.T) {
	const script = streamS + "create persistenttable P (k integer primary key, s varchar); insert into P values (1, 'a')"
	full := open(t, cache.Options{}, script+", (2, 'b')").table("P").Bytes
	b := open(t, cache.Options{TableBytes: full}, script+", (2, 'b')")
	sizes := fmt.Sprintf("take %d bytes, and the limit is %[1]d", full)
	wantError(t, second(b.Exec(b.ctx, "update P set s = 'ab' where k = 2")), sizes)
	a := b.register(cache.AutomatonSpec{Source: "subscribe s to S; behavior { publish('P', 3, ''); }"})
	b.insert("S", numbers(0, 1))
	b.drain()
	wantError(t, a.Err(), sizes)
	b.expect("select k, s from P", "1 a; 2 b")

	b = open(t, cache.Options{TableBytes: full - 1}, script)
	wantError(t, second(b.Exec(b.ctx, "insert into P values (2, 'b')")), fmt.Sprint("the limit is ", full-1))
}

func TestLimitOfKeptEventsAndSends(t *testing.T) {
	b := open(t, cache.Options{}, "create persistenttable P (k integer primary key, s varchar)")
	b.register(cache.AutomatonSpec{Name: "x", Source: "subscribe p to P; behavior { send(p.s); }"})
	rows := megabytes(1)
	rows.SetText(0, 1, strings.Repeat("x", 512<<10-1000)) // eight of these are just under the limit
	lost := func(name string) uint64 {
		subscription, err := b.Subscribe(b.ctx, name, cache.SubscribeOptions{From: 1})
		b.must(err)
		defer subscription.Close()
		events, err := subscription.Next(b.ctx)
		b.must(err)
		return events.Lost
	}
	for n := 1; n <= 10; n++ {
		rows.SetText(0, 1, fmt.Sprint(n, rows.Text(0, 1)))
		b.must(second(b.Upsert(b.ctx, "P", rows)))
		b.drain()
		for _, name := range []string{"P", "x"} {
			if lost := lost(name); n <= 8 && lost > 0 || n > 8 && lost == 0 {
				t.Errorf("of %d events %s has lost %d", n, name, lost)
			}
		}
	}
}

// outcome registers an automaton on the stream S, gives it one event, and returns its fault.
func (b *fixture) outcome(program string, n int) error {
	b.t.Helper()
	a := b.register(cache.AutomatonSpec{Source: "subscribe s to S; " + program, OnSend: func([]cache.Send) error { return nil }})
	defer a.Stop()
	b.insert("S", numbers(n, 1))
	b.drain()
	return a.Err()
}

func TestLimitsOfAnAutomaton(t *testing.T) {
	b := open(t, cache.Options{AutomatonBytes: 1 << 20}, streamS+"create table T (n integer)")
	const hog = "string t; int i; behavior { t = 'x'; while (i < s.n) { t = String(t, t); i += 1; } }"
	b.must(b.outcome(hog, 19))
	wantError(t, b.outcome(hog, 21), "1048576")

	const talker = "int i; behavior { while (i < s.n) { publish('T', i); i += 1; } }" // 16 bytes a row
	b.must(b.outcome(talker, (1<<20+256<<10)/16+1))
	wantError(t, b.outcome(talker, (1<<20+256<<10)/16+2), "at least 1048592 bytes, and the limit is 1048576")
}

func TestLimitOfACycle(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table T (n integer)")
	const cycle = "int i; behavior { if (s.n > 0) { publish('S', 0); i = 1; while (i < s.n) { publish('T', i); i += 1; } } }"
	b.must(b.outcome(cycle, 1_000_000))
	wantError(t, b.outcome(cycle, 1_000_001), "more than 1000000 others")
}

func TestLimitsOfAnInbox(t *testing.T) {
	// A row's own size and its bookkeeping take it a little over a mebibyte.
	b := open(t, cache.Options{}, "create table S (n integer, s varchar default '')")
	b.stall()
	row := megabytes(1)
	b.insert("S", row) // This row joins a block that is already charged for.
	for range 4 {
		b.insert("S", row)
	}
	ctx, cancel := context.WithTimeout(b.ctx, 20*time.Millisecond)
	defer cancel()
	if _, err := b.Insert(ctx, "S", row); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want to be kept waiting", err)
	}
	feed := b.liveFeed()
	for waiting := 5; waiting <= 34; waiting++ {
		b.must(feed.Insert("S", row))
		if lost := b.automaton("slow").Lost; waiting <= 31 && lost > 0 || waiting > 32 && lost == 0 {
			t.Errorf("with %d mebibytes it has lost %d", waiting, lost)
		}
	}
}

func TestLimitOfARoundOfAReplay(t *testing.T) {
	const kibibyte = "string t; int i; initialization { t = 'x'; while (i < 10) { t = String(t, t); i += 1; } }"
	for name, output := range map[string]struct {
		call string
		most int // events, of 128 KiB of text and its bookkeeping each
	}{"rows": {"publish('T', String(s.n, '.', i, t))", 60}, "sends": {"send(t)", 58}} {
		t.Run(name, func(t *testing.T) {
			b := open(t, cache.Options{Replay: true, AutomatonBytes: 1 << 19}, streamS+"create table T (s varchar)")
			b.listen("subscribe s to S; subscribe t to T; behavior { }")
			a := b.register(cache.AutomatonSpec{
				Source: "subscribe s to S;" + kibibyte + "behavior { i = 0; while (i < 128) { " + output.call + "; i += 1; } }",
				OnSend: func([]cache.Send) error { return nil },
			})
			b.insert("S", numbers(0, output.most))
			b.must(a.Err())
			b.insert("S", numbers(0, 64))
			wantError(t, a.Err(), "the limit is 8388608")
		})
	}
}

func TestLimitOfAQuerysMemory(t *testing.T) {
	b := open(t, cache.Options{QueryBytes: 1 << 20}, streamS)
	b.insert("S", numbers(0, 1<<20/16))
	b.must(second(b.Exec(b.ctx, "select n from S")))
	b.insert("S", numbers(0, 1))
	wantError(t, second(b.Exec(b.ctx, "select n from S")), "1048592", "1048576")

	// Rows that are passed on are not held, but groups are, and a statement cannot raise the limit.
	b.must(second(b.prepare("select n from S").Run(b.ctx, nil, nil)))
	groups := b.prepare("select n, min(n), max(n) from S group by n").With(cache.StatementOptions{QueryBytes: 1 << 30})
	wantError(t, second(groups.Run(b.ctx, nil, nil)), "1048576")
}

func TestLimitOfGatheredRows(t *testing.T) {
	const rows = 2000 // of 24 bytes: a time and two cells
	for _, statement := range []string{"update P set n = 1", "insert into T select k, 1 from P"} {
		b := open(t, cache.Options{QueryBytes: rows * 24}, "create persistenttable P (k integer primary key, n integer default 0); create table T (k integer, n integer)")
		const ones = "select (select count(*) from P where n = 1) + (select count(*) from T)"
		b.insert("P", numbers(0, rows))
		b.run(statement)
		b.expect(ones, "2000")
		b.insert("P", numbers(rows, 1))
		wantError(t, second(b.Exec(b.ctx, statement)), "the rows take at least 48024 bytes, and the limit is 48000")
		b.expect(ones, "2000")
	}
}

// withSlowFunction runs a test on synctest's clock, with a function nap(n) that takes n nanoseconds.
func withSlowFunction(t *testing.T, test func(*testing.T, *fixture)) {
	nap := cache.Function{Name: "nap", Params: []tuple.Type{tuple.Int}, Result: tuple.Int, Volatile: true,
		Call: func(args []tuple.Value) (tuple.Value, error) {
			time.Sleep(time.Duration(args[0].Int()))
			return args[0], nil
		},
	}
	synctest.Test(t, func(t *testing.T) { test(t, open(t, cache.Options{Functions: []cache.Function{nap}}, streamS)) })
}

// work returns rows for which nap(n) takes d in all. They are enough for a scan to look at the time before it reads them.
func work(d time.Duration) *tuple.Batch {
	rows := numbers(0, 0)
	rows.Extend(5000)
	rows.SetInt(0, 0, int64(d))
	return rows
}

func TestASnapshotHasThirtySeconds(t *testing.T) {
	for d, want := range map[time.Duration]string{30*time.Second - 1: "<nil>", 30*time.Second + 1: "limit of 30s"} {
		withSlowFunction(t, func(t *testing.T, b *fixture) {
			b.insert("S", work(d))
			_, err := b.prepare("select nap(n) from S union all select n from S").Run(b.ctx, nil, func(*tuple.Batch) error {
				time.Sleep(time.Second) // which does not count
				return nil
			})
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("in %v: got %v", d, err)
			}
		})
	}
}

func TestEachEvaluationOfAQueryWithLagBytesHasThirtySeconds(t *testing.T) {
	withSlowFunction(t, func(t *testing.T, b *fixture) {
		query, err := b.prepare("select nap(n) from S [range 1 second slide 1 second]").
			With(cache.StatementOptions{LagBytes: 1 << 20}).Start(b.ctx, nil, discard)
		b.must(err)
		for _, d := range []time.Duration{30*time.Second - 1, 30*time.Second - 1, 30*time.Second + 1} {
			b.must(query.Err())
			b.insert("S", work(d))
			b.wait(time.Second)
		}
		wantError(t, query.Err(), "limit of 30s")
	})
}

func TestLimitOfAQuerysTime(t *testing.T) {
	const limit = 300 * time.Millisecond
	b := open(t, cache.Options{QueryTimeout: limit}, streamS)
	b.insert("S", numbers(0, 10_000))
	chunks := 0
	_, err := b.prepare("select n from S").Run(b.ctx, nil, func(*tuple.Batch) error {
		chunks++
		if chunks == 1 {
			time.Sleep(limit + limit/10) // the limit is on the wall clock
		}
		return nil
	})
	if err != nil || chunks < 2 {
		t.Errorf("a slow reader got %d chunks, and %v", chunks, err)
	}
	_, err = b.prepare("select a.n from S a, S b, S c").Run(b.ctx, nil, nil)
	wantError(t, err, "limit of 300ms")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestLimitOfTables(t *testing.T) {
	b := open(t, cache.Options{}, "")
	create := func(n int) error {
		return b.Create(b.ctx, tuple.Table{Name: fmt.Sprint("T", n), Schema: numbers(0, 0).Schema()})
	}
	for n := range 10_000 {
		b.must(create(n))
	}
	wantError(t, create(10_000), "10000 tables already")
	b.must(create(0))
	b.run("drop table T0")
	b.must(create(10_000))
}

func TestLimitOfAutomataAndQueries(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table Kept (n integer) archived")
	saved := cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; behavior { }"}
	b.register(saved)
	statement := b.prepare("select istream(n) from S where n = ?")
	start := func(n int64) (*cache.Query, error) {
		return statement.Start(b.ctx, []tuple.Value{tuple.IntValue(n)}, discard)
	}
	for n := range int64(9_998) {
		b.must(second(start(n)))
	}
	last, err := start(-1)
	b.must(err)
	wantError(t, second(start(-2)), "10000 automata and queries already")
	wantError(t, second(b.Register(b.ctx, cache.AutomatonSpec{Source: saved.Source})), "10000 automata and queries already")
	b.register(saved) // Replacing one does not add to the count.
	last.Stop()
	b.must(second(start(-2)))
}

func TestLimitsOfADefinition(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	create := func(name, column string, width int) error {
		columns := make([]tuple.Column, width)
		for i := range columns {
			columns[i] = tuple.Column{Name: fmt.Sprint("c", i), Type: tuple.Int}
		}
		columns[0].Name = column
		return b.Create(b.ctx, tuple.Table{Name: name, Schema: tuple.NewSchema(columns...)})
	}
	register := func(name string) error {
		return second(b.Register(b.ctx, cache.AutomatonSpec{Name: name, Source: "subscribe s to S; behavior { }"}))
	}
	longest := strings.Repeat("x", 255)
	b.must(errors.Join(create(longest, longest, 1000), register(longest)))
	wantError(t, create("T", "a", 1001), "1001 columns, and the limit is 1000")
	for _, err := range []error{create(longest+"x", "a", 1), create("T", longest+"x", 1), register(longest + "x")} {
		wantError(t, err, "256 bytes, and the limit is 255")
	}
}

func TestLimitOfWaitingForAFeed(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	feed, err := b.Feed(b.ctx, cache.FeedOptions{Tables: []string{"S"}})
	b.must(err)
	counts := b.follow("select count(*) from S [range 1 second slide 1 second]")
	early := numbers(0, 1)
	early.SetTime(0, b.Now())
	b.wait(11*time.Second - time.Millisecond)
	b.must(feed.Insert("S", early))
	counts.expect(t, "")
	b.wait(time.Millisecond)
	counts.expect(t, "1")
	b.must(feed.Insert("S", early))
	b.wait(time.Second)
	counts.expect(t, "1; 1")
	if late := b.Status().LateRows; late != 1 {
		t.Errorf("%d rows were late", late)
	}
}

func TestLimitOfAFeedsLead(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table T (n integer)")
	feed, row, furthest := b.liveFeed(), numbers(0, 1), b.Now().Add(2*time.Second)
	row.SetTime(0, furthest)
	b.must(feed.Insert("S", row))
	b.expect("select tstamp from S", furthest.String())
	row.SetTime(0, furthest+1)
	b.must(feed.Insert("T", row))
	b.expect("select tstamp from T", b.Now().String())
}

func TestLimitOfListedFailures(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	b.register(cache.AutomatonSpec{Name: "saved", Save: true, Source: "subscribe s to S; behavior { }"}).Stop()
	fail := func(n int) {
		b.register(cache.AutomatonSpec{Name: fmt.Sprint(100 + n), Source: "subscribe s to S; behavior { send(1 / s.n); }"})
		b.insert("S", numbers(0, 1))
		b.drain()
	}
	for n := range 32 {
		fail(n)
	}
	const listed = "select count(*), min(name), max(name) from hwcache.automata where stopped"
	b.expect(listed, "33 100 saved")
	fail(32)
	b.expect(listed, "33 101 saved")
}

func TestLimitOfAQueryInACycle(t *testing.T) {
	b := open(t, cache.Options{AutomatonBytes: 1 << 19}, streamS+`create persistenttable P (k integer primary key);
		create stream U as select istream(a.k) from S, P a, P b where a.k + b.k < S.n`)
	b.insert("P", numbers(0, 1000))
	stalled, resume := make(chan struct{}), make(chan struct{})
	defer close(resume)
	b.register(cache.AutomatonSpec{
		Source: "subscribe u to U; bool sent; initialization { publish('S', 1); } behavior { if (!sent) send(1); sent = true; }",
		OnSend: func([]cache.Send) error { close(stalled); <-resume; return nil },
	})
	<-stalled
	await := func(condition string) {
		for b.ctx.Err() == nil {
			result, err := b.Exec(b.ctx, "select 1 from hwcache.queries where "+condition)
			b.must(err)
			if result.Rows.Len() > 0 {
				return
			}
			time.Sleep(time.Millisecond) // Drain would wait for the automaton
		}
	}
	b.insert("S", numbers(1000, 1)) // for 7.6 MiB of rows
	await("events = 2 and not stopped")
	b.insert("S", numbers(250, 1)) // for 0.5 MiB more
	await("last_fault contains 'the limit is 8388608'")
}

func TestLimitOfTimeForAQueryWithLagBytes(t *testing.T) {
	b := open(t, cache.Options{QueryTimeout: 20 * time.Millisecond}, streamS)
	query, err := b.prepare(`select count(*) from S [rows 10000 slide 1 second] a, S [rows 10000 slide 1 second] b, S [rows 10000 slide 1 second] c
		where a.n + b.n + c.n < 0`).With(cache.StatementOptions{LagBytes: 1 << 20}).Start(b.ctx, nil, discard)
	b.must(err)
	b.insert("S", numbers(0, 10_000))
	mustReturn(t, func() { b.wait(time.Second) })
	wantError(t, query.Err(), "limit of 20ms")
}

func TestLimitOfARun(t *testing.T) {
	for events, want := range map[int]string{1024: "1; 1024", 1025: "1; 1024; 1"} {
		b, runs := open(t, cache.Options{}, streamS), new(journal)
		entered, released := make(chan struct{}), make(chan struct{})
		stall := sync.OnceFunc(func() { close(entered); <-released })
		b.register(cache.AutomatonSpec{
			Source: "subscribe s to S; behavior { send(s.n); }",
			OnSend: func(sends []cache.Send) error { stall(); runs.add(fmt.Sprint(len(sends))); return nil }, // after each run
		})
		b.insert("S", numbers(0, 1))
		<-entered
		b.insert("S", numbers(0, events))
		close(released)
		b.drain()
		runs.expect(t, want)
	}
}
