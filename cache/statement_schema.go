package cache

import (
	"context"
	"errors"
	"strings"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// define runs a statement that changes what the cache has, rather than its rows.
func (s *Statement) define(ctx context.Context) error {
	c := s.cache
	switch tree := s.parsed.Tree.(type) {
	case *ast.CreateTable:
		if tree.IfNotExists && c.inUse(tree.Name.Text) != nil {
			return nil
		}
		return s.placed(tree.Name.Pos, c.createTable(ctx, definitionOf(tree), optionsOf(tree.Options)))
	case *ast.CreateStream:
		if tree.IfNotExists && c.inUse(tree.Name.Text) != nil {
			return nil
		}
		return s.placed(tree.Name.Pos, s.createStream(ctx, tree))
	case *ast.Alter:
		return s.placed(tree.Name.Pos, c.alterTable(ctx, tree.Name.Text, optionsOf(tree.Options)))
	case *ast.Drop:
		return s.drop(ctx, tree)
	case *ast.Unregister:
		return s.placed(tree.Name.Pos, c.Unregister(ctx, tree.Name.Text))
	default:
		return s.errorf(s.parsed.Pos, "REGISTER calls its client back, which only SRPC can do; use hwcache register")
	}
}

// definitionOf copies the names, which would otherwise keep a whole script in memory.
func definitionOf(create *ast.CreateTable) tuple.Table {
	columns := make([]tuple.Column, len(create.Columns))
	for i, column := range create.Columns {
		if column.Name = strings.Clone(column.Name); column.Default.Type() == tuple.String {
			column.Default = tuple.StringValue(strings.Clone(column.Default.Text()))
		}
		columns[i] = column
	}
	return tuple.Table{Name: strings.Clone(create.Name.Text), Schema: tuple.NewSchema(columns...), Persistent: create.Persistent}
}

func optionsOf(options ast.Options) streamOptions {
	return streamOptions{
		capacity: options.Capacity,
		overload: map[ast.Overload]overloadPolicy{
			ast.Block: overloadBlock, ast.DropRows: overloadDrop, ast.KeepCounts: overloadKeepCounts, ast.KeepSample: overloadKeepSample,
		}[options.Overload],
		archive:   map[ast.Archive]archiveSetting{ast.Archived: archiveOn, ast.NotArchived: archiveOff}[options.Archive],
		retention: options.Retention,
	}
}

func (s *Statement) drop(ctx context.Context, drop *ast.Drop) error {
	if definition, ok := s.cache.Table(drop.Name.Text); ok && drop.Stream && definition.Persistent && !isStatusTable(definition) {
		return s.errorf(drop.Name.Pos, "%s is a persistent table, not a stream; use DROP TABLE", definition.Name)
	}
	err := s.cache.dropTable(ctx, drop.Name.Text)
	if drop.IfExists && errors.Is(err, ErrNotFound) {
		return nil
	}
	return s.placed(drop.Name.Pos, err)
}

// show has the original cache's column names, which its clients know.
func (s *Statement) show(show *ast.Show, emit func(*tuple.Batch) error) error {
	if show.Table.Text == "" {
		return emit(textRows([]string{"Tablename"}, s.catalog().TableNames()))
	}
	definition, ok := s.catalog().Table(show.Table.Text)
	if !ok {
		return s.placed(show.Table.Pos, notFound("table", show.Table.Text, s.catalog().TableNames()))
	}
	var cells []string
	for i, column := range definition.Schema.Columns() {
		typ, key := column.Type.String(), ""
		if column.Type == tuple.Tstamp {
			typ = "timestamp"
		}
		if i == 0 && definition.Persistent {
			key = "yes"
		}
		cells = append(cells, column.Name, typ, key)
	}
	return emit(textRows([]string{"column", "type", "primary key"}, cells))
}

// textRows returns a batch of the cells, which are given row after row.
func textRows(names, cells []string) *tuple.Batch {
	columns := make([]tuple.Column, len(names))
	for i, name := range names {
		columns[i] = tuple.Column{Name: name, Type: tuple.String}
	}
	rows := tuple.NewBatch(tuple.NewSchema(columns...))
	rows.Extend(len(cells) / len(names))
	for i, cell := range cells {
		rows.SetText(i/len(names), i%len(names), cell)
	}
	return rows
}
