package cache_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const day = 24 * time.Hour

func TestTheSameStepTwiceIsFollowedTwice(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	for range 2 {
		b.clock.Set(morning.Add(day))
		b.insert("S", numbers(0, 1))
		b.wait(-day)
	}
	if at, _ := b.Insert(b.ctx, "S", numbers(0, 1)); at > b.Now() {
		t.Errorf("a row got the time %s at %s", at, b.Now())
	}
}

func TestALaggingQueryLearnsOfAStepWhateverItLoses(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer, s varchar)")
	statement, err := b.Prepare("select count(*) from S [range 1 second slide 1 second]")
	b.must(err)
	var slides atomic.Int64
	stalled, resume := make(chan struct{}), make(chan struct{})
	stall := sync.OnceFunc(func() { close(stalled); <-resume })
	_, err = statement.Start(t.Context(), nil, func(*tuple.Batch) error { stall(); slides.Add(1); return nil })
	b.must(err)
	b.clock.Add(time.Second)
	<-stalled
	b.clock.Add(-day)
	b.must(b.liveFeed().Insert("S", megabytes(40)))
	close(resume)
	b.drain()
	before := slides.Load()
	b.wait(time.Second)
	if slides.Load() != before+1 {
		t.Errorf("a second brought %d slides", slides.Load()-before)
	}
}

// A steppingClock steps back a day just after a given number of readings.
type steppingClock struct {
	*cache.ManualClock
	fuse atomic.Int64
}

func (c *steppingClock) Now() time.Time {
	now := c.ManualClock.Now()
	if c.fuse.Add(-1) == 0 {
		c.Add(-day)
	}
	return now
}

func TestAStepInTheMiddleOfAStatement(t *testing.T) {
	for _, statement := range []string{"insert into P values (1)", "create stream D as select count(*) as n from S [range 1 second slide 1 second]"} {
		for readings := range int64(4) {
			clock := &steppingClock{ManualClock: cache.NewManualClock(morning)}
			c, err := cache.Open(cache.Options{Dir: t.TempDir(), Clock: clock})
			b := &fixture{c, t, t.Context(), clock.ManualClock}
			b.must(err)
			b.run(streamS + "create persistenttable P (k integer primary key)")
			b.listen("subscribe p to P; behavior { }")
			clock.fuse.Store(1 + readings)
			b.run(statement)
			for clock.fuse.Load() > 0 {
				b.Now()
			}
			b.drain()
			b.wait(time.Second)
			if at, _ := b.Insert(b.ctx, "P", numbers(2, 1)); at > b.Now() {
				t.Errorf("%s, after %d readings: a row got the time %s at %s", statement, readings, at, b.Now())
			}
			if _, ok := b.Table("D"); ok {
				b.expect("select count(*) > 0 from D", "true")
			}
			b.must(b.Close())
		}
	}
}

func TestALaggingQueryRunsTheSlidesBeforeAStep(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	statement, err := b.Prepare("select n from S [range 1 second slide 1 second]")
	b.must(err)
	rows, stalled, resume := new(journal), make(chan struct{}), make(chan struct{})
	stall := sync.OnceFunc(func() { close(stalled); <-resume })
	_, err = statement.Start(t.Context(), nil, func(chunk *tuple.Batch) error { stall(); rows.add(lines(chunk)...); return nil })
	b.must(err)
	b.insert("S", numbers(1, 1))
	b.clock.Add(time.Second)
	<-stalled
	for n, step := range []time.Duration{2 * day, -day, time.Second} {
		b.insert("S", numbers(2+n, 1))
		b.clock.Add(step)
	}
	close(resume)
	b.drain()
	rows.expect(t, "1; 2; 3; 4")
}

func TestAFeedFollowsAStepInEveryTable(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	feed := b.liveFeed() // which names no table
	b.wait(-day)
	b.must(feed.Insert("S", numbers(0, 1)))
	b.expect("select tstamp from S", b.Now().String())
}
