package dataflow

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

func (g *Graph) worker(name string) *node {
	return g.nodes[slices.IndexFunc(g.nodes, func(n *node) bool { return n.worker != nil && n.name == name })]
}

func expect(t *testing.T, n *node, latency, complexity, reactivity time.Duration) {
	t.Helper()
	if n.latency != latency || n.complexity() != complexity || n.reactivity != reactivity {
		t.Errorf("%s has %v, want %v, %v and %v", n.title(), n.figures(), latency, complexity, reactivity)
	}
}

func relay(name, inputs, outputs string, each time.Duration) clients.WorkerStatus {
	return clients.WorkerStatus{Name: name, Inputs: strings.Fields(inputs), Outputs: strings.Fields(outputs), Events: 10, Busy: 10 * each}
}

func windowed(name string, slide, each time.Duration, windows ...clients.InputWindow) clients.WorkerStatus {
	w := relay(name, "", name, each)
	w.Windows, w.Slide, w.Slides, w.SlideBusy = windows, slide, 10, 10*each
	return w
}

// Firmani's example: a source, a count for each second, and a unit that needs x of those
// counts. Her result is that reactivity is y1 + y2 + 1 + y3 seconds, whatever x is.
func TestMarketFeedFormulas(t *testing.T) {
	const y1, y2, y3 = 3 * time.Microsecond, 50 * time.Microsecond, 700 * time.Microsecond
	for _, x := range []int64{1, 2, 10, 1000} {
		g := New(clients.Status{
			Tables:   []clients.TableStatus{{Name: "Counts", Rate: 1}},
			Automata: []clients.WorkerStatus{relay("source", "Feed", "Ticks", y1)},
			Queries: []clients.WorkerStatus{
				windowed("FallOff", 0, y3, clients.InputWindow{Input: "Counts", Rows: x}),
				windowed("Counts", time.Second, y2, clients.InputWindow{Input: "Ticks", Range: time.Second}),
			},
		})
		gathering := time.Duration(x-1) * time.Second
		expect(t, g.worker("FallOff"), y1+y2+time.Second+gathering+y3, gathering, y1+y2+time.Second+y3)
	}
}

// A trial replays one quote per tick. It uses the data's clock, on which processing takes no time.
type trial struct {
	*testing.T
	cache *cache.Cache
}

const tick = 10 * time.Millisecond

var opening = tuple.TimeOf(time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC))

func startTrial(t *testing.T, script string, answer func(at tuple.Time, row []tuple.Value)) trial {
	c, err := cache.Open(cache.Options{Replay: true, ReplayFrom: opening})
	r := trial{t, c}
	r.must(err)
	t.Cleanup(func() { c.Close() })
	for statement, err := range c.Script("script", script) {
		r.must(err)
		if statement.Continuous() {
			_, err = statement.Start(t.Context(), nil, func(rows *tuple.Batch) error {
				for row := range rows.Len() {
					answer(c.Now(), rows.Values(row, nil))
				}
				return nil
			})
		} else {
			_, err = statement.Run(t.Context(), nil, nil)
		}
		r.must(err)
	}
	return r
}

