package cache

import (
	"context"
	"fmt"
	"slices"
)

// dropTable removes a table or a named stream that nothing else depends on.
func (c *Cache) dropTable(ctx context.Context, name string) error {
	return c.controlled(ctx, func() error {
		t, err := c.lookup(name)
		if err != nil {
			if c.discardFailed(queryKind, name) == nil {
				return nil
			}
			return err
		}
		if user := c.userOf(t); user != "" {
			return fmt.Errorf("%s cannot be dropped while %s uses it", t.Name, user)
		}
		return c.drop(t)
	})
}

func (c *Cache) userOf(t *table) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.workers {
		if slices.Contains(w.uses, t) {
			return "the " + w.kind + " " + w.name
		}
	}
	for _, other := range c.tables {
		if other.shedder != nil && other.shedder.report == t {
			return "the overload policy of " + other.Name
		}
	}
	return ""
}

// drop needs c.control.
func (c *Cache) drop(t *table) error {
	err := c.dropArchive(t, func() error {
		c.saving.Lock()
		defer c.saving.Unlock()
		if t.stored() {
			if err := c.undefineTable(t.Name); err != nil {
				return err
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.removeTable(t)
		return nil
	})
	if err != nil {
		return err
	}
	if t.producer != nil {
		t.producer.stop(t.gone())
		c.mu.Lock()
		c.forgetFailure(queryKind, t.Name)
		c.mu.Unlock()
	}
	return nil
}
