// Package store keeps a cache's definitions, persistent rows and archives in SQLite,
// in a folder that it locks. Start with [Open]; format.go has the layout.
//
// The folder holds:
//
//	hwcache.db        the definitions and the rows, in WAL mode
//	hwcache.db.good   a copy from when that was last known to be whole
//	archive.db        the rows of archived streams, in WAL mode
//	*.db-commits      how many commits each database should have; see commits.go
//	hwcache.lock      held by the process that has the folder open
//	*.damaged-TIME    files that were found damaged, exactly as they were
//
// Every commit is synced, and a new file gets its name only when it is whole. Each
// record has a checksum, since SQLite's own checks cover only its structure.
package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	mainFile    = "hwcache.db"
	goodFile    = mainFile + ".good"
	archiveFile = "archive.db"
	lockFile    = "hwcache.lock"
)

// A Store is an open folder. Its methods must not be called concurrently, except as [Store.CopyGood] says.
type Store struct {
	dir     string
	lock    *os.File
	db      *database
	archive *Archive // nil while the folder has none
	cut     Cut

	checked *spool // the rows that Open found, until they are read or changed; may be nil
	opened  digest // of what Open found
	copied  int64  // the connection's count of changes when the good copy was last up to date; -1 before

	// Warnings are what Open found wrong, and what it did about it.
	Warnings []string
}

// Open locks dir, making it if need be. It sets a damaged database aside, and
// starts from the last good copy. It needs no room on the disk unless it must make a file.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, copied: -1}
	if s.lock, err = lockFolder(dir); err != nil {
		return nil, err
	}
	if inMemory(dir) {
		s.warn("%s is in RAM, so everything saved there is lost at a reboot; choose a folder on flash or a disk", dir)
	}
	if err = s.repair(); err == nil {
		s.db, err = openLive(s.path(mainFile), mainSchema)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", s.path(mainFile), err), s.lock.Close())
	}
	if s.cut, err = readCut(s.db.DB); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", s.path(mainFile), err), s.Close())
	}
	if err = s.repairArchive(); err == nil && exists(s.path(archiveFile)) {
		_, err = s.OpenArchive()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", s.path(archiveFile), err), s.Close())
	}
	return s, nil
}

// Close closes the databases and unlocks the folder.
func (s *Store) Close() (err error) {
	if s.archive != nil {
		err = s.archive.Close()
	}
	return errors.Join(err, s.db.Close(), s.lock.Close())
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Store) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}
