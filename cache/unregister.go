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

func (c *Cache) unsave(kind, name string) error {
	c.saving.Lock()
	defer c.saving.Unlock()
	return c.undefine(kind, name)
}

// discardFailed removes a saved automaton or a named stream that could not start. It needs c.control.
func (c *Cache) discardFailed(kind, name string) error {
	c.mu.Lock()
	saved := c.failedOnDisk(kind, name)
	var names []string
	for _, w := range c.workers {
		if w.kind == kind {
			names = append(names, w.name)
		}
	}
	c.mu.Unlock()
	if !saved {
		return notFound(kind, name, names)
	}
	stored := automatonKind
	if kind == queryKind {
		if err := c.clearArchive(name); err != nil {
			return err
		}
		stored = tableKind
	}
	if err := c.unsave(stored, name); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetFailure(kind, name)
	return nil
}
