package peers

import (
	"fmt"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/tuple"
)

// A slidingRig is a cache with a manual clock, and a digest of the rows of each of its queries.
type slidingRig struct {
	rig
	clock   *cache.ManualClock
	digests []resultDigest
}

func newSlidingRig(b *testing.B, queries ...string) *slidingRig {
	r := &slidingRig{clock: cache.NewManualClock(queryStart), digests: make([]resultDigest, len(queries))}
	r.rig = newRig(b, cache.Options{Clock: r.clock})
	for i, query := range queries {
		statement, err := r.Prepare(query)
		must(b, err)
		_, err = statement.Start(b.Context(), nil, func(rows *tuple.Batch) error {
			digest := r.digests[i]
			for row := range rows.Len() {
				digest.add(rows.Time(row)+1, rows.Text(row, 0), rows.Int(row, 1))
			}
			r.digests[i] = digest
			return nil
		})
		must(b, err)
	}
	return r
}

// playSeconds inserts each second's batches and then advances the clock. It returns once the queries have finished.
func (r *slidingRig) playSeconds(seconds [][]*tuple.Batch) {
	for _, batches := range seconds {
		for _, rows := range batches {
			_, err := r.Insert(r.Context(), "Flows", rows)
			must(r, err)
		}
		r.clock.Add(time.Second)
	}
	must(r, r.Drain(r.Context()))
}

// BenchmarkSharing runs 100 sliding sums by address beside the first of them alone, at two rates of flows.
func BenchmarkSharing(b *testing.B) {
	const queries, batches = 100, 1000
	flows := workload.Flows(batches)
	for _, differing := range []struct {
		name   string
		window func(i int) string
	}{
		{"range", func(i int) string { return fmt.Sprintf("[range %d seconds slide 1 second]", 1+i) }},
		{"slide", func(i int) string { return fmt.Sprintf("[range 100 seconds slide %d seconds]", 1+i) }},
		{"bound", func(i int) string { return fmt.Sprintf("[range 10 seconds slide 1 second] where nbytes > %d", 700*i) }},
	} {
		var texts []string
		for i := range queries {
			texts = append(texts, "select daddr, sum(nbytes) from Flows "+differing.window(i)+" group by daddr")
		}
		for _, perSecond := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/%d", differing.name, perSecond*workload.BatchRows), func(b *testing.B) {
				seconds, many, one := inSeconds(flows, perSecond), newSlidingRig(b, texts...), newSlidingRig(b, texts[0])
				alternate(b, batches*workload.BatchRows, "event", "one", func() { many.playSeconds(seconds) }, func() { one.playSeconds(seconds) })
				last := newSlidingRig(b, texts[queries-1])
				for range b.N {
					last.playSeconds(seconds)
				}
				if many.digests[0] != one.digests[0] || many.digests[queries-1] != last.digests[0] {
					b.Fatal("a query that shares has given other rows than it does alone")
				}
			})
		}
	}
}

// BenchmarkAdapting runs a query with two tests, of which one rejects nearly all of a stream's first half, and the other nearly
// all of its second. Its peer does the same work, but is written so that a test could fail, which keeps them in their order.
func BenchmarkAdapting(b *testing.B) {
	const events = 1_000_000
	schema := tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.Int})
	n := int64(0)
	batches := inBatches(b, schema, make([]struct{}, events), func(struct{}) []tuple.Value {
		texts := [2]string{fmt.Sprint("host", n%500, ".example.org"), fmt.Sprint("host", n%300, ".example.org")}
		if n++; n%100 != 0 {
			texts[2*(n-1)/events] = fmt.Sprint("host", n%500, ".example.net")
		}
		return []tuple.Value{tuple.StringValue(texts[0]), tuple.StringValue(texts[1]), tuple.IntValue(n)}
	})
	for _, kind := range []struct{ name, adapting, fixed string }{
		{"filters", "where regexp_like(a, '(org|edu)$') and regexp_like(b, '(org|edu)$')", "where regexp_like(a, ?) and regexp_like(b, '(org|edu)$')"},
		{"joins", "join Known x on x.host = a join Known y on y.host = b", "join Known x on x.host = a join Known y on y.host = b and y.rank + 1 > 0"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			var rigs [2]rig
			var found [2]int
			for i, clause := range []string{kind.adapting, kind.fixed} {
				rigs[i] = newRig(b, cache.Options{})
				must(b, rigs[i].ExecScript(b.Context(), cache.ScriptSpec{Source: "create table S (a varchar, b varchar, n integer); create table Known (host varchar primary key, rank integer)"}))
				for host := range 500 {
					_, err := rigs[i].Exec(b.Context(), "insert into Known values (?, 1)", tuple.StringValue(fmt.Sprint("host", host, ".example.org")))
					must(b, err)
				}
				statement, err := rigs[i].Prepare("select istream(n) from S " + clause)
				must(b, err)
				params := []tuple.Value{tuple.StringValue("(org|edu)$")}[:statement.Params()]
				_, err = statement.Start(b.Context(), params, func(rows *tuple.Batch) error { found[i] += rows.Len(); return nil })
				must(b, err)
			}
			alternate(b, events, "event", "fixed", func() { rigs[0].play("S", batches) }, func() { rigs[1].play("S", batches) })
			if want := b.N * events / 100; found != [2]int{want, want} {
				b.Fatalf("the two found %v rows, and not %d each", found, want)
			}
		})
	}
}
