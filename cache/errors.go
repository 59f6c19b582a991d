package cache

import (
	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// Test for these with [errors.Is]. The wording of errors may change.
var (
	// ErrClosed matches the error of using a cache, a feed or a subscription that is closed.
	ErrClosed = errs.ErrClosed

	// ErrNotFound matches the error for a table or an automaton that does not exist, or no longer
	// does. GAPL that names such a table fails to compile, as with any other mistake in it.
	ErrNotFound = errs.ErrNotFound

	// ErrDuplicateKey matches the error of inserting a key that a persistent table has.
	ErrDuplicateKey = errs.ErrDuplicateKey

	// ErrStorage matches the error of a write that the disk did not take.
	ErrStorage = errs.ErrStorage

	// ErrMemory matches the error of a write, an automaton or a query that [Options.Memory]
	// has no room for now. The same may work when others hold less.
	ErrMemory = accountant.ErrShort
)

// A SourceError is an error at a place in CQL or GAPL. It has the fields File, Line,
// Column, Message and Excerpt. Find it in an error with [errors.As].
type SourceError = diag.Error
