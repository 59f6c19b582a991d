package store

import (
	"database/sql"
	"errors"
	"sync"
)

// Scrub leaves no byte of a deleted record in the main database, its log or the good copy.
// It takes mu as [Store.CopyGood] does, and must not run beside that.
func (s *Store) Scrub(mu sync.Locker) error {
	mu.Lock()
	err := s.db.rebuild()
	mu.Unlock()
	if err != nil {
		return err
	}
	return s.CopyGood(mu, 0)
}

// Rewrite offers the data of each chunk to edit, which returns other data of the same rows, or nil to leave it.
// It leaves no byte of what was replaced. It passes over a damaged chunk, of which queries must go on warning.
func (a *Archive) Rewrite(edit func([]byte) ([]byte, error)) error {
	var chunks []Chunk
	err := each(a.db.DB, func(scan func(...any) error) error {
		chunks = append(chunks, Chunk{})
		return scan(&chunks[len(chunks)-1].Stream, &chunks[len(chunks)-1].First)
	}, "SELECT stream, first FROM chunks")
	for ; err == nil && len(chunks) > 0; chunks = chunks[1:] {
		err = a.rewrite(chunks[0].Stream, chunks[0].First, edit)
	}
	if err != nil || a.dir == "" {
		return err
	}
	return a.db.rebuild()
}

func (a *Archive) rewrite(stream string, first int64, edit func([]byte) ([]byte, error)) error {
	c, err := a.Read(stream, first)
	if errors.Is(err, ErrDamaged) || err == nil && c.Count == 0 {
		return nil
	} else if err != nil {
		return err
	}
	if c.Data, err = edit(c.Data); err != nil || c.Data == nil {
		return err
	}
	return a.db.commit(func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE chunks SET data = ?, checksum = ? WHERE stream = ? AND first = ?", c.Data, c.checksum(), stream, first)
		return err
	})
}

// rebuild rewrites every page, since secure_delete misses the copies that a record leaves when it moves within a page.
func (d *database) rebuild() (err error) {
	size, unused, err := fileSpace(d.DB)
	if err != nil {
		return err
	}
	if size-unused > MaxVacuumBytes {
		if _, err := d.Exec("PRAGMA temp_store = FILE"); err != nil {
			return err
		}
		defer func() {
			_, restored := d.Exec("PRAGMA temp_store = MEMORY")
			err = errors.Join(err, restored)
		}()
	}
	if _, err := d.Exec("VACUUM"); err != nil {
		return err
	}
	var busy, frames, moved int
	if err := d.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved); err != nil || busy == 0 {
		return err
	}
	return errors.New("the log cannot be emptied while another program reads the database")
}
