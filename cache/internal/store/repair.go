package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// repair leaves a whole database, or none, at the main file's path.
func (s *Store) repair() error {
	main, good := s.path(mainFile), s.path(goodFile)
	if !exists(main) && !exists(good) && !exists(main+logSuffix) {
		syncParents(s.dir) // it is a new folder
		return nil
	}
	var damage error
	if s.opened, damage = verify(main, inspecting); !errors.Is(damage, ErrDamaged) {
		return damage
	}
	var err error
	if s.opened, err = verify(good, inspecting); err != nil && !errors.Is(err, ErrDamaged) {
		return fmt.Errorf("it is %w; and %s: %w", damage, good, err)
	}
	copyIsGood := err == nil

	found := fmt.Sprintf("%s is %v", main, damage)
	if kept, err := setAside(main, "damaged"); err != nil {
		return err
	} else if kept != "" {
		found += "; it is kept as " + kept
	}
	if !copyIsGood {
		s.warn("%s. There is no good copy, so every table, automaton and named stream is lost; restore a backup if you have one", found)
		_, err = setAside(good, "damaged")
		return err
	}
	info, err := os.Stat(good)
	if err != nil {
		return err
	}
	s.warn("%s. Starting from the last good copy: changes to tables, automata and named streams after %s are lost",
		found, info.ModTime().UTC().Format(time.RFC3339))
	return replaceFile(main, func(partial string) error { return buildMain(partial, good) })
}

// repairArchive leaves an archive that opens, or none. It reads the index but not
// the rows, which may be gigabytes. Those are checked when they are read.
func (s *Store) repairArchive() error {
	path := s.path(archiveFile)
	if !exists(path) && !exists(path+logSuffix) {
		return nil
	}
	damage := examine(path, inspecting, func(db *sql.DB) error {
		return classify(db.QueryRow("SELECT total(count) FROM chunks").Scan(new(float64)))
	})
	if !errors.Is(damage, ErrDamaged) {
		return damage
	}
	kept, err := setAside(path, "damaged")
	if kept != "" {
		kept = "; it is kept as " + kept
	}
	s.warn("%s is %v%s. The archived rows are lost", path, damage, kept)
	return err
}

// A digest tells apart databases that hold different records.
type digest struct{ records, checksums int64 }

func (d *digest) add(checksum int64) { d.records, d.checksums = d.records+1, d.checksums+checksum }

// verify reads all of a main database, or of a copy of one.
func verify(path string, how access) (found digest, err error) {
	err = examine(path, how, func(db *sql.DB) error {
		var verdict string
		if err := db.QueryRow("PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
			return classify(err)
		}
		if verdict != "ok" {
			return fmt.Errorf("%w: %q", ErrDamaged, verdict)
		}
		definitions, err := readDefinitions(db)
		if err != nil {
			return err
		}
		for _, d := range definitions {
			found.add(d.checksum())
		}
		return readRows(db, func(r Row) error {
			found.add(r.checksum())
			return nil
		})
	})
	return found, err
}

// examine runs check on a database that this release can read.
func examine(path string, how access, check func(*sql.DB) error) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return fmt.Errorf("%w: it is missing or empty", ErrDamaged)
	}
	return how.use(path, func(db *sql.DB) error {
		if err := checkFormat(db); err != nil {
			return err
		}
		return check(db)
	})
}
