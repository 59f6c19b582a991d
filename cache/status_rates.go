package cache

import (
	"math"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A rate is a moving average of how fast a count grows.
type rate struct {
	perSecond float64
	count     int64
	at        tuple.Time
}

// rateMemory is the time in which a rate forgets most of the past.
const rateMemory = 3 * time.Second

func (r *rate) measure(count int64, now tuple.Time) {
	if r.at != 0 && now > r.at {
		seconds := time.Duration(now - r.at).Seconds()
		r.perSecond += (float64(count-r.count)/seconds - r.perSecond) * -math.Expm1(-seconds/rateMemory.Seconds())
		if r.perSecond < 0.001 {
			r.perSecond = 0
		}
	}
	r.count, r.at = count, now
}

// measureRates needs c.mu.
func (c *Cache) measureRates(now tuple.Time) {
	for _, t := range c.tables {
		t.rate.measure(t.inserted(), now)
	}
	for _, w := range c.workers {
		w.rate.measure(w.handled.Load(), now)
	}
}

// averageRates gives the rates of a replay, which has no present: those of all its time so far.
func (s *Status) averageRates() {
	if s.Now <= s.Started {
		return
	}
	seconds := max(float64(s.Now-s.Started)/1e9, 1)
	for i := range s.Tables {
		s.Tables[i].Rate = float64(s.Tables[i].Inserted) / seconds
	}
	for _, workers := range [][]WorkerStatus{s.Automata, s.Queries} {
		for i := range workers {
			workers[i].Rate = float64(workers[i].Events) / seconds
		}
	}
}
