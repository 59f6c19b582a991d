package statement

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// maxPooledBytes is the largest batch that an insert keeps for the next.
const maxPooledBytes = 64 << 10

// An insertTarget says where the values of an insert go. It holds for one version of the catalog.
type insertTarget struct {
	version  uint64
	head     string // the text before the values, if it is for inserts of literals
	table    Table
	location *time.Location

	groupable bool // as the table says

	columns []targetColumn // one for each value of a full row, then those that take their defaults
	batches sync.Pool

	minValues, maxValues int // in one row
}

type targetColumn struct {
	index int
	tuple.Column
}

// currentTarget returns the statement's last target if that still holds, and otherwise the one that find returns.
func (s *Statement) currentTarget(find func(version uint64) (*insertTarget, error)) (*insertTarget, error) {
	version := s.engine.env.Tables.Version()
	if target := s.target.Load(); target != nil && target.version == version {
		return target, nil
	}
	target, err := find(version)
	if err == nil {
		s.target.Store(target)
	}
	return target, err
}

func (s *Statement) targetOfTree(insert *ast.Insert) (*insertTarget, error) {
	return s.currentTarget(func(version uint64) (*insertTarget, error) { return s.newInsertTarget(version, insert) })
}

func (s *Statement) newInsertTarget(version uint64, insert *ast.Insert) (*insertTarget, error) {
	table, err := s.engine.env.Tables.Open(insert.Table.Text)
	if err != nil {
		return nil, s.errorAt(insert.Table.Pos, err)
	}
	t := table.Definition()
	target := &insertTarget{version: version, table: table, location: s.engine.location(), groupable: table.Groupable()}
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
		if column.Required() && len(named) == 0 {
			target.minValues = i + 1
		} else if column.Required() {
			return nil, s.errorf(insert.Columns[0].Pos, "the column %s has no default, so it needs a value", column.Name)
		}
		target.columns = append(target.columns, targetColumn{i, column})
	}
	target.maxValues = t.Schema.Len()
	if len(named) > 0 {
		target.minValues, target.maxValues = len(named), len(named)
	}
	return target, nil
}

// findColumns returns the indexes of the columns that a statement writes.
func (s *Statement) findColumns(t tuple.Table, names []ast.Name) ([]int, error) {
	var indexes []int
	for _, name := range names {
		i, ok := t.Schema.Index(name.Text)
		switch {
		case !ok && tuple.NamesRowTime(name.Text):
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

func (t *insertTarget) emptyBatch() *tuple.Batch {
	rows := t.batches.Get().(*tuple.Batch)
	rows.Reset()
	return rows
}

func (t *insertTarget) recycle(rows *tuple.Batch) {
	if rows.Size() <= maxPooledBytes {
		t.batches.Put(rows)
	}
}

// appendRow adds one row of values to rows. If it fails, it also returns the
// index of the value at fault, or -1 if the row has too many or too few.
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
	if t.minValues <= width && width <= t.maxValues {
		return nil
	}
	names := make([]string, t.maxValues)
	for i := range names {
		names[i] = t.columns[i].Name
	}
	wanted := diag.Count(t.maxValues, "value")
	if t.minValues < t.maxValues {
		wanted = fmt.Sprint(t.minValues, " to ", wanted)
	}
	return fmt.Errorf("expected %s for %s (%s), found %d", wanted, t.table.Definition().Name, strings.Join(names, ", "), width)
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
