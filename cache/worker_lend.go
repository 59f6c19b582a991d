package cache

import (
	"context"
	"slices"

	"github.com/hwcache/hwcache/internal/prompt"
)

// chooseBorrower returns the automaton that the writer of n rows will run itself, or nil:
// see package prompt. It must be idle, have been quick last time, and have nobody to wait
// for, so that it cannot hold up the writer. Commits do not wake it. It needs Cache.mu.
func (t *table) chooseBorrower(ctx context.Context, n int) *worker {
	if n > crowd || len(t.subscribers.unguarded) == 0 || !prompt.Is(ctx) {
		return nil
	}
	lags := func(output *table) bool { return output.laggards > 0 }
	for _, in := range t.subscribers.unguarded {
		if w := in.worker; w.prompt && w.quick && w.oldest == 0 && w.handling == 0 && !slices.ContainsFunc(w.outputs, lags) {
			w.oldest = w.cache.order + 1
			return w
		}
	}
	return nil
}

// lend gives one turn to a worker that chooseBorrower returned, and leaves the rest to its own goroutine.
func (w *worker) lend() {
	if w == nil {
		return
	}
	more := true
	if w.turn.TryLock() {
		if a, ok := w.task.(*automaton); ok {
			a.hurried = true
			more = w.step()
			a.hurried = false
		}
		w.turn.Unlock()
	}
	if more || w.life.Err() != nil {
		w.signal()
	}
}
