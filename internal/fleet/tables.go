package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

func columnList(table tuple.Table) string {
	var names []string
	for _, column := range table.Schema.Columns() {
		names = append(names, output.QuoteName(column.Name))
	}
	return strings.Join(names, ", ")
}

func selectFrom(table tuple.Table, wrapper string) string {
	list := columnList(table)
	if wrapper != "" {
		list = wrapper + "(" + list + ")"
	}
	return "select " + list + " from " + output.QuoteName(table.Name)
}

func rowsOf(ctx context.Context, c *cache.Cache, name string) (tuple.Table, *tuple.Batch, error) {
	table, ok := c.Table(name)
	if !ok || !table.Persistent {
		return table, nil, fmt.Errorf("there is no persistent table %s", name)
	}
	result, err := c.Exec(ctx, selectFrom(table, ""))
	return table, result.Rows, err
}

// mirror makes the rows of a table whose keys are in scope equal to wanted, which has the table's columns and
// may be nil. It writes only the rows that differ, so that automata see no needless events.
func mirror(ctx context.Context, c *cache.Cache, name string, wanted *tuple.Batch, inScope func(tuple.Value) bool) (changed int64, err error) {
	table, held, err := rowsOf(ctx, c, name)
	if err != nil {
		return 0, err
	}
	surplus, writes := map[tuple.Value]int{}, tuple.NewBatch(table.Schema)
	for row := range held.Len() {
		surplus[keyOf(table, held, row)] = row
	}
	for row := 0; wanted != nil && row < wanted.Len(); row++ {
		old, ok := surplus[keyOf(table, wanted, row)]
		delete(surplus, keyOf(table, wanted, row))
		if !ok || !slices.Equal(held.Values(old, nil), wanted.Values(row, nil)) {
			if err := writes.AppendRows(wanted, row, row+1); err != nil {
				return 0, err
			}
		}
	}
	var toDelete [][]tuple.Value
	for key, row := range surplus {
		if inScope(key) {
			toDelete = append(toDelete, held.Values(row, nil)[:table.KeyLen()])
		}
	}
	if err := deleteRows(ctx, c, table, toDelete); err != nil {
		return 0, err
	}
	_, err = c.Upsert(ctx, name, writes)
	return int64(len(toDelete) + writes.Len()), err
}

// keyOf returns a row's key as one value.
func keyOf(table tuple.Table, rows *tuple.Batch, row int) tuple.Value {
	if table.KeyLen() == 1 {
		return rows.Value(row, 0)
	}
	return tuple.StringValue(builtin.Key(rows.Values(row, nil)[:table.KeyLen()]...))
}

func deleteRows(ctx context.Context, c *cache.Cache, table tuple.Table, keys [][]tuple.Value) error {
	const maxValues = 256 // in one statement, unless one key has more
	var tests []string
	for column := range table.KeyLen() {
		tests = append(tests, output.QuoteName(table.Schema.Column(column).Name)+" = ?")
	}
	oneKey := strings.Join(tests, " and ")
	for some := range slices.Chunk(keys, max(maxValues/len(tests), 1)) {
		text := "delete from " + output.QuoteName(table.Name) + " where " + oneKey + strings.Repeat(" or "+oneKey, len(some)-1)
		if _, err := c.Exec(ctx, text, slices.Concat(some...)...); err != nil {
			return err
		}
	}
	return nil
}

// An inlet is a cache as the links that read write to it.
type inlet struct {
	*cache.Intake
	cache *cache.Cache
}

// insert writes a site's rows to a table, and returns only errors that are worth retrying. Rows that
// can never fit the table are counted as lost, so that one site cannot stop the rest. It is called within a step.
func (l *link) insert(ctx context.Context, in inlet, name string, rows *tuple.Batch, site string) error {
	table, ok := in.cache.Table(name)
	if !ok {
		l.lose(int64(rows.Len()), fmt.Errorf("there is no table %.255q", name))
		return nil
	}
	converted := tuple.NewBatch(table.Schema)
	misfit := convertWhatFits(converted, rows, site, table, 0)
	if err := in.Upsert(ctx, name, converted); err != nil {
		return err
	}
	l.moved.Add(int64(converted.Len()))
	if misfit != nil {
		l.lose(int64(rows.Len()-converted.Len()), misfit)
	}
	return nil
}
