package server

import (
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

func TestACacheWhoseTimerStopsIsNotAlive(t *testing.T) {
	clock := cache.NewManualClock(time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC))
	c, err := cache.Open(cache.Options{Clock: clock})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	isAlive := livenessCheck(c)
	for range 2 {
		if !isAlive() {
			t.Error("a cache with nothing to do is taken for dead")
		}
	}

	if _, err := c.Register(t.Context(), cache.AutomatonSpec{Name: "ticks", Source: "subscribe t to Timer; int n; behavior { n += 1; }"}); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		clock.Add(time.Second)
		if err := c.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
		if !isAlive() {
			t.Error("it is taken for dead after a tick")
		}
		if isAlive() {
			t.Error("it is taken for alive with no tick")
		}
	}
}
