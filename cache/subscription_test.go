package cache_test

import (
	"sync"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

func TestASnapshotAndItsEventsHaveNoGap(t *testing.T) {
	for _, create := range []string{streamS, "create persistenttable S (n integer primary key)"} {
		b := open(t, cache.Options{}, create)
		const rows = 30_000
		b.insert("S", numbers(0, 5000))
		var writer sync.WaitGroup
		writer.Go(func() {
			for n := 5000; n < rows; n += 50 {
				if _, err := b.Insert(b.ctx, "S", numbers(n, 50)); err != nil {
					t.Error(err)
				}
			}
		})
		s, err := b.Subscribe(b.ctx, "S", cache.SubscribeOptions{Snapshot: true})
		b.must(err)
		for next := int64(0); next < rows; {
			events, err := s.Next(b.ctx)
			b.must(err)
			for row := range events.Rows.Len() {
				if n := events.Rows.Int(row, 0); n != next || n < 5000 && !events.Snapshot {
					t.Fatalf("%s: got row %d, want %d; snapshot: %t", create, n, next, events.Snapshot)
				}
				next++
			}
		}
		writer.Wait()
	}
}

func TestResumingCountsWhatWasOverwritten(t *testing.T) {
	b := open(t, cache.Options{StreamBytes: 8 << 10}, streamS)
	b.insert("S", numbers(1, 10_000))
	s, err := b.Subscribe(b.ctx, "S", cache.SubscribeOptions{From: 5})
	b.must(err)
	events, err := s.Next(b.ctx)
	b.must(err)
	if events.Lost == 0 || events.Seq != 5+events.Lost || events.Rows.Int(0, 0) != int64(events.Seq) {
		t.Errorf("got %+v", events)
	}
	if result := b.expect("select max(n) from S", "10000"); len(result.Warnings) != 1 {
		t.Errorf("a query of rows that are gone has the warnings %q", result.Warnings)
	}
	if result := b.expect("select min(n) from S [rows 3]", "9998"); len(result.Warnings) != 0 {
		t.Errorf("a query of rows that are held has the warnings %q", result.Warnings)
	}
	_, err = b.Subscribe(b.ctx, "S", cache.SubscribeOptions{From: 10_002})
	wantError(t, err, "the next is number 10001")
}
