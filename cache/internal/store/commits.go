package store

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
)

// SQLite takes a log to end where it first fails a checksum, as it does after a power cut. So a log that is
// damaged or cut short passes for a whole one. To tell them apart, each commit is counted in the database,
// and the count is then repeated in a file beside it, the witness. Commits are missing if that is ahead.
//
// The witness is written after the commit is synced, and is not synced itself. So a crash can leave it
// behind but never ahead, and it costs the flash one page each time that the kernel writes it back.

const witnessSuffix = "-commits"

// A tally says how far a database has come. The zero tally is that of one which has counted no commit.
type tally struct {
	commits int64
	time    int64 // of the last one, in seconds since 1970
}

func (t tally) when() string { return time.Unix(t.time, 0).UTC().Format(time.RFC3339) }

func readTally(db *sql.DB) (t tally, err error) {
	err = readOptional(db, "commits", "count, time", &t.commits, &t.time)
	return t, err
}

// encode gives the content of a witness: the two numbers and their CRC-32, each with its low byte first.
func (t tally) encode() []byte {
	order := binary.LittleEndian
	data := order.AppendUint64(order.AppendUint64(nil, uint64(t.commits)), uint64(t.time))
	return order.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// readWitness returns the zero tally if the database at path has no witness that can be believed.
func readWitness(path string) tally {
	data, _ := os.ReadFile(path + witnessSuffix)
	if len(data) < 16 {
		return tally{}
	}
	t := tally{int64(binary.LittleEndian.Uint64(data)), int64(binary.LittleEndian.Uint64(data[8:]))}
	if string(t.encode()) != string(data) {
		return tally{}
	}
	return t
}

// removeWitness must come before a database is replaced by one that may have fewer commits.
func removeWitness(path string) error {
	if err := os.Remove(path + witnessSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Sync(filepath.Dir(path))
}

// A database is one that is open for writing, and counts its commits.
type database struct {
	*sql.DB
	path string // empty if it is temporary

	mu      sync.Mutex // held during a commit
	commits int64
	witness *os.File // nil until a commit has opened it
}

// commit does work all or none, and returns once it is on disk. Work that changes nothing writes nothing.
func (d *database) commit(work func(*sql.Tx) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var next tally
	err := transact(d.DB, func(tx *sql.Tx) error {
		before, err := countChanges(tx)
		if err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		if after, err := countChanges(tx); err != nil || after == before {
			return err
		}
		if d.commits == 0 {
			if _, err := tx.Exec(commitsSchema); err != nil {
				return err
			}
		}
		next = tally{d.commits + 1, time.Now().Unix()}
		_, err = tx.Exec("INSERT OR REPLACE INTO commits (rowid, count, time) VALUES (1, ?, ?)", next.commits, next.time)
		return err
	})
	if err == nil && next.commits > 0 {
		d.commits = next.commits
		d.writeWitness(next)
	}
	return err
}

// writeWitness ignores errors. The commit is safe, and a witness that is behind only proves less.
func (d *database) writeWitness(t tally) {
	if d.witness == nil && d.path != "" {
		d.witness, _ = os.OpenFile(d.path+witnessSuffix, os.O_CREATE|os.O_WRONLY, 0o600)
	}
	if d.witness != nil {
		_, _ = d.witness.WriteAt(t.encode(), 0)
	}
}

// Close closes the database and its witness.
func (d *database) Close() error {
	err := d.DB.Close()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.witness != nil {
		_ = d.witness.Close() // As in writeWitness, a failure loses nothing.
	}
	return err
}
