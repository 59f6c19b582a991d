package tuple

import (
	"math"
	"time"
)

// Time is an instant, in nanoseconds since 1970 UTC. As the time of a row that
// is being inserted, zero means that the row has none and takes the clock's.
type Time uint64

const (
	second  = Time(time.Second)
	maxTime = Time(math.MaxUint64)
)

// TimeOf returns the Time nearest to t: they run from 1970 to 2554.
func TimeOf(t time.Time) Time {
	switch seconds := t.Unix(); {
	case seconds < 0:
		return 0
	case Time(seconds) > (maxTime-Time(t.Nanosecond()))/second:
		return maxTime
	default:
		return Time(seconds)*second + Time(t.Nanosecond())
	}
}

// UTC returns t as the standard library's time.
func (t Time) UTC() time.Time {
	return time.Unix(int64(t/second), int64(t%second)).UTC()
}

// Add returns t+d, stopping at the first or the last Time.
func (t Time) Add(d time.Duration) Time {
	sum := t + Time(d)
	switch {
	case d < 0 && sum > t:
		return 0
	case d > 0 && sum < t:
		return maxTime
	default:
		return sum
	}
}

// Truncate returns the latest multiple of d since 1970 that is not after t. d must be positive.
func (t Time) Truncate(d time.Duration) Time { return t - t%Time(d) }

// String returns t in RFC 3339, in UTC.
func (t Time) String() string { return t.UTC().Format(time.RFC3339Nano) }
