package cache

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/diag"
)

// disk is the part of a Cache that concerns its folder.
type disk struct {
	saving   sync.Mutex // guards the store, and each table's saved rows
	store    *store.Store
	restored bool // until then, what is defined comes from the store and need not go there

	archive   *store.Archive // nil until there is one; guarded by Cache.control
	backingUp sync.Mutex     // taken before saving

	// Guarded by Cache.mu.
	diskErrors   map[*archiver]error // of the last writes that failed; the tables' is under nil
	storageError string              // the one of those to show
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

// changes yields the rows that differ from those on disk. Their bytes are valid until the next.
func (frozen cut) changes() iter.Seq[store.Row] {
	return func(yield func(store.Row) bool) {
		var key, rest []byte
		for t, rows := range frozen {
			name := storedName(t.Name)
			for row := range rows.RemovedSince(t.saved) {
				if key = cells.Append(key[:0], row.Values[0]); !yield(store.Row{Table: name, Key: key, Removed: true}) {
					return
				}
			}
			for row := range rows.WrittenSince(t.saved) {
				key, rest = cells.Append(key[:0], row.Values[0]), cells.Append(rest[:0], row.Values[1:]...)
				if !yield(store.Row{Table: name, Key: key, Cells: rest, Written: row.Order, Time: uint64(row.Time)}) {
					return
				}
			}
		}
	}
}

func (frozen cut) changed() bool {
	for range frozen.changes() {
		return true
	}
	return false
}

// saveCut writes what has changed in the tables, in one transaction. It needs c.saving.
func (c *Cache) saveCut(frozen cut) error {
	if frozen.changed() {
		if err := c.apply(store.Edit{Rows: frozen.changes()}); err != nil {
			return err
		}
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
	return c.noteStorage(nil, c.store.Apply(edit))
}

// storageFailure wraps the error of a write, if there is one.
func (c *Cache) storageFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w to %s: %w", ErrStorage, cmp.Or(c.options.Dir, "a temporary file"), err)
}

// noteStorage records for Status how an archiver's write went, or the tables' if that is nil.
// One writer's success does not hide another's failure.
func (c *Cache) noteStorage(writer *archiver, err error) error {
	err = c.storageFailure(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.diskErrors, writer); err != nil {
		if c.diskErrors == nil {
			c.diskErrors = map[*archiver]error{}
		}
		c.diskErrors[writer] = err
	}
	c.storageError = ""
	for _, failure := range c.diskErrors {
		c.storageError = cmp.Or(c.diskErrors[nil], failure).Error()
		break
	}
	return err
}

// saveTables writes what automata have changed, as it is between two events.
func (c *Cache) saveTables() error {
	if !c.durable() || c.options.SaveInterval < 0 {
		return nil
	}
	c.saving.Lock()
	defer c.saving.Unlock()
	all := c.lockAll()
	frozen := all.cut()
	all.unlock()
	err := c.saveCut(frozen)
	if err != nil {
		unsaved := 0
		for range frozen.changes() {
			unsaved++
		}
		err = fmt.Errorf("changes to %s of persistent tables are not saved: %w", diag.Count(unsaved, "row"), err)
	}
	return err
}

// save writes everything that is not yet on disk.
func (c *Cache) save() error { return errors.Join(c.saveTables(), c.saveArchives()) }

// runSaver saves every few seconds, and renews the good copy now and then.
// Archives have a goroutine of their own, since deleting from one can take long.
func (c *Cache) runSaver() {
	c.goroutines.Go(func() {
		c.keepSaving("archives", func() error {
			defer c.warnOfUnarchived()
			return c.saveArchives()
		})
	})
	var copied time.Time
	c.keepSaving("tables", func() error {
		err := c.saveTables()
		if err == nil && c.durable() && c.passed(copied, copyInterval) {
			copied = c.options.Clock.Now()
			c.copyGood()
		}
		return err
	})
}

// keepSaving calls save at each interval until the cache closes, and logs when that begins or ceases to fail.
func (c *Cache) keepSaving(what string, save func() error) {
	clock, interval := c.options.Clock, c.options.SaveInterval
	if interval < 0 {
		interval = defaultSaveInterval
	}
	for saved, failing := c.opened, false; ; {
		select {
		case <-clock.Alarm(saved.Add(interval)):
		case <-c.life.Done():
			return
		}
		if !c.passed(saved, interval) {
			continue
		}
		saved = clock.Now()
		err := save()
		if err != nil && !failing {
			c.log.Error("changes are kept in memory until they can be saved", "error", err)
		} else if err == nil && failing {
			c.log.Info("saving the " + what + " works again")
		}
		failing = err != nil
	}
}

// passed reports whether the clock has moved by d, in either direction.
func (c *Cache) passed(since time.Time, d time.Duration) bool {
	return c.options.Clock.Now().Sub(since).Abs() >= d
}

// copyGood renews the copy to fall back on. Nothing is lost if that fails.
func (c *Cache) copyGood() {
	c.saving.Lock()
	err := c.store.CopyGood()
	c.saving.Unlock()
	if err != nil {
		c.log.Warn("the good copy of the database has not been renewed", "error", err)
	}
}

// closeDisk saves for the last time. It needs c.control.
func (c *Cache) closeDisk() error {
	if c.store == nil {
		if c.archive == nil {
			return nil
		}
		return c.archive.Close()
	}
	c.backingUp.Lock() // one that is under way gives up
	defer c.backingUp.Unlock()
	err := c.save()
	c.warnOfUnarchived()
	if c.restored { // what could not be loaded is no good copy
		c.copyGood()
	}
	c.saving.Lock()
	defer c.saving.Unlock()
	return errors.Join(err, c.store.Close())
}
