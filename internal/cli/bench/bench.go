// Package bench implements hwcache bench. It measures this machine with caches of
// its own, and needs no server and no peer.
//
// [Measurements] lists what can be measured, and a [Report] prints the results.
// The benchmarks of growth run [Workloads] at other sizes.
package bench

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A Measurement gives a series of results.
type Measurement struct {
	Name  string
	Title string
	Axis  string // what varies along it; empty if its cases are only a list

	// Take passes each result to emit as soon as it is known. It times each main
	// figure for about period, and the others for less.
	Take func(ctx context.Context, period time.Duration, emit func(Result)) error
}

// A Result is one figure.
type Result struct {
	Case  string
	At    int64 // on the measurement's axis
	Value float64
	Unit  string
}

// Measurements returns every measurement, in the order in which they run.
func Measurements() (all []Measurement) {
	for _, w := range Workloads() {
		all = append(all, Measurement{Name: w.Name, Title: w.Title, Take: w.measure})
	}
	return append(all,
		Measurement{Name: "builtins", Title: "Cost of common builtins of GAPL", Take: measureBuiltins},
		Measurement{Name: "automata", Title: "Delay from insert to send, with an event every 8 ms", Axis: "automata", Take: measureAutomata},
		Measurement{Name: "arrivals", Title: "Delay from insert to send, with 4 automata", Axis: "events/s", Take: measureArrivals},
		Measurement{Name: "rows", Title: "Insert rate by the size of a row", Axis: "bytes", Take: measureRows},
	)
}

// median calls take once to warm up, and then repeatedly until the period is over. It returns the median of the times.
func median(ctx context.Context, period time.Duration, take func() (time.Duration, error)) (time.Duration, error) {
	if _, err := take(); err != nil {
		return 0, err
	}
	var times []time.Duration
	for begin := time.Now(); len(times) == 0 || time.Since(begin) < period && len(times) < maxSamples; {
		taken, err := take()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		times = append(times, taken)
	}
	slices.Sort(times)
	return max(times[len(times)/2], 1), nil
}

func medianTime(ctx context.Context, period time.Duration, work func() error) (time.Duration, error) {
	return median(ctx, period, func() (time.Duration, error) {
		start := time.Now()
		err := work()
		return time.Since(start), err
	})
}
