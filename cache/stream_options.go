package cache

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// streamOptions are a stream's settings. A zero field leaves that setting as it is.
type streamOptions struct {
	capacity  int64
	overload  overloadPolicy
	archive   archiveSetting
	retention time.Duration // of the archive; zero for the default
}

// An overloadPolicy says what happens to new rows while a subscriber lags.
type overloadPolicy uint8

const (
	overloadBlock overloadPolicy = iota + 1
	overloadDrop
	overloadKeepCounts
	overloadKeepSample
)

// An archiveSetting says whether a stream's rows also go to disk.
type archiveSetting uint8

const (
	archiveOn archiveSetting = iota + 1
	archiveOff
)

func (o streamOptions) check(definition tuple.Table) error {
	if definition.Persistent && o != (streamOptions{}) {
		return fmt.Errorf("%s is a persistent table, and only a stream has a capacity, an overload policy or an archive", definition.Name)
	}
	if o.capacity != 0 {
		return checkCapacity(o.capacity)
	}
	return nil
}

func (o streamOptions) over(old streamOptions) streamOptions {
	if o.archive == 0 {
		o.archive, o.retention = old.archive, old.retention
	}
	return streamOptions{cmp.Or(o.capacity, old.capacity), cmp.Or(o.overload, old.overload), o.archive, o.retention}
}

// alterTable changes the settings of a stream.
func (c *Cache) alterTable(ctx context.Context, name string, options streamOptions) error {
	return c.controlled(ctx, func() error {
		t, err := c.lookup(name)
		if err != nil {
			return err
		}
		if err := options.check(t.Table); err != nil {
			return err
		}
		return c.configure(t, options)
	})
}

// configure changes a stream's settings, on disk too. It needs c.control.
func (c *Cache) configure(t *table, options streamOptions) error {
	if options = options.over(t.options); options == t.options {
		return nil
	}
	if options.archive == archiveOn {
		if err := c.openArchive(); err != nil {
			return err
		}
	}
	shedder, err := c.newShedder(t, options.overload)
	if err != nil {
		return err
	}
	if err := c.saveOptions(t, options); err != nil {
		return err
	}
	t.options = options

	c.mu.Lock()
	t.ring.SetCapacity(cmp.Or(options.capacity, c.options.StreamBytes))
	c.flushShed(t)
	t.shedder = shedder
	broadcast(&c.progress)
	c.mu.Unlock()
	if options.archive == archiveOn {
		return c.startArchive(t, cmp.Or(options.retention, defaultRetention))
	}
	return nil
}

func checkCapacity(bytes int64) error {
	if bytes < minStreamBytes {
		return fmt.Errorf("a capacity of %d bytes is too small: the least is %d", bytes, minStreamBytes)
	}
	return nil
}
