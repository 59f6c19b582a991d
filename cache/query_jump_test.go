package cache_test

import (
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

// A jumpingClock tells being set from moving on, as the wall clock does.
type jumpingClock struct {
	*cache.ManualClock
	mu     sync.Mutex
	jumped time.Duration
}

func (c *jumpingClock) Uptime() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Now().Sub(morning) - c.jumped
}

func (c *jumpingClock) jump(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.jumped += d
	c.Add(d)
}

func TestShortWindowsOutlastAJumpOfTheClock(t *testing.T) {
	clock := &jumpingClock{ManualClock: cache.NewManualClock(morning)}
	c, err := cache.Open(cache.Options{Clock: clock, Location: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	b := &fixture{c, t, t.Context(), clock.ManualClock}
	b.run(streamS + timedT + `create stream Rate as select count(*) as n from S [range 4 seconds slide 1 second];
		create stream Tens as select count(*) as n from S [range 10 seconds slide 10 seconds] having count(*) > 0`)
	for second := range 14 {
		b.insert("S", numbers(0, 1))
		b.wait(time.Second)
		if second == 11 {
			b.insert("T", rowsAt(lastYear, 10, 1))
			clock.jump(time.Hour)
			b.insert("T", rowsAt(lastYear, 9, 2))
			b.expect("select (select count(*) from S [range 10 seconds]), (select count(*) from S [range 10 minutes])", "10 0")
		}
	}
	b.wait(10 * time.Second) // This is time that passes.
	b.expect("select n from Rate", "1; 2; 3; 4; 4; 4; 4; 4; 4; 4; 4; 4; 4; 4; 3; 2; 1; 0; 0; 0; 0; 0; 0; 0")
	b.expect("select tstamp, n from Tens", "2026-01-05T10:00:09.999999999Z 10; 2026-01-05T11:00:19.999999999Z 4")
	b.expect("select v from T", "2; 1")
}
