// Package store keeps a cache's definitions and persistent rows in SQLite, in a
// folder that it locks.
//
// The folder holds:
//
//	hwcache.db        the definitions and the rows, in WAL mode
//	hwcache.db.good   a copy from when that was last known to be whole
//	archive.db        the rows of archived streams
//	hwcache.lock      held by the process that has the folder open
//	*.damaged-TIME    files that were found damaged, exactly as they were
//
// Every commit is synced. Each record has a checksum, since SQLite's own checks
// cover only its structure.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	mainFile    = "hwcache.db"
	goodFile    = mainFile + ".good"
	archiveFile = "archive.db"
	lockFile    = "hwcache.lock"
)

const mainSchema = `
CREATE TABLE IF NOT EXISTS definitions (
	position INTEGER PRIMARY KEY AUTOINCREMENT,
	kind     TEXT NOT NULL,
	name     TEXT NOT NULL,
	body     TEXT NOT NULL,
	checksum INTEGER NOT NULL,
	UNIQUE (kind, name)
);
CREATE TABLE IF NOT EXISTS rows (
	owner    TEXT NOT NULL,
	key      BLOB NOT NULL,
	written  INTEGER NOT NULL,
	time     INTEGER NOT NULL,
	cells    BLOB NOT NULL,
	checksum INTEGER NOT NULL,
	PRIMARY KEY (owner, key)
) WITHOUT ROWID;`

// A Store is an open folder. Its methods must not be called concurrently.
type Store struct {
	dir      string
	lock     *os.File
	db       *sql.DB
	uncopied bool // there are changes that the good copy lacks

	// Warnings are what Open found wrong, and what it did about it.
	Warnings []string
}

// Open locks dir, making it if need be. If the database is damaged, Open sets it
// aside and starts from the last good copy.
func Open(dir string) (*Store, error) {
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, lock: lock}
	if inMemory(dir) {
		s.warn("%s is in RAM, so everything saved there is lost at a reboot; choose a folder on flash or a disk", dir)
	}
	if err = s.repair(); err == nil {
		s.db, err = openDatabase(s.path(mainFile), mainSchema)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", s.path(mainFile), err), lock.Close())
	}
	s.uncopied = !modified(s.path(goodFile)).After(modified(s.path(mainFile))) || size(s.path(mainFile)+"-wal") > 0
	return s, nil
}

// Close makes a good copy and unlocks the folder.
func (s *Store) Close() error {
	err := errors.Join(s.CopyGood(), s.db.Close())
	if err == nil {
		// Closing wrote the log into the database. The copy is as new as that.
		now := time.Now()
		err = os.Chtimes(s.path(goodFile), now, now.Add(time.Millisecond))
	}
	return errors.Join(err, s.lock.Close())
}

// Abandon unlocks the folder, and leaves the good copy as it is.
func (s *Store) Abandon() error { return errors.Join(s.db.Close(), s.lock.Close()) }

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Store) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}
