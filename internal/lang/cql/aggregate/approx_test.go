package aggregate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

// summarize adds the rows to one state. It also spreads them over 60 states and merges those, as a
// sliding window does. The aggregate's second argument, if it has one, is constant.
func summarize(t *testing.T, bind func([]Arg) (Bound, error), rows [][]tuple.Value) (whole, merged tuple.Value, bytes int64) {
	t.Helper()
	args := make([]Arg, len(rows[0]))
	for i, value := range rows[0] {
		args[i] = Arg{Type: value.Type(), Constant: value}
	}
	bound, err := bind(args)
	if err != nil {
		t.Fatal(err)
	}
	const parts = 60
	one, many := bound.New(), bound.New()
	one.Grow(1)
	many.Grow(1 + parts)
	empty := many.Bytes()
	for i, row := range rows {
		if err := errors.Join(one.Add(0, row), many.Add(1+i*parts/len(rows), row)); err != nil {
			t.Fatal(err)
		}
	}
	for part := range parts {
		many.Merge(0, many, 1+part)
		many.Reset(1 + part)
	}
	whole, wholeErr := one.Result(0)
	merged, mergedErr := many.Result(0)
	many.Reset(0)
	if wholeErr != nil || mergedErr != nil || many.Bytes() != empty {
		t.Fatalf("%v, %v; %d bytes are left of %d", wholeErr, mergedErr, many.Bytes(), empty)
	}
	return whole, merged, one.Bytes()
}

func TestApproxCountDistinct(t *testing.T) {
	var squares float64
	sketches := 0
	for trial, n := range []int{1, 7, 1024, 1025, 2000, 5000, 10_000, 20_000, 40_000, 80_000, 200_000} {
		for _, value := range []func(int) tuple.Value{
			func(i int) tuple.Value { return tuple.IntValue(int64(trial)<<32 + int64(i)) },
			func(i int) tuple.Value {
				return tuple.StringValue(fmt.Sprintf("%d.%d.%d.%d", trial, i>>16, i>>8&255, i&255))
			},
		} {
			rows := make([][]tuple.Value, n+n/2)
			for i := range rows {
				rows[i] = []tuple.Value{value(i % n)}
			}
			whole, merged, bytes := summarize(t, bindApproxDistinct, rows)
			relative := float64(whole.Int())/float64(n) - 1
			if whole != merged || bytes > 17<<10 || math.Abs(relative) > 0.025 || n <= 1024 && relative != 0 {
				t.Errorf("%d values: %s whole, %s merged, in %d bytes", n, whole, merged, bytes)
			}
			if sketched := bytes >= 16<<10; sketched != (n > 1024) {
				t.Errorf("%d values take %d bytes", n, bytes)
			}
			if n > 1024 {
				squares, sketches = squares+relative*relative, sketches+1
			}
		}
	}
	if standard := math.Sqrt(squares / float64(sketches)); standard > 0.01 {
		t.Errorf("the standard error is %.4f", standard)
	}
}

func TestApproxQuantile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"packet sizes": func() float64 { return float64(40 + random.IntN(1461)) },
		"heavy tail":   func() float64 { return math.Pow(random.Float64(), -3) },
		"both signs":   func() float64 { return math.Round(random.NormFloat64() * 20) },
		"every size":   func() float64 { return math.Ldexp(random.Float64()-0.5, random.IntN(2000)-976) },
		"infinities": func() float64 {
			return []float64{math.Inf(-1), math.NaN(), 1, math.MaxFloat64, math.Inf(1)}[random.IntN(5)]
		},
	} {
		values := make([]float64, 3000)
		for i := range values {
			values[i] = draw()
		}
		sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
		for _, fraction := range []float64{0, 0.01, 0.3, 0.5, 0.6, 0.95, 0.999, 1} {
			rows := make([][]tuple.Value, len(values))
			for i, x := range values {
				rows[i] = []tuple.Value{tuple.RealValue(x), tuple.RealValue(fraction)}
			}
			whole, merged, bytes := summarize(t, bindApproxQuantile, rows)
			want := sorted[int(fraction*float64(len(sorted)-1))]
			near := whole.Real() == want || 0 < fraction && fraction < 1 && math.Abs(whole.Real()/want-1) <= quantileAccuracy+1e-9
			if !near || whole != merged || name == "packet sizes" && bytes > 5<<10 {
				t.Errorf("%s at %v: %s whole, %s merged, in %d bytes; want %v", name, fraction, whole, merged, bytes, want)
			}
		}
	}
}

func TestApproxTopK(t *testing.T) {
	const k = 50
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.05, 1, 1<<30)
	truth, total := map[string]int64{}, int64(0)
	rows := make([][]tuple.Value, 200_000)
	for i := range rows {
		value, weight := fmt.Sprint(`"host"`, zipf.Uint64()), random.Int64N(1500)
		truth[value], total = truth[value]+weight, total+weight
		rows[i] = []tuple.Value{tuple.StringValue(value), tuple.IntValue(k), tuple.IntValue(weight)}
	}
	whole, merged, bytes := summarize(t, bindApproxTop, rows)
	if bytes > 400<<10 || len(truth) < 20*maxTopCounters {
		t.Errorf("%d bytes for %d values", bytes, len(truth))
	}
	for _, result := range []tuple.Value{whole, merged} {
		var top []struct {
			Value        string
			Count, Error int64
		}
		if err := json.Unmarshal([]byte(result.Text()), &top); err != nil || len(top) != k {
			t.Fatalf("%v in %s", err, result)
		}
		rest, last := maps.Clone(truth), top[k-1]
		for _, item := range top {
			if want := truth[item.Value]; item.Count > want || item.Count+item.Error < want || item.Error > total/maxTopCounters {
				t.Errorf("%+v, but it has %d of %d", item, want, total)
			}
			delete(rest, item.Value)
		}
		for value, count := range rest {
			if count > last.Count+last.Error {
				t.Errorf("%s has %d, but is not listed before %+v", value, count, last)
			}
		}
	}
}

func TestApproxTopKIsExactUpTo2000Values(t *testing.T) {
	for n, want := range map[int]string{2000: `[{"value":0,"count":2,"error":0}]`, 2001: `[{"value":0,"count":1,"error":1}]`} {
		rows := make([][]tuple.Value, 1+n) // The value 0 appears twice.
		for i := range rows {
			rows[i] = []tuple.Value{tuple.IntValue(int64(max(i-1, 0))), tuple.IntValue(1)}
		}
		if whole, merged, _ := summarize(t, bindApproxTop, rows); whole.Text() != want || merged.Text() != want {
			t.Errorf("%d values: %s whole, %s merged", n, whole, merged)
		}
	}
}
