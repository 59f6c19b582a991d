package model

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// selectRows runs a select, and turns each of its rows into a T.
func selectRows[T any](ctx context.Context, m *Model, convert func(row) T, cql string, params ...tuple.Value) ([]T, error) {
	result, err := m.exec(ctx, cql, params...)
	if err != nil {
		return nil, err
	}
	all := make([]T, result.Rows.Len())
	for i := range all {
		all[i] = convert(row{result.Rows, i})
	}
	return all, nil
}

// A row is one row of a result, read by column name. NULL reads as the zero value.
type row struct {
	rows  *tuple.Batch
	index int
}

func (r row) value(name string) tuple.Value {
	column, _ := r.rows.Schema().Index(name) // the names are constants beside their select
	return r.rows.Value(r.index, column)
}

func (r row) text(name string) string {
	if value := r.value(name); !value.IsNull() {
		return value.Text()
	}
	return ""
}

func (r row) integer(name string) int64 {
	if value := r.value(name); !value.IsNull() {
		return value.Int()
	}
	return 0
}

// time also reads the tables' time 0, which means none, as the zero value.
func (r row) time(name string) time.Time {
	if value := r.value(name); !value.IsNull() && value.Tstamp() != 0 {
		return value.Tstamp().UTC()
	}
	return time.Time{}
}

// An update is the columns to set in one row.
type update struct {
	columns []string
	values  []tuple.Value
}

func (u *update) set(column string, value tuple.Value) {
	u.columns, u.values = append(u.columns, column), append(u.values, value)
}

// setText and setInteger leave the column alone if the value is nil.
func (u *update) setText(column string, value *string) {
	if value != nil {
		u.set(column, tuple.StringValue(*value))
	}
}

func (u *update) setInteger(column string, value *int64) {
	if value != nil {
		u.set(column, tuple.IntValue(*value))
	}
}

// A rowKey names one row of a persistent table.
type rowKey struct{ table, column, key string }

func (u update) clone() update {
	return update{slices.Clone(u.columns), slices.Clone(u.values)}
}

func (u update) statement(at rowKey) statement {
	return statement{
		fmt.Sprintf("update %s set %s = ? where %s = ?", at.table, strings.Join(u.columns, " = ?, "), at.column),
		append(slices.Clip(u.values), tuple.StringValue(at.key)),
	}
}
