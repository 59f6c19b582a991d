// Package errs holds the errors that the parts of a cache share. Package cache exports and documents them.
package errs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Callers tell errors apart by matching them against these.
var (
	ErrClosed       = errors.New("the cache is closed")
	ErrNotFound     = errors.New("not found")
	ErrDuplicateKey = errors.New("duplicate key")
	ErrStorage      = errors.New("cannot write")
)

// Reword returns an error that matches kind, and has a text of its own.
func Reword(kind error, text string) error { return reworded{kind, text} }

type reworded struct {
	kind error
	text string
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.kind }

// NotFound says that nothing of a kind has a name, and suggests the closest of the candidates.
func NotFound(kind, name string, candidates []string) error {
	return Reword(ErrNotFound, fmt.Sprintf("there is no %s %.255q%s", kind, name, diag.Suggest(name, candidates)))
}

// DuplicateKey says that a persistent table has a row with a key already.
func DuplicateKey(table tuple.Table, key []tuple.Value) error {
	parts := make([]string, len(key))
	for i, part := range key {
		parts[i] = fmt.Sprintf("%s %.60q", table.Schema.Column(i).Name, part.String())
	}
	return fmt.Errorf("%w: %s already has a row with %s", ErrDuplicateKey, table.Name, strings.Join(parts, " and "))
}

// Storage wraps the error of a write to a folder, or to a temporary file if dir is empty. It passes nil through.
func Storage(dir string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w to %s: %w", ErrStorage, cmp.Or(dir, "a temporary file"), err)
}

// A TimeoutError says that a query ran for longer than this.
type TimeoutError time.Duration

func (e TimeoutError) Error() string {
	return fmt.Sprintf("the query ran for longer than the limit of %s", time.Duration(e))
}

func (TimeoutError) Unwrap() error { return context.DeadlineExceeded }

// Interrupted returns why a call cannot go on, or nil if it can. life ends when the cache closes.
func Interrupted(ctx, life context.Context) error {
	if life.Err() != nil {
		return ErrClosed
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil
}
