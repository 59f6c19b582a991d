// Package spin has a lock and a stopwatch for what takes microseconds.
package spin

import (
	"runtime"
	"sync"
	"time"
)

// patience is about twice what copying a large batch into a ring takes.
const patience = 60 * time.Microsecond

// A Mutex is a [sync.Mutex] whose waiters keep trying for longer before they sleep. It suits a
// lock that is held for tens of microseconds at most, as waking a thread on an idle core takes longer.
type Mutex struct{ sync.Mutex }

// Lock locks m.
func (m *Mutex) Lock() {
	if !m.TryLock() {
		m.contend()
	}
}

func (m *Mutex) contend() {
	if runtime.GOMAXPROCS(0) > 1 {
		for deadline := Elapsed() + patience; Elapsed() < deadline; {
			if m.TryLock() {
				return
			}
		}
	}
	m.Mutex.Lock()
}

var start = time.Now()

// Elapsed returns the time since the process began. It reads only the monotonic
// clock, and so costs half as much as [time.Now].
func Elapsed() time.Duration { return time.Since(start) }
