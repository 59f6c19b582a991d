package cache_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A stream gives the memory of its packed blocks to new ones. That must not show to an automaton
// that lags, to one that keeps an event, to those whose rows are held back, or to a query.
func TestReadersSeeTheirRowsWhileBlocksAreReused(t *testing.T) {
	const batches, batchRows, guards = 40, 1000, 40
	for query, result := range map[string]string{
		"select istream(n) from S where n % 10000 = 9999":  "9999; 19999; 29999; 39999",
		"select sum(n) from S [range 1 hour slide 1 hour]": "799980000",
	} {
		b := open(t, cache.Options{}, streamS+"create table Ask (n integer); create table K (k varchar, n integer)")
		wrong := b.listen(`subscribe s to S; int due; behavior { if (s.n != due) send(s.n, due); due += 1; }`)
		kept := b.listen(`subscribe k to K; subscribe a to Ask; behavior { if (currentTopic() == 'Ask') send(k.k, k.n); }`)
		sums := make([]int64, guards)
		for i := range sums {
			b.register(cache.AutomatonSpec{
				Source: fmt.Sprintf("subscribe k to K; behavior { if (k.k == 'k%d') send(k.n); }", i),
				OnSend: func(sends []cache.Send) error {
					for _, send := range sends {
						sums[i] += send.Values[0].Int()
					}
					return nil
				},
			})
		}
		queried := b.follow(query)
		release, want := b.stallAtRow(5000), make([]int64, guards)
		keyed, _ := b.Table("K")
		for i := range batches {
			rows := tuple.NewBatch(keyed.Schema)
			for n := i * batchRows; n < (i+1)*batchRows; n++ {
				b.must(rows.Append(0, tuple.StringValue(fmt.Sprint("k", n%guards)), tuple.IntValue(int64(n))))
				want[n%guards] += int64(n)
			}
			b.insert("K", rows)
			b.insert("S", numbers(i*batchRows, batchRows))
			if i == batches/2 {
				release().expect(t, "")
			} else if i > batches/2 {
				b.drain()
			}
		}
		b.insert("Ask", numbers(0, 1))
		b.wait(time.Hour)
		wrong.expect(t, "")
		kept.expect(t, "k39 39999")
		queried.expect(t, result)
		if fmt.Sprint(sums) != fmt.Sprint(want) {
			t.Errorf("the guarded automata saw the sums %v, want %v", sums, want)
		}
	}
}

// stallAtRow registers an automaton that checks that S counts from 0, and stalls at one row.
// Releasing it waits until it has caught up, and returns the rows that were wrong.
func (b *fixture) stallAtRow(row int) (release func() *journal) {
	wrong, released := new(journal), make(chan struct{})
	b.register(cache.AutomatonSpec{
		Source: fmt.Sprintf("subscribe s to S; int due; behavior { if (s.n != due || due == %d) send(s.n, due); due += 1; }", row),
		OnSend: func(sends []cache.Send) error {
			select {
			case <-released:
			case <-b.ctx.Done():
			}
			for _, send := range sends {
				if send.Values[0] != send.Values[1] {
					wrong.add(line(send.Values))
				}
			}
			return nil
		},
	})
	return func() *journal {
		close(released)
		b.drain()
		return wrong
	}
}
