package cache

import (
	"context"
	"slices"
)

// A failure is the last status of a worker that an error stopped, or of a saved one that does not run.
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

// is reports whether the failure is of the worker with a name. A named stream's matches in any case.
func (f *failure) is(kind, name string) bool {
	return f.kind == kind && (f.Name == name || kind == queryKind && tableKey(f.Name) == tableKey(name))
}

// noteFailure keeps the last few failures, and all those that are still on disk. It needs c.mu.
func (c *Cache) noteFailure(f failure) {
	c.failures = append(c.failures, f)
	unsaved := 0
	for i, f := range slices.Backward(c.failures) {
		if f.Saved {
			continue
		}
		if unsaved++; unsaved > keptFailures {
			c.failures = slices.Delete(c.failures, i, i+1)
			return
		}
	}
}

// forgetFailure takes a name off the list of failures. It needs c.mu.
func (c *Cache) forgetFailure(kind, name string) {
	c.failures = slices.DeleteFunc(c.failures, func(f failure) bool { return f.is(kind, name) })
}

// failedOnDisk reports whether something that has failed is still stored. It needs c.mu.
func (c *Cache) failedOnDisk(kind, name string) bool {
	return slices.ContainsFunc(c.failures, func(f failure) bool { return f.Saved && f.is(kind, name) })
}

// discardFailed removes a saved automaton or a named stream that is not running. It needs c.control.
func (c *Cache) discardFailed(kind, name string) error {
	c.mu.Lock()
	saved := c.failedOnDisk(kind, name)
	c.mu.Unlock()
	if !saved {
		return notFound(kind, name, c.workerNames(kind))
	}
	if err := c.unsave(kind, name); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetFailure(kind, name)
	return nil
}
