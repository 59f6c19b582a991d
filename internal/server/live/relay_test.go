package live

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

// A flakyFeed notes what gets through. Each call first takes a fault, if one is left.
type flakyFeed struct {
	faults []error
	calls  []string
}

func (f *flakyFeed) call(description string) (err error) {
	if len(f.faults) > 0 {
		err, f.faults = f.faults[0], f.faults[1:]
	}
	if err == nil {
		f.calls = append(f.calls, description)
	}
	return err
}

func (f *flakyFeed) Insert(table string, rows *tuple.Batch) error {
	return f.call(fmt.Sprint(table, " ", rows.Len()))
}
func (f *flakyFeed) Advance(t tuple.Time) error { return f.call(fmt.Sprint("advance ", uint64(t))) }
func (f *flakyFeed) Wants(table string) bool    { return table == "Packets" }

func blankRows(table tuple.Table, n int) *tuple.Batch {
	rows := tuple.NewBatch(table.Schema)
	rows.Extend(n)
	return rows
}

func TestRelay(t *testing.T) {
	away, all := errors.New("cannot reach the server"), []string{"Flows 1", "advance 7", "Flows 2", "Leases 3"}
	for _, c := range []struct {
		name     string
		faults   []error
		room     int // in rows of Flows
		want     []string
		closeErr string
		logged   string
	}{
		{"the server is there", nil, 99, all, "<nil>", ""},
		{"it is away for a while", []error{away, away, nil, away}, 99, all, "<nil>", "the server is back"},
		{"the queue fills", []error{away}, 2, []string{"Flows 1", "advance 7", "Leases 3"}, "2 rows did not reach", "rows are dropped"},
		{"a stream's rows are not sent twice", []error{clients.ErrInterrupted}, 99, all[1:], "and 1 more may not have", "may be lost"},
		{"leases are", []error{nil, nil, nil, &clients.Error{Code: "shutdown"}}, 99, all, "<nil>", ""},
		{"it never comes back", slices.Repeat([]error{away}, 999), 99, nil, "6 rows did not reach", "the server is away"},
		{"it refuses", []error{nil, &clients.Error{Code: "denied", Message: "no"}}, 99, all[:1], "the server refused: no", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var log strings.Builder
				feed, limits := &flakyFeed{faults: c.faults}, defaultRelayLimits()
				limits.bytes = blankRows(standard.Flows, c.room).Size()
				r := startRelay(feed, func() {}, slog.New(slog.NewTextHandler(&log, nil)), limits)
				start := time.Now()
				// A refusal may or may not have come by these calls; Close is sure to return it.
				_ = errors.Join(r.Insert("Flows", blankRows(standard.Flows, 1)), r.Advance(7),
					r.Insert("Flows", blankRows(standard.Flows, 2)), r.Insert("Leases", blankRows(standard.Leases, 3)))
				if waited := time.Since(start); waited > 0 {
					t.Errorf("the source waited for %v", waited)
				}
				if err := r.Close(); !strings.Contains(fmt.Sprint(err), c.closeErr) {
					t.Errorf("Close: %v, want %s", err, c.closeErr)
				}
				if !slices.Equal(feed.calls, c.want) || !strings.Contains(log.String(), c.logged) {
					t.Errorf("the server got %q, want %q. The log should have %q:\n%s", feed.calls, c.want, c.logged, &log)
				}
			})
		})
	}
}

// A heldFeed takes no rows until it is let go or abandoned.
type heldFeed struct {
	flakyFeed
	gate chan error
}

func (f *heldFeed) Insert(table string, rows *tuple.Batch) error {
	if err := <-f.gate; err != nil {
		return err
	}
	return f.flakyFeed.Insert(table, rows)
}

func startHeld() (*relay, *heldFeed) {
	feed := &heldFeed{gate: make(chan error, 64)}
	cancelFeed := sync.OnceFunc(func() { feed.gate <- errors.New("abandoned") })
	return startRelay(feed, cancelFeed, slog.New(slog.DiscardHandler), defaultRelayLimits()), feed
}

func TestTheSizeOfTheQueue(t *testing.T) {
	schema := tuple.NewSchema(tuple.Column{Name: "text", Type: tuple.String})
	rowOf := func(size int) *tuple.Batch {
		rows := tuple.NewBatch(schema)
		row := rows.Extend(1)
		rows.SetText(row, 0, strings.Repeat("x", size-rows.Size()))
		return rows
	}
	mebibyte, oneOver := rowOf(1<<20), rowOf(1<<20+1)
	synctest.Test(t, func(t *testing.T) {
		r, feed := startHeld()
		var want []string
		for _, table := range []string{"Flows", "Leases"} { // 16 MiB, and then up to 32
			for _, rows := range append(slices.Repeat([]*tuple.Batch{mebibyte}, 15), oneOver, mebibyte) {
				dropped := r.dropped
				if err := r.Insert(table, rows); err != nil || (r.dropped > dropped) != (rows == oneOver) {
					t.Errorf("%d bytes of %s, with %d queued: %d rows dropped, %v", rows.Size(), table, r.bytes, r.dropped, err)
				}
			}
			want = append(want, slices.Repeat([]string{table + " 1"}, 16)...)
		}
		for range r.queue {
			feed.gate <- nil
		}
		if err := r.Close(); !strings.HasPrefix(fmt.Sprint(err), "2 rows did not reach") || !slices.Equal(feed.calls, want) {
			t.Errorf("Close: %v; the server got %q", err, feed.calls)
		}
	})
}

func TestTheQueueHasFiveSecondsToEmpty(t *testing.T) {
	for delay, want := range map[time.Duration]string{5*time.Second - 1: "<nil>", 5*time.Second + 1: "1 rows did not reach"} {
		synctest.Test(t, func(t *testing.T) {
			r, feed := startHeld()
			defer time.AfterFunc(delay, func() { feed.gate <- nil }).Stop()
			if err := errors.Join(r.Insert("Flows", blankRows(standard.Flows, 1)), r.Close()); !strings.HasPrefix(fmt.Sprint(err), want) {
				t.Errorf("a server that takes %v: %v, want %s", delay, err, want)
			}
		})
	}
}

func TestRelayLearnsWhatTheServerWants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRelay(new(flakyFeed), func() {}, slog.Default(), defaultRelayLimits())
		for i, want := range []bool{false, true} {
			if r.Wants("Packets") != want || r.Wants("FlowStarts") {
				t.Errorf("wrong after %d seconds", i)
			}
			if err := r.Advance(tuple.Time(1 + i)); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
		}
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
}
