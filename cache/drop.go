package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Drop removes a table or a named stream that nothing else depends on.
func (d definer) Drop(ctx context.Context, name string, onlyStream bool) error {
	return d.scheduler.Control(ctx, func() error {
		t, err := d.catalog.lookup(name)
		if err != nil {
			if failed := d.discardSavedStream(name); !errors.Is(failed, ErrNotFound) {
				return failed
			}
			return err
		}
		if onlyStream && t.Persistent {
			return fmt.Errorf("%s is a persistent table, not a stream; use DROP TABLE", t.Name)
		}
		if user := d.userOf(t); user != "" {
			return fmt.Errorf("%s cannot be dropped while %s uses it", t.Name, user)
		}
		if err := d.drop(t); err != nil {
			return err
		}
		return d.dropLate(t)
	})
}

// discardSavedStream removes a named stream that is on disk and could not start, so that it has no table.
func (c *Cache) discardSavedStream(name string) error {
	return c.queries.discard(name, func() error {
		if err := c.archives.clear(name); err != nil {
			return err
		}
		c.storage.mu.Lock()
		defer c.storage.mu.Unlock()
		return c.storage.undefineTable(name)
	})
}

// userOf describes something that keeps a table from being dropped. It returns "" if nothing does.
func (c *Cache) userOf(t *table) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for p := range c.programs() {
		if slices.Contains(p.uses, t) {
			return "the " + p.roster.kind + " " + p.name
		}
	}
	for _, other := range c.catalog.tables {
		if other.shedder != nil && other.shedder.report == t {
			return "the overload policy of " + other.Name
		}
		if other.sorter != nil && other.sorter.late == t {
			return "the stream " + other.Name
		}
	}
	return ""
}

// drop removes a table from the disk and from memory, and stops its query. The caller holds the control lock.
func (c *Cache) drop(t *table) error {
	err := c.archives.drop(t, func() error {
		c.storage.mu.Lock()
		defer c.storage.mu.Unlock()
		if t.isStored() {
			if err := c.storage.undefineTable(t.Name); err != nil {
				return err
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.catalog.remove(t)
		return nil
	})
	if err != nil || t.producer == nil {
		return err
	}
	t.producer.worker.Stop(t.errDropped())
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queries.forgetFailure(t.Name)
	return nil
}
