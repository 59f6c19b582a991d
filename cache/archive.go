package cache

import (
	"errors"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/cache/internal/store"
)

// This file starts and stops the archives of a cache's streams. archiver.go fills one, and archive_scan.go reads it.

// openArchive makes sure that there is a file for archives. It needs c.control.
func (c *Cache) openArchive() (err error) {
	switch {
	case c.archive != nil:
	case c.store == nil:
		c.archive, err = store.TemporaryArchive()
	default:
		c.saving.Lock()
		defer c.saving.Unlock()
		c.archive, err = c.store.OpenArchive()
	}
	if err != nil {
		return fmt.Errorf("%w the archive: %w", ErrStorage, err)
	}
	return nil
}

// startArchive follows openArchive. It needs c.control.
func (c *Cache) startArchive(t *table, retention time.Duration) error {
	if a := t.archiver; a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.retention = retention
		return nil
	}
	extent, err := c.archive.Extent(storedName(t.Name))
	if err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	w := c.newWorker(archiveKind, t.Name, []*table{t}, nil)
	a := &archiver{
		worker: w, table: t, name: storedName(t.Name), disk: c.archive, base: extent.Next,
		maxBytes: maxArchiveBytes, retention: retention, extent: extent,
	}
	a.rows.Store(extent.Rows)
	w.task, w.uses = a, nil

	c.mu.Lock()
	defer c.mu.Unlock()
	if err := w.attach(); err != nil {
		return err
	}
	w.backfill()
	t.archiver = a
	w.start()
	return nil
}

// stopArchive stops archiving t, and forgets the rows that are not yet on disk. It needs c.control.
func (c *Cache) stopArchive(t *table) {
	a := t.archiver
	if a == nil {
		return
	}
	a.worker.stop(errStopped)
	c.mu.Lock()
	t.archiver = nil
	c.mu.Unlock()
	a.suspend(true)
	_ = c.noteStorage(a, nil)
}

// dropArchive deletes what was archived of t, if anything, and calls undefine to say so on disk.
// In that order a crash leaves no rows that nothing owns, and a full disk has room for undefine.
// If undefine fails, archiving goes on. It needs c.control.
func (c *Cache) dropArchive(t *table, undefine func() error) error {
	a := t.archiver
	if a == nil {
		return c.dropOrphans(t, undefine)
	}
	a.suspend(true)
	err := a.clear()
	if err == nil {
		err = undefine()
	}
	if err != nil {
		a.suspend(false)
		return err
	}
	c.stopArchive(t)
	return nil
}

// dropOrphans is dropArchive for a table that is not archived. There may be rows under its name even so,
// from a named stream that did not start or a definition that was lost with a damaged database.
func (c *Cache) dropOrphans(t *table, undefine func() error) error {
	if c.durable() && t.stored() {
		if err := c.clearArchive(t.Name); err != nil {
			return err
		}
	}
	return undefine()
}

// clearArchive deletes what was archived of a stream that is not running. It needs c.control.
func (c *Cache) clearArchive(name string) error {
	if c.archive == nil {
		return nil
	}
	return c.storageFailure(c.archive.Clear(storedName(name)))
}

func (c *Cache) archivers() (all []*archiver) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.tables {
		if t.archiver != nil {
			all = append(all, t.archiver)
		}
	}
	return all
}

func (c *Cache) saveArchives() (err error) {
	for _, a := range c.archivers() {
		a.worker.catchUp()
		err = errors.Join(err, a.maintain())
	}
	return err
}

// warnOfUnarchived logs the rows that archives have let go since the last call.
func (c *Cache) warnOfUnarchived() {
	for _, a := range c.archivers() {
		if untold := a.untold.Swap(0); untold > 0 {
			c.log.Error("rows were not archived, as the disk did not take them in time", "table", a.table.Name, "rows", untold)
		}
	}
}
