package statement

import (
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// A rowChange is an update or a delete: what to do with each row of a table that meets a condition.
type rowChange struct {
	table Table
	where ast.Expr // may be nil
	exprs []ast.Expr

	// add adds to the change for one such row. It gets them oldest first, each with the values of exprs.
	add func(change *keyed.Change, key string, row, results []tuple.Value) error
	// check, unless it is nil, can refuse the whole change.
	check func(change keyed.Change, held *keyed.Table) error
}

func (s *Statement) delete(ctx context.Context, statement *ast.Delete, params []tuple.Value) (Result, error) {
	table, err := s.openPersistent(statement.Table)
	if err != nil {
		return Result{}, err
	}
	result, err := s.changeRows(ctx, params, rowChange{
		table: table, where: statement.Where,
		add: func(change *keyed.Change, key string, _, _ []tuple.Value) error {
			change.Remove = append(change.Remove, key)
			return nil
		},
	})
	result.Time = 0 // It has written no row.
	return result, err
}

func (s *Statement) update(ctx context.Context, statement *ast.Update, params []tuple.Value) (Result, error) {
	table, err := s.openPersistent(statement.Table)
	if err != nil {
		return Result{}, err
	}
	names, exprs := make([]ast.Name, len(statement.Set)), make([]ast.Expr, len(statement.Set))
	for i, set := range statement.Set {
		names[i], exprs[i] = set.Column, set.Value
	}
	definition := table.Definition()
	indexes, err := s.findColumns(definition, names)
	if err != nil {
		return Result{}, err
	}
	setsKey := slices.IndexFunc(indexes, func(column int) bool { return column < definition.KeyLen() })

	rc := rowChange{table: table, where: statement.Where, exprs: exprs}
	var values []tuple.Value
	rc.add = func(change *keyed.Change, key string, row, results []tuple.Value) (err error) {
		values = append(values[:0], row...)
		if err := s.assign(values, definition, indexes, names, results); err != nil {
			return err
		}
		if setsKey >= 0 {
			change.Remove = append(change.Remove, key)
		}
		if err := change.Put.Append(0, values...); err != nil {
			return err
		}
		return s.checkGathered(change.Put)
	}
	if setsKey >= 0 {
		rc.check = func(change keyed.Change, held *keyed.Table) error {
			if key, found := held.Collision(change); found {
				return s.errorAt(names[setsKey].Pos, errs.DuplicateKey(definition, key))
			}
			return nil
		}
	}
	return s.changeRows(ctx, params, rc)
}

func (s *Statement) openPersistent(name ast.Name) (Table, error) {
	table, err := s.engine.env.Tables.Open(name.Text)
	if err != nil {
		return nil, s.errorAt(name.Pos, err)
	}
	if definition := table.Definition(); !definition.Persistent {
		return nil, s.errorf(name.Pos, "%s is a stream, and only the rows of a persistent table can be updated or deleted", definition.Name)
	}
	return table, nil
}

// changeRows finds the rows and changes them. Nothing writes to the table in between.
func (s *Statement) changeRows(ctx context.Context, params []tuple.Value, rc rowChange) (result Result, err error) {
	definition, at := rc.table.Definition(), ast.At{Pos: s.parsed.Pos}
	var key []ast.Expr
	for i := range definition.KeyLen() {
		key = append(key, &ast.Column{At: at, Name: ast.Name{At: at, Text: definition.Schema.Column(i).Name}})
	}
	query, err := s.planRows(definition, rc.where, append(key, rc.exprs...), params)
	if err != nil {
		return Result{}, err
	}
	matches := tuple.NewBatch(query.Schema()) // the key of each row, and then its values of rc.exprs
	written, err := rc.table.Change(ctx, Change{
		Reads: query.Reads(params),
		Read: func(v *view.View) (err error) {
			matches.Reset()
			result, err = s.runOnView(ctx, query, v, params, func(chunk *tuple.Batch) error {
				if err := matches.AppendRows(chunk, 0, chunk.Len()); err != nil || len(rc.exprs) == 0 {
					return err // The keys alone take less than the table does, so a delete needs no limit.
				}
				return s.checkGathered(matches)
			})
			return err
		},
		Decide: func(held *keyed.Table) (keyed.Change, error) { return rc.decide(held, matches) },
	})
	if err != nil {
		return Result{}, s.errorAt(at.Pos, err)
	}
	result.Changed, result.Time = int64(matches.Len()), 0
	if result.Changed > 0 {
		result.Time = written
	}
	return result, nil
}

func (rc *rowChange) decide(held *keyed.Table, matches *tuple.Batch) (keyed.Change, error) {
	change := keyed.Change{Put: tuple.NewBatch(held.Schema())}
	var values []tuple.Value
	for row := range matches.Len() {
		values = matches.Values(row, values[:0])
		key := held.Key(values)
		if err := rc.add(&change, key, held.Find(key), values[len(values)-len(rc.exprs):]); err != nil {
			return change, err
		}
	}
	if rc.check != nil {
		return change, rc.check(change, held)
	}
	return change, nil
}
