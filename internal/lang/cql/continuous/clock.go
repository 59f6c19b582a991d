package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A clockReader finds when a [plan.Clock] passes a key.
type clockReader struct {
	plan.Clock
	flow  *flow
	value expr.Eval

	lastKey tuple.Value // rows mostly share their keys
	lastEnd tuple.Time
}

func (f *flow) newClockReader(clock plan.Clock) *clockReader {
	return &clockReader{Clock: clock, flow: f, value: f.c.Compile(clock.Value)}
}

// deadline returns the watermark from which no row will have the key or a lesser one. That is after the flow's clock.
func (r *clockReader) deadline(key tuple.Value) tuple.Time {
	var end tuple.Time
	switch {
	case key.IsNull():
	case r.Exact():
		end = key.Tstamp().Add(1)
	case key == r.lastKey:
		end = r.lastEnd
	default:
		end = r.search(key)
		// For a key that has already passed, that is not its own end, which a step back of the clock could need.
		if v, err := r.at(end - 1); err == nil && v == key {
			r.lastKey, r.lastEnd = key, end
		}
	}
	return max(end.Add(r.Lag), r.flow.clock.Add(1))
}

// at returns the clock's value at a time.
func (r *clockReader) at(t tuple.Time) (tuple.Value, error) {
	now := &r.flow.c.Frame[expr.NowSlot]
	actual := *now
	*now = tuple.TstampValue(t)
	v, err := r.value()
	*now = actual
	return v, err
}

// search returns the first step after the present at which the clock's value is greater than the key. It asks the
// expression itself, which knows about time zones and the lengths of months, by doubling and then halving the distance.
func (r *clockReader) search(key tuple.Value) tuple.Time {
	step := tuple.Time(r.Step)
	last := never / step
	passed := func(steps tuple.Time) bool {
		v, err := r.at(steps * step)
		return steps == last || err != nil || function.Compare(v, key) > 0
	}
	before := r.flow.clock.Add(-r.Lag) / step
	after := min(before+1, last)
	for stride := tuple.Time(1); !passed(after); stride *= 2 {
		before, after = after, after+min(stride, last-after)
	}
	for after-before > 1 {
		if middle := before + (after-before)/2; passed(middle) {
			after = middle
		} else {
			before = middle
		}
	}
	return after * step
}

// bucketEnds finds when groups close.
type bucketEnds struct {
	buckets []plan.Bucket
	readers []*clockReader
}

func (f *flow) newBucketEnds(buckets []plan.Bucket) bucketEnds {
	ends := bucketEnds{buckets: buckets}
	for _, b := range buckets {
		ends.readers = append(ends.readers, f.newClockReader(b.Clock))
	}
	return ends
}

// deadline returns the watermark from which no row will have these keys. That is never if there are no buckets.
func (e bucketEnds) deadline(keys []tuple.Value) tuple.Time {
	deadline := never
	for i, b := range e.buckets {
		deadline = min(deadline, e.readers[i].deadline(keys[b.Key]))
	}
	return deadline
}
