// Package hosting lets this module start a query that has no text, such as half of one
// that a fleet has split. A method of the cache would make plans public API for ever.
package hosting

import (
	"context"

	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/tuple"
)

// A Query is a *cache.Query.
type Query interface {
	Err() error
}

// Start is like cache.Statement.Start, for a plan over the tables of host, which
// must be a *cache.Cache. Package cache sets it once, when it is initialized.
var Start func(ctx context.Context, host tuple.Catalog, plan *cql.Query, emit func(*tuple.Batch) error) (Query, error)
