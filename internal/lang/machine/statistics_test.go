package machine_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

type sample struct {
	time  tuple.Time
	value *big.Rat
}

// exactStatistics gives the mean, deviation, maximum, slope, intercept, minimum and sum by their definitions, in exact arithmetic.
func exactStatistics(samples []sample) (results [7]float64) {
	rat := func() *big.Rat { return new(big.Rat) }
	float := func(r *big.Rat) float64 { f, _ := r.Float64(); return f }
	x := func(s sample) *big.Rat { return big.NewRat(int64(s.time-samples[0].time), 1) }
	n, meanX, meanY, xx, xy, yy := big.NewRat(int64(len(samples)), 1), rat(), rat(), rat(), rat(), rat()
	for _, s := range samples {
		meanX.Add(meanX, rat().Quo(x(s), n))
		meanY.Add(meanY, rat().Quo(s.value, n))
	}
	for _, s := range samples {
		dx, dy := rat().Sub(x(s), meanX), rat().Sub(s.value, meanY)
		xx.Add(xx, rat().Mul(dx, dx))
		xy.Add(xy, rat().Mul(dx, dy))
		yy.Add(yy, rat().Mul(dy, dy))
	}
	results[0] = float(meanY)
	results[2] = float(slices.MaxFunc(samples, func(a, b sample) int { return a.value.Cmp(b.value) }).value)
	results[5] = float(slices.MinFunc(samples, func(a, b sample) int { return a.value.Cmp(b.value) }).value)
	results[6] = float(rat().Mul(meanY, n))
	if len(samples) > 1 {
		results[1] = math.Sqrt(float(yy) / float64(len(samples)-1))
	}
	if xx.Sign() != 0 {
		slope := rat().Quo(xy, xx)
		results[3], results[4] = float(slope), float(rat().Sub(meanY, rat().Mul(slope, meanX)))
	}
	return results
}

func TestStatisticsEqualTheirDefinitions(t *testing.T) {
	for _, test := range []struct {
		name, kind string
		value      func(*rand.Rand) tuple.Value
	}{
		{"negative", "real", func(r *rand.Rand) tuple.Value { return tuple.RealValue(-1 - r.Float64()) }},
		{"large and close", "real", func(r *rand.Rand) tuple.Value { return tuple.RealValue(1e15 + float64(r.IntN(8))) }},
		{"spikes", "real", func(r *rand.Rand) tuple.Value { return tuple.RealValue(r.Float64() + 1e18*float64(r.IntN(40)/39)) }},
		{"more than 53 bits", "int", func(r *rand.Rand) tuple.Value { return tuple.IntValue(math.MaxInt64 - r.Int64N(9)) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			m, host := start(t, fmt.Sprintf(`subscribe e to Mixed; window w = Window(%s, SECS, 10);
				behavior { append(w, e.%.1[1]s, e.t); if (e.b) send(average(w), stdDev(w), winMax(w), lsqrf(w), winMin(w), winSum(w)); }`, test.kind), vm.Options{})
			var samples []sample
			now := tuple.Time(1_800_000_000 * time.Second)
			for i := range 900 {
				// A burst makes the ring grow, and later shrink.
				burst := i >= 300 && i < 600
				if !burst {
					now = now.Add(time.Duration(random.IntN(3)) * time.Second)
				}
				value, ask, rows := test.value(random), random.IntN(3) > 0 && !burst, batch("Mixed")
				row, exact := rows.Extend(1), big.NewRat(value.Int(), 1)
				rows.Set(row, int(value.Type()-tuple.Int), value)
				if value.Type() == tuple.Real {
					exact.SetFloat64(value.Real())
				}
				rows.Set(row, 3, tuple.BoolValue(ask))
				rows.Set(row, 4, tuple.TstampValue(now))
				samples = slices.DeleteFunc(append(samples, sample{now, exact}), func(s sample) bool { return s.time <= now.Add(-10*time.Second) })
				if err := runAll(m, rows); err != nil {
					t.Fatal(err)
				}
				if ask {
					compareStatistics(t, host.Lines[len(host.Lines)-1], exactStatistics(samples))
				}
			}
		})
	}
}

func compareStatistics(t *testing.T, line string, want [7]float64) {
	t.Helper()
	var got [7]float64
	if _, err := fmt.Sscan(line, &got[0], &got[1], &got[2], &got[3], &got[4], &got[5], &got[6]); err != nil {
		t.Fatal(err)
	}
	// A slope or an intercept may be near 0, so they are judged by the spread of the data too.
	scales := [7]float64{3: want[1] / 1e9, 4: want[1]}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= 1e-11*(math.Abs(want[i])+scales[i])) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestStatisticsForgetAnInfinity(t *testing.T) {
	m, host := start(t, `subscribe e to Nums; window w = Window(real, ROWS, 2);
		behavior { append(w, 4.0 / float(e.n)); send(average(w), winMax(w), stdDev(w) >= 0.0); }`, vm.Options{})
	want := []string{"4.0 4.0 true", "Infinity Infinity false", "Infinity Infinity false", "1.5 2.0 true"}
	if err := runAll(m, nums(1, 0, 2, 4)); err != nil || !slices.Equal(host.Lines, want) {
		t.Errorf("got %q, %v", host.Lines, err)
	}
}
