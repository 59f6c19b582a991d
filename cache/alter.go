package cache

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// Alter changes the settings of a stream. Those that are zero in options stay as they are.
func (d definer) Alter(ctx context.Context, name string, options ast.Options) error {
	return d.scheduler.Control(ctx, func() error {
		t, err := d.catalog.lookup(name)
		if err != nil {
			return err
		}
		if err := checkOptions(t.Definition(), options); err != nil {
			return err
		}
		return d.configure(t, options)
	})
}

func checkOptions(definition tuple.Table, options ast.Options) error {
	if definition.Persistent && options != (ast.Options{}) {
		return fmt.Errorf("%s is a persistent table, and only a stream has a capacity, an overload policy, an archive or a TIME column", definition.Name)
	}
	if options.Time != "" && !sameTime(definition, options.Time) {
		return fmt.Errorf("only CREATE TABLE can give a stream a TIME column: in %s, %s", definition.Name, describeTime(definition))
	}
	if err := checkLateness(options.Lateness); err != nil {
		return err
	}
	if options.Capacity != 0 {
		return checkCapacity(options.Capacity)
	}
	return nil
}

func checkCapacity(bytes int64) error {
	if bytes < minStreamBytes {
		return fmt.Errorf("a capacity of %d bytes is too small: the least is %d", bytes, minStreamBytes)
	}
	return nil
}

// mergeOptions returns old, with the settings that changes mentions in their places.
func mergeOptions(old, changes ast.Options) ast.Options {
	merged := old
	merged.Capacity, merged.Overload = cmp.Or(changes.Capacity, old.Capacity), cmp.Or(changes.Overload, old.Overload)
	merged.Archive = cmp.Or(changes.Archive, old.Archive)
	if changes.Retention != 0 || changes.Archive == ast.NotArchived {
		merged.Retention = changes.Retention
	}
	if changes.Time != "" {
		merged.Time, merged.Lateness = changes.Time, changes.Lateness
	}
	return merged
}

// configure changes a stream's settings, on disk too. The caller holds the control lock.
func (c *Cache) configure(t *table, changes ast.Options) error {
	options := mergeOptions(t.options, changes)
	if options == t.options {
		return nil
	}
	if options.Archive == ast.Archived {
		if err := c.archives.openFile(); err != nil {
			return err
		}
	}
	shedder, err := c.newShedder(t, options.Overload)
	if err != nil {
		return err
	}
	if err := c.configureLate(t, changes); err != nil {
		return err
	}
	if err := c.saveOptions(t, options); err != nil {
		return err
	}
	t.options = options

	c.mu.Lock()
	t.ring.SetCapacity(cmp.Or(options.Capacity, c.options.StreamBytes))
	if t.sorter != nil {
		t.sorter.setLateness(options.Lateness)
	}
	t.reportShed()
	t.shedder = shedder
	t.topic.SetShedding(shedder != nil)
	c.mu.Unlock()
	if options.Archive == ast.Archived {
		return c.archives.start(t, cmp.Or(options.Retention, defaultRetention))
	}
	return nil
}

// saveOptions stores a stream's new settings, and deletes its archive if they say so.
func (c *Cache) saveOptions(t *table, options ast.Options) error {
	save := func() error {
		c.storage.mu.Lock()
		defer c.storage.mu.Unlock()
		return c.storage.defineTable(t, options)
	}
	if options.Archive == ast.NotArchived {
		return c.archives.drop(t, save)
	}
	return save()
}
