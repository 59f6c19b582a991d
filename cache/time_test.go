package cache_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func TestClockStepsLoseNothingAndStallNothing(t *testing.T) {
	clock := cache.NewManualClock(time.Unix(3, 0))
	b := open(t, cache.Options{Clock: clock}, streamS+"create persistenttable P (n integer primary key)")
	ticks := b.listen("subscribe t to Timer; behavior { send(1); }")
	windows := b.follow("select n from S [range 1 seconds slide 1 seconds]")
	polled, seen := map[string]*journal{"S": {}, "P": {}}, map[string]tuple.Time{}
	poll := func() {
		for table, got := range polled {
			result, err := b.Exec(b.ctx, fmt.Sprintf("select * from %s [since @%016x@]", table, uint64(seen[table])))
			b.must(err)
			for row := range result.Rows.Len() {
				got.add(result.Rows.Value(row, 1).String())
				seen[table] = result.Rows.Tstamp(row, 0)
			}
		}
	}
	insert := func(n int) { b.insert("S", numbers(n, 1)); b.insert("P", numbers(n, 1)) }

	for i, to := range []time.Time{morning, morning.Add(24 * time.Hour), morning.Add(time.Minute), morning.Add(58 * time.Second)} {
		insert(3 * i)
		poll()
		insert(3*i + 1) // not yet polled when the clock steps
		before := len(ticks.all())
		clock.Set(to)
		b.drain()
		if burst := len(ticks.all()) - before; burst > 1 {
			t.Errorf("the step to %v fired %d ticks", to, burst)
		}
		insert(3*i + 2)
		poll()
		for range 3 {
			b.wait(time.Second)
		}
		if len(ticks.all()) == before {
			t.Errorf("Timer stalled after the step to %v", to)
		}
	}
	const all = "0; 1; 2; 3; 4; 5; 6; 7; 8; 9; 10; 11"
	windows.expect(t, all)
	polled["S"].expect(t, all)
	polled["P"].expect(t, all)
	b.expect("select n from S [range 1 minutes]", "5; 6; 7; 8; 9; 10; 11")
}

// timed returns rows of one integer column, each at that many milliseconds after morning.
func timed(millis ...int) *tuple.Batch {
	rows := numbers(0, len(millis))
	for row, n := range millis {
		rows.SetInt(row, 0, int64(n))
		rows.SetTime(row, at(n))
	}
	return rows
}

func at(millis int) tuple.Time {
	return tuple.TimeOf(morning.Add(time.Duration(millis) * time.Millisecond))
}

func TestWindowsAndPollsWaitForAFeed(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	feed, err := b.Feed(b.ctx, cache.FeedOptions{Tables: []string{"S"}})
	b.must(err)
	counts := b.follow("select count(*) from S [range 1 seconds slide 1 seconds]")
	const poll = "select n from S [since 2026/1/1:00:00:00]"

	b.wait(1200 * time.Millisecond)
	b.must(feed.Insert("S", timed(999)))
	b.drain()
	counts.expect(t, "")
	b.expect(poll, "")

	b.must(feed.Insert("S", timed(999)))
	b.must(feed.Advance(at(1000)))
	b.drain()
	counts.expect(t, "2")
	b.expect(poll, "999; 999")

	b.wait(11 * time.Second) // the feed has stalled, and is not waited for
	counts.expect(t, "2; 0")
}

func TestAReplayTicksBetweenItsRows(t *testing.T) {
	b := open(t, cache.Options{Replay: true, ReplayFrom: at(500)}, streamS)
	events := b.listen(`subscribe s to S; subscribe t to Timer;
		behavior { send(currentTopic(), tstampDiff(tstampNow(), Timestamp('2026/01/05:10:00:00')) / 1000000); }`)
	b.insert("S", timed(500, 1000, 3200, 3100, 200_000_500))
	events.expect(t, "S 500; Timer 1000; S 1000; Timer 2000; Timer 3000; S 3200; S 3200; Timer 200000000; S 200000500")
	if late := b.Status().LateRows; late != 1 {
		t.Errorf("%d rows were late, want 1", late)
	}
}

func TestAReplayTakesTurnsByEvent(t *testing.T) {
	b := open(t, cache.Options{Replay: true, ReplayFrom: at(0)}, streamS+
		"create persistenttable P (k integer primary key, text varchar); insert into P values (0, '')")
	sends := new(journal)
	for _, name := range []string{"a", "lone", "b"} {
		source := `subscribe s to S; associate p with P; string text; behavior {
			text = String(seqElement(lookup(p, Identifier(0)), 1), '` + name + `', s.n); insert(p, Identifier(0), Sequence(0, text)); send(text); }`
		if name == "lone" {
			source = "subscribe s to S; behavior { send(s.n); }"
		}
		b.register(cache.AutomatonSpec{Name: name, Source: source, OnSend: sends.onSend})
	}
	b.insert("S", timed(1, 2))
	sends.expect(t, "a1; 1; a1b1; a1b1a2; 2; a1b1a2b2")
}

func TestFinishEvaluatesUpstreamFirst(t *testing.T) {
	b := open(t, cache.Options{Replay: true, ReplayFrom: at(0)}, streamS+
		"create stream U as select count(*) as n from S [range 1 seconds slide 1 seconds]")
	totals := b.follow("select sum(n) from U [range 2 seconds slide 2 seconds]")
	b.insert("S", timed(0, 900, 1500, 2000, 2100))
	totals.expect(t, "3")
	b.must(b.Finish(b.ctx))
	if got := totals.all(); !slices.Equal(got, []string{"3", "2"}) {
		t.Errorf("got %v", got)
	}
}

func TestWhatFallsDueAfterStopClockHappensAtTheNextStart(t *testing.T) {
	options := cache.Options{Dir: t.TempDir(), Clock: cache.NewManualClock(morning)}
	b := open(t, options, `create table S (seen tstamp, n integer) time seen lateness 5 seconds archived; create table A (n integer) archived;
		create stream Sums as select sum(n) as total from A [range 1 second slide 1 second] having count(*) > 0;
		insert into S values (now(), 1); insert into A values (2)`)
	b.drain()
	b.StopClock()
	b.wait(10 * time.Second)
	if held, sums := b.table("S").Held, b.table("Sums").Inserted; held != 1 || sums != 0 {
		t.Errorf("S holds %d rows, and Sums has had %d", held, sums)
	}
	b.must(b.Close())
	b = open(t, options, "")
	b.wait(10 * time.Second)
	if s, sums := b.table("S"), b.table("Sums").Inserted; s.Inserted != 1 || s.Held != 0 || sums != 1 {
		t.Errorf("after the restart, S is %+v, and Sums has had %d rows", s, sums)
	}
}

func TestAnAutomatonThatLagsGetsEachTickWithItsOwnTime(t *testing.T) {
	const ticks = 300
	b := open(t, cache.Options{}, "")
	listen := func() <-chan tuple.Time {
		times := make(chan tuple.Time)
		b.register(cache.AutomatonSpec{Source: "subscribe t to Timer; behavior { send(t.tstamp); }", OnSend: func(sends []cache.Send) error {
			for _, send := range sends {
				select {
				case times <- send.Time:
				case <-b.ctx.Done():
				}
			}
			return nil
		}})
		return times
	}
	prompt, lagging := listen(), listen()
	var want, got []tuple.Time
	for range ticks {
		b.clock.Add(time.Second)
		want = append(want, <-prompt)
	}
	for range ticks {
		got = append(got, <-lagging)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the ticks are %v", got)
	}
}
