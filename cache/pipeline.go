package cache

import (
	"context"

	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/tuple"
)

// A Call is a statement with its parameters, for [Cache.ExecEach].
type Call struct {
	Text      string     // the statement, unless it is prepared
	Statement *Statement // nil unless it is
	Params    []tuple.Value
}

// ExecEach runs calls in order, and passes the index and the outcome of each to answer, in
// that order. The outcomes are those that [Cache.Exec] would give, and a failure stops nothing.
//
// It is faster than Exec for many small inserts. Consecutive inserts of literals and parameters into one
// table are committed together, and a persistent table is saved once for all of them, before any is answered.
func (c *Cache) ExecEach(ctx context.Context, calls []Call, answer func(i int, result Result, err error)) {
	c.statements.ExecEach(ctx, len(calls),
		func(i int) statement.Call {
			return statement.Call{Text: calls[i].Text, Statement: calls[i].Statement.inner(), Params: calls[i].Params}
		},
		func(i int, result statement.Result, err error) { answer(i, Result(result), err) })
}
