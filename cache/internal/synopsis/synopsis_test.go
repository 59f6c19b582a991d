package synopsis

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

// Each test holds one line of the table in docs/reference/storage.md.

const (
	rowCount = 4096
	buckets  = 100
)

func reading(host int, bytes int64, level float64) []tuple.Value {
	return []tuple.Value{tuple.StringValue(fmt.Sprint("host", host)), tuple.IntValue(bytes), tuple.RealValue(level)}
}

func randomRows(r *rand.Rand, hosts int) (rows [][]tuple.Value) {
	for range rowCount {
		rows = append(rows, reading(r.IntN(hosts), int64(r.ExpFloat64()*1e5), r.NormFloat64()))
	}
	return rows
}

func single(rows [][]tuple.Value) (all []Bucket) {
	for _, row := range rows {
		all = append(all, Bucket{row, 1})
	}
	return all
}

type sums struct{ rows, bytes, level float64 }

func sumsBy(all []Bucket, key func([]tuple.Value) string) map[string]sums {
	by := map[string]sums{}
	for _, b := range all {
		s, n := by[key(b.Values)], float64(b.Rows)
		by[key(b.Values)] = sums{s.rows + n, s.bytes + n*float64(b.Values[1].Int()), s.level + n*b.Values[2].Real()}
	}
	return by
}

func expectSums(t *testing.T, got []Bucket, rows [][]tuple.Value, key func([]tuple.Value) string) {
	t.Helper()
	near := func(a, b sums) bool {
		return a.rows == b.rows && math.Abs(a.bytes-b.bytes) <= a.rows/2 && math.Abs(a.level-b.level) < 1e-6
	}
	if have, want := sumsBy(got, key), sumsBy(single(rows), key); len(got) > buckets || !maps.EqualFunc(have, want, near) {
		t.Errorf("%d buckets give %v, want %v", len(got), have, want)
	}
}

func TestCountsAndSumsAreKept(t *testing.T) {
	rows := randomRows(rand.New(rand.NewPCG(1, 1)), 1000)
	for _, summary := range [][]Bucket{Histogram(rows, buckets), Wavelet(rows, buckets)} {
		expectSums(t, summary, rows, func([]tuple.Value) string { return "all" })
	}
}

func TestAHistogramKeepsTheSumsOfEachText(t *testing.T) {
	for _, hosts := range []int{1, 7, buckets} {
		rows := randomRows(rand.New(rand.NewPCG(2, 2)), hosts)
		expectSums(t, Histogram(rows, buckets), rows, func(row []tuple.Value) string { return row[0].Text() })
	}
}

func TestAHistogramOfFewDifferentRowsIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	kinds := randomRows(r, 3)[:buckets]
	kinds[0][1], kinds[1][1] = tuple.IntValue(math.MinInt64/4096), tuple.IntValue(math.MaxInt64/4096)
	rows := slices.Repeat(kinds, 40)
	r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	expectSums(t, Histogram(rows, buckets), rows, func(row []tuple.Value) string { return fmt.Sprint(row) })
}

func TestAWaveletOfFewStepsIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	var rows, rebuilt [][]tuple.Value
	for _, step := range randomRows(r, 3)[:buckets] {
		rows = append(rows, slices.Repeat([][]tuple.Value{step}, 1+r.IntN(70))...)
	}
	for _, b := range Wavelet(rows, buckets) {
		rebuilt = append(rebuilt, slices.Repeat([][]tuple.Value{b.Values}, b.Rows)...)
	}
	if !slices.EqualFunc(rows, rebuilt, slices.Equal) {
		t.Error("the runs do not give the rows back")
	}
}

func TestAWaveletKeepsASpike(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	var rows [][]tuple.Value
	for range rowCount {
		rows = append(rows, reading(0, 0, 20+r.Float64()))
	}
	rows[1234] = reading(0, 0, 90)
	if !slices.ContainsFunc(Wavelet(rows, buckets), func(b Bucket) bool { return b.Rows == 1 && b.Values[2].Real() == 90 }) {
		t.Error("the spike is gone")
	}
}

func TestValuesWithNoMeanAreKept(t *testing.T) {
	var rows [][]tuple.Value
	for _, v := range []tuple.Value{{}, tuple.RealValue(math.NaN()), tuple.RealValue(math.Inf(1)), tuple.RealValue(1)} {
		rows = append(rows, []tuple.Value{v, tuple.IntValue(math.MinInt64), tuple.TstampValue(math.MaxUint64)})
	}
	for _, summary := range [][]Bucket{Histogram(rows, buckets), Wavelet(rows, buckets)} {
		if !slices.EqualFunc(summary, rows, func(b Bucket, row []tuple.Value) bool { return slices.Equal(b.Values, row) }) {
			t.Errorf("got %v", summary)
		}
	}
}
