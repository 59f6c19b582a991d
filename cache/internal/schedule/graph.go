package schedule

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync/atomic"
)

// The graph says whose rows can reach whom. A worker needs it to know whom it may wait for.
// Where it cannot wait, because its rows come back to it, the limits in this file apply instead.

// graphChanged wakes the writers that wait, since they may now be part of a cycle. The caller holds the commit lock.
func (d *Dispatcher) graphChanged() {
	d.graphVersion.Add(1)
	d.progress.Fire()
}

// AddOutput records that the worker makes events of a topic. The caller holds the commit lock.
func (w *Worker) AddOutput(t *Topic) {
	if !slices.Contains(w.outputs, t) {
		w.outputs = append(slices.DeleteFunc(w.outputs, (*Topic).Dropped), t)
		w.d.graphChanged()
	}
}

// downstream yields the workers that the rows of some topics can reach, once for each
// input by which they do. The caller holds the commit lock.
func downstream(topics []*Topic) iter.Seq[*Worker] {
	return func(yield func(*Worker) bool) {
		seen := map[*Topic]bool{}
		for queue := slices.Clone(topics); len(queue) > 0; queue = queue[1:] {
			if seen[queue[0]] {
				continue
			}
			seen[queue[0]] = true
			for _, in := range queue[0].inputs {
				if !yield(in.worker) {
					return
				}
				queue = append(queue, in.worker.outputs...)
			}
		}
	}
}

// ReachedFrom reports whether the rows of some topics can reach the worker. The caller holds the commit lock.
func (w *Worker) ReachedFrom(topics []*Topic) bool {
	for reached := range downstream(topics) {
		if reached == w {
			return true
		}
	}
	return false
}

// WrittenFrom reports whether the rows of some topics can lead to a write to this one. The caller holds the commit lock.
func (t *Topic) WrittenFrom(topics []*Topic) bool {
	for w := range downstream(topics) {
		if access := w.spec.Access; access.WritesAnywhere || slices.Contains(access.Writes, t) {
			return true
		}
	}
	return slices.Contains(topics, t)
}

// reaches reports whether what the worker writes can reach target. The caller holds the commit lock.
func (w *Worker) reaches(target *Worker) bool { return target.ReachedFrom(w.outputs) }

// mayWaitFor reports whether a laggard is sure to catch up without the worker's help. The caller holds the commit lock.
func (w *Worker) mayWaitFor(laggard *Worker) bool {
	if next := w.handover.successor; next != nil && (laggard == next || laggard.reaches(next)) {
		return false // The successor starts only once w has finished.
	}
	return !laggard.reaches(w)
}

// CheckUnawaited fails if too many bytes of a worker's output have piled up where it cannot wait for them.
func (d *Dispatcher) CheckUnawaited(bytes int64) error {
	limit := UnawaitedFactor * min(d.env.AutomatonBytes, math.MaxInt64/UnawaitedFactor)
	if limit = min(limit, cmp.Or(d.env.BacklogBytes, limit)); bytes > limit {
		return fmt.Errorf("%d bytes of its output have piled up where it cannot wait for them, and the limit is %d", bytes, limit)
	}
	return nil
}

// A Lineage counts the events that one outside event has led to in a cycle.
type Lineage struct{ descendants atomic.Int64 }

// A CycleCheck is what a task knows about whether its rows come back to it.
// The task keeps a copy so that it need not take the commit lock for each row.
type CycleCheck struct {
	graphVersion uint64
	inCycle      bool
	flooded      bool  // More of the cycle's events wait than an inbox may hold.
	maxBytes     int64 // what that is
}

// InCycle reports whether what the worker writes can come back to it.
func (c *CycleCheck) InCycle() bool { return c.inCycle }

// Stale reports whether it is time to call Refresh.
func (c *CycleCheck) Stale(w *Worker) bool {
	return c.flooded || c.graphVersion != w.d.graphVersion.Load()
}

// Refresh looks at the graph, and at the backlogs in the cycle. The caller holds the commit lock.
func (c *CycleCheck) Refresh(w *Worker) {
	if version := w.d.graphVersion.Load(); version != c.graphVersion {
		c.graphVersion, c.inCycle = version, w.reaches(w)
	}
	c.maxBytes = w.d.maxBacklogBytes
	isFlooded := func(in *input) bool { return in.worker.inbox.bytes > w.d.maxBacklogBytes && in.worker.reaches(w) }
	c.flooded = c.inCycle && slices.ContainsFunc(w.outputs, func(t *Topic) bool {
		return t.laggards > 0 && slices.ContainsFunc(t.inputs, isFlooded)
	})
}

// AddDescendant counts one more event of a lineage. It fails if the cycle has run away.
func (c *CycleCheck) AddDescendant(lineage *Lineage) error {
	if lineage.descendants.Add(1) > MaxDescendants {
		return fmt.Errorf("one event has led to more than %d others in a cycle of automata", MaxDescendants)
	}
	if c.flooded {
		return fmt.Errorf("a cycle of automata has more than %d bytes of its own events waiting", c.maxBytes)
	}
	return nil
}
