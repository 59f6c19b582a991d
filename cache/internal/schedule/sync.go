package schedule

import (
	"runtime"
	"sync"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// spinLimit is about twice the time that it takes to copy a large batch into a ring.
const spinLimit = 60 * time.Microsecond

// A Mutex is a [sync.Mutex] whose waiters spin for longer before they sleep. It suits a lock
// that is held for tens of microseconds at most, since waking a thread on an idle core takes longer.
type Mutex struct{ sync.Mutex }

// Lock locks m.
func (m *Mutex) Lock() {
	if !m.TryLock() {
		m.lockSlowly()
	}
}

func (m *Mutex) lockSlowly() {
	if runtime.GOMAXPROCS(0) > 1 {
		for deadline := Uptime() + spinLimit; Uptime() < deadline; {
			if m.TryLock() {
				return
			}
		}
	}
	m.Mutex.Lock()
}

var processStart = time.Now()

// Uptime returns the time since the process began. It reads only the monotonic
// clock, and so costs half as much as [time.Now].
func Uptime() time.Duration { return time.Since(processStart) }

// A Signal wakes the callers of [Dispatcher.Sleep]. It costs nothing while there are none. The commit lock guards it.
type Signal struct{ fired chan struct{} }

// Fire wakes everything that sleeps on the signal.
func (s *Signal) Fire() {
	if s.fired != nil {
		close(s.fired)
		s.fired = nil
	}
}

// next returns a channel that the next Fire closes.
func (s *Signal) next() <-chan struct{} {
	if s.fired == nil {
		s.fired = make(chan struct{})
	}
	return s.fired
}

// A Throttle keeps a repeated warning from filling the log.
type Throttle struct{ last tuple.Time }

// Allow reports whether a warning may be logged now.
func (t *Throttle) Allow(now tuple.Time) bool {
	if t.last != 0 && now >= t.last && now < t.last.Add(warnInterval) {
		return false
	}
	t.last = now
	return true
}