func (r trial) must(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

func (r trial) quote(from, to time.Duration, feed string) {
	table, _ := r.cache.Table("Quotes")
	rows := tuple.NewBatch(table.Schema)
	for at := from; at < to; at += tick {
		r.must(rows.Append(opening.Add(at), tuple.StringValue(feed), tuple.StringValue("ACME"), tuple.RealValue(at.Seconds()), tuple.RealValue(0)))
	}
	_, err := r.cache.Insert(r.Context(), "Quotes", rows)
	r.must(err)
}

// prediction returns the predicted timings of the last query, minus the processing
// times. It requires those to have been measured.
func (r trial) prediction() *node {
	measured := rpc.StatusOf(r.cache.Status())
	for i := range measured.Queries {
		q := &measured.Queries[i]
		if q.Slide > 0 && (q.Slides == 0 || q.SlideBusy <= 0 || q.SlideBusy > q.Busy) {
			r.Errorf("%s took %v for %d slides, of %v in all", q.Name, q.SlideBusy, q.Slides, q.Busy)
		}
		q.Busy, q.SlideBusy = 0, 0
	}
	return New(measured).worker(measured.Queries[len(measured.Queries)-1].Name)
}

func TestMarketFeedBesideARun(t *testing.T) {
	script, err := os.ReadFile("../../../examples/market-feed/query.cql")
	if err != nil {
		t.Fatal(err)
	}
	const outage = 20 * time.Second
	var alerts []time.Duration
	r := startTrial(t, string(script), func(at tuple.Time, _ []tuple.Value) { alerts = append(alerts, time.Duration(at-opening)) })
	r.quote(0, outage, "paris")
	r.quote(outage, 2*outage, "london")
	n := r.prediction()
	expect(t, n, 10*time.Second, 9*time.Second, time.Second)

	// The alerts begin once the outage is detected, and end when the last second of quotes leaves the window.
	if len(alerts) == 0 || alerts[0]-outage != n.reactivity || alerts[len(alerts)-1]-(outage-time.Second) != n.latency {
		t.Errorf("an outage at %v gave alerts at %v; the prediction is %v", outage, alerts, n.figures())
	}
}

// Each quote's bid is its time, so the minimum and maximum bids show which events produced an answer.
func TestPredictionsMatchRunsOfTwoWindows(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 25 {
		window := func() string {
			slide := 100 * (1 + random.IntN(6))
			return fmt.Sprintf("[range %d ms slide %d ms]", slide+50*random.IntN(30), slide)
		}
		first, second := window(), window()
		switch random.IntN(5) {
		case 0:
			second = fmt.Sprintf("[range %d ms]", 50*(1+random.IntN(30)))
		case 1:
			first = fmt.Sprintf("[rows %d slide 200 ms]", 20+random.IntN(100))
		}
		var latency, reactivity, unseen time.Duration
		r := startTrial(t, `create table Quotes (feed text, symbol text, bid real, ask real);
			create stream Spans as select feed, min(bid) as oldest, max(bid) as newest from Quotes `+first+` group by feed;
			select rstream(min(oldest), max(newest)) from Spans `+second+` group by feed`,
			func(at tuple.Time, row []tuple.Value) {
				sent := func(v tuple.Value) time.Duration { return time.Duration(v.Real() * 1e9).Round(tick) }
				now := time.Duration(at - opening)
				latency = max(latency, now-sent(row[0]))
				if sent(row[1]) >= unseen {
					reactivity, unseen = max(reactivity, now-unseen), sent(row[1])+tick
				}
			})
		r.quote(0, 15*time.Second, "paris")
		if n := r.prediction(); (n.latency-latency).Abs() > tick || (n.reactivity-reactivity).Abs() > tick {
			t.Errorf("%s and then %s: predicted %v, measured %v and %v", first, second, n.figures(), latency, reactivity)
		}
	}
}

func TestSeveralInputs(t *testing.T) {
	g := New(clients.Status{
		Automata: []clients.WorkerStatus{relay("either", "Slow A", "", 1), relay("ticking", "A Timer", "", 1), relay("clock", "Timer", "", 1)},
		Queries: []clients.WorkerStatus{
			windowed("Slow", time.Minute, 0, clients.InputWindow{Input: "A", Range: time.Minute}),
			windowed("Both", time.Second, 0, clients.InputWindow{Input: "Slow", Range: time.Second}, clients.InputWindow{Input: "B", Range: time.Hour}),
			windowed("Ever", time.Second, 1, clients.InputWindow{Input: "A", Unbounded: true}),
			windowed("Idle", 0, 1, clients.InputWindow{Input: "A", Rows: 5}),
			windowed("Poll", time.Second, 1),
		},
	})
	expect(t, g.worker("either"), 1, 0, 1)
	expect(t, g.worker("ticking"), time.Second+1, 0, time.Second+1)
	expect(t, g.worker("clock"), 1, 0, 1)
	expect(t, g.worker("Both"), time.Hour, 59*time.Minute, time.Minute)
	expect(t, g.worker("Ever"), unbounded, unbounded, time.Second+1)
	expect(t, g.worker("Idle"), unbounded, unbounded, 1)
	expect(t, g.worker("Poll"), time.Second+1, 0, time.Second+1)
	if want := "critical path   B -> query Both\n  slowest path    A -> query Slow -> Slow -> query Both\n"; !strings.Contains(g.Text(), want) {
		t.Errorf("%q is not in\n%s", want, g.Text())
	}
}

func TestCyclesCountOnceInAnyOrder(t *testing.T) {
	automata := []clients.WorkerStatus{
		relay("entry", "In", "A", 1), relay("there", "A", "B", 10), relay("back", "B", "A", 100), relay("after", "B", "", 1000), relay("self", "S", "S", 5),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		random.Shuffle(len(automata), func(i, j int) { automata[i], automata[j] = automata[j], automata[i] })
		g := New(clients.Status{Automata: automata})
		for name, want := range map[string]time.Duration{"entry": 1, "there": 11, "back": 111, "after": 1011, "self": 5} {
			n := g.worker(name)
			expect(t, n, want, 0, want)
			if (n.cycle == 0) != (name == "entry" || name == "after") {
				t.Errorf("%s is in cycle %d", name, n.cycle)
			}
		}
	}
}

func TestNamesStayText(t *testing.T) {
	g := New(clients.Status{Automata: []clients.WorkerStatus{relay("a\"]; x -> y &lt;\\N\x1b", `T\`, "", 1)}})
	for _, want := range []string{`label="T\\\n0 rows/s"`, `label="automaton a\"]; x -> y &amp;lt;\\N\\x1b\n`} {
		if !strings.Contains(g.DOT(), want) {
			t.Errorf("%s is not in\n%s", want, g.DOT())
		}
	}
	if strings.Contains(g.Text(), "\x1b") {
		t.Errorf("an escape is in %q", g.Text())
	}
}
