package cache

import (
	"context"
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/cache/internal/store"
)

// Backup writes everything that the cache keeps in its folder to one new file, while it runs.
// Tables, definitions and archives are as they were at one moment.
func (c *Cache) Backup(ctx context.Context, path string) error {
	s := c.storage
	if !s.isOpen() {
		return errors.New("the cache has no folder, so there is nothing to back up")
	}
	c.flush(ctx)
	s.copyMu.Lock() // Two backups with one path would share a partial file.
	defer s.copyMu.Unlock()
	if err := c.interrupted(ctx); err != nil {
		return err
	}
	// When the disk is full, a backup of what it holds is needed all the more.
	if err := errors.Join(s.saveTables(), c.archives.save()); err != nil {
		c.log.Warn("the backup lacks what could not be saved", "error", err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(ErrClosed) })()
	if err := s.store.Backup(ctx, path, &s.mu); err != nil {
		return fmt.Errorf("backup: %w", err)
	}
	return nil
}

// Restore makes the folder dir hold what is in a file that [Cache.Backup] wrote.
// No cache may have dir open. The files that it replaces are kept under other names.
func Restore(backup, dir string) error { return store.Restore(backup, dir) }
