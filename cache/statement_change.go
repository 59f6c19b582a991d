package cache

import (
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/cql"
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
	key := &ast.Column{At: at, Name: ast.Name{At: at, Text: t.Schema.Column(0).Name}}
	query, err := s.planRows(t.Table, rc.where, append([]ast.Expr{key}, rc.exprs...), params)
	if err != nil {
		return Result{}, err
	}
	tables, err := c.resolveStored(query.Tables())
	if err == nil && !slices.Contains(tables, t) {
		err = t.gone()
	}
	if err != nil {
		return Result{}, s.placed(at.Pos, err)
	}
	// Subqueries see other tables as they were just before, since those cannot be locked after t.
	view := c.freeze(without(tables, t))
	view.status = c.statusFor(query.Tables())
	written, err := c.changeTable(ctx, t, func(held *keyed.Table) (change, error) {
		ctx, limit := c.limitTime(ctx)
		defer limit.release()
		var values []tuple.Value
		err := query.Run(ctx, rc.candidates(c, view, params), params, func(matches *tuple.Batch) error {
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

// candidates adds to a snapshot the rows that may match: just one if the condition
// names its key, or else all. It needs the table's lock.
func (rc *rowChange) candidates(c *Cache, view *queryView, params []tuple.Value) cql.Snapshot {
	t := rc.table
	if key, ok := requiredKey(t.Schema.Column(0), rc.where, params); ok && rc.readsOnlyColumns() {
		return oneRow{view, t.Schema, t.rows.Find(keyed.Key(key))}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	view.tables = append(view.tables, frozenTable{table: t, held: c.holdRows(t, c.readClock(0).Now), watermark: never})
	return view
}

// oneRow is a snapshot of a table that is cut down to one row, without its time, or to none if values is nil.
type oneRow struct {
	*queryView
	schema *tuple.Schema
	values []tuple.Value
}

func (r oneRow) Scan(_ string, _ cql.Span, _ []bool, visit func(*tuple.Batch) error) error {
	if r.values == nil {
		return nil
	}
	rows := tuple.NewBatch(r.schema)
	if err := rows.Append(0, r.values...); err != nil {
		return err
	}
	return visit(rows)
}

// readsOnlyColumns reports whether the statement needs nothing but the declared columns of the row at hand.
func (rc *rowChange) readsOnlyColumns() bool {
	only := true
	for _, e := range append([]ast.Expr{rc.where}, rc.exprs...) {
		ast.Inspect(e, func(e ast.Expr) bool {
			switch e := e.(type) {
			case *ast.Subquery, *ast.Exists:
				only = false
			case *ast.In:
				only = only && e.Select == nil
			case *ast.Column:
				_, declared := rc.table.Schema.Index(e.Name.Text)
				only = only && declared
			}
			return only
		})
	}
	return only
}

// requiredKey finds "key = constant" among the conditions that AND joins.
func requiredKey(key tuple.Column, where ast.Expr, params []tuple.Value) (tuple.Value, bool) {
	test, ok := where.(*ast.Binary)
	switch {
	case ok && test.Op == ast.And:
		if value, ok := requiredKey(key, test.X, params); ok {
			return value, true
		}
		return requiredKey(key, test.Y, params)
	case !ok || test.Op != ast.Eq:
		return tuple.Value{}, false
	}
	column, isColumn := test.X.(*ast.Column)
	value, isConstant := constant(test.Y, params)
	// Reals are left out, as two of them can be equal and yet have different keys.
	return value, isColumn && isConstant && column.Name.Is(key.Name) && value.Type() == key.Type && key.Type != tuple.Real
}
