package store

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
)

const (
	// Archives leave an eighth of the disk free, up to maxReserve, so that tables can be saved and archives deleted.
	// Limit in bytes: The room that archives leave free for tables, or an eighth of the disk if that is less. New rows wait, as on a full
	// disk.
	maxReserve = 32 << 20

	insertChunk = "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)"
)

// An Archive holds the past rows of streams, in chunks. It is safe for concurrent use.
type Archive struct {
	db  *database
	dir string // empty if it is temporary

	savedCut atomic.Int64 // the number of the main database's cut
}

// A Chunk is consecutive rows of one stream. The store does not look into its data.
type Chunk struct {
	Stream           string
	First            int64 // the number of its first row; numbers grow across restarts
	Count            int64
	Earliest, Latest uint64 // times
	Data             []byte
	Cut              int64 // If it is not 0, the chunk is provisional until the [Cut] with this number is saved.
}

func (c Chunk) checksum() int64 {
	return checksum(c.Data, []string{c.Stream}, uint64(c.First), uint64(c.Count), c.Earliest, c.Latest)
}

func signed(time uint64) int64   { return int64(time - 1<<63) }
func unsigned(time int64) uint64 { return uint64(time) + 1<<63 }

// TemporaryArchive returns an archive in a file that is gone once it is closed.
func TemporaryArchive() (*Archive, error) {
	db := connector{}.open()
	if err := format(db, archiveSchema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Archive{db: &database{DB: db}}, nil
}

// Archive returns the folder's archive, or nil if nothing was ever archived there.
func (s *Store) Archive() *Archive { return s.archive }

// OpenArchive returns the folder's archive, and makes it if need be. It closes with the store.
func (s *Store) OpenArchive() (*Archive, error) {
	if s.archive == nil {
		db, err := openLive(s.path(archiveFile), archiveSchema)
		if err != nil {
			return nil, err
		}
		s.archive = &Archive{db: db, dir: s.dir}
		s.archive.savedCut.Store(s.cut.Number)
		if err := s.archive.undoProvisional(); err != nil {
			s.warn("%s has rows that will be imported again, and they cannot be deleted, so they will be there twice: %v", s.path(archiveFile), err)
		}
	}
	return s.archive, nil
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
	e.Expires = unsigned(oldest)
	return e, err
}

// Latest returns the time of the last row that a stream has in the archive, or 0 if it has none.
func (a *Archive) Latest(stream string) (uint64, error) {
	var latest int64
	err := a.db.QueryRow("SELECT latest FROM chunks WHERE stream = ? ORDER BY first DESC LIMIT 1", stream).Scan(&latest)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	}
	return unsigned(latest), err
}

// Add stores chunks, all or none.
func (a *Archive) Add(chunks []Chunk) error {
	var bytes int64
	for _, c := range chunks {
		bytes += int64(len(c.Data))
	}
	if err := a.checkRoom(bytes); err != nil {
		return err
	}
	return a.db.commit(func(tx *sql.Tx) error {
		if err := a.noteProvisional(tx, chunks); err != nil {
			return err
		}
		for _, c := range chunks {
			if _, err := tx.Exec(insertChunk, c.Stream, c.First, c.Count, signed(c.Earliest), signed(c.Latest), c.checksum(), c.Data); err != nil {
				return err
			}
		}
		return nil
	})
}

func reserveOf(diskBytes int64) int64 { return min(diskBytes/8, maxReserve) }

func (a *Archive) checkRoom(bytes int64) error {
	size, free := diskSpace(a.dir)
	reserve := reserveOf(size)
	if size == 0 || free-2*bytes >= reserve { // The chunks are written twice: to the log, and then to the file.
		return nil
	}
	if _, unused, err := fileSpace(a.db.DB); err != nil || unused >= bytes {
		return err
	}
	return fmt.Errorf("the disk is full: %d bytes are free, and archives leave %d of them for the tables", free, reserve)
}

// Find returns the first rows' numbers of the chunks that start before a row and overlap a span of time, in order.
func (a *Archive) Find(stream string, before int64, from, to uint64) (firsts []int64, err error) {
	err = each(a.db.DB, func(scan func(...any) error) error {
		firsts = append(firsts, 0)
		return scan(&firsts[len(firsts)-1])
	}, "SELECT first FROM chunks INDEXED BY chunks_by_time WHERE stream = ? AND latest >= ? AND earliest <= ? AND first < ?",
		stream, signed(from), signed(to), before)
	slices.Sort(firsts)
	return firsts, err
}

// Read returns a chunk. One that has expired meanwhile has no rows.
func (a *Archive) Read(stream string, first int64) (Chunk, error) {
	c := Chunk{Stream: stream, First: first}
	err := each(a.db.DB, func(scan func(...any) error) error {
		var earliest, latest, sum int64
		if err := scan(&c.Count, &earliest, &latest, &sum, &c.Data); err != nil {
			return err
		}
		c.Earliest, c.Latest = unsigned(earliest), unsigned(latest)
		if sum != c.checksum() {
			return fmt.Errorf("%w: %d rows fail their checksum", ErrDamaged, c.Count)
		}
		return nil
	}, "SELECT count, earliest, latest, checksum, data FROM chunks WHERE stream = ? AND first = ?", stream, first)
	return c, err
}
