package statement

import (
	"context"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// checkConflict refuses an ON CONFLICT that does not suit its table.
func (s *Statement) checkConflict(table tuple.Table, conflict *ast.Conflict) error {
	if conflict == nil {
		return nil
	}
	if !table.Persistent {
		return s.errorf(conflict.Pos, "%s is a stream, which has no key for rows to conflict on", table.Name)
	}
	named, err := s.findColumns(table, conflict.Key)
	if err == nil && len(named) > 0 && (len(named) != table.KeyLen() || slices.Max(named) >= len(named)) {
		return s.errorf(conflict.Key[0].Pos, "rows of %s conflict only on its key, (%s)", table.Name, strings.Join(columnNames(table.Schema)[:table.KeyLen()], ", "))
	}
	return err
}

// resolveConflicts returns the rows to put in a table, for those of an insert with ON CONFLICT. A row also
// conflicts with an earlier one of the insert, and then meets it as that has been put.
func (s *Statement) resolveConflicts(
	ctx context.Context, table tuple.Table, conflict *ast.Conflict, held *keyed.Table, rows *tuple.Batch, params []tuple.Value, now tuple.Time,
) (*tuple.Batch, error) {
	resolver, err := cql.NewResolver(ctx, s.parsed.Source, conflict, table, params, now, s.engine.env.Planning)
	if err != nil {
		return nil, err
	}
	defer resolver.Close()
	names := make([]ast.Name, len(conflict.Set))
	for i, set := range conflict.Set {
		names[i] = set.Column
	}
	columns, err := s.findColumns(table, names)
	if err != nil {
		return nil, err
	}
	setsKey := slices.IndexFunc(columns, func(column int) bool { return column < table.KeyLen() })
	put, latest := tuple.NewBatch(rows.Schema()), map[string]int{}
	for i := range rows.Len() {
		row := rows.Values(i, nil)
		key := held.Key(row)
		old := held.Find(key)
		if earlier, ok := latest[key]; ok {
			old = put.Values(earlier, nil)
		}
		if old != nil {
			results, err := resolver.Resolve(old, row)
			if err != nil {
				return nil, err
			} else if len(results) == 0 { // DO NOTHING has none.
				continue
			}
			copy(row, old)
			if err := s.assign(row, table, columns, names, results); err != nil {
				return nil, err
			}
			if setsKey >= 0 && held.Key(row) != key {
				return nil, s.errorf(names[setsKey].Pos, "ON CONFLICT cannot change the key; use UPDATE")
			}
		}
		latest[key] = put.Len()
		if err := put.Append(0, row...); err != nil {
			return nil, err
		}
		if err := s.checkGathered(put); err != nil {
			return nil, err
		}
	}
	return put, nil
}

// assign puts the results of SET in their columns of a row.
func (s *Statement) assign(row []tuple.Value, table tuple.Table, columns []int, names []ast.Name, results []tuple.Value) (err error) {
	for i, index := range columns {
		column := table.Schema.Column(index)
		if row[index], err = convertCell(results[i], &column, s.engine.location()); err != nil {
			return s.errorAt(names[i].Pos, err)
		}
	}
	return nil
}

// refuseDuplicates returns the change that inserts rows, unless one has a key that is taken.
func refuseDuplicates(table tuple.Table, held *keyed.Table, rows *tuple.Batch) (keyed.Change, error) {
	change := keyed.Change{Put: rows}
	if key, found := held.Collision(change); found {
		return change, errs.DuplicateKey(table, key)
	}
	return change, nil
}
