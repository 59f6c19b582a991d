package store

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
)

// Times are stored less 2^63, so that SQLite's signed comparisons order them.
const archiveSchema = `
CREATE TABLE IF NOT EXISTS chunks (
	stream   TEXT NOT NULL,
	first    INTEGER NOT NULL,
	count    INTEGER NOT NULL,
	earliest INTEGER NOT NULL,
	latest   INTEGER NOT NULL,
	checksum INTEGER NOT NULL,
	data     BLOB NOT NULL,
	PRIMARY KEY (stream, first)
);
CREATE INDEX IF NOT EXISTS chunks_by_time ON chunks (stream, latest, earliest, first);`

// An Archive holds the past rows of streams, in chunks. It is safe for concurrent use.
type Archive struct{ db *sql.DB }

// A Chunk is consecutive rows of one stream. Its data is the caller's business.
type Chunk struct {
	Stream           string
	First            int64 // the number of its first row; numbers grow across restarts
	Count            int64
	Earliest, Latest uint64 // times
	Data             []byte
}

func (c Chunk) checksum() int64 {
	return checksum(c.Data, []string{c.Stream}, uint64(c.First), uint64(c.Count))
}

func signed(time uint64) int64 { return int64(time - 1<<63) }

// TemporaryArchive returns an archive in a file that is gone once it is closed.
func TemporaryArchive() (*Archive, error) {
	db, err := openDatabase("", archiveSchema)
	return &Archive{db}, err
}

// HasArchive reports whether anything was ever archived in the folder. It may be called at any time.
func (s *Store) HasArchive() bool { return size(s.path(archiveFile)) > 0 }

// OpenArchive opens the folder's archive. If that is damaged it is set aside, and warning says so.
func (s *Store) OpenArchive() (archive *Archive, warning string, err error) {
	path := s.path(archiveFile)
	if damage := probeArchive(path); errors.Is(damage, errDamaged) {
		kept, err := setAside(path)
		if err != nil {
			return nil, "", err
		}
		warning = fmt.Sprintf("%s is %v; it is kept as %s, and the archived rows are lost", path, damage, kept)
	}
	db, err := openDatabase(path, archiveSchema)
	return &Archive{db}, warning, err
}

// probeArchive reads the index but not the rows, which may be gigabytes. Those are checked when they are read.
func probeArchive(path string) error {
	if size(path) == 0 {
		return nil
	}
	db, err := connect(path, "mode=ro")
	if err != nil {
		return err
	}
	defer db.Close()
	if version, err := checkFormat(db); err != nil || version == 0 {
		return err
	}
	return classify(db.QueryRow("SELECT total(count) FROM chunks").Scan(new(float64)))
}

// Close closes the archive.
func (a *Archive) Close() error { return a.db.Close() }

// An Extent is how much of a stream an archive holds.
type Extent struct {
	Rows, Bytes int64
	Next        int64  // a number that is after every row's
	Expires     uint64 // the time of the last row in the oldest chunk
}

// Extent measures a stream.
func (a *Archive) Extent(stream string) (e Extent, err error) {
	var oldest int64
	err = a.db.QueryRow(`SELECT coalesce(sum(count), 0), coalesce(sum(length(data)), 0), coalesce(max(first + count), 0),
		coalesce(min(latest), ?) FROM chunks WHERE stream = ?`, int64(math.MaxInt64), stream).Scan(&e.Rows, &e.Bytes, &e.Next, &oldest)
	e.Expires = uint64(oldest) + 1<<63
	return e, err
}

// Add stores chunks, all or none.
func (a *Archive) Add(chunks []Chunk) error {
	return transact(a.db, func(tx *sql.Tx) error {
		for _, c := range chunks {
			_, err := tx.Exec("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)",
				c.Stream, c.First, c.Count, signed(c.Earliest), signed(c.Latest), c.checksum(), c.Data)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Expire deletes a stream's chunks that end at or before a time, and then the oldest until maxBytes remain.
func (a *Archive) Expire(stream string, time uint64, maxBytes int64) error {
	_, err := a.db.Exec(`DELETE FROM chunks WHERE stream = ?1 AND (latest <= ?2 OR first <= (
		SELECT max(first) FROM (SELECT first, sum(length(data)) OVER (ORDER BY first DESC) AS bytes FROM chunks WHERE stream = ?1)
		WHERE bytes > ?3))`, stream, signed(time), maxBytes)
	return err
}

// Find returns the first rows' numbers of the chunks that start before a row and overlap a span of time, in order.
func (a *Archive) Find(stream string, before int64, from, to uint64) (firsts []int64, err error) {
	err = each(a.db, func(scan func(...any) error) error {
		firsts = append(firsts, 0)
		return scan(&firsts[len(firsts)-1])
	}, "SELECT first FROM chunks WHERE stream = ? AND latest >= ? AND earliest <= ? AND first < ? ORDER BY first",
		stream, signed(from), signed(to), before)
	return firsts, err
}

// Read returns a chunk's count and data. One that has expired meanwhile is empty.
func (a *Archive) Read(stream string, first int64) (Chunk, error) {
	c := Chunk{Stream: stream, First: first}
	var sum int64
	err := a.db.QueryRow("SELECT count, checksum, data FROM chunks WHERE stream = ? AND first = ?", stream, first).Scan(&c.Count, &sum, &c.Data)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return c, nil
	case err == nil && sum != c.checksum():
		return c, fmt.Errorf("the archive is %w: rows of %s fail their checksum", errDamaged, stream)
	default:
		return c, err
	}
}
