package cache

import (
	"runtime"
	"sync"
	"time"
)

// spinTime is about twice what copying a large batch into a ring takes.
const spinTime = 60 * time.Microsecond

// A commitLock is a mutex whose waiters keep trying for longer before they sleep. It is held
// for tens of microseconds at most, and waking a thread on an idle core takes longer than that.
type commitLock struct{ sync.Mutex }

func (l *commitLock) Lock() {
	if !l.TryLock() {
		l.contend()
	}
}

func (l *commitLock) contend() {
	if runtime.GOMAXPROCS(0) > 1 {
		for deadline := sinceStart() + spinTime; sinceStart() < deadline; {
			if l.TryLock() {
				return
			}
		}
	}
	l.Mutex.Lock()
}
