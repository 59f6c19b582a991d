package bench

import (
	"context"
	"slices"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func measureAutomata(ctx context.Context, period time.Duration, emit func(Result)) error {
	for _, automata := range []int{1, 2, 4, 8, 16, 32, 64} {
		delays, _, err := timeDelays(ctx, period, automata, 125)
		if err != nil {
			return err
		}
		emitDelays(int64(automata), delays, emit)
	}
	return nil
}

// measureArrivals stops at the first rate that the machine cannot sustain, and
// reports the rate that it reached instead.
func measureArrivals(ctx context.Context, period time.Duration, emit func(Result)) error {
	for _, rate := range []int64{100, 1000, 10_000, 100_000} {
		delays, reached, err := timeDelays(ctx, period, 4, rate)
		if err != nil {
			return err
		}
		if reached < rate*9/10 {
			emitDelays(max(reached, 1), delays, emit)
			break
		}
		emitDelays(rate, delays, emit)
	}
	return nil
}

func emitDelays(at int64, delays []time.Duration, emit func(Result)) {
	slices.Sort(delays)
	emit(Result{Case: "p50", At: at, Value: delays[len(delays)/2].Seconds() * 1e6, Unit: "µs"})
	emit(Result{Case: "p99", At: at, Value: delays[len(delays)*99/100].Seconds() * 1e6, Unit: "µs"})
}

// timeDelays inserts single events at a rate, and returns how long they took to be sent by each automaton.
// Events that fall due during one sleep go in one after another, each timed from its own insert.
func timeDelays(ctx context.Context, period time.Duration, automata int, rate int64) (delays []time.Duration, reached int64, err error) {
	gap := time.Second / time.Duration(rate)
	planned := max(int64(period/gap), 1)
	stride := 1 + planned*int64(automata)/maxSamples
	samples, counts, epoch := make([][]time.Duration, automata), make([]int64, automata), time.Now()
	err = withRig(ctx, func(r *rig) error {
		r.open(cache.Options{StreamBytes: ringBytes}, "create table Pings (inserted integer)")
		for i := range automata {
			r.register("subscribe p to Pings; behavior { send(p.inserted); }", func(sends []cache.Send) {
				now := time.Since(epoch)
				for _, send := range sends {
					if counts[i]%stride == 0 {
						samples[i] = append(samples[i], now-time.Duration(send.Values[0].Int()))
					}
					counts[i]++
				}
			})
		}
		ping := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.Int}))
		ping.Extend(1)
		var sent int64
		start := time.Now()
		for ; r.err == nil && sent < planned && (sent == 0 || time.Since(start) < 2*period); sent++ {
			time.Sleep(time.Until(start.Add(gap * time.Duration(sent+1))))
			ping.SetInt(0, 0, int64(time.Since(epoch)))
			r.insert("Pings", ping)
		}
		reached = int64(float64(sent) / time.Since(start).Seconds())
		if err := r.drain(); err != nil {
			return err
		}
		return r.expect("the fewest sends", slices.Min(counts), sent)
	})
	return slices.Concat(samples...), reached, err
}
