package cache_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// withTables returns a cache with a folder, and some persistent tables of one row each.
func withTables(t testing.TB, count int) *fixture {
	var script strings.Builder
	for i := range count {
		fmt.Fprintf(&script, "create persistent table P%d (k integer primary key, v integer); insert into P%[1]d values (0, 0);", i)
	}
	return open(t, cache.Options{Dir: t.TempDir()}, script.String())
}

func (b *fixture) writeOneRow(value int) {
	b.must(second(b.Exec(b.ctx, "insert into P0 values (0, ?) on duplicate key update", tuple.IntValue(int64(value)))))
}

func BenchmarkOneRowWrite(b *testing.B) {
	for _, tables := range []int{100, 5000} {
		b.Run(fmt.Sprint(tables, "tables"), func(b *testing.B) {
			b.ReportAllocs()
			for f, i := withTables(b, tables), 0; b.Loop(); i++ {
				f.writeOneRow(i)
			}
		})
	}
}

func TestAWriteCostsNothingForOtherTables(t *testing.T) {
	allocations := func(tables int) float64 {
		b := withTables(t, tables)
		return testing.AllocsPerRun(20, func() { b.writeOneRow(1) })
	}
	if few, many := allocations(2), allocations(200); many > few+10 {
		t.Errorf("%v allocations among few tables, and %v among many", few, many)
	}
}
