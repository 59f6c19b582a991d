package store

import (
	"database/sql"
	"errors"
)

const (
	// Deleting zeroes a chunk, which takes room in the log. So one transaction deletes only about this much.
	deleteBytes = 512 << 10
	// Unused space is kept for new chunks, which saves moving others, until it is a quarter of the file and this much.
	minShrinkBytes = 1 << 20
)

// Expire deletes a stream's chunks that end at or before a time.
func (a *Archive) Expire(stream string, time uint64) error {
	return a.deleteSome("stream = ? AND latest <= ?", stream, signed(time))
}

// Trim deletes a stream's oldest chunks until at most maxBytes remain, and returns the time of the last row that went.
func (a *Archive) Trim(stream string, maxBytes int64) (latest uint64, err error) {
	var first, end int64
	err = a.db.QueryRow(`SELECT first, latest FROM (
		SELECT first, latest, sum(length(data)) OVER (ORDER BY first DESC) AS bytes FROM chunks WHERE stream = ?)
		WHERE bytes > ? ORDER BY first DESC LIMIT 1`, stream, maxBytes).Scan(&first, &end)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return 0, nil
	case err != nil:
		return 0, err
	default:
		return unsigned(end), a.deleteSome("stream = ? AND first <= ?", stream, first)
	}
}

func (a *Archive) deleteSome(condition string, args ...any) error {
	type chunkSize struct{ id, bytes int64 }
	var chunks []chunkSize
	err := each(a.db.DB, func(scan func(...any) error) error {
		var c chunkSize
		err := scan(&c.id, &c.bytes)
		chunks = append(chunks, c)
		return err
	}, "SELECT rowid, length(data) FROM chunks WHERE "+condition, args...)
	for err == nil && len(chunks) > 0 {
		err = a.db.commit(func(tx *sql.Tx) error {
			for bytes := int64(0); bytes < deleteBytes && len(chunks) > 0; bytes, chunks = bytes+chunks[0].bytes, chunks[1:] {
				if _, err := tx.Exec("DELETE FROM chunks WHERE rowid = ?", chunks[0].id); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	size, unused, err := fileSpace(a.db.DB)
	if err == nil && unused >= max(size/4, minShrinkBytes) {
		a.shrink()
	}
	return err
}

// Clear deletes all of a stream's chunks, or none. Their pages may be gigabytes, so they are cut off the file and not zeroed.
func (a *Archive) Clear(stream string) error {
	if held, err := a.Extent(stream); err != nil || held.Rows == 0 {
		return err
	}
	err := a.db.commit(func(tx *sql.Tx) error {
		_, err := tx.Exec("PRAGMA secure_delete = FAST; DELETE FROM chunks WHERE stream = ?", stream)
		_, restored := tx.Exec("PRAGMA secure_delete = ON")
		return errors.Join(err, restored)
	})
	if err == nil {
		a.shrink()
	}
	return err
}

// shrink gives the file's unused space back to the disk. That can fail for want of room in the log,
// and then new chunks use the space.
func (a *Archive) shrink() {
	// Setting FULL compacts in one pass, where incremental_vacuum would search the free list for each page.
	_, _ = a.db.Exec("PRAGMA auto_vacuum = FULL")
	_, _ = a.db.Exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA wal_checkpoint(TRUNCATE)")
}
