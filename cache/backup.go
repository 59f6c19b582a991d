package cache

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/hwcache/hwcache/cache/internal/store"
)

// Backup writes everything that the cache keeps in its folder to one new file, while it runs.
// Tables and definitions are as they were at one moment, and archives are copied after that.
func (c *Cache) Backup(ctx context.Context, path string) error {
	if c.store == nil {
		return errors.New("the cache has no folder, so there is nothing to back up")
	}
	c.backingUp.Lock() // two with one path would share a partial file
	defer c.backingUp.Unlock()
	if err := c.usable(ctx); err != nil {
		return err
	}
	if err := c.save(); err != nil { // when the disk is full, a backup of what it holds is needed all the more
		c.log.Warn("the backup lacks what could not be saved", "error", err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(ErrClosed) })()
	c.saving.Lock()
	unlock := sync.OnceFunc(c.saving.Unlock)
	defer unlock()
	if err := c.store.Backup(ctx, path, unlock); err != nil {
		return fmt.Errorf("backup: %w", err)
	}
	return nil
}

// Restore makes the folder dir hold what is in a file that [Cache.Backup] wrote.
// No cache may have dir open. The files that it replaces are kept under other names.
func Restore(backup, dir string) error { return store.Restore(backup, dir) }
