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
