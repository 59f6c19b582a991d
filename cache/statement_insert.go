package cache

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// maxPooledBytes is the largest batch that an insert keeps for the next.
const maxPooledBytes = 64 << 10

// An insertTarget says where the values of an insert go. It holds for one version of the catalog.
type insertTarget struct {
	version  uint64
	head     string // of the inserts of literals that it is for, if it is
	table    *table
	location *time.Location

	columns []targetColumn // one for each value of a full row, then those that take their defaults
	least   int            // values in a row
	most    int
	batches sync.Pool
}

type targetColumn struct {
	index int
	tuple.Column
}

func (s *Statement) newInsertTarget(version uint64, insert *ast.Insert) (*insertTarget, error) {
	t, err := s.cache.lookup(insert.Table.Text)
	if err != nil {
		return nil, s.placed(insert.Table.Pos, err)
	}
	target := &insertTarget{version: version, table: t, location: s.cache.options.Location}
	target.batches.New = func() any { return tuple.NewBatch(t.Schema) }
	named, err := s.findColumns(t, insert.Columns)
	if err != nil {
		return nil, err
	}
	for _, i := range named {
		target.columns = append(target.columns, targetColumn{i, t.Schema.Column(i)})
	}
	for i, column := range t.Schema.Columns() {
		if slices.Contains(named, i) {
			continue
		}
		if column.Default.IsNull() && len(named) == 0 {
			target.least = i + 1
		} else if column.Default.IsNull() && !column.Nullable {
			return nil, s.errorf(insert.Columns[0].Pos, "the column %s has no default, so it needs a value", column.Name)
		}
		target.columns = append(target.columns, targetColumn{i, column})
	}
	if target.most = t.Schema.Len(); len(named) > 0 {
		target.least, target.most = len(named), len(named)
	}
	return target, nil
}

