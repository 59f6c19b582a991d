package store

import (
	"database/sql"
	"errors"
	"os"
	"sync"
	"time"
)

// A main database that is mostly empty is compacted if it holds no more than one of these.
const (
	// MaxVacuumBytes bounds the memory of that, since the database is rebuilt there.
	MaxVacuumBytes = 32 << 20
	// MaxLiveVacuumBytes is for when writers would wait meanwhile.
	MaxLiveVacuumBytes = 2 << 20
)

// CopyGood renews the copy that Open falls back on, unless that is up to date. It then compacts
// a main database that is mostly empty and holds at most vacuumBytes.
//
// mu is the lock under which the store's other methods are called. CopyGood takes it only for
// moments, so writers go on while it copies. One CopyGood or Backup may run at a time.
func (s *Store) CopyGood(mu sync.Locker, vacuumBytes int64) error {
	mu.Lock()
	changes, err := countChanges(s.db)
	mu.Unlock()
	if err != nil {
		return err
	}
	if !s.goodCopyHas(changes) {
		err := replaceFile(s.path(goodFile), func(partial string) error {
			var moment time.Time
			err := s.copyTo(partial, mu, func() (err error) {
				moment = time.Now()
				changes, err = countChanges(s.db)
				return err
			})
			if err != nil {
				return err
			}
			return os.Chtimes(partial, moment, moment) // Open tells from this what the copy lacks.
		})
		if err != nil {
			return err
		}
	}
	s.copied = changes
	if changes > 0 {
		mu.Lock()
		defer mu.Unlock()
		s.shrink(vacuumBytes)
	}
	return nil
}

// countChanges returns how many records a connection has written or deleted.
func countChanges(db interface{ QueryRow(string, ...any) *sql.Row }) (changes int64, err error) {
	err = db.QueryRow("SELECT total_changes()").Scan(&changes)
	return changes, err
}

// goodCopyHas reports whether the good copy is as the main database was after so many changes.
func (s *Store) goodCopyHas(changes int64) bool {
	if changes > 0 || changes == s.copied {
		return changes == s.copied
	}
	// The files' times cannot show which is newer, because a router boots in 1970.
	copied, err := verify(s.path(goodFile), inspecting)
	return err == nil && copied == s.opened
}

// shrink gives back the space of a main database that is mostly empty. If that fails, new rows use the space.
func (s *Store) shrink(vacuumBytes int64) {
	if size, unused, err := fileSpace(s.db.DB); err == nil && shouldShrink(size, unused, vacuumBytes) {
		_, _ = s.db.Exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
	}
}

func shouldShrink(size, unused, vacuumBytes int64) bool {
	return unused >= max(size/2, minShrinkBytes) && size-unused <= vacuumBytes
}

// copyTo writes the main database to an empty draft, and checks the result.
// It calls atMoment, under mu, when the database is as the draft will be.
func (s *Store) copyTo(partial string, mu sync.Locker, atMoment func() error) error {
	err := s.readMoment(mu, atMoment, func(db *sql.DB) error {
		_, err := db.Exec("VACUUM INTO ?", drafting.uri(partial))
		return err
	})
	if err == nil {
		_, err = verify(partial, reading)
	}
	return err
}

// readMoment lets read see the main database as it is now, while writers go on. It moves all commits into
// the file and then keeps new ones in the log, so that a second connection finds the file whole and still.
func (s *Store) readMoment(mu sync.Locker, atMoment func() error, read func(*sql.DB) error) (err error) {
	mu.Lock()
	defer mu.Unlock()
	if err := atMoment(); err != nil {
		return err
	}
	var busy, frames, moved int
	if err := s.db.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved); err != nil || busy != 0 {
		return read(s.db.DB) // The file cannot grow on a full disk. Writers wait, but they would only be refused.
	}
	if _, err := s.db.Exec(stopCheckpoints); err != nil {
		return err
	}
	mu.Unlock()
	defer func() {
		mu.Lock()
		_, restarted := s.db.Exec(startCheckpoints)
		err = errors.Join(err, restarted)
	}()
	return withoutLog.use(s.path(mainFile), read)
}
