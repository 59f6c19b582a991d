package peers

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/tuple"
)

const lateness = 4 * time.Second

// disorderedFlows is flows with a last column of times, of which a fifth are up to 3 seconds out of order.
type disorderedFlows struct {
	schema  *tuple.Schema
	batches []*tuple.Batch
	random  *rand.Rand
	now     tuple.Time
	gap     time.Duration
}

func newDisorderedFlows(perSecond int) *disorderedFlows {
	f := &disorderedFlows{batches: workload.Flows(100), random: rand.New(rand.NewPCG(1, 2)), gap: time.Second / time.Duration(perSecond)}
	f.now = tuple.TimeOf(queryStart)
	f.schema = tuple.NewSchema(append(f.batches[0].Schema().Columns(), tuple.Column{Name: "seen", Type: tuple.Tstamp, Default: tuple.TstampValue(0)})...)
	for i := range f.batches {
		f.batches[i] = f.batches[i].WithSchema(f.schema)
	}
	return f
}

// moveOn gives the rows the times that come next.
func (f *disorderedFlows) moveOn() {
	for _, rows := range f.batches {
		for row := range rows.Len() {
			f.now = f.now.Add(f.gap)
			seen := f.now
			if f.random.IntN(5) == 0 {
				seen = seen.Add(-time.Duration(f.random.Int64N(int64(3 * time.Second))))
			}
			rows.SetBits(row, f.schema.Len()-1, uint64(seen))
		}
	}
}

// A summedStream is a stream of flows that have a column of times, and a grouped sum of them each second.
type summedStream struct {
	rig
	clock *cache.ManualClock
	total int64
}

func newSummedStream(b *testing.B, schema *tuple.Schema, timeColumn string, lateness time.Duration) *summedStream {
	s := &summedStream{clock: cache.NewManualClock(queryStart)}
	s.rig = newRig(b, cache.Options{Clock: s.clock})
	must(b, s.Create(b.Context(), tuple.Table{Name: "S", Schema: schema, Time: timeColumn, Lateness: lateness}))
	statement, err := s.Prepare("select daddr, sum(nbytes) from S [range 1 second slide 1 second] group by daddr")
	must(b, err)
	_, err = statement.Start(b.Context(), nil, func(rows *tuple.Batch) error {
		for row := range rows.Len() {
			s.total += rows.Int(row, 1)
		}
		return nil
	})
	must(b, err)
	return s
}

// BenchmarkEventTime gives the same rows to a stream with a TIME column and to a plain one.
func BenchmarkEventTime(b *testing.B) {
	for _, perSecond := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(perSecond, "-a-second"), func(b *testing.B) {
			flows := newDisorderedFlows(perSecond)
			streams := [...]*summedStream{newSummedStream(b, flows.schema, "seen", lateness), newSummedStream(b, flows.schema, "", 0)}
			var spent [len(streams)]time.Duration
			for b.Loop() {
				flows.moveOn()
				for i, s := range streams {
					start := time.Now()
					for _, rows := range flows.batches {
						s.clock.Add(flows.gap * workload.BatchRows)
						_, err := s.Insert(b.Context(), "S", rows)
						must(b, err)
					}
					must(b, s.Drain(b.Context()))
					spent[i] += time.Since(start)
				}
			}
			for _, s := range streams {
				s.clock.Add(2 * lateness)
				must(b, s.Drain(b.Context()))
			}
			if streams[0].total != streams[1].total || streams[0].total == 0 {
				b.Errorf("the sums come to %d, and those of the plain stream to %d", streams[0].total, streams[1].total)
			}
			reportBeside(b, spent, len(flows.batches)*workload.BatchRows, "event", "plain")
		})
	}
}

// BenchmarkEventTimeSocket is like BenchmarkEventTime, for a server that gets 10,000 rows for each second of their time through TCP.
func BenchmarkEventTimeSocket(b *testing.B) {
	server, flows := startHwcache(b), newDisorderedFlows(10_000)
	tables := [...]tuple.Table{{Name: "Timed", Schema: flows.schema, Time: "seen", Lateness: lateness}, {Name: "Plain", Schema: flows.schema}}
	for _, table := range tables {
		server.check(server.client.Create(b.Context(), table))
		server.exec(fmt.Sprintf("create stream %sSums as select daddr, sum(nbytes) as n from %[1]s [range 1 second slide 1 second] group by daddr", table.Name))
	}
	var spent [len(tables)]time.Duration
	for b.Loop() {
		flows.moveOn()
		for i, table := range tables {
			start, pipeline := time.Now(), server.client.Pipeline(b.Context())
			for _, rows := range flows.batches {
				server.check(pipeline.Insert(table.Name, rows))
			}
			server.check(pipeline.Wait())
			server.check(server.client.Drain(b.Context()))
			spent[i] += time.Since(start)
		}
	}
	counts := server.exec("select min(inserted), max(inserted) from `hwcache.tables` where name in ('Timed', 'Plain')")
	if counts.Int(0, 0) != counts.Int(0, 1) {
		b.Errorf("one stream took %d rows, and the other %d", counts.Int(0, 0), counts.Int(0, 1))
	}
	reportBeside(b, spent, len(flows.batches)*workload.BatchRows, "event", "plain")
}
