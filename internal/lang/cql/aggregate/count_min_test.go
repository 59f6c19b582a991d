package aggregate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

func TestCountMinIsWithinItsError(t *testing.T) {
	const keys = 20_000
	r := rand.New(rand.NewPCG(6, 6))
	skewed, truth, total := rand.NewZipf(r, 1.1, 1, keys-1), make([]int64, keys), int64(0)
	var rows [][]tuple.Value
	for range 100_000 {
		key, weight := skewed.Uint64(), r.Int64N(1500)
		rows, total = append(rows, []tuple.Value{tuple.IntValue(int64(key)), tuple.IntValue(weight)}), total+weight
		truth[key] += weight
	}
	sketch, merged, _ := summarize(t, bindCountMin, rows)
	if sketch != merged {
		t.Error("merging gives another sketch")
	}
	standard := function.Standard()
	estimate := standard[slices.IndexFunc(standard, func(f *function.Scalar) bool { return f.Name == "count_min_estimate" })].New(nil)
	wide := 0
	for key, want := range truth {
		got, err := estimate([]tuple.Value{sketch, tuple.RealValue(float64(key))}) // which equals the integer
		if err != nil || got.Int() < want {
			t.Fatalf("%d is estimated as %v, %v, and is %d", key, got, err, want)
		}
		if float64(got.Int()-want) > 0.0027*float64(total) {
			wide++
		}
	}
	if wide > keys*7/1000 {
		t.Errorf("%d of %d estimates are further off than stated", wide, keys)
	}
	if _, err := estimate([]tuple.Value{tuple.StringValue("count_min:00"), tuple.IntValue(1)}); err == nil {
		t.Error("other text was taken for a sketch")
	}
}
