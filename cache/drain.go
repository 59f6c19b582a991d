package cache

import (
	"cmp"
	"context"
)

// Drain waits until automata and queries have finished with every row inserted
// before the call, and with whatever that made them publish.
func (c *Cache) Drain(ctx context.Context) (err error) {
	if c.options.Replay {
		err = c.controlled(ctx, func() error { return nil })
	} else {
		err = c.awaitWorkers(ctx)
	}
	return cmp.Or(err, context.Cause(c.life)) // Close also leaves nothing to wait for, but drops events
}

func (c *Cache) awaitWorkers(ctx context.Context) error {
	if err := c.usable(ctx); err != nil {
		return err
	}
	c.draining.Add(1)
	defer c.draining.Add(-1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick()
	c.order++ // so that what is caused from now on is told apart
	mark := c.order
	early := func(cause uint64) bool { return cause != 0 && cause <= mark }
	busy := func(w *worker) bool { return early(w.oldest) || early(w.handling) }
	for {
		for _, t := range c.tables {
			t.subscribers.release()
		}
		var awaited []*worker
		for _, w := range c.workers {
			if busy(w) {
				awaited = append(awaited, w)
			}
		}
		if len(awaited) == 0 {
			return nil
		}
		for _, w := range awaited {
			if err := c.await(ctx, func() bool { return !busy(w) }); err != nil {
				return err
			}
		}
	}
}

// await waits until ready, which it calls with c.mu held. The caller holds c.mu too.
func (c *Cache) await(ctx context.Context, ready func() bool) error {
	for !ready() {
		if c.progress == nil {
			c.progress = make(chan struct{})
		}
		if err := c.sleepOn(ctx, c.progress); err != nil {
			return err
		}
	}
	return nil
}

// sleepOn lets go of c.mu until signal is closed.
func (c *Cache) sleepOn(ctx context.Context, signal <-chan struct{}) error {
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.life.Done():
		return ErrClosed
	}
}

// broadcast wakes whatever sleeps on *signal.
func broadcast[T any](signal *chan T) {
	if *signal != nil {
		close(*signal)
		*signal = nil
	}
}
