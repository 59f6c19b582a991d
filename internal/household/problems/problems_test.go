package problems

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

func TestWhenTotalsHaveParted(t *testing.T) {
	late := make([]sample, lateSamples)
	for _, c := range []struct {
		window []sample
		want   verdict
	}{
		{append([]sample{{4_999_999, 0}}, late...), tooLittle},
		{append([]sample{{5_000_000, 0}}, late...), parted},
		{append([]sample{{50_000_000, 40_000_000}}, late...), parted},
		{append([]sample{{50_000_000, 40_000_001}}, late...), agreed},
		{append([]sample{{10_000_000, 6_000_000}}, late...), tooLittle}, // which neither raises a problem nor clears one
		{[]sample{{}, {50_000_000, 0}, {}, {}}, tooLittle},              // it may yet be counted
		{[]sample{{50_000_000, 0}, {}, {}, {0, 50_000_000}}, agreed},
	} {
		if _, got := judge(c.window); got != c.want {
			t.Errorf("%v: verdict %d, want %d", c.window, got, c.want)
		}
	}
}

func TestAProblemIsInsertedOnceAndLapses(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c, err := cache.Open(cache.Options{Logger: slog.New(slog.DiscardHandler)})
	must(err)
	defer c.Close()
	board, err := Open(t.Context(), c)
	must(err)
	changes, err := c.Subscribe(t.Context(), "MeterProblems", cache.SubscribeOptions{Changes: true})
	must(err)
	defer changes.Close()
	expect := func(after time.Duration, want ...string) {
		t.Helper()
		must(board.write(t.Context(), board.at(time.Now().Add(after))))
		events, err := changes.Next(t.Context())
		must(err)
		if got := []string{events.Rows.Text(0, 0), events.Rows.Text(0, 3)}; events.Rows.Len() != 1 || !slices.Equal(got, want) {
			t.Errorf("%d changes, the first %q; want %q", events.Rows.Len(), got, want)
		}
	}
	board.NoteLoss("packet_late", 1, "which leaves no traffic out")
	board.NoteLoss("conntrack_zeroed", 1, "conntrack: zeroed: 1")
	expect(0, cache.ChangeInsert, "zeroed: 1")
	board.NoteLoss("conntrack_zeroed", 2, "conntrack: zeroed: 2")
	expect(lifetime-time.Minute, cache.ChangeUpdate, "zeroed: 2")
	expect(lifetime+time.Minute, cache.ChangeDelete, "zeroed: 2")
}
