package accountant

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// DefaultBound returns half of the memory of the machine, or of the process's cgroup if that is less.
var DefaultBound = sync.OnceValue(func() int64 {
	available := min(uint64(NoBound), 2*math.MaxInt) // A 32-bit process can address no more.
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := provider(); err == nil && bytes > 0 {
			available = min(available, bytes)
		}
	}
	return max(int64(available/2)>>20<<20, MinBound)
})

// A heapWatch is what a budget knows about the measuring of the heap. The budget's lock guards it.
type heapWatch struct {
	on      bool
	counted int64       // the most that was counted since the last measurement
	refresh *time.Timer // starts a collection, unless one comes first; may be nil
}

func (h *heapWatch) noteCounted(u *Usage) { h.counted = max(h.counted, u.firm()-u.Other+u.Rings) }

// governing is the budget whose bound is that of the process, or nil.
var governing atomic.Pointer[Budget]

// ProcessAccount opens an account for memory that lies outside the heap and belongs to no one cache.
// It is charged to the budget that governs the process, if one does.
func ProcessAccount(kind Kind) *Account { return &Account{Budget: governing.Load(), Kind: kind} }

// Govern makes the bound that of the whole process, until stop is called. It lowers Go's memory limit. And
// after each collection, whatever the heap holds that is in no account, such as clients' requests and
// backlogs, counts against the budget too.
func (b *Budget) Govern() (stop func()) {
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, b.bound-b.bound/16-foreignBytes))
	b.mu.Lock()
	defer b.mu.Unlock()
	b.heap.on = true
	b.measureAfterCollection()
	governing.Store(b)
	return sync.OnceFunc(func() {
		governing.CompareAndSwap(b, nil)
		debug.SetMemoryLimit(before)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.heap.on = false
	})
}

func (b *Budget) measureAfterCollection() {
	// The next collection finds this garbage. It holds a pointer, so that it shares its memory with no other object.
	runtime.AddCleanup(new(*byte), (*Budget).measureHeap, b)
}

func (b *Budget) measureHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	b.mu.Lock()
	if b.heap.on {
		b.usage.Other = max(int64(live[0].Value.Uint64())-b.heap.counted-ordinaryHeapBytes, 0)
		if b.heap.refresh != nil {
			b.heap.refresh.Stop()
		}
		b.heap = heapWatch{on: true}
		b.wakeWaiters()
		b.measureAfterCollection()
	}
	b.unlockAndShrink()
}

// refreshHeap sees that a collection comes soon, if an old measurement may be what keeps a request out.
// An idle process would not start one for minutes. The caller holds the lock.
func (b *Budget) refreshHeap() {
	if b.usage.Other > 0 && b.heap.refresh == nil {
		b.heap.refresh = time.AfterFunc(heapRefreshDelay, runtime.GC)
	}
}
