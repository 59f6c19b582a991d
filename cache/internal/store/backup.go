package store

import (
	"errors"
	"fmt"
	"path/filepath"
)

// A backup is a copy of the main database that also holds the archive's table.

// Backup writes one file that holds everything in the folder. It does not overwrite a file.
// It calls copied once the store may be used again; the rest can take long.
func (s *Store) Backup(path string, copied func()) error {
	if exists(path) {
		return fmt.Errorf("%s exists already", path)
	}
	return replaceFile(path, func(partial string) error {
		if err := s.copyTo(partial); err != nil {
			return err
		}
		copied()
		if !s.HasArchive() {
			return nil
		}
		return execute(partial, "ATTACH ? AS source; CREATE TABLE chunks AS SELECT * FROM source.chunks", s.path(archiveFile))
	})
}

// Restore makes dir hold what a backup does. The files that were there are kept under other names.
func Restore(backup, dir string) (err error) {
	if version, err := verify(backup); err != nil {
		return fmt.Errorf("%s cannot be restored: %w", backup, err)
	} else if version == 0 {
		return fmt.Errorf("%s is missing or empty", backup)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	main, archive := filepath.Join(dir, mainFile), filepath.Join(dir, archiveFile)
	// The good copy goes first. If the power fails later, Open finishes with it.
	err = replaceFile(filepath.Join(dir, goodFile), func(partial string) error {
		if err := copyInto(backup, partial); err != nil {
			return err
		}
		if err := execute(partial, "DROP TABLE IF EXISTS chunks; VACUUM"); err != nil {
			return err
		}
		_, err := renameDatabase(filepath.Join(dir, goodFile), "replaced")
		return err
	})
	if err != nil {
		return err
	}
	for _, path := range []string{main, archive} {
		if _, err := renameDatabase(path, "replaced"); err != nil {
			return err
		}
	}
	if err := copyFile(filepath.Join(dir, goodFile), main); err != nil {
		return err
	}
	return restoreArchive(backup, archive)
}

func restoreArchive(backup, path string) error {
	db, err := openDatabase(path, archiveSchema)
	if err != nil {
		return err
	}
	var tables int
	if _, err = db.Exec("ATTACH ? AS source", backup); err == nil {
		err = db.QueryRow("SELECT count(*) FROM source.sqlite_schema WHERE name = 'chunks'").Scan(&tables)
	}
	if err == nil && tables > 0 {
		_, err = db.Exec("INSERT INTO main.chunks SELECT * FROM source.chunks")
	}
	return errors.Join(err, db.Close())
}

func execute(path, statements string, args ...any) error {
	db, err := connect(path, "")
	if err != nil {
		return err
	}
	_, err = db.Exec(statements, args...)
	return errors.Join(err, db.Close())
}
