package cache

import (
	"context"

	"github.com/hwcache/hwcache/cache/internal/statement"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A definer is the cache as a [statement.Definer]. Its fields say where the statements come from.
type definer struct {
	*Cache
	provided bool         // The named streams that they create are not to be stored.
	stored   *ast.Options // the settings on disk of the named stream that they bring back; nil for others
	knows    uint64       // the latest addition of columns that this stream sees
	columns  *columnSet   // its columns on disk; nil if they are its query's
	dialect  syntax.Dialect
}

func (d definer) Restores() bool { return d.stored != nil }

func (d definer) Exists(name string) bool { return d.catalog.inUse(name) != nil }

// runScript runs statements in order, up to the first that fails.
func (d definer) runScript(ctx context.Context, source diag.Source) error {
	for s, err := range d.statements.Script(d.dialect, source, d) {
		if err != nil {
			return err
		}
		if _, err := s.Run(ctx, nil, nil); err != nil {
			return err
		}
	}
	return nil
}

// Open finds a table for a statement to write to.
func (c *catalog) Open(name string) (statement.Table, error) {
	t, err := c.lookup(name)
	if err != nil {
		return nil, err
	}
	return &openTable{c, t}, nil
}

// An openTable implements [statement.Table].
type openTable struct {
	catalog *catalog
	table   *table
}

func (o *openTable) Definition() tuple.Table { return o.table.Definition() }

func (o *openTable) Insert(ctx context.Context, rows *tuple.Batch, replace bool) (statement.Result, error) {
	result, err := o.table.write(ctx, rows, replace)
	return statement.Result(result), err
}

// Groupable is false for a stream with a TIME column, which sorts the rows of one insert before it judges
// which are late. It is false in a replay too, where the workers run after each insert.
func (o *openTable) Groupable() bool { return o.table.sorter == nil && !o.table.scheduler.Simulated() }

func (o *openTable) InsertGroup(ctx context.Context, rows *tuple.Batch, replace bool) (tuple.Time, error) {
	w := writer{table: o.table, replace: replace, stamped: rows}
	return w.insert(ctx, rows)
}

// Change takes its view once the table is reserved, so that the view has the rows which the change will meet.
func (o *openTable) Change(ctx context.Context, c statement.Change) (at tuple.Time, err error) {
	t := o.table
	read, err := o.catalog.resolveReads(c.Reads)
	if err != nil {
		return 0, err
	}
	err = t.scheduler.Write(ctx, func() error {
		at, err = t.upserter.change(ctx, c.IsInsert, func() error { return c.Read(o.catalog.view(read)) }, c.Decide)
		return err
	})
	return at, err
}
