package cache

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/store"
)

// A cutter lets the cache be saved in agreement with the positions of its intakes. It makes a cut: it keeps
// new steps out, waits until the rows of earlier ones have had all their effects, and only then writes the
// positions. Whoever is about to save the tables makes one, and keeps steps out until the tables are frozen.
//
// Archives go to disk at their own pace. The rows that they get between two cuts are provisional
// until the second is saved; see package store.
//
// A save that cannot get a cut goes ahead without one. The positions are then behind the tables, and never ahead.
type cutter struct {
	*core
	gate chan struct{} // holds a value during a step, and from a cut to its save

	used    atomic.Bool  // There has been a step. Until then, saves have nothing to wait for.
	next    atomic.Int64 // the number of the next cut, or 0 if there has been no step since the last
	overdue atomic.Bool  // A save has given up waiting, so clients' writes do not try until there has been a cut.

	last int64 // the number of the last cut; changed under both the gate and storage.mu

	// What the steps since the last cut have written. Guarded by the gate.
	moved []*Intake
	rows  int

	topics []*schedule.Topic // all that steps have ever written to; changed under both the gate and the commit lock
}

func (c *cutter) enter(ctx context.Context) error { return c.acquire(ctx, c.gate) }

func (c *cutter) leave() { <-c.gate }

// noteWrite comes before a step writes rows to a topic.
func (c *cutter) noteWrite(topic *schedule.Topic, rows int) {
	c.rows += rows
	if !slices.Contains(c.topics, topic) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.topics = append(slices.DeleteFunc(c.topics, (*schedule.Topic).Dropped), topic)
	}
}

// reaches reports whether the rows of steps can lead to events for a worker.
func (c *cutter) reaches(w *schedule.Worker) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return w.ReachedFrom(c.topics)
}

// feeds reports whether the rows of steps can lead to a write to a table.
func (c *cutter) feeds(t *table) bool {
	if !c.used.Load() {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return t.topic.WrittenFrom(c.topics)
}

// cut needs the gate.
func (c *cutter) cut(ctx context.Context) error {
	if c.next.Load() != 0 {
		if err := c.scheduler.DrainFrom(ctx, c.topics); err != nil {
			return err
		}
		c.storage.mu.Lock() // No save may see the new positions with the old number.
		defer c.storage.mu.Unlock()
		for _, in := range c.moved {
			if err := in.notePositions(); err != nil {
				return err
			}
		}
		c.storage.stashStreams(false) // The positions have passed the rows that wait for a watermark.
		c.last = c.next.Swap(0)
		c.moved, c.rows = nil, 0
	}
	c.overdue.Store(false)
	return nil
}

// current describes tables that have just been frozen. The caller holds storage.mu.
func (c *cutter) current() store.Cut { return store.Cut{Number: c.last, Passed: c.next.Load() != 0} }

// hold makes a cut, and keeps steps out until leave is called. It returns false, and holds nothing, if that takes too long.
func (c *cutter) hold() bool {
	if !c.used.Load() {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxCutWait)
	defer cancel()
	if c.enter(ctx) == nil {
		if c.cut(ctx) == nil {
			return true
		}
		c.leave()
	}
	c.overdue.Store(true)
	return false
}

// holdForClient is like hold, but does not make one client after another wait in vain.
func (c *cutter) holdForClient() bool { return !c.overdue.Load() && c.hold() }
