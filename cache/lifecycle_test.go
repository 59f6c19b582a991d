package cache_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func (b *fixture) liveFeed() *cache.Feed {
	b.t.Helper()
	feed, err := b.Feed(b.ctx, cache.FeedOptions{Live: true})
	b.must(err)
	return feed
}

func TestAWorkerThatStopsWhileBatchesAreHeldHoldsUpNobody(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	for n := range 40 {
		b.listen(fmt.Sprintf("subscribe s to S; behavior { if (s.n == %d) send(1); }", -1-n))
	}
	feed := b.liveFeed()
	leaver := b.register(cache.AutomatonSpec{
		Source: "subscribe s to S; behavior { if (s.n == 0) send(1); }",
		OnSend: func([]cache.Send) error {
			for range 150 { // to make it lag
				_ = feed.Insert("S", numbers(0, 4096))
			}
			return errors.New("enough")
		},
		OnFault: func(error) { _ = feed.Insert("S", numbers(0, 100)) }, // These rows are still held when it stops.
	})
	b.insert("S", numbers(0, 1))
	<-leaver.Done()
	ctx, cancel := context.WithTimeout(b.ctx, hangTimeout)
	defer cancel()
	_, err := b.Insert(ctx, "S", numbers(1, 1))
	b.must(err)
}

func TestALogLineOverwritesNoClientsRows(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer, s varchar)")
	stalled, resume := make(chan struct{}), make(chan struct{})
	b.register(cache.AutomatonSpec{
		Name:   "x",
		Source: "subscribe s to S; subscribe y to Sys; bool sent; behavior { if (!sent) send(1); sent = true; }",
		OnSend: func([]cache.Send) error { close(stalled); <-resume; return nil },
	})
	b.Logger().Info("first")
	<-stalled
	b.insert("S", megabytes(40))
	b.Logger().Info("second")
	close(resume)
	b.drain()
	if s := b.automaton("x"); s.Lost != 0 || s.Events != 42 {
		t.Errorf("it handled %d events and lost %d", s.Events, s.Lost)
	}
}

func TestAReplayCanBeQueriedWhileItArchives(t *testing.T) {
	b := open(t, cache.Options{Replay: true}, "create table S (n integer) capacity 4 KiB archived")
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 100 && err == nil; i++ {
			_, err = b.Insert(b.ctx, "S", numbers(0, 100))
		}
		done <- err
	}()
	for len(done) == 0 {
		b.expect("select count(*) % 100 from S", "0")
	}
	b.must(<-done)
	b.expect("select count(*) from S", "10000")
}

func TestAnAutomatonThatPublishesAnywherePinsNoDroppedTable(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	b.listen("subscribe s to S; behavior { publish(String('T', s.n), 0, ''); }")
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for n := range 30 {
		name := fmt.Sprint("T", n)
		b.run("create table " + name + " (n integer, s varchar)")
		b.insert(name, megabytes(1))
		b.insert("S", numbers(n, 1))
		b.drain()
		b.expect("select count(*) from "+name, "2")
		b.run("drop table " + name)
	}
	if grown := heap() - before; grown > 15<<20 {
		t.Errorf("%d bytes are still held", grown)
	}
}

// Unicode folds the long s to an s, though it is in lower case already.
func TestALookalikeNameReplacesNoTable(t *testing.T) {
	b := open(t, cache.Options{}, "insert into Allowances values ('10.0.0.2', 5)")
	if _, err := b.Subscribe(b.ctx, "Allowance\u017f", cache.SubscribeOptions{}); !errors.Is(err, cache.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	b.expect("select bytes from Allowances", "5")
}

func TestAStoppedSavedAutomatonCanBeUnregistered(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, streamS)
	a := b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; behavior { }"})
	a.Stop()
	b.must(a.Err())
	b.expect("select name, saved, stopped, faults from hwcache.automata", "x true true 0")
	b.must(b.Unregister(b.ctx, "x"))
	b.restart(options).expect("select name from hwcache.automata", "")
}

func TestUnregisteringForgetsAFailedAutomaton(t *testing.T) {
	b := open(t, cache.Options{}, "create table N (n integer)")
	a := b.register(cache.AutomatonSpec{Name: "x", Source: "subscribe s to N; behavior { send(1 / s.n); }"})
	_, err := b.Exec(b.ctx, "insert into N values (0)")
	b.must(err)
	<-a.Done()
	b.expect("select name, saved, stopped from hwcache.automata", "x false true")
	b.must(b.Unregister(b.ctx, "x"))
	b.expect("select name from hwcache.automata", "")
}

func TestAMadeUpNameIsNobodysElse(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	for n := range 10 {
		b.register(cache.AutomatonSpec{Name: fmt.Sprint("automaton-", 15+n), Source: "subscribe s to S; behavior { }"})
	}
	for range 10 {
		b.listen("subscribe s to S; behavior { }")
	}
	b.expect("select count(distinct name) from hwcache.automata", "20")
}

func TestAStreamThatCannotStartIsDroppedInAnyCase(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, streamS)
	b.must(b.ExecScript(b.ctx, cache.ScriptSpec{Source: "create stream Given as select istream(n) from S", Provided: true}))
	b.run("create stream Orphan as select istream(n) from Given")
	b = b.restart(options)
	b.run("drop stream ORPHAN")
	b.expect("select name from hwcache.queries", "")
}

func TestAWriteThatWasGivenUpWhileItWaitedIsNotMade(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var b *fixture
	late := make(chan error, 1)
	b = open(t, cache.Options{Functions: []cache.Function{{Name: "slowly", Result: tuple.Int, Volatile: true,
		Call: func([]tuple.Value) (tuple.Value, error) {
			go func() { late <- second(b.Insert(ctx, "P", numbers(1, 1))) }()
			for range 100 { // so that it most likely waits for the table
				runtime.Gosched()
			}
			cancel()
			return tuple.IntValue(8), nil
		},
	}}}, streamAndTable)
	b.run("update P set k = slowly()")
	if err := <-late; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	b.expect("select k from P", "8")
}

func TestAFeedHoldsTheWindowsOfATableThatIsMadeAnew(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	feed, err := b.Feed(b.ctx, cache.FeedOptions{Tables: []string{"S"}})
	b.must(err)
	b.run("drop table S;" + streamS)
	counts := b.follow("select count(*) from S [range 1 second slide 1 second]")
	rows := numbers(0, 1)
	rows.SetTime(0, b.Now())
	b.wait(time.Second)
	b.must(errors.Join(feed.Insert("S", rows), feed.Advance(b.Now())))
	b.drain()
	counts.expect(t, "1")
}

// Only an automaton counts what goes round a cycle, so rows would go round this one for ever.
func TestNamedStreamsCannotFormACycle(t *testing.T) {
	const first = "create stream A as select istream(count(distinct n) as n) from S"
	b := open(t, cache.Options{QueryBytes: 256 << 10}, streamS+first+"; create stream B as select istream(n) from A")
	b.insert("S", numbers(0, 50_000))
	b.drain()
	b.expect("select name from hwcache.queries where stopped", "A")
	b.run("drop table S; create stream S as select istream(n) from B")
	wantError(t, second(b.Exec(b.ctx, first)), "cannot read itself")
}
