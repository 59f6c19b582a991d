package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
)

// repair leaves a whole database, or none, at the main file's path.
func (s *Store) repair() error {
	main, good := s.path(mainFile), s.path(goodFile)
	if !exists(main) && !exists(good) && !exists(main+logSuffix) {
		syncParents(s.dir) // This is a new folder.
		return nil
	}
	damage := s.checkWithLog(main, "changes to tables, automata and named streams", func(how access) (err error) {
		s.checked = new(spool)
		s.opened, err = verifyEach(main, how, s.checked.add)
		return err
	})
	if !errors.Is(damage, ErrDamaged) {
		return damage
	}
	s.checked = nil
	var err error
	s.opened, err = verify(good, inspecting)
	if err != nil && !errors.Is(err, ErrDamaged) {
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
	damage := s.checkWithLog(path, "rows archived", func(how access) error {
		return examine(path, how, func(db *sql.DB) error {
			return classify(db.QueryRow("SELECT total(count) FROM chunks").Scan(new(float64)))
		})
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

// checkWithLog returns what check finds wrong with a database. If the database has fewer
// commits than its witness says, it keeps the log, and warns that some of content are lost.
func (s *Store) checkWithLog(path, content string, check func(access) error) error {
	tallyOf := func(how access) (t tally, err error) {
		err = examine(path, how, func(db *sql.DB) (err error) {
			t, err = readTally(db)
			return err
		})
		return t, err
	}
	witnessed, log := readWitness(path), path+logSuffix
	found, err := tallyOf(inspecting)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	if found.commits >= witnessed.commits {
		return cmp.Or(err, check(inspecting))
	}

	// Just after a checkpoint the file has all that the log had. What is left of that would put old pages among the new.
	if alone, err := tallyOf(withoutLog); err == nil && alone.commits >= witnessed.commits && check(withoutLog) == nil {
		kept := unusedName(path, "damaged") + logSuffix
		if err := os.Rename(log, kept); err != nil {
			return err
		}
		s.warn("%s is damaged; it is kept as %s. Nothing is lost, since %s has all its commits", log, kept, path)
		return atomicfile.Sync(s.dir)
	}
	if err := cmp.Or(err, check(inspecting)); err != nil {
		return err
	}

	cause := log + " is damaged or cut short"
	if kept, err := keepCopyOfLog(path); err == nil {
		cause += "; it is kept as " + kept
	} else if exists(log) {
		cause += fmt.Sprintf("; it could not be kept (%v)", err)
	} else {
		cause = fmt.Sprintf("%s is missing, or %s has been replaced by an older file", log, path)
	}
	span := "up to " + witnessed.when()
	if found.commits > 0 {
		span = "from " + found.when() + " " + span
	}
	s.warn("%s. The last %d of %d commits are lost: %s %s", cause, witnessed.commits-found.commits, witnessed.commits, content, span)
	return removeWitness(path)
}

// A digest tells apart databases that hold different records.
type digest struct{ records, checksums int64 }

func (d *digest) add(checksum int64) { d.records, d.checksums = d.records+1, d.checksums+checksum }

// verify reads all of a main database, or of a copy of one.
func verify(path string, how access) (digest, error) { return verifyEach(path, how, func(Row) {}) }

// verifyEach is like verify, and shows each row to visit.
func verifyEach(path string, how access, visit func(Row)) (found digest, err error) {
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
		return readRows(db, func(r Row, sum int64) error {
			found.add(sum)
			visit(r)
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
