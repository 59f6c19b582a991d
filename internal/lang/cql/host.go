package cql

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/tuple"
)

// A Read is what one run of a query needs from a table.
type Read struct {
	Table tuple.Table
	Keys  []tuple.Value // Unless it is nil, the query needs only the rows with these keys. One of several columns is its [builtin.Key].
}

// Reads returns what a run with these parameters needs from each of [Query.Tables].
func (q *Query) Reads(params []tuple.Value) []Read {
	reads := make([]Read, len(q.tables))
	for i, table := range q.tables {
		reads[i].Table = table
		for _, key := range q.keys[i] {
			value := key.Value
			if key.Op == expr.Param {
				value = params[key.Slot-expr.NowSlot-1]
			}
			reads[i].Keys = append(reads[i].Keys, value)
		}
		if table.KeyLen() > 1 {
			reads[i].Keys = joinKeys(reads[i].Keys, table.KeyLen())
		}
	}
	return reads
}

func joinKeys(parts []tuple.Value, keyLen int) (keys []tuple.Value) {
	for key := range slices.Chunk(parts, keyLen) {
		keys = append(keys, tuple.StringValue(builtin.Key(key...)))
	}
	return keys
}

// StreamColumns returns the indexes of the columns that a named stream keeps from the result of its
// select. Its rows have a time of their own, so it leaves out the one that a star brings.
func StreamColumns(sel *ast.Select, result *tuple.Schema) (kept []int) {
	starred := hasStar(sel)
	for i, column := range result.Columns() {
		if !starred || column.Name != "timestamp" {
			kept = append(kept, i)
		}
	}
	return kept
}

func hasStar(body ast.Body) bool {
	switch body := body.(type) {
	case *ast.Select:
		return hasStar(body.Body)
	case *ast.Compound:
		return hasStar(body.Left)
	case *ast.Core:
		return slices.ContainsFunc(body.Items, func(item ast.Item) bool { return item.Expr == nil })
	default:
		return false
	}
}
