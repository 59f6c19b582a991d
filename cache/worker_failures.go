package cache

import (
	"context"
	"slices"
)

// A failure is the last status of a worker that an error stopped.
type failure struct {
	kind string
	WorkerStatus
	retry func(context.Context) error // starts one from disk whose tables or functions were missing
}

func (c *Cache) currentFailures() []failure {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.failures)
}

// noteFailure keeps the last few failures, and all those that are still on disk. It needs c.mu.
func (c *Cache) noteFailure(f failure) {
	c.failures = append(c.failures, f)
	if i := slices.IndexFunc(c.failures, func(f failure) bool { return !f.Saved }); i >= 0 && len(c.failures) > keptFailures {
		c.failures = slices.Delete(c.failures, i, i+1)
	}
}

// forgetFailure takes a name off the list of failures. It needs c.mu.
func (c *Cache) forgetFailure(kind, name string) {
	c.failures = slices.DeleteFunc(c.failures, func(f failure) bool { return f.kind == kind && f.Name == name })
}

// failedOnDisk reports whether something that has failed is still stored. It needs c.mu.
func (c *Cache) failedOnDisk(kind, name string) bool {
	return slices.ContainsFunc(c.failures, func(f failure) bool { return f.kind == kind && f.Name == name && f.Saved })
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
	if err := c.unsave(kind, name); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetFailure(kind, name)
	return nil
}
