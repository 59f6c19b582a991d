package cache_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const streamS = "create table S (n integer);"

func TestEventsComeInOrderAcrossTopics(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table T (n integer); create persistenttable P (n integer primary key)")
	const watcher = `subscribe s to S; subscribe t to T; subscribe p to P; behavior { send(currentEvent()); }`
	first, second := b.listen(watcher), b.listen(watcher)
	var writers sync.WaitGroup
	for i, table := range []string{"S", "T", "P"} {
		writers.Go(func() {
			for n := range 300 {
				if _, err := b.Insert(b.ctx, table, numbers(i*10_000+n*7, 7)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	b.drain()
	if got := first.all(); len(got) != 3*300*7 || !slices.Equal(got, second.all()) {
		t.Errorf("the automata saw %d and %d events, or not in one order", len(got), len(second.all()))
	}
}

func TestPublishesKeepProgramOrder(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table T (n integer); create persistenttable P (n integer primary key)")
	seen := b.listen(`subscribe t to T; subscribe p to P; behavior { send(currentTopic(), currentEvent()); }`)
	b.listen(`subscribe s to S; associate p with P;
		behavior { publish('T', s.n); insert(p, Identifier(0), Sequence(s.n)); publish(String('T'), -s.n); publish(String('P'), 10 + s.n); }`)
	b.insert("S", numbers(1, 2))
	b.drain()
	var got []string
	for _, line := range seen.all() {
		fields := strings.Fields(line)
		got = append(got, fields[0]+fields[2])
	}
	if want := "T1 P1 T-1 P11 T2 P2 T-2 P12"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestEightAutomataShareACounter(t *testing.T) {
	b := open(t, cache.Options{}, streamS+`
		create persistenttable A (k integer primary key, n integer); insert into A values (0, 0)
		create persistenttable B (k integer primary key, n integer); insert into B values (0, 0)`)
	for i := range 8 {
		associations := []string{"associate a with A; associate b with B;", "associate b with B; associate a with A;"}[i%2]
		b.listen("subscribe s to S;" + associations + `behavior {
			insert(a, Identifier(0), Sequence(0, seqElement(lookup(a, Identifier(0)), 1) + 1));
			insert(b, Identifier(0), Sequence(0, seqElement(lookup(b, Identifier(0)), 1) + 1)); }`)
	}
	for range 50 {
		b.insert("S", numbers(0, 200))
		b.expect("select A.n - B.n from A, B", "0") // a snapshot falls between two events
	}
	b.drain()
	b.expect("select n from A", "80000")
}

func TestInsertWaitsForALaggard(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	release := b.stall()
	b.insert("S", numbers(0, 400_000)) // This is enough to make the automaton lag.

	ctx, cancel := context.WithTimeout(b.ctx, time.Millisecond)
	defer cancel()
	if _, err := b.Insert(ctx, "S", numbers(0, 1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want to be kept waiting", err)
	}
	if lag := b.automaton("slow").Lag; lag != 400_000 {
		t.Errorf("the lag is %d", lag)
	}
	release()
	b.insert("S", numbers(0, 1))
	b.drain()
	if s := b.automaton("slow"); s.Events != 400_002 || s.Lost != 0 || s.Lag != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestALiveFeedOverwritesAndTheLossIsCharged(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	release := b.stall()
	feed, err := b.Feed(b.ctx, cache.FeedOptions{Live: true})
	b.must(err)
	const rounds, perRound = 30, 100_000
	for range rounds {
		b.must(feed.Insert("S", numbers(0, perRound)))
	}
	release()
	b.drain()
	if s := b.automaton("slow"); s.Lost == 0 || s.Events+s.Lost != rounds*perRound+1 || s.Lag != 0 {
		t.Errorf("got %+v", s)
	}
	b.expect("select count(*) from Sys where message contains 'overwritten' and message contains 'slow'", "1")
}

func TestAQueryWithLagBytesSlowsNobody(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	statement, err := b.Prepare("select istream(n) from S")
	b.must(err)
	stalled, released := make(chan struct{}), make(chan struct{})
	query, err := statement.With(cache.StatementOptions{LagBytes: 8 << 20}).Start(t.Context(), nil, func(*tuple.Batch) error { close(stalled); <-released; return nil })
	b.must(err)
	b.insert("S", numbers(0, 1))
	<-stalled
	for range 6 {
		b.insert("S", numbers(0, 100_000))
	}
	close(released)
	<-query.Done()
	wantError(t, query.Err(), "8388608 bytes of rows behind")

	statement, err = b.Prepare("select n, count(*) from S group by n")
	b.must(err)
	_, err = statement.With(cache.StatementOptions{QueryBytes: 100_000}).Exec(b.ctx)
	wantError(t, err, "100000")
}

func TestOverloadPolicies(t *testing.T) {
	for policy, report := range map[string]string{
		"drop":           "",
		"keep counts":    "select sum(shed) from S_shed",
		"keep histogram": "select cast(round(sum(weight)) as integer) from S_shed where n >= 1000000",
		"keep wavelet":   "select cast(round(sum(weight)) as integer) from S_shed where n >= 1000000",
		"keep sample":    "select cast(sum(weight) as integer) from S_shed where n >= 1000000",
	} {
		t.Run(policy, func(t *testing.T) {
			b := open(t, cache.Options{}, "create table S (n integer) on overload "+policy)
			release := b.stall()
			b.insert("S", numbers(0, 400_000))
			b.insert("S", numbers(1_000_000, 5000))
			release()
			b.wait(time.Second)
			b.insert("S", numbers(0, 1))
			b.expect("select count(*) from S", "400002")
			if shed := b.table("S").Shed; shed != 5000 {
				t.Errorf("Status has %d rows shed", shed)
			}
			if report != "" {
				b.expect(report, "5000")
			}
		})
	}
}

func TestAFaultStopsOnlyItsAutomaton(t *testing.T) {
	for name, c := range map[string]struct{ program, fault string }{
		"loop":      {"behavior { while (true) ; }", "loop.gapl:1:"},
		"hog":       {"string t; initialization { t = 'x'; } behavior { while (true) t = String(t, t); }", "hog.gapl:1:"},
		"talker":    {"behavior { while (true) send(1, 2, 3); }", "sent and published"},
		"echo":      {"int n; behavior { publish('S', s.n); while (n < 500) { publish('S', n); n += 1; } }", "more than 1000000 others"},
		"explosion": {"behavior { publish('S', s.n); publish('S', s.n); }", "cycle"},
	} {
		t.Run(name, func(t *testing.T) {
			b := open(t, cache.Options{AutomatonBytes: 1 << 20}, streamS+"create table T (n integer)")
			bystander := b.listen("subscribe t to T; behavior { send(t.n); }")
			a := b.register(cache.AutomatonSpec{Name: name, Source: "subscribe s to S; " + c.program, OnSend: func([]cache.Send) error { return nil }})
			b.insert("S", numbers(0, 1))
			b.insert("T", numbers(7, 1))
			b.drain()
			wantError(t, a.Err(), c.fault)
			if s := b.automaton(name); !s.Stopped || !strings.Contains(s.LastFault, c.fault) {
				t.Errorf("Status has %+v", s)
			}
			bystander.expect(t, "7")
		})
	}
}

func TestACycleCountsEachOutsideEventApart(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	a := b.register(cache.AutomatonSpec{Source: "subscribe s to S; behavior { if (s.n % 1000 < 510) publish('S', s.n + 1); }"})
	rows := numbers(0, 2000)
	for row := range rows.Len() {
		rows.SetInt(row, 0, int64(row*1000))
	}
	b.insert("S", rows) // over a million descendants in all
	b.drain()
	b.must(a.Err())
	if inserted := b.table("S").Inserted; inserted != 2000*511 {
		t.Errorf("S got %d rows", inserted)
	}
}

func TestACycleThroughAQueryIsCounted(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table Wide (n integer); create stream U as select istream(n) from S where n = 0")
	a := b.register(cache.AutomatonSpec{Source: `subscribe u to U; int i;
		behavior { publish('S', 0); i = 0; while (i < 10000) { publish('Wide', i); i += 1; } }`})
	b.insert("S", numbers(0, 1))
	b.drain()
	wantError(t, a.Err(), "more than 1000000 others")
}

func TestASavedAutomatonSkipsAFault(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table T (n integer)")
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; behavior { publish('T', s.n); publish('T', 6 / s.n); }"})
	b.insert("S", numbers(-1, 3))
	b.drain()
	b.expect("select n from T", "-1; -6; 0; 1; 6")
	if s := b.automaton("x"); s.Faults != 1 || s.Stopped || s.Events != 3 {
		t.Errorf("got %+v", s)
	}
}

func TestFromOldestMergesTheRings(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table T (n integer)")
	for i := range 6 {
		b.insert([]string{"S", "T"}[i%2], numbers(i*3000, 3000))
	}
	gaps := new(journal)
	b.register(cache.AutomatonSpec{Name: "x", FromOldest: true, OnSend: gaps.onSend, Source: `subscribe s to S; subscribe t to T; int n, want;
		behavior { if (currentTopic() == 'S') n = s.n; else n = t.n; if (n != want || n == 18000) send(n); want = n + 1; }`})
	b.insert("S", numbers(18000, 1))
	b.drain()
	gaps.expect(t, "18000")
}

// The index of guards is a fast path. Its twin is the same test in a form that is no guard.
func TestGuardedAutomataSeeWhatUnguardedOnesDo(t *testing.T) {
	t.Run("a few", func(t *testing.T) { compareGuards(t, 3) })
	t.Run("enough to hold batches", func(t *testing.T) { compareGuards(t, 50) })
}

func compareGuards(t *testing.T, addresses int) {
	b := open(t, cache.Options{}, "create table G (name varchar, n integer, id integer)")
	var guarded, plain []*journal
	tests := []string{"g.name == 'k1'", "g.name == 'k1'", "g.name == 'k2'", "g.name == ''"}
	for n := range addresses {
		tests = append(tests, fmt.Sprint("g.n == ", n))
	}
	for _, test := range tests {
		guarded = append(guarded, b.listen("subscribe g to G; behavior { if ("+test+") send(g.id); }"))
		plain = append(plain, b.listen("subscribe g to G; int seen; behavior { seen += 1; if ("+test+") send(g.id); }"))
	}
	definition, _ := b.Table("G")
	random := rand.New(rand.NewPCG(1, 2))
	for batch := range 50 {
		rows := tuple.NewBatch(definition.Schema)
		for row := range random.IntN(300) {
			b.must(rows.Append(0, tuple.StringValue(fmt.Sprint("k", random.IntN(4))[:2*random.IntN(2)]), tuple.IntValue(random.Int64N(int64(addresses)+1)), tuple.IntValue(int64(batch*1000+row))))
		}
		b.insert("G", rows)
	}
	b.drain()
	status := b.Status().Automata
	for i := range guarded {
		guarded[i].expect(t, plain[i].String())
		if events := status[2*i].Events; events == 0 || events != int64(len(guarded[i].all())) {
			t.Errorf("automaton %d was woken for %d events, and wanted %d", i, events, len(guarded[i].all()))
		}
	}
}

func TestATableInUseCannotBeDropped(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	b.register(cache.AutomatonSpec{Name: "x", Source: "subscribe s to S; behavior { }"})
	_, err := b.Exec(b.ctx, "drop table S")
	wantError(t, err, "the automaton x uses it")
	b.must(b.Unregister(b.ctx, "x"))
	b.run("drop table S")
	if err := b.Unregister(b.ctx, "x"); !errors.Is(err, cache.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
