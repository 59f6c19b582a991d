package cache

import (
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/diag"
)

// Test for these with [errors.Is]. The wording of errors may change.
var (
	// ErrClosed matches the error of using a cache, a feed or a subscription that is closed.
	ErrClosed = errors.New("the cache is closed")

	// ErrNotFound matches the error for a table or an automaton that there is not, or is no
	// longer. GAPL that names such a table fails to compile, like any other mistake in it.
	ErrNotFound = errors.New("not found")

	// ErrDuplicateKey matches the error of inserting a key that a persistent table has.
	ErrDuplicateKey = errors.New("duplicate key")

	// ErrStorage matches the error of a write that the disk did not take.
	ErrStorage = errors.New("cannot write")
)

// A SourceError is an error at a place in CQL or GAPL. It has the fields File, Line,
// Column, Message and Excerpt. Find it in an error with [errors.As].
type SourceError = diag.Error

// A rewordedError matches one of the errors above, in words of its own.
type rewordedError struct {
	kind error
	text string
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.kind }

func notFound(kind, name string, candidates []string) error {
	return rewordedError{ErrNotFound, fmt.Sprintf("there is no %s %.255q%s", kind, name, diag.Suggest(name, candidates))}
}

// A placedError is both a *[SourceError] and its cause, such as [ErrDuplicateKey].
type placedError struct {
	place *diag.Error
	cause error
}

func (e placedError) Error() string { return e.place.Error() }

func (e placedError) Unwrap() []error { return []error{e.place, e.cause} }
