//go:build cgo

package store

import (
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"
)

// classify marks the errors by which SQLite says that a file is damaged. Our
// statements are fixed, so a plain error means that the schema is not ours. A short
// read means that the file ends before a page that a large record needs.
func classify(err error) error {
	var failure sqlite3.Error
	if errors.As(err, &failure) && !errors.Is(err, ErrDamaged) &&
		(failure.Code == sqlite3.ErrCorrupt || failure.Code == sqlite3.ErrNotADB || failure.Code == sqlite3.ErrError ||
			failure.ExtendedCode == sqlite3.ErrIoErrShortRead) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

func isSyncFailure(err error) bool {
	var failure sqlite3.Error
	return errors.As(err, &failure) && failure.ExtendedCode == sqlite3.ErrIoErrFsync
}

func keepLog(conn driver.Conn) error {
	return conn.(*sqlite3.SQLiteConn).SetFileControlInt("main", sqlite3.SQLITE_FCNTL_PERSIST_WAL, 1)
}
