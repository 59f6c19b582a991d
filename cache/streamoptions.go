package cache

import (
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

func (c *Cache) configure(t *table, options streamOptions) error {
	if options.overload > overloadBlock || options.archive == archiveOn {
		return fmt.Errorf("%s: streams can only block on overload, and have no archive", t.Name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if options.capacity != 0 {
		t.ring.SetCapacity(options.capacity)
	}
	return nil
}
