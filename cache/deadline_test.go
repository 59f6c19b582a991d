package cache_test

import (
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A query with no slide is otherwise woken only once a second, so these deadlines are sooner than that.
func TestTheClockAloneClosesBucketsAndSessions(t *testing.T) {
	for _, query := range []string{
		"select istream(sum(n)) from S group by time_bucket(interval 200 millis, tstamp)",
		"select sum(n) from S [session 200 millis]",
		"select istream(a.n) from S a left join S b on b.n > a.n and b.tstamp - a.tstamp between 0 and interval 150 millis",
	} {
		start := time.Date(2026, time.January, 5, 10, 0, 0, 0, time.UTC)
		clock, sums := cache.NewManualClock(start), make(chan int64, 2)
		check := func(err error) {
			if err != nil {
				t.Fatalf("%s: %v", query, err)
			}
		}
		c, err := cache.Open(cache.Options{Clock: clock})
		check(err)
		t.Cleanup(func() { c.Close() })
		_, err = c.Exec(t.Context(), "create table S (n integer)")
		check(err)
		statement, err := c.Prepare(query)
		check(err)
		_, err = statement.Start(t.Context(), nil, func(rows *tuple.Batch) error {
			sums <- rows.Int(0, 0)
			return nil
		})
		check(err)
		_, err = c.Exec(t.Context(), "insert into S values (7)")
		check(err)
		for _, step := range []struct{ after, emitted int }{{100, 0}, {150, 1}} {
			check(c.Drain(t.Context()))
			clock.Add(time.Duration(step.after) * time.Millisecond)
			check(c.Drain(t.Context()))
			if len(sums) != step.emitted {
				t.Fatalf("%s: %d rows after %v", query, len(sums), clock.Now().Sub(start))
			}
		}
		if sum := <-sums; sum != 7 {
			t.Errorf("%s: got %d", query, sum)
		}
	}
}
