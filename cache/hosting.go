package cache

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/cql"
	"github.com/hwcache/hwcache/internal/hosting"
	"github.com/hwcache/hwcache/tuple"
)

// init gives the rest of this module what is no public API: see package hosting.
func init() {
	hosting.Start = func(ctx context.Context, host tuple.Catalog, plan *cql.Query, emit func(*tuple.Batch) error) (hosting.Query, error) {
		return host.(*Cache).startQuery(ctx, querySpec{
			source: strings.Join(plan.Explain(), "\n"), schema: plan.Schema(), tables: plan.Tables(), emit: emit,
			start: plan.Start,
		})
	}
}
