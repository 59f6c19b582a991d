package dataflow

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hwcache/hwcache/clients"
)

// unbounded stands for a time with no limit. Sums saturate at it.
const unbounded = time.Duration(math.MaxInt64)

func sum(a, b time.Duration) time.Duration { return a + min(b, unbounded-a) }

// A prediction is the worst case for a node's output, from where events enter the cache.
type prediction struct {
	predicted  bool
	latency    time.Duration // since the oldest event that it is made from
	reactivity time.Duration // since the event that sets it off
	critical   *node         // the input that decides latency
	slowest    *node         // the input that decides reactivity

	// period, if it is not 0, means that rows come in bursts, each stamped just before a multiple of it.
	period time.Duration
}

// complexity is the part of the latency that is spent collecting events.
func (p prediction) complexity() time.Duration {
	if p.latency == unbounded {
		return unbounded
	}
	return p.latency - p.reactivity
}

// predict computes a node's prediction from those of its inputs. An input that has
// none yet closes a cycle, and is ignored.
func (n *node) predict() {
	var routes []prediction
	period := time.Duration(0)
	for _, in := range n.inputs {
		if !in.from.predicted || n.ticks() && in.fromTimer() {
			continue
		}
		span, wait := n.delays(in)
		routes = append(routes, prediction{
			latency: sum(in.from.latency, span), reactivity: sum(in.from.reactivity, wait), critical: in.from, slowest: in.from,
		})
		if len(routes) == 1 || period != 0 && in.from.period != 0 {
			period = gcd(period, in.from.period)
		} else {
			period = 0
		}
	}
	byReactivity := func(a, b prediction) int { return cmp.Compare(a.reactivity, b.reactivity) }
	byLatency := func(a, b prediction) int { return cmp.Or(cmp.Compare(a.latency, b.latency), byReactivity(a, b)) }
	switch {
	case len(routes) == 0:
	case n.kind == automaton: // any one input can make it answer
		n.prediction = slices.MinFunc(routes, byLatency)
	default:
		n.prediction = slices.MaxFunc(routes, byLatency)
		if slowest := slices.MaxFunc(routes, byReactivity); slowest.reactivity > n.reactivity {
			n.reactivity, n.slowest = slowest.reactivity, slowest.slowest
		}
	}
	n.predicted, n.period = true, period
	if n.worker == nil {
		return
	}
	if len(n.inputs) == 0 { // it polls tables
		n.latency, n.reactivity = n.worker.Slide, n.worker.Slide
	}
	if n.kind == automaton || n.worker.Slide > 0 { // other queries pass on the times of their input
		n.period = n.worker.Slide
	}
	processing, _, _ := n.processing()
	n.latency, n.reactivity = sum(n.latency, processing), sum(n.reactivity, processing)
}

// delays returns the greatest age at which an input's row still counts in an
// answer, and the longest that a row waits for its first answer.
func (n *node) delays(in edge) (span, wait time.Duration) {
	if n.ticks() {
		return time.Second, time.Second
	}
	if n.kind != query {
		return 0, 0
	}
	window, slide, period := in.window, n.worker.Slide, in.from.period
	// At an evaluation, the age of every row is a multiple of step. Slides that coincide add no wait.
	var step time.Duration
	if period > 0 {
		step = gcd(slide, period)
	}
	if slide > 0 {
		wait = slide - step
	}
	switch {
	case window.Unbounded || window.Partitioned:
		span = unbounded
	case window.Rows > 0:
		span = rowsSpan(window, in.from, slide > 0, step)
	case step > 0 && slide > 0: // the range is open at its old end, for rows stamped just before a slide
		span = max(window.Range-1, 0).Truncate(step)
	default:
		span = window.Range.Truncate(step)
	}
	return max(span, window.Wait), max(min(sum(wait, window.Wait), span), window.Wait)
}

// rowsSpan returns the age of the oldest row in a window of rows, at the topic's present rate.
func rowsSpan(window clients.InputWindow, topic *node, slides bool, step time.Duration) time.Duration {
	if window.Rows == 1 && !slides {
		return 0
	}
	if topic.rate == 0 {
		return unbounded
	}
	gap, burst := 1/topic.rate, 1.0
	if topic.period > 0 && topic.period.Seconds() > gap {
		gap, burst = topic.period.Seconds(), topic.rate*topic.period.Seconds()
	}
	seconds := gap * (math.Ceil(float64(window.Rows)/burst) - 1)
	if slides { // the newest row has aged too
		seconds += gap - step.Seconds()
	}
	if seconds >= unbounded.Seconds() {
		return unbounded
	}
	return time.Duration(math.Round(seconds * 1e9))
}

func gcd(a, b time.Duration) time.Duration {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
