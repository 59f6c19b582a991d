package store

import (
	"database/sql"
	"slices"
)

// The tables and the archives are in two files, and no transaction spans both. Where they must agree after a crash,
// the archive is written first, with chunks that are provisional: each names a cut, and counts only once the main
// database has been saved at that cut or a later one. Open deletes the others.

// A Cut is a moment at which the tables and the archives agreed with the saved positions of their sources.
type Cut struct {
	Number int64 // counts the cuts from 1
	Passed bool  // The tables were saved later than the cut, and may hold the effects of later rows.
}

// Cut returns the cut at which the main database was last saved.
func (s *Store) Cut() Cut { return s.cut }

func readCut(db *sql.DB) (cut Cut, err error) {
	err = readOptional(db, "cut", "number, passed", &cut.Number, &cut.Passed)
	return cut, err
}

func writeCut(tx *sql.Tx, cut Cut) error {
	_, err := tx.Exec(cutSchema+"INSERT OR REPLACE INTO cut (rowid, number, passed) VALUES (1, ?, ?)", cut.Number, cut.Passed)
	return err
}

// noteProvisional lists those of some chunks that are provisional, and forgets the ones that no longer are.
// It comes before every addition, so that an old entry is never taken for a new chunk with the same number.
func (a *Archive) noteProvisional(tx *sql.Tx, chunks []Chunk) error {
	saved := a.savedCut.Load()
	if saved == 0 && !slices.ContainsFunc(chunks, func(c Chunk) bool { return c.Cut > 0 }) {
		return nil
	}
	_, err := tx.Exec(provisionalSchema+"DELETE FROM provisional WHERE cut <= ?", saved)
	for _, c := range chunks {
		if err == nil && c.Cut > saved {
			_, err = tx.Exec("INSERT INTO provisional VALUES (?, ?, ?)", c.Stream, c.First, c.Cut)
		}
	}
	return err
}

// provisional returns the rowids of the chunks that a crash would undo now.
func (a *Archive) provisional() (ids []int64, err error) {
	if found, err := hasTable(a.db.DB, "provisional"); err != nil || !found {
		return nil, err
	}
	err = each(a.db.DB, func(scan func(...any) error) error {
		ids = append(ids, 0)
		return scan(&ids[len(ids)-1])
	}, "SELECT chunks.rowid FROM provisional JOIN chunks USING (stream, first) WHERE cut > ?", a.savedCut.Load())
	return ids, err
}

// undoProvisional deletes the chunks whose cut was never saved.
func (a *Archive) undoProvisional() error {
	if found, err := hasTable(a.db.DB, "provisional"); err != nil || !found {
		return err
	}
	err := a.deleteSome("(stream, first) IN (SELECT stream, first FROM provisional WHERE cut > ?)", a.savedCut.Load())
	if err != nil {
		return err
	}
	return a.db.commit(func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM provisional WHERE cut > ?", a.savedCut.Load())
		return err
	})
}

// A chunkSet is the chunks that an archive held at one moment, less those that were provisional.
type chunkSet struct {
	last    int64 // the greatest rowid
	omitted []int64
}

func allChunks(db *sql.DB) (set chunkSet, err error) {
	err = db.QueryRow("SELECT coalesce(max(rowid), 0) FROM chunks").Scan(&set.last)
	return set, err
}

func (a *Archive) lastingChunks() (chunkSet, error) {
	set, err := allChunks(a.db.DB)
	if err == nil {
		set.omitted, err = a.provisional()
	}
	return set, err
}
