package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A backup is a copy of the main database that also holds the archive's table, if there is one.

// Backup writes one file that holds everything in the databases. It does not overwrite a file.
// It calls copied once the store may be used again; the rest can take long.
func (s *Store) Backup(ctx context.Context, path string, copied func()) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	archive := s.archive
	return replaceFile(path, func(partial string) error {
		if err := s.copyTo(partial); err != nil {
			return err
		}
		if copied(); archive == nil {
			return nil
		}
		return drafting.use(partial, func(db *sql.DB) error {
			if _, err := db.Exec(archiveSchema); err != nil {
				return err
			}
			return copyChunks(ctx, archive.db, db)
		})
	})
}

// copyChunks copies the chunks that there are when it starts. It takes one at a time, so as to hold up no writer.
func copyChunks(ctx context.Context, from, to *sql.DB) error {
	var last int64
	if err := from.QueryRow("SELECT coalesce(max(rowid), 0) FROM chunks").Scan(&last); err != nil {
		return err
	}
	return transact(to, func(tx *sql.Tx) error {
		for id := int64(0); ctx.Err() == nil; {
			var stream string
			var first, count, earliest, latest, sum int64
			var data []byte
			err := from.QueryRow("SELECT rowid, * FROM chunks WHERE rowid > ? AND rowid <= ? ORDER BY rowid LIMIT 1", id, last).
				Scan(&id, &stream, &first, &count, &earliest, &latest, &sum, &data)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			}
			if err == nil {
				_, err = tx.Exec(insertChunk, stream, first, count, earliest, latest, sum, data)
			}
			if err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

// Restore makes dir hold what a backup does. The files that were there are kept under other names.
// None is touched until all the new ones are on disk.
func Restore(backup, dir string) (err error) {
	if _, err := os.Stat(backup); err != nil {
		return err
	}
	if _, err := verify(backup, reading); err != nil {
		return fmt.Errorf("%s cannot be restored: %w", backup, err)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	// The good copy takes its place first. If the power fails after the main file has gone, Open finishes with it.
	files := []struct {
		name  string
		build func(partial, source string) error
	}{{goodFile, buildGood}, {archiveFile, buildArchive}, {mainFile, buildMain}}
	var drafts []draft
	for _, file := range files {
		d, err := newDraft(filepath.Join(dir, file.name), func(partial string) error { return file.build(partial, backup) })
		if err != nil {
			return fmt.Errorf("write %s: %w", d.path, err)
		}
		defer d.discard()
		drafts = append(drafts, d)
	}
	for _, d := range drafts {
		if _, err := setAside(d.path, "replaced"); err != nil {
			return err
		}
		if err := d.publish(); err != nil {
			return err
		}
	}
	return giveToOwnerOf(dir, goodFile, archiveFile, mainFile, lockFile)
}

// buildMain makes an empty draft into a main database with the records of a backup or a good copy.
func buildMain(partial, source string) error {
	return build(partial, mainSchema, copying(source, copyRecords), startLog)
}

// buildGood is like buildMain. A copy has no log, so that it can be read anywhere.
func buildGood(partial, source string) error {
	return build(partial, mainSchema, copying(source, copyRecords))
}

func buildArchive(partial, backup string) error {
	return build(partial, archiveSchema, copying(backup, func(from, to *sql.DB) error {
		var tables int
		if err := from.QueryRow("SELECT count(*) FROM sqlite_schema WHERE name = 'chunks'").Scan(&tables); err != nil || tables == 0 {
			return err
		}
		return copyChunks(context.Background(), from, to)
	}), startLog)
}

// copying returns a step of build that copies from the file at source.
func copying(source string, transfer func(from, to *sql.DB) error) func(*sql.DB) error {
	return func(to *sql.DB) error {
		return reading.use(source, func(from *sql.DB) error { return transfer(from, to) })
	}
}

func copyRecords(from, to *sql.DB) error {
	definitions, err := readDefinitions(from)
	if err != nil {
		return err
	}
	var readErr error
	err = apply(to, Edit{Define: definitions, Rows: func(yield func(Row) bool) {
		readErr = readRows(from, func(r Row) error {
			if !yield(r) {
				return errors.New("the copy is incomplete")
			}
			return nil
		})
	}})
	return cmp.Or(err, readErr)
}
