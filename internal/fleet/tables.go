package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func selectFrom(table tuple.Table, wrapper string) string {
	var names []string
	for _, column := range table.Schema.Columns() {
		names = append(names, quote(column.Name))
	}
	list := strings.Join(names, ", ")
	if wrapper != "" {
		list = wrapper + "(" + list + ")"
	}
	return "select " + list + " from " + quote(table.Name)
}

func rowsOf(ctx context.Context, c *cache.Cache, name string) (tuple.Table, *tuple.Batch, error) {
	table, ok := c.Table(name)
	if !ok || !table.Persistent {
		return table, nil, fmt.Errorf("there is no persistent table %s", name)
	}
	result, err := c.Exec(ctx, selectFrom(table, ""))
	return table, result.Rows, err
}

// mirror makes the rows of a table whose keys are in scope equal to wanted, which has its columns
// and may be nil. It writes only those that differ, so automata wake for no others.
func mirror(ctx context.Context, c *cache.Cache, name string, wanted *tuple.Batch, inScope func(tuple.Value) bool) (changed int64, err error) {
	table, held, err := rowsOf(ctx, c, name)
	if err != nil {
		return 0, err
	}
	surplus, writes := map[tuple.Value]int{}, tuple.NewBatch(table.Schema)
	for row := range held.Len() {
		surplus[held.Value(row, 0)] = row
	}
	for row := 0; wanted != nil && row < wanted.Len(); row++ {
		old, ok := surplus[wanted.Value(row, 0)]
		if delete(surplus, wanted.Value(row, 0)); !ok || !slices.Equal(held.Values(old, nil), wanted.Values(row, nil)) {
			if err := writes.AppendRows(wanted, row, row+1); err != nil {
				return 0, err
			}
		}
	}
	var doomed []tuple.Value
	for key := range surplus {
		if inScope(key) {
			doomed = append(doomed, key)
		}
	}
	const keysAtOnce = 256
	for keys := range slices.Chunk(doomed, keysAtOnce) {
		text := fmt.Sprintf("delete from %s where %s in (?%s)", quote(name), quote(table.Schema.Column(0).Name), strings.Repeat(", ?", len(keys)-1))
		if _, err := c.Exec(ctx, text, keys...); err != nil {
			return 0, err
		}
	}
	_, err = c.Upsert(ctx, name, writes)
	return int64(len(doomed) + writes.Len()), err
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// insert returns an error that may pass. Rows that will never fit the table count as lost, so that one site cannot stop the rest.
func (l *link) insert(ctx context.Context, c *cache.Cache, name string, rows *tuple.Batch, site string) error {
	table, ok := c.Table(name)
	if !ok {
		l.lose(int64(rows.Len()), fmt.Errorf("there is no table %.255q", name))
		return nil
	}
	landed, err := land(rows, site, table, 0)
	if err != nil {
		l.lose(int64(rows.Len()), fmt.Errorf("from %s: %w", site, err))
		return nil
	}
	if _, err = c.Upsert(ctx, name, landed); err == nil {
		l.moved.Add(int64(rows.Len()))
	}
	return err
}
