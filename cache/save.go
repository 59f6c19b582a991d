package cache

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/store"
)

// disk is the part of a Cache that concerns its folder.
type disk struct {
	saving   sync.Mutex // guards the store, and each table's saved rows
	store    *store.Store
	restored bool // until then, what is defined comes from the store and need not go there

	archive *store.Archive // opened by the first archived stream, under Cache.control

	storageError string // guarded by Cache.mu
}

func (c *Cache) durable() bool { return c.store != nil && c.restored }

// lockAll locks every persistent table, which stops all automata that use one between two events.
func (c *Cache) lockAll() lockSet {
	for {
		all := c.persistentTables()
		all.lock()
		if slices.Equal(all, c.persistentTables()) {
			return all
		}
		all.unlock()
	}
}

// A cut is the rows of the persistent tables at one moment.
type cut map[*table]keyed.Frozen

func (s lockSet) cut() cut {
	frozen := make(cut, len(s))
	for _, t := range s {
		frozen[t] = t.rows.Freeze()
	}
	return frozen
}

// changes yields the rows that differ from those on disk.
func (frozen cut) changes() iter.Seq[store.Row] {
	return func(yield func(store.Row) bool) {
		for t, rows := range frozen {
			for key := range rows.RemovedSince(t.saved) {
				if !yield(store.Row{Table: t.Name, Key: key}) {
					return
				}
			}
			for row := range rows.WrittenSince(t.saved) {
				encoded := cells.Append(nil, row.Values...)
				if !yield(store.Row{Table: t.Name, Key: row.Key(), Written: row.Order, Time: uint64(row.Time), Cells: encoded}) {
					return
				}
			}
		}
	}
}

// saveCut writes what has changed in the tables, in one transaction. It needs c.saving.
func (c *Cache) saveCut(frozen cut) error {
	for range frozen.changes() {
		if err := c.apply(store.Edit{Rows: frozen.changes()}); err != nil {
			return err
		}
		break
	}
	for t, rows := range frozen {
		t.saved = rows
	}
	return nil
}

// apply makes an edit on disk, if the cache has a folder. It needs c.saving.
func (c *Cache) apply(edit store.Edit) error {
	if !c.durable() {
		return nil
	}
	return c.noteStorage(c.store.Apply(edit))
}

// ErrStorage is wrapped by the error of a write that the disk did not take.
var ErrStorage = errors.New("cannot write")

// noteStorage records how a write to disk went, for Status.
func (c *Cache) noteStorage(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.storageError = ""; err != nil {
		err = fmt.Errorf("%w to %s: %w", ErrStorage, c.options.Dir, err)
		c.storageError = err.Error()
	}
	return err
}

// saveTables writes what automata have changed, as it is between two events.
func (c *Cache) saveTables() error {
	if !c.durable() {
		return nil
	}
	c.saving.Lock()
	defer c.saving.Unlock()
	all := c.lockAll()
	frozen := all.cut()
	all.unlock()
	return c.saveCut(frozen)
}

// save writes everything that is not yet on disk.
func (c *Cache) save() error {
	err := c.saveArchives()
	if c.options.SaveInterval > 0 {
		err = errors.Join(c.saveTables(), err)
	}
	return err
}

// runSaver saves every few seconds, and renews the good copy now and then.
func (c *Cache) runSaver() {
	clock, interval := c.options.Clock, c.options.SaveInterval
	if interval < 0 {
		interval = defaultSaveInterval
	}
	saved, copied, failing := c.opened, time.Time{}, false
	passed := func(since time.Time, d time.Duration) bool { return clock.Now().Sub(since).Abs() >= d }
	for {
		select {
		case <-clock.Alarm(saved.Add(interval)):
		case <-c.life.Done():
			return
		}
		if !passed(saved, interval) {
			continue
		}
		saved = clock.Now()
		err := c.save()
		if err == nil && c.durable() && passed(copied, copyInterval) {
			copied, err = saved, c.copyGood()
		}
		if err != nil && !failing {
			c.log.Error("changes are kept in memory until they can be saved", "error", err)
		} else if err == nil && failing {
			c.log.Info("saving works again")
		}
		failing = err != nil
	}
}

func (c *Cache) copyGood() error {
	c.saving.Lock()
	defer c.saving.Unlock()
	return c.store.CopyGood()
}

func (c *Cache) closeDisk() error {
	err := c.save()
	if c.archive != nil {
		err = errors.Join(err, c.archive.Close())
	}
	c.saving.Lock()
	defer c.saving.Unlock()
	switch {
	case c.store == nil:
		return err
	case !c.restored: // what could not be restored is no good copy
		return errors.Join(err, c.store.Abandon())
	default:
		return errors.Join(err, c.store.Close())
	}
}

// Backup writes everything that the cache keeps in its folder to one new file, while it runs.
func (c *Cache) Backup(ctx context.Context, path string) error {
	if c.store == nil {
		return errors.New("the cache has no folder, so there is nothing to back up")
	}
	if err := c.usable(ctx); err != nil {
		return err
	}
	_ = c.save() // when the disk is full, a backup of what it holds is needed all the more
	c.saving.Lock()
	unlock := sync.OnceFunc(c.saving.Unlock)
	defer unlock()
	if err := c.store.Backup(path, unlock); err != nil {
		return fmt.Errorf("backup: %w", err)
	}
	return nil
}

// Restore makes the folder dir hold what is in a file that [Cache.Backup] wrote.
// No cache may have dir open. The files that it replaces are kept under other names.
func Restore(backup, dir string) error { return store.Restore(backup, dir) }
