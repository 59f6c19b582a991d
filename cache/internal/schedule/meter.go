package schedule

import (
	"math"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// meterMemory is the time in which a meter forgets most of the past.
const meterMemory = 3 * time.Second

// A Meter keeps a moving average of how fast a count grows. Read it with [Clock.Rate].
type Meter struct {
	perSecond float64
	count     int64
	at        tuple.Time
}

// Measure gives the meter the count at a time.
func (m *Meter) Measure(count int64, now tuple.Time) {
	if m.at != 0 && now > m.at {
		seconds := time.Duration(now - m.at).Seconds()
		m.perSecond += (float64(count-m.count)/seconds - m.perSecond) * -math.Expm1(-seconds/meterMemory.Seconds())
		if m.perSecond < 0.001 {
			m.perSecond = 0
		}
	}
	m.count, m.at = count, now
}
