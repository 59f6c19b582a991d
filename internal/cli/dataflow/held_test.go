package dataflow

import (
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
)

func TestLatencyOfQueriesThatFollowTime(t *testing.T) {
	const band = "b.tstamp between a.tstamp and a.tstamp + interval 5 seconds"
	for text, want := range map[string]struct{ latency, reactivity time.Duration }{
		"select count(*) as c from S group by time / 60":                                                     {time.Minute, time.Minute},
		"select count(*) as c from S [session 10 seconds] group by n":                                        {unbounded, 10 * time.Second},
		"select a.n from S a join S b on " + band:                                                            {5 * time.Second, 0},
		"select a.n from S a left join S b on " + band:                                                       {5 * time.Second, 5 * time.Second},
		"select avg(n) over (order by tstamp range 1 minute preceding) as mean from S":                       {time.Minute, 0},
		"select lag(n) over (order by tstamp) as previous from S":                                            {unbounded, 0},
		"select max(c) as c from (select count(*) as c from S group by time) [range 1 hour slide 9 seconds]": {time.Hour + time.Second, 10 * time.Second},
	} {
		c, err := cache.Open(cache.Options{Replay: true, ReplayFrom: opening})
		for _, statement := range []string{"create table S (n integer)", "create stream Q as " + text} {
			if err == nil {
				_, err = c.Exec(t.Context(), statement)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		status := c.Status().Queries[0]
		worker := clients.WorkerStatus{Name: "Q", Outputs: []string{"Q"}, Slide: status.Slide}
		for _, window := range status.Windows {
			worker.Windows = append(worker.Windows, clients.InputWindow(window))
		}
		if n := New(clients.Status{Queries: []clients.WorkerStatus{worker}}).worker("Q"); n.latency != want.latency || n.reactivity != want.reactivity {
			t.Errorf("%s has %v, want %v", text, n.figures(), want)
		}
		c.Close()
	}
}
