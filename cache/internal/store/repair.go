package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// repair leaves a whole database, or none, at the main file's path.
func (s *Store) repair() error {
	main, good := s.path(mainFile), s.path(goodFile)
	version, damage := verify(main)
	if damage == nil && version == 0 && size(good) > 0 {
		damage = fmt.Errorf("%w: it is missing or empty", errDamaged)
	}
	if !errors.Is(damage, errDamaged) {
		return damage
	}
	kept, err := setAside(main)
	if err != nil {
		return err
	}
	found := fmt.Sprintf("%s is %v", main, damage)
	if kept != "" {
		found += "; it is kept as " + kept
	}

	version, err = verify(good)
	switch {
	case err == nil && version > 0:
		s.warn("%s. Starting from the last good copy: changes to tables, automata and named streams after %s are lost",
			found, modified(good).UTC().Format(time.RFC3339))
		return copyFile(good, main)
	case err == nil || errors.Is(err, errDamaged):
		s.warn("%s. There is no good copy, so every table, automaton and named stream is lost; restore a backup if you have one", found)
		_, err = setAside(good)
	}
	return err
}

// verify reads a whole database without changing it, and returns its format: 0 if it is missing or empty.
func verify(path string) (version int, err error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return 0, nil
	}
	db, err := connect(path, "mode=ro")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if version, err = checkFormat(db); err != nil || version == 0 {
		return 0, err
	}
	var verdict string
	if err := db.QueryRow("PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return 0, classify(err)
	}
	if verdict != "ok" {
		return 0, fmt.Errorf("%w: %q", errDamaged, verdict)
	}
	if _, err := readDefinitions(db); err != nil {
		return 0, err
	}
	return version, readRows(db, func(Row) error { return nil })
}

// setAside renames a damaged database and its log, and returns the new name, or "" if there was no such file.
func setAside(path string) (string, error) { return renameDatabase(path, "damaged") }

func renameDatabase(path, why string) (string, error) {
	base := path + "." + why + "-" + time.Now().UTC().Format("20060102T150405Z")
	kept := base
	for n := 2; exists(kept); n++ {
		kept = fmt.Sprintf("%s-%d", base, n)
	}
	// The log goes first: left behind, it would be replayed into the database's successor.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(path+suffix, kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if !exists(kept) {
		return "", nil
	}
	return kept, nil
}

// CopyGood renews the copy that Open falls back on, if anything has changed.
func (s *Store) CopyGood() error {
	if !s.uncopied {
		return nil
	}
	err := replaceFile(s.path(goodFile), s.copyTo)
	s.uncopied = err != nil
	return err
}

// copyTo writes the database to an empty file, and checks the result.
func (s *Store) copyTo(path string) error {
	if _, err := s.db.Exec("VACUUM INTO ?", path); err != nil {
		return err
	}
	_, err := verify(path)
	return err
}
