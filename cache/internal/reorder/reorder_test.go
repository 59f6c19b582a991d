package reorder

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

var schema = tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int}, tuple.Column{Name: "text", Type: tuple.String})

type row struct {
	time tuple.Time
	n    int64
}

func read(t *testing.T, into *[]row) func(*tuple.Batch) error {
	return func(rows *tuple.Batch) error {
		for i := range rows.Len() {
			if n := rows.Int(i, 0); rows.Text(i, 1) != fmt.Sprint(n) {
				t.Fatalf("row %d has the text %q", n, rows.Text(i, 1))
			}
			*into = append(*into, row{rows.Time(i), rows.Int(i, 0)})
		}
		return nil
	}
}

// The plain twin of a buffer is a slice that is sorted at each step.
func TestBufferAgreesWithAStableSort(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		spread, stragglers := tuple.Time(1)<<random.IntN(40), random.Float64()
		b, front, watermark := NewBuffer(schema), tuple.Time(1)<<random.IntN(63), tuple.Time(1)
		upTo := func(t tuple.Time) tuple.Time { return tuple.Time(random.Uint64N(uint64(t))) }
		var held []row
		var n int64
		for range 30 {
			rows := tuple.NewBatch(schema)
			var times []tuple.Time
			for range 1 + random.IntN(1<<random.IntN(12)) {
				front += upTo(spread/500 + 2)
				at := front
				if random.Float64() < stragglers {
					at = max(watermark, front-min(front, upTo(spread)))
				}
				n++
				if err := rows.Append(0, tuple.IntValue(n), tuple.StringValue(fmt.Sprint(n))); err != nil {
					t.Fatal(err)
				}
				times, held = append(times, at), append(held, row{at, n})
			}
			b.Add(rows, 0, times)
			watermark = max(watermark, front-min(front, upTo(2*spread)))
			slices.SortStableFunc(held, func(a, b row) int { return cmp.Compare(a.time, b.time) })
			if b.Earliest() > held[0].time {
				t.Fatalf("seed %d: the earliest is said to be %d, and is %d", seed, b.Earliest(), held[0].time)
			}

			var released, viewed []row
			b.Release(watermark, func(sources []*tuple.Batch, places []tuple.Place) {
				gathered := tuple.NewBatch(schema)
				mustFit(gathered.Gather(sources, places))
				_ = read(t, &released)(gathered)
			})
			view := b.View()
			if seed%2 == 0 { // Chunks are then used again, as they are when nothing has a view.
				b.viewed = 0
			}
			_ = view.Sorted(0, never).Scan(0, read(t, &viewed))
			due, _ := slices.BinarySearchFunc(held, watermark+1, func(r row, t tuple.Time) int { return cmp.Compare(r.time, t) })
			if !slices.Equal(released, held[:due]) || !slices.Equal(viewed, held[due:]) || b.Len() != len(viewed) || b.Earliest() <= watermark {
				t.Fatalf("seed %d: released %d rows and holds %d, want %d and %d in order", seed, len(released), len(viewed), due, len(held)-due)
			}
			held = held[due:]
		}
		b.Release(b.Overflow(0), func([]*tuple.Batch, []tuple.Place) {})
		if b.Len() != 0 || b.bytes != 0 {
			t.Errorf("seed %d: %d rows and %d bytes are left", seed, b.Len(), b.bytes)
		}
	}
}

func TestWatermark(t *testing.T) {
	const s = tuple.Time(time.Second)
	var w Watermark
	w.SetLateness(5*time.Second, 0)
	expect := func(why string, now, want tuple.Time) {
		t.Helper()
		if got := w.At(now); got != want {
			t.Errorf("%s: at %d it is %d, want %d", why, now, got, want)
		}
	}
	expect("there has been no row", 1000*s, 0)
	w.Arrive(100*s, 1000*s)
	expect("the lateness behind the row", 1000*s, 95*s)
	expect("the clock's pace", 1020*s, 115*s)
	if got := w.When(115 * s); got != 1020*s {
		t.Errorf("it is to reach 115 s at %d", got)
	}
	w.Arrive(50*s, 1020*s)
	expect("a stale row holds nothing back", 1021*s, 116*s)
	w.Arrive(101*s, 1021*s)
	expect("it waits for a source that has fallen behind", 1026*s, 116*s)
	expect("but only for the lateness", 1027*s, 117*s)

	w.Arrive(1080*s, 1030*s)
	expect("a row from the future", 1030*s, 1075*s)
	expect("it passes that row and waits for the clock", 1070*s, 1080*s+1)
	expect("the clock has caught up", 1090*s, 1085*s)
	if got := w.When(1085 * s); got != 1090*s {
		t.Errorf("it is to reach 1085 s at %d", got)
	}
	w.Rebase(1090*s, 10*s)
	expect("the clock is set back", 10*s, 1085*s)
}
