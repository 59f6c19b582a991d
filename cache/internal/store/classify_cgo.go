//go:build cgo

package store

import (
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"
)

// classify marks the errors by which SQLite says that a file is damaged. Our
// statements are fixed, so a plain error means that the schema is not ours.
func classify(err error) error {
	var failure sqlite3.Error
	if errors.As(err, &failure) && !errors.Is(err, errDamaged) &&
		(failure.Code == sqlite3.ErrCorrupt || failure.Code == sqlite3.ErrNotADB || failure.Code == sqlite3.ErrError) {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return err
}
