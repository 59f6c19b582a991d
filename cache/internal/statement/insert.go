package statement

import (
	"context"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// write inserts the rows that fill appends to an empty batch.
func (s *Statement) write(ctx context.Context, target *insertTarget, replace bool, fill func(*tuple.Batch) error) (Result, error) {
	rows := target.emptyBatch()
	defer target.recycle(rows)
	if err := fill(rows); err != nil {
		return Result{}, err
	}
	result, err := target.table.Insert(ctx, rows, replace)
	if err != nil {
		return Result{}, s.errorAt(s.syntax().Pos, err)
	}
	return result, nil
}

func (s *Statement) insert(ctx context.Context, insert *ast.Insert, params []tuple.Value) (Result, error) {
	target, err := s.targetOfTree(insert)
	if err != nil {
		return Result{}, err
	}
	if err := s.checkConflict(target.table.Definition(), insert.Conflict); err != nil {
		return Result{}, err
	}
	if insert.Select != nil {
		return s.insertSelect(ctx, target, insert, params)
	}
	exprs, err := s.computedValues(insert, params)
	if err != nil {
		return Result{}, err
	}
	if len(exprs) == 0 && insert.Conflict == nil {
		return s.write(ctx, target, insert.Replace, func(rows *tuple.Batch) error { return s.appendValues(rows, target, insert, params, nil) })
	}
	if len(exprs) == 0 { // The query must have a column.
		exprs = []ast.Expr{&ast.Literal{At: insert.At}}
	}
	query, err := s.planRows(tuple.Table{}, nil, exprs, params)
	if err != nil {
		return Result{}, s.errorAt(insert.Pos, err)
	}
	return s.writeResult(ctx, target, insert, query, params, func(rows, computed *tuple.Batch) error {
		if computed.Len() == 0 {
			return nil
		}
		return s.appendValues(rows, target, insert, params, computed.Values(0, nil))
	})
}

// appendValues adds the rows of an insert's VALUES. computed has, in order, those that are not constants.
func (s *Statement) appendValues(rows *tuple.Batch, target *insertTarget, insert *ast.Insert, params, computed []tuple.Value) error {
	var room [16]tuple.Value
	for _, row := range insert.Rows {
		values := room[:0]
		for _, e := range row.Values {
			value, ok := constant(e, params)
			if !ok {
				value, computed = computed[0], computed[1:]
			}
			values = append(values, value)
		}
		if culprit, err := target.appendRow(rows, values); culprit < 0 {
			return s.errorAt(row.Pos, err)
		} else if err != nil {
			return s.errorAt(row.Values[culprit].Position(), err)
		}
	}
	return nil
}

// constant returns the value of an expression that is a literal or a parameter.
func constant(e ast.Expr, params []tuple.Value) (tuple.Value, bool) {
	switch e := e.(type) {
	case *ast.Literal:
		return e.Value, true
	case *ast.Param:
		return params[e.Index], true
	default:
		return tuple.Value{}, false
	}
}

// computedValues lists, in order, those values of an insert that are not constants.
func (s *Statement) computedValues(insert *ast.Insert, params []tuple.Value) (exprs []ast.Expr, _ error) {
	for _, row := range insert.Rows {
		for _, e := range row.Values {
			if column, ok := e.(*ast.Column); ok && column.Table.Text == "" && !column.Name.Is("current_timestamp") && !column.Name.Is("current_date") {
				return nil, s.errorf(column.Pos, "%s is not a value; to insert it as text, write it in quotes", column.Name.Text)
			}
			if _, ok := constant(e, params); !ok {
				exprs = append(exprs, e)
			}
		}
	}
	return exprs, nil
}

func (s *Statement) insertSelect(ctx context.Context, target *insertTarget, insert *ast.Insert, params []tuple.Value) (Result, error) {
	pos := insert.Select.Pos
	if s.parsed.Continuous {
		return Result{}, s.errorf(pos, "an insert takes a snapshot; to keep the rows of a continuous select, use CREATE STREAM ... AS")
	}
	query, err := s.planSnapshot(insert.Select, params)
	if err != nil {
		return Result{}, s.errorAt(pos, err)
	}
	var values []tuple.Value
	return s.writeResult(ctx, target, insert, query, params, func(rows, chunk *tuple.Batch) error {
		first, schema := 0, chunk.Schema()
		if target.leavesOutTime(insert.Select, schema) {
			first = 1
		}
		err := target.checkWidth(schema.Len() - first)
		for row := 0; row < chunk.Len() && err == nil; row++ {
			values = chunk.Values(row, values[:0])
			_, err = target.appendRow(rows, values[first:])
		}
		if err == nil {
			err = s.checkGathered(rows)
		}
		return s.errorAt(pos, err)
	})
}

// leavesOutTime reports whether a select's result starts with a row's time, as that of "select *" does, which no column is meant for.
func (t *insertTarget) leavesOutTime(sel *ast.Select, result *tuple.Schema) bool {
	rest := result.Len() - 1
	if result.Column(0).Name != "timestamp" || rest < max(t.minValues, 1) {
		return false
	}
	// With optional columns, the result fits both with its time and without.
	isFromStar := !slices.Contains(cql.StreamColumns(sel, result), 0)
	next := result.Column(1)
	nextIsFor := func(i int) bool { return i < len(t.columns) && strings.EqualFold(t.columns[i].Name, next.Name) }
	isNeeded := t.columns[0].Type == tuple.Tstamp && !nextIsFor(0) && (next.Type != tuple.Tstamp || nextIsFor(1))
	return rest == t.maxValues || isFromStar && !isNeeded
}

// writeResult inserts the rows that add makes of a query's result. If the query
// reads the persistent table that they go to, nothing writes to that in between.
func (s *Statement) writeResult(
	ctx context.Context, target *insertTarget, insert *ast.Insert, query *cql.Query, params []tuple.Value, add func(rows, chunk *tuple.Batch) error,
) (result Result, err error) {
	var read Result
	definition, reads := target.table.Definition(), query.Reads(params)
	readsTarget := insert.Conflict != nil || slices.ContainsFunc(reads, func(r cql.Read) bool { return r.Table.Name == definition.Name })
	if !definition.Persistent || !readsTarget {
		result, err = s.write(ctx, target, insert.Replace, func(rows *tuple.Batch) (err error) {
			read, err = s.runQuery(ctx, query, params, func(chunk *tuple.Batch) error { return add(rows, chunk) })
			return err
		})
		result.Warnings = append(result.Warnings, read.Warnings...)
		return result, err
	}

	rows := tuple.NewBatch(definition.Schema)
	put := rows
	at, err := target.table.Change(ctx, Change{
		Reads: reads, IsInsert: true,
		Read: func(v *view.View) (err error) {
			rows.Reset()
			read, err = s.runOnView(ctx, query, v, params, func(chunk *tuple.Batch) error { return add(rows, chunk) })
			return err
		},
		Decide: func(held *keyed.Table) (_ keyed.Change, err error) {
			switch {
			case insert.Conflict != nil:
				put, err = s.resolveConflicts(ctx, definition, insert.Conflict, held, rows, params, read.Time)
			case !insert.Replace:
				return refuseDuplicates(definition, held, rows)
			}
			return keyed.Change{Put: put}, err
		},
	})
	if err != nil {
		return Result{}, s.errorAt(insert.Pos, err)
	}
	if put.Len() == 0 {
		at = read.Time
	}
	return Result{Changed: int64(put.Len()), Time: at, Warnings: read.Warnings}, nil
}
