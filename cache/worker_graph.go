package cache

import (
	"context"
	"fmt"
	"slices"
)

// The graph says whose rows can reach whom. A writer needs it to know whom it may wait for.

// graphChanged needs c.mu. Writers that wait look again, as they may now be in a circle.
func (c *Cache) graphChanged() {
	c.graphVersion.Add(1)
	broadcast(&c.progress)
}

// addOutput records that the worker makes events of t. It needs Cache.mu.
func (w *worker) addOutput(t *table) {
	if !slices.Contains(w.outputs, t) {
		w.outputs = append(slices.DeleteFunc(w.outputs, func(old *table) bool { return old.dropped.Load() }), t)
		w.cache.graphChanged()
	}
}

// reaches reports whether what the worker writes can reach target. It needs Cache.mu.
func (w *worker) reaches(target *worker) bool {
	seen := map[*table]bool{}
	for queue := slices.Clone(w.outputs); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		for _, in := range queue[0].subscribers.all {
			if in.worker == target {
				return true
			}
			queue = append(queue, in.worker.outputs...)
		}
	}
	return false
}

// mayWaitFor reports whether a laggard is sure to catch up without the worker's help. It needs Cache.mu.
func (w *worker) mayWaitFor(laggard *worker) bool {
	if next := w.successor; next != nil && (laggard == next || laggard.reaches(next)) {
		return false // that one starts only once w has finished
	}
	return !laggard.reaches(w)
}

// waitForLaggards holds up a writer until t's subscribers have caught up. If the
// writer is a worker, it does not wait for those that may be waiting for it. It needs c.mu.
func (c *Cache) waitForLaggards(ctx context.Context, t *table, writer *worker) error {
	switch {
	case t.laggards == 0:
		return nil
	case c.options.Replay && writer == nil:
		return nil // a round follows each short stretch of its rows
	case c.options.Replay:
		return c.checkBacklogs(t) // their turn is in the next round
	}
	awaited := func(in *input) bool { return in.worker.lagging && (writer == nil || writer.mayWaitFor(in.worker)) }
	return c.await(ctx, func() bool {
		return t.laggards == 0 || t.shedder != nil || !slices.ContainsFunc(t.subscribers.all, awaited)
	})
}

// checkBacklogs stands in for waiting for t's subscribers, where a worker cannot. It needs c.mu.
func (c *Cache) checkBacklogs(t *table) (err error) {
	for i := 0; t.laggards > 0 && err == nil && i < len(t.subscribers.all); i++ {
		err = c.checkUnawaited(t.subscribers.all[i].worker.backlog)
	}
	return err
}

func (c *Cache) checkUnawaited(bytes int64) error {
	if each := c.options.AutomatonBytes; (bytes-1)/unawaitedFactor >= each {
		return fmt.Errorf("%d bytes of its output have piled up where it cannot wait for them, and the limit is %d", bytes, unawaitedFactor*each)
	}
	return nil
}
