package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
)

// A backup is a copy of the main database that also holds the archive's table, if there is one.

// Backup writes one file that holds everything in the databases. It does not overwrite a file.
// It takes mu as [Store.CopyGood] does.
func (s *Store) Backup(ctx context.Context, path string, mu sync.Locker) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	return replaceFile(path, func(partial string) error {
		var archive *Archive
		var chunks chunkSet
		err := s.copyTo(partial, mu, func() (err error) {
			if archive = s.archive; archive != nil {
				chunks, err = archive.lastingChunks()
			}
			return err
		})
		if err != nil {
			return err
		}
		if archive == nil {
			return nil
		}
		return drafting.use(partial, func(db *sql.DB) error {
			if _, err := db.Exec(archiveSchema); err != nil {
				return err
			}
			return copyChunks(ctx, archive.db.DB, db, chunks)
		})
	})
}

// copyChunks reads one chunk at a time, so that it holds up no writer.
func copyChunks(ctx context.Context, from, to *sql.DB, chunks chunkSet) error {
	return transact(to, func(tx *sql.Tx) error {
		for id := int64(0); ctx.Err() == nil; {
			var stream string
			var first, count, earliest, latest, sum int64
			var data []byte
			err := from.QueryRow("SELECT rowid, * FROM chunks WHERE rowid > ? AND rowid <= ? ORDER BY rowid LIMIT 1", id, chunks.last).
				Scan(&id, &stream, &first, &count, &earliest, &latest, &sum, &data)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			}
			if err == nil && !slices.Contains(chunks.omitted, id) {
				_, err = tx.Exec(insertChunk, stream, first, count, earliest, latest, sum, data)
			}
			if err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

// Restore gives dir the content of a backup. The files that were there are kept under other names.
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

	// The good copy is put in place first. If the power fails after the main file has gone, Open starts from that copy.
	files := []struct {
		name  string
		build func(partial, source string) error
	}{{goodFile, buildGood}, {archiveFile, buildArchive}, {mainFile, buildMain}}
	var drafts []atomicfile.Draft
	for _, file := range files {
		d, err := newDraft(filepath.Join(dir, file.name), func(partial string) error { return file.build(partial, backup) })
		if err != nil {
			return fmt.Errorf("write %s: %w", d.Path, err)
		}
		defer d.Discard()
		drafts = append(drafts, d)
	}
	for _, d := range drafts {
		if _, err := setAside(d.Path, "replaced"); err != nil {
			return err
		}
		if err := d.Publish(); err != nil {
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
		if found, err := hasTable(from, "chunks"); err != nil || !found {
			return err
		}
		chunks, err := allChunks(from)
		if err != nil {
			return err
		}
		return copyChunks(context.Background(), from, to, chunks)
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
	cut, err := readCut(from)
	if err != nil {
		return err
	}
	var readErr error
	err = transact(to, Edit{Define: definitions, Cut: &cut, Rows: func(yield func(Row) bool) {
		readErr = readRows(from, func(r Row, _ int64) error {
			if !yield(r) {
				return errors.New("the copy is incomplete")
			}
			return nil
		})
	}}.apply)
	return cmp.Or(err, readErr)
}
