package postgres

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

func TestTimesAreWrittenAsTheLibraryDoesAndReadBack(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		zone := time.FixedZone("", 1800*rapid.IntRange(-24, 28).Draw(t, "half hours"))
		w, at := timeWriter{zone: zone}, tuple.Time(rapid.Uint64Max(math.MaxUint64-1e10).Draw(t, "start"))
		for range 5 {
			at += tuple.Time(rapid.Uint64Max(1e9).Draw(t, "step"))
			got, want := string(w.append(nil, at)), strings.TrimSuffix(at.UTC().In(zone).Format("2006-01-02 15:04:05.999999-07:00"), ":00")
			if got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			for isBinary, data := range map[bool][]byte{false: []byte(got), true: appendBinary(nil, tuple.Tstamp, uint64(at))} {
				if back, err := oidTimestamptz.decode(data, isBinary); err != nil || back.Tstamp() != at.Truncate(time.Microsecond) {
					t.Fatalf("%q was read as %v, %v", data, back, err)
				}
			}
		}
	})
}

func TestWritingRowsAllocatesNothingForEach(t *testing.T) {
	rows := tuple.NewBatch(tuple.NewSchema(
		tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.Real}, tuple.Column{Type: tuple.Bool}, tuple.Column{Type: tuple.Tstamp}, tuple.Column{Type: tuple.String}))
	rows.Extend(500)
	c := &conn{settings: settings{zone: time.UTC}}
	w := &rowWriter{conn: c}
	allocations := testing.AllocsPerRun(10, func() {
		c.out = c.out[:0]
		if err := w.write(rows); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 1 {
		t.Errorf("a batch of 500 rows takes %v allocations", allocations)
	}
}
