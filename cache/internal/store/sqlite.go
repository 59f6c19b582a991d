package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/mattn/go-sqlite3"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
)

// A checkpoint moves the log's commits into the database's file. Nothing else writes to that.
const (
	startCheckpoints = "PRAGMA wal_autocheckpoint = 256"
	stopCheckpoints  = "PRAGMA wal_autocheckpoint = 0"
)

// An access is a way to open a database.
type access struct {
	parameters string // of its URI
	pragmas    string // run after the driver's own
}

// Exclusive locking, if it is set before the first read, keeps the log's index on the heap. Otherwise
// that is a file mapped for writing, which JFFS2 refuses and a full disk has no room for.
// The driver would set _journal_mode before _locking_mode, so the journal is left to the pragmas.
var (
	// The driver's default, NORMAL, would not sync the log at a commit; nor would macOS flush
	// the drive without fullfsync. SQLite syncs the folder with a new log's first commit.
	// secure_delete zeroes what is deleted, since it may be about people.
	live = access{
		"mode=rw&_locking_mode=EXCLUSIVE&_synchronous=FULL&_txlock=immediate",
		`PRAGMA journal_mode = WAL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 1048576;
		PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; ` + startCheckpoints,
	}
	// inspecting reads a file of the locked folder with its log, and changes neither. A file that is
	// open for reading cannot be locked exclusively, hence the VFS that takes no locks.
	inspecting = access{parameters: "mode=ro&vfs=unix-none&_locking_mode=EXCLUSIVE"}
	// withoutLog reads a file that nothing writes to meanwhile, and ignores its log. Unlike inspecting, it may be used while
	// the database is live: the default VFS puts off closing the file, which would drop the locks of the whole process.
	withoutLog = access{"mode=ro&immutable=1", "PRAGMA cache_size = -512"}
	// reading is for a file from elsewhere, which another process may have open.
	reading = access{parameters: "mode=ro"}
	// drafting fills a draft, which is synced once and thrown away on any failure.
	drafting = access{"mode=rw&_locking_mode=EXCLUSIVE&_synchronous=OFF", "PRAGMA journal_mode = OFF"}
)

// A connector gives every connection its settings, including one that database/sql opens to replace another.
type connector struct {
	uri, pragmas string
	keepsLog     bool // Closing the connection leaves the log in place.
}

func (connector) Driver() driver.Driver { return &sqlite3.SQLiteDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(c.uri)
	if err != nil {
		return nil, err
	}
	if c.keepsLog {
		err = keepLog(conn)
	}
	if err == nil && c.pragmas != "" {
		_, err = conn.(driver.ExecerContext).ExecContext(ctx, c.pragmas, nil)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// open returns a database with one connection, which is made at its first use.
func (c connector) open() *sql.DB {
	db := sql.OpenDB(c)
	db.SetMaxOpenConns(1)
	return db
}

func (a access) uri(path string) string {
	return "file:" + (&url.URL{Path: filepath.Clean(path)}).EscapedPath() + "?" + a.parameters
}

// Even a reader deletes a log in which it finds no commit, such as one whose header is damaged.
func (a access) open(path string) *sql.DB {
	return connector{a.uri(path), a.pragmas, a == inspecting && exists(path+logSuffix)}.open()
}

// use opens a database for the length of work.
func (a access) use(path string, work func(*sql.DB) error) error {
	db := a.open(path)
	return errors.Join(work(db), db.Close())
}

// openLive opens a database for writing. If there is none it makes one, whole or not at all.
func openLive(path, schema string) (*database, error) {
	if !exists(path) {
		err := replaceFile(path, func(partial string) error { return build(partial, schema, startLog) })
		if err != nil {
			return nil, err
		}
	}
	// A killed process may have written a commit and not synced it. Sync it, so that a power cut cannot undo what is read now.
	_ = atomicfile.Sync(path + logSuffix)
	db := live.open(path)
	if err := checkFormat(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	found, err := readTally(db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &database{DB: db, path: path, commits: found.commits}, nil
}

// build gives an empty draft a schema, and then takes the steps.
func build(partial, schema string, steps ...func(*sql.DB) error) error {
	return drafting.use(partial, func(db *sql.DB) error {
		if err := format(db, schema); err != nil {
			return err
		}
		for _, step := range steps {
			if err := step(db); err != nil {
				return err
			}
		}
		return nil
	})
}

// startLog switches a draft to WAL mode, as its last step. Switching later would need a rollback
// journal, and one that a crash left behind would stop the file from being inspected.
func startLog(db *sql.DB) error {
	_, err := db.Exec("PRAGMA journal_mode = WAL")
	return err
}

// transact does work all or none, and returns once it is on disk.
func transact(db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite has often rolled back already, and then this fails.
		return err
	}
	if err = tx.Commit(); isSyncFailure(err) {
		// The refused transaction lies whole in the log, where a restart would find it.
		// Another transaction overwrites it there, even if that one cannot be synced either.
		_, _ = db.Exec(fmt.Sprintf("PRAGMA user_version = %d", formatVersion))
	}
	return err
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
			return fmt.Errorf("%w: %w", ErrDamaged, err)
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

func hasTable(db *sql.DB, name string) (found bool, err error) {
	err = db.QueryRow("SELECT count(*) FROM sqlite_schema WHERE name = ?", name).Scan(&found)
	return found, classify(err)
}

// readOptional reads the one row of a table. It leaves into as it is if there is no such table, or no row.
func readOptional(db *sql.DB, table, columns string, into ...any) error {
	if found, err := hasTable(db, table); err != nil || !found {
		return err
	}
	return each(db, func(scan func(...any) error) error { return scan(into...) }, "SELECT "+columns+" FROM "+table)
}

// fileSpace returns the size of a database, and how much of it holds nothing.
func fileSpace(db *sql.DB) (size, unused int64, err error) {
	err = db.QueryRow(`SELECT page_count * page_size, freelist_count * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&size, &unused)
	return size, unused, err
}
