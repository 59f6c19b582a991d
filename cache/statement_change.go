package cache

import (
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// A rowChange is an update or a delete: what to do with each row of a table that meets a condition.
type rowChange struct {
	table *table
	where ast.Expr // may be nil
	exprs []ast.Expr

	// match is given each such row, oldest first, and the values of exprs for it.
	match func(row, results []tuple.Value) error
	// finish returns the change, once all have been given.
	finish func(held *keyed.Table) (change, error)
}

func (s *Statement) delete(ctx context.Context, statement *ast.Delete, params []tuple.Value) (Result, error) {
	t, err := s.changeable(statement.Table)
	if err != nil {
		return Result{}, err
	}
	var keys []string
	result, err := s.changeRows(ctx, params, rowChange{
		table: t, where: statement.Where,
		match: func(row, _ []tuple.Value) error {
			keys = append(keys, keyed.Key(row[0]))
			return nil
		},
		finish: func(*keyed.Table) (change, error) { return change{remove: keys}, nil },
	})
	result.Time = 0
	return result, err
}

func (s *Statement) update(ctx context.Context, statement *ast.Update, params []tuple.Value) (Result, error) {
	t, err := s.changeable(statement.Table)
	if err != nil {
		return Result{}, err
	}
	names, exprs := make([]ast.Name, len(statement.Set)), make([]ast.Expr, len(statement.Set))
	for i, set := range statement.Set {
		names[i], exprs[i] = set.Column, set.Value
	}
	indexes, err := s.findColumns(t, names)
	if err != nil {
		return Result{}, err
	}
	updated, setsKey := change{put: tuple.NewBatch(t.Schema)}, slices.Index(indexes, 0)
	var values []tuple.Value
	return s.changeRows(ctx, params, rowChange{
		table: t, where: statement.Where, exprs: exprs,
		match: func(row, results []tuple.Value) (err error) {
			values = append(values[:0], row...)
			for i, index := range indexes {
				column := t.Schema.Column(index)
				if values[index], err = convertCell(results[i], &column, s.cache.options.Location); err != nil {
					return s.placed(names[i].Pos, err)
				}
			}
			if setsKey >= 0 {
				updated.remove = append(updated.remove, keyed.Key(row[0]))
			}
			if err := updated.put.Append(0, values...); err != nil {
				return err
			}
			return s.checkGathered(updated.put)
		},
		finish: func(held *keyed.Table) (change, error) {
			if setsKey < 0 {
				return updated, nil
			}
			return updated, s.placed(names[setsKey].Pos, updated.checkMovedKeys(t, held))
		},
	})
}

func (s *Statement) changeable(name ast.Name) (*table, error) {
	t, err := s.cache.lookup(name.Text)
	if err != nil {
		return nil, s.placed(name.Pos, err)
	}
	if !t.Persistent {
		return nil, s.errorf(name.Pos, "%s is a stream, and only the rows of a persistent table can be updated or deleted", t.Name)
	}
	return t, nil
}

// checkMovedKeys refuses to put a row on a key that another has, or will have.
func (ch change) checkMovedKeys(t *table, held *keyed.Table) error {
	free := make(map[string]bool, len(ch.remove))
	for _, key := range ch.remove {
		free[key] = true
	}
	for row := range ch.put.Len() {
		key := keyed.Key(ch.put.Value(row, 0))
		if isFree, known := free[key]; !isFree && (known || held.Find(key) != nil) {
			return t.duplicate(ch.put.Value(row, 0))
		}
		free[key] = false
	}
	return nil
}

// changeRows lets nothing write to the table between finding its rows and changing them.
func (s *Statement) changeRows(ctx context.Context, params []tuple.Value, rc rowChange) (result Result, err error) {
	c, t, at := s.cache, rc.table, ast.At{Pos: s.parsed.Pos}
	keyColumn := &ast.Column{At: at, Name: ast.Name{At: at, Text: t.Schema.Column(0).Name}}
	plan, err := s.planRows(t.Table, rc.where, append([]ast.Expr{keyColumn}, rc.exprs...), params)
	if err != nil {
		return Result{}, err
	}
	tables, err := c.resolveStored(plan.Tables())
	if err == nil && !slices.Contains(tables, t) {
		err = t.gone()
	}
	if err != nil {
		return Result{}, s.placed(at.Pos, err)
	}
	// Subqueries see other tables as they were just before, since those cannot be locked after t.
	view := c.freeze(without(tables, t))
	view.status = c.statusFor(plan.Tables())
	written, err := c.changeTable(ctx, t, func(held *keyed.Table) (change, error) {
		ctx, limit := c.limitTime(ctx)
		defer limit.release()
		if key, ok := requiredKey(t.Table, rc.where, params); ok && plan.namings == 0 {
			view.tables = append(view.tables, c.freezeOne(t, key).tables...)
		} else {
			view.tables = append(view.tables, c.freezeLocked([]*table{t}).tables...)
		}
		var values []tuple.Value
		err := plan.Run(ctx, view, params, func(matches *tuple.Batch) error {
			for row := range matches.Len() {
				values = matches.Values(row, values[:0])
				if err := rc.match(held.Find(keyed.Key(values[0])), values[1:]); err != nil {
					return err
				}
			}
			result.Changed += int64(matches.Len())
			return nil
		})
		if err != nil {
			return change{}, err
		}
		return rc.finish(held)
	})
	if err != nil {
		return Result{}, s.placed(s.parsed.Pos, err)
	}
	if result.Warnings = view.warnings; result.Changed > 0 {
		result.Time = written
	}
	return result, nil
}