// findColumns returns the indexes of the columns that a statement writes.
func (s *Statement) findColumns(t *table, names []ast.Name) ([]int, error) {
	var indexes []int
	for _, name := range names {
		i, ok := t.Schema.Index(name.Text)
		switch {
		case !ok && namesRowTime(name.Text):
			return nil, s.errorf(name.Pos, "%s cannot be set: the cache stamps each row with the time of writing", name.Text)
		case !ok:
			return nil, s.errorf(name.Pos, "%s has no column %s%s", t.Name, name.Text, diag.Suggest(name.Text, columnNames(t.Schema)))
		case slices.Contains(indexes, i):
			return nil, s.errorf(name.Pos, "the column %s is named twice", t.Schema.Column(i).Name)
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

func columnNames(schema *tuple.Schema) []string {
	names := make([]string, schema.Len())
	for i := range names {
		names[i] = schema.Column(i).Name
	}
	return names
}

// appendRow returns, with an error, the index of the value at fault, or -1 for the whole row.
func (t *insertTarget) appendRow(rows *tuple.Batch, values []tuple.Value) (int, error) {
	if err := t.checkWidth(len(values)); err != nil {
		return -1, err
	}
	row := rows.Extend(1)
	for i := range t.columns {
		column := &t.columns[i]
		value := column.Default
		if i < len(values) {
			value = values[i]
		}
		if value.Type() != column.Type {
			var err error
			if value, err = convertCell(value, &column.Column, t.location); err != nil {
				return i, err
			}
		}
		rows.Set(row, column.index, value)
	}
	return 0, nil
}

func (t *insertTarget) checkWidth(width int) error {
	if t.least <= width && width <= t.most {
		return nil
	}
	names := make([]string, t.most)
	for i := range names {
		names[i] = t.columns[i].Name
	}
	wanted := diag.Count(t.most, "value")
	if t.least < t.most {
		wanted = fmt.Sprint(t.least, " to ", wanted)
	}
	return fmt.Errorf("expected %s for %s (%s), found %d", wanted, t.table.Name, strings.Join(names, ", "), width)
}

func convertCell(value tuple.Value, column *tuple.Column, location *time.Location) (tuple.Value, error) {
	if value.IsNull() && !column.Nullable {
		return value, fmt.Errorf("column %s cannot be NULL", column.Name)
	}
	value, err := function.Convert(value, column.Type, location)
	if err != nil {
		return value, fmt.Errorf("column %s: %w", column.Name, err)
	}
	return value, nil
}

// write inserts the rows that fill appends to an empty batch.
func (s *Statement) write(ctx context.Context, target *insertTarget, replace bool, fill func(*tuple.Batch) error) (Result, error) {
	rows := target.batches.Get().(*tuple.Batch)
	rows.Reset()
	if err := fill(rows); err != nil {
		return Result{}, err
	}
	at, err := s.cache.insert(ctx, target.table, rows, insertion{replace: replace})
	if err != nil {
		return Result{}, s.placed(s.syntax().Pos, err)
	}
	result := Result{Changed: int64(rows.Len()), Time: at}
	if rows.Size() <= maxPooledBytes {
		target.batches.Put(rows)
	}
	return result, nil
}

func (s *Statement) insert(ctx context.Context, insert *ast.Insert, params []tuple.Value) (Result, error) {
	target, version := s.target.Load(), s.cache.catalogVersion.Load()
	if target == nil || target.version != version {
		var err error
		if target, err = s.newInsertTarget(version, insert); err != nil {
			return Result{}, err
		}
		s.target.Store(target)
	}
	if insert.Select != nil {
		return s.insertSelect(ctx, target, insert, params)
	}
	computed, warnings, err := s.computeValues(ctx, insert, params)
	if err != nil {
		return Result{}, s.placed(insert.Pos, err)
	}
	result, err := s.write(ctx, target, insert.Replace, func(rows *tuple.Batch) error {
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
				return s.placed(row.Pos, err)
			} else if err != nil {
				return s.placed(row.Values[culprit].Position(), err)
			}
		}
		return nil
	})
	result.Warnings = warnings
	return result, err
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

// computeValues evaluates, in order, those values of an insert that are no constants.
func (s *Statement) computeValues(ctx context.Context, insert *ast.Insert, params []tuple.Value) (_ []tuple.Value, warnings []string, _ error) {
	var exprs []ast.Expr
	for _, row := range insert.Rows {
		for _, e := range row.Values {
			if column, ok := e.(*ast.Column); ok && column.Table.Text == "" {
				return nil, nil, s.errorf(column.Pos, "%s is not a value; to insert it as text, write it in quotes", column.Name.Text)
			}
			if _, ok := constant(e, params); !ok {
				exprs = append(exprs, e)
			}
		}
	}
	if len(exprs) == 0 {
		return nil, nil, nil
	}
	return s.evaluate(ctx, exprs, params)
}

func (s *Statement) insertSelect(ctx context.Context, target *insertTarget, insert *ast.Insert, params []tuple.Value) (Result, error) {
	pos := insert.Select.Pos
	if s.parsed.Continuous {
		return Result{}, s.errorf(pos, "an insert takes a snapshot; to keep the rows of a continuous select, use CREATE STREAM ... AS")
	}
	var warnings []string
	result, err := s.write(ctx, target, insert.Replace, func(rows *tuple.Batch) error {
		var values []tuple.Value
		read, err := s.query(ctx, insert.Select, params, func(chunk *tuple.Batch) error {
			// The time that "select *" starts with is left out, unless there is a column for it.
			first, schema := 0, chunk.Schema()
			if schema.Len() == target.most+1 && schema.Column(0).Name == "timestamp" {
				first = 1
			}
			err := target.checkWidth(schema.Len() - first)
			for row := 0; row < chunk.Len() && err == nil; row++ {
				values = chunk.Values(row, values[:0])
				_, err = target.appendRow(rows, values[first:])
			}
			if err != nil {
				return err
			}
			return s.checkGathered(rows)
		})
		warnings = read.Warnings
		return s.placed(pos, err)
	})
	result.Warnings = warnings
	return result, err
}
