package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	_ "github.com/mattn/go-sqlite3" // the driver
)

const (
	// formatVersion counts the layouts of the files. A release reads every earlier one.
	formatVersion = 1
	// applicationID marks a database as ours: "hwch".
	applicationID = 0x68776368
)

// errDamaged is wrapped by errors about a file's content, as opposed to access to it.
var errDamaged = errors.New("damaged")

// connect opens one connection. An empty path gives a temporary database.
func connect(path, parameters string) (*sql.DB, error) {
	name := ""
	if path != "" {
		name = "file:" + (&url.URL{Path: path}).EscapedPath() + "?_busy_timeout=5000&" + parameters
	}
	db, err := sql.Open("sqlite3", name)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

// openDatabase opens a database for writing, and gives a new one its schema.
func openDatabase(path, schema string) (*sql.DB, error) {
	if path != "" {
		// SQLite would let others read it, and gives its log the same mode.
		file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			return nil, err
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
	// In WAL mode, only FULL syncs the log at every commit.
	db, err := connect(path, "_journal_mode=WAL&_synchronous=FULL&_cache_size=-512&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	version, err := checkFormat(db)
	if err == nil && version == 0 {
		err = transact(db, func(tx *sql.Tx) error {
			_, err := tx.Exec(fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = %d;", schema, applicationID, formatVersion))
			return err
		})
	}
	if err == nil {
		_, err = db.Exec("PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 1048576")
	}
	if err != nil {
		return nil, errors.Join(classify(err), db.Close())
	}
	return db, nil
}

// checkFormat returns the format of a database, which is 0 if it is empty.
func checkFormat(db *sql.DB) (version int, err error) {
	var id, objects int
	err = db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	switch {
	case err != nil:
		return 0, classify(err)
	case id == 0 && version == 0 && objects == 0:
		return 0, nil
	case id != applicationID || version < 1:
		return 0, fmt.Errorf("%w: it is not one of hwcache's databases", errDamaged)
	case version > formatVersion:
		return 0, fmt.Errorf("it has format %d, and this hwcache reads up to %d: use a later release", version, formatVersion)
	default:
		return version, nil
	}
}

func transact(db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite has often done so already
		return err
	}
	return tx.Commit()
}

// each calls visit with a function that scans the current row of a query.
func each(db *sql.DB, visit func(scan func(...any) error) error, query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	scan := func(into ...any) error {
		if err := rows.Scan(into...); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		return nil
	}
	for rows.Next() {
		if err := visit(scan); err != nil {
			return err
		}
	}
	return classify(rows.Err())
}
