package store

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

const (
	// formatVersion counts the layouts of the files, and of all that the caller keeps in them. A
	// release reads every earlier one, and raises the number before it writes what an earlier one would misread.
	formatVersion = 1
	// applicationID marks a database as ours: "hwch".
	applicationID = 0x68776368
)

// A file of format 1 may lack a table that is made "IF NOT EXISTS". It gains that with the first commit
// that needs it. A release that does not know such a table ignores it, and still reads all the data.
const (
	commitsSchema     = "CREATE TABLE IF NOT EXISTS commits (count INTEGER NOT NULL, time INTEGER NOT NULL);"
	cutSchema         = "CREATE TABLE IF NOT EXISTS cut (number INTEGER NOT NULL, passed INTEGER NOT NULL);"
	provisionalSchema = "CREATE TABLE IF NOT EXISTS provisional (stream TEXT NOT NULL, first INTEGER NOT NULL, cut INTEGER NOT NULL);"
)

const mainSchema = `
CREATE TABLE definitions (
	position INTEGER PRIMARY KEY,
	kind     TEXT NOT NULL,
	name     TEXT NOT NULL,
	body     TEXT NOT NULL,
	checksum INTEGER NOT NULL,
	UNIQUE (kind, name)
);
CREATE TABLE rows (
	owner    TEXT NOT NULL,
	key      BLOB NOT NULL,
	written  INTEGER NOT NULL,
	time     INTEGER NOT NULL,
	checksum INTEGER NOT NULL,
	cells    BLOB NOT NULL,
	PRIMARY KEY (owner, key)
) WITHOUT ROWID;` + commitsSchema

// Times are stored with 2^63 subtracted, so that SQLite's signed comparisons order them.
// A file can give space back only if auto_vacuum was set before its first table.
const archiveSchema = `
PRAGMA auto_vacuum = INCREMENTAL;
CREATE TABLE chunks (
	stream   TEXT NOT NULL,
	first    INTEGER NOT NULL,
	count    INTEGER NOT NULL,
	earliest INTEGER NOT NULL,
	latest   INTEGER NOT NULL,
	checksum INTEGER NOT NULL,
	data     BLOB NOT NULL,
	PRIMARY KEY (stream, first)
);
CREATE INDEX chunks_by_time ON chunks (stream, latest, earliest, first);` + commitsSchema

// ErrDamaged is wrapped by errors about a file's content, as opposed to access to it.
var ErrDamaged = errors.New("damaged")

// format gives an empty database a schema, and marks it as ours.
func format(db *sql.DB, schema string) error {
	_, err := db.Exec(fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = %d", schema, applicationID, formatVersion))
	return err
}

// checkFormat returns why this release cannot read a database, if it cannot.
func checkFormat(db *sql.DB) error {
	var id, version int64
	err := db.QueryRow("PRAGMA application_id").Scan(&id)
	if err == nil {
		err = db.QueryRow("PRAGMA user_version").Scan(&version)
	}
	switch {
	case err != nil:
		return classify(err)
	case id != applicationID || version < 1:
		return fmt.Errorf("%w: it is not one of hwcache's databases", ErrDamaged)
	case version > formatVersion:
		return fmt.Errorf("it has format %d, and this hwcache reads up to %d: use a later release", version, formatVersion)
	default:
		return nil
	}
}

// checksum is the CRC-32 of a record: each text after its length, the numbers, and then the data.
// Lengths and numbers take 8 bytes, low first.
func checksum(data []byte, texts []string, numbers ...uint64) int64 {
	head := make([]byte, 0, 128)
	for _, text := range texts {
		head = append(binary.LittleEndian.AppendUint64(head, uint64(len(text))), text...)
	}
	for _, number := range numbers {
		head = binary.LittleEndian.AppendUint64(head, number)
	}
	return int64(crc32.Update(crc32.ChecksumIEEE(head), crc32.IEEETable, data))
}
