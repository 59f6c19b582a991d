package cache

import "context"

// Unregister stops an automaton, and removes it from the disk if it was saved.
// Events that wait for it are dropped.
func (c *Cache) Unregister(ctx context.Context, name string) error {
	return c.controlled(ctx, func() error {
		w := c.findWorker(automatonKind, name)
		if w == nil {
			return c.discardFailed(automatonKind, name)
		}
		if w.saved {
			if err := c.unsave(automatonKind, name); err != nil {
				return err
			}
		}
		w.stop(errStopped)
		return nil
	})
}
