package cache

import (
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// storage saves a cache's definitions and persistent rows in its folder. With no folder, saving does nothing.
type storage struct {
	dir      string
	interval time.Duration // as [Options.SaveInterval]
	clock    Clock
	log      *slog.Logger
	catalog  *catalog
	archives *archives
	cutter   *cutter

	// Open sets these two.
	store  *store.Store // nil if there is no folder
	loaded bool         // Until then, what is defined comes from the store and need not go there.

	copyMu sync.Mutex // held during a backup, or a renewal of the good copy; it comes before mu
	mu     sync.Mutex // guards the store, and each table's saved rows

	failure    atomic.Pointer[error] // why the last write failed; nil if it did not
	lastCopied time.Time             // when maintainGoodCopy last renewed the good copy
}

func (s *storage) isOpen() bool { return s.store != nil }

// loading reports whether [Open] is bringing back a folder. No limit may keep it from doing so.
func (s *storage) loading() bool { return s.isOpen() && !s.loaded }

// durable reports whether changes go to disk.
func (s *storage) durable() bool { return s.isOpen() && s.loaded }

// apply makes an edit on disk. The caller holds s.mu.
func (s *storage) apply(edit store.Edit) error {
	if !s.durable() {
		return nil
	}
	if err := errs.Storage(s.dir, s.store.Apply(edit)); err != nil {
		s.failure.Store(&err)
		return err
	}
	s.failure.Store(nil)
	return nil
}

// A checkpoint is the rows of persistent tables at one moment.
type checkpoint map[*table]keyed.Frozen

// checkpoint freezes tables that are locked.
func (s lockSet) checkpoint() checkpoint {
	frozen := make(checkpoint, len(s))
	for _, t := range s {
		t.bringUpToDate()
		frozen[t] = t.rows.Freeze()
	}
	return frozen
}

// changes yields the rows that differ from those on disk. The bytes of each are valid until the next.
func (c checkpoint) changes() iter.Seq[store.Row] {
	return func(yield func(store.Row) bool) {
		var key, rest []byte
		for t, rows := range c {
			name, keyLen := t.storedName(), t.KeyLen()
			for row := range rows.RemovedSince(t.saved) {
				key = cells.Append(key[:0], row.Values[:keyLen]...)
				if !yield(store.Row{Table: name, Key: key, Removed: true}) {
					return
				}
			}
			for row := range rows.WrittenSince(t.saved) {
				key, rest = cells.Append(key[:0], row.Values[:keyLen]...), cells.Append(rest[:0], row.Values[keyLen:]...)
				if !yield(store.Row{Table: name, Key: key, Cells: rest, Written: row.Order, Time: uint64(row.Time)}) {
					return
				}
			}
		}
	}
}

func (c checkpoint) hasChanges() bool {
	for range c.changes() {
		return true
	}
	return false
}

func (c checkpoint) markSaved() {
	for t, rows := range c {
		t.saved = rows
	}
}

// saveCheckpoint writes what has changed in the tables, in one transaction. The caller holds s.mu.
func (s *storage) saveCheckpoint(c checkpoint) error {
	if c.hasChanges() {
		edit := store.Edit{Rows: c.changes()}
		cut, saved := s.cutter.current(), s.store.Cut()
		if cut != saved {
			edit.Cut = &cut
		}
		if cut.Number != saved.Number {
			// The positions must not pass rows that are only in memory. But an archive that has no room must not stop the tables.
			for _, a := range s.archives.current() {
				a.Save()
			}
		}
		if err := s.apply(edit); err != nil {
			return err
		}
	}
	c.markSaved()
	return nil
}

// saveTables writes what automata have changed, as it is between two events.
func (s *storage) saveTables() error { return s.save(false) }

// save is saveTables. If closing is set, the archives have been saved for the last time.
func (s *storage) save(closing bool) error {
	if !s.durable() || s.interval < 0 {
		return nil
	}
	if s.cutter.hold() {
		defer s.cutter.leave()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stashStreams(closing)
	all := s.catalog.lockChanged()
	c := s.catalog.checkpointChanged(all)
	all.unlock()
	err := s.saveCheckpoint(c)
	if err == nil {
		return nil
	}
	unsaved := 0
	for range c.changes() {
		unsaved++
	}
	return fmt.Errorf("changes to %s of persistent tables are not saved: %w", diag.Count(unsaved, "row"), err)
}

// maintainGoodCopy renews the good copy now and then. It leaves a failure to save for the tables' own job to report.
func (s *storage) maintainGoodCopy() error {
	if now := s.clock.Now(); s.durable() && now.Sub(s.lastCopied).Abs() >= goodCopyInterval && s.saveTables() == nil {
		s.lastCopied = now
		s.copyMu.Lock()
		defer s.copyMu.Unlock()
		s.renewGoodCopy(store.MaxLiveVacuumBytes)
	}
	return nil
}

// job returns the job that calls save at each interval, and logs when that begins or ceases to fail.
func (s *storage) job(what string, save func() error) schedule.Job {
	interval := s.interval
	if interval < 0 { // Tables are then not saved by the clock, but archives and the good copy are.
		interval = defaultSaveInterval
	}
	failing := false
	return schedule.Job{Interval: interval, Run: func() {
		err := save()
		if err != nil && !failing {
			s.log.Error("changes are kept in memory until they can be saved", "error", err)
		} else if err == nil && failing {
			s.log.Info("saving the " + what + " works again")
		}
		failing = err != nil
	}}
}

// renewGoodCopy renews the copy to fall back on. Nothing is lost if that fails. The caller holds s.copyMu.
func (s *storage) renewGoodCopy(vacuumBytes int64) {
	if err := s.store.CopyGood(&s.mu, vacuumBytes); err != nil {
		s.log.Warn("the good copy of the database has not been renewed", "error", err)
	}
}

// close saves the tables for the last time, calls saveArchives, and closes the folder.
func (s *storage) close(saveArchives func() error) error {
	s.copyMu.Lock() // A backup that is under way gives up, since the cache's life has ended.
	defer s.copyMu.Unlock()
	// The tables go first, since archives can fill the disk. What the streams stash must then say how those fared.
	_ = s.saveTables() // If it fails, the second save tries again.
	archivesErr := saveArchives()
	err := errors.Join(s.save(true), archivesErr)
	if s.loaded { // A database that could not be loaded must not become the good copy.
		s.renewGoodCopy(store.MaxVacuumBytes)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(err, s.store.Close())
}
