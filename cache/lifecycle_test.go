package cache_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

func (b *bench) liveFeed() *cache.Feed {
	b.t.Helper()
	feed, err := b.Feed(b.ctx, cache.FeedOptions{Live: true})
	b.must(err)
	return feed
}

func TestAWorkerThatLeavesACrowdHoldsUpNobody(t *testing.T) {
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
		OnFault: func(error) { _ = feed.Insert("S", numbers(0, 100)) }, // these are still held when it leaves
	})
	b.insert("S", numbers(0, 1))
	<-leaver.Done()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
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

func TestAReplacedAutomatonFinishesThePast(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that it is often replaced before its goroutine runs
	b := open(t, cache.Options{}, streamS)
	b.insert("S", numbers(0, 3))
	for range 20 {
		sends := new(journal)
		spec := cache.AutomatonSpec{Name: "x", Save: true, FromOldest: true, Source: "subscribe s to S; behavior { send(s.n); }", OnSend: sends.onSend}
		b.register(spec)
		spec.FromOldest = false
		b.register(spec)
		b.drain()
		sends.expect(t, "0; 1; 2")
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

func TestARoamingAutomatonLetsGoOfDroppedTables(t *testing.T) {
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
