package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hwcache/hwcache/cache/internal/ring"
	"github.com/hwcache/hwcache/tuple"
)

// These tests run both schedulers with no cache around them. Package cache tests them in full.

// A stream is the least that can commit rows: a ring and a topic. It is also a [Source] of that topic.
type stream struct {
	*Dispatcher
	Scheduler
	topic    *Topic
	ring     *ring.Ring
	last     tuple.Time
	promised tuple.Time
}

var noColumns = tuple.NewSchema()

func (s *stream) Check(*tuple.Batch) error { return nil }

func (s *stream) Put(_ context.Context, rows *tuple.Batch) (tuple.Time, error) {
	s.env.Mu.Lock()
	defer s.env.Mu.Unlock()
	stamps, added := s.OwnStamps(), s.ring.Append(rows, 0, rows.Len())
	s.last = stamps.Stamp(added.Block, added.From, added.To, s.last)
	s.topic.Deliver(&added, &Origin{}, 0)
	return s.last, nil
}

func (s *stream) Watermark(tuple.Time) tuple.Time { return s.promised }

type systemClock struct{}

func (systemClock) Now() time.Time                      { return time.Now() }
func (systemClock) Alarm(at time.Time) <-chan time.Time { return time.After(time.Until(at)) }

// underBoth runs a test under each scheduler, on synctest's clock.
func underBoth(t *testing.T, test func(*testing.T, *stream)) {
	for name, newScheduler := range map[string]func(*Dispatcher) Scheduler{
		"live":   func(d *Dispatcher) Scheduler { return NewLive(d, systemClock{}) },
		"replay": func(d *Dispatcher) Scheduler { return NewReplay(d, tuple.TimeOf(time.Now()), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				life, end := context.WithCancel(t.Context())
				d := NewDispatcher(Env{
					Mu: new(Mutex), Life: life, Log: slog.New(slog.DiscardHandler), AutomatonBytes: 1 << 20,
					EverySecond: func(tuple.Time) {}, AfterTick: func() {},
				}, "Timer")
				s := &stream{Dispatcher: d, Scheduler: newScheduler(d), topic: d.NewTopic("S"), ring: ring.New(noColumns, 1<<20)}
				s.Start()
				defer func() {
					end()
					_ = d.Close(func() error { return nil })
				}()
				test(t, s)
			})
		})
	}
}

// A counter counts the rows of each second, as a tumbling window would.
type counter struct {
	end    tuple.Time
	times  []tuple.Time
	counts []int
}

func (c *counter) Handle(work []Delivery) error {
	for _, d := range work {
		for row := d.From; row < d.To; row++ {
			c.times = append(c.times, d.Rows().Time(int(row)))
		}
	}
	return nil
}

func (c *counter) Due() (tuple.Time, bool) { return c.end, true }
func (c *counter) Finish() error           { return nil }

func (c *counter) Advance(watermark tuple.Time) error {
	for ; c.end <= watermark; c.end = c.end.Add(time.Second) {
		n, _ := slices.BinarySearch(c.times, c.end)
		c.counts, c.times = append(c.counts, n), c.times[n:]
	}
	return nil
}

func TestWindowsWaitForASourceWhateverTheClockSays(t *testing.T) {
	underBoth(t, func(t *testing.T, s *stream) {
		ctx, start := t.Context(), s.Now()
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		task := &counter{end: start.Add(time.Second)}
		w := s.NewWorker(Spec{Task: task, Windows: task, Since: start, Inputs: []*Topic{s.topic}})
		s.env.Mu.Lock()
		s.promised = start
		s.topic.SetSources([]Source{s})
		w.Attach()
		s.env.Mu.Unlock()
		w.Start()

		time.Sleep(5 * time.Second)
		rows := tuple.NewBatch(noColumns)
		for _, millis := range []time.Duration{100, 900, 1500, 3200} {
			rows.SetTime(rows.Extend(1), start.Add(millis*time.Millisecond))
		}
		_, err := s.Insert(ctx, s, rows)
		check(err)
		for _, step := range []struct {
			promise time.Duration
			want    string
		}{{0, "[]"}, {time.Second, "[2]"}, {4 * time.Second, "[2 1 0 1]"}} {
			check(s.Advance(ctx, start.Add(step.promise), func(promised tuple.Time) {
				s.promised = promised
				s.topic.SourceAdvanced()
			}))
			check(s.Drain(ctx))
			if got := fmt.Sprint(task.counts); got != step.want {
				t.Errorf("with a promise of %s: got %s, want %s", step.promise, got, step.want)
			}
		}
	})
}
