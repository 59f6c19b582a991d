package statement

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// define runs a statement that changes which tables and automata the cache has.
func (s *Statement) define(ctx context.Context) error {
	d := s.definer
	switch tree := s.parsed.Tree.(type) {
	case *ast.CreateTable:
		if tree.IfNotExists && d.Exists(tree.Name.Text) {
			return nil
		}
		return s.errorAt(tree.Name.Pos, d.CreateTable(ctx, definitionOf(tree), withoutPlace(tree.Options)))
	case *ast.CreateStream:
		if tree.IfNotExists && d.Exists(tree.Name.Text) {
			return nil
		}
		return s.errorAt(tree.Name.Pos, s.createStream(ctx, tree))
	case *ast.CreateView:
		return s.createView(ctx, tree)
	case *ast.Alter:
		return s.errorAt(tree.Name.Pos, d.Alter(ctx, tree.Name.Text, withoutPlace(tree.Options)))
	case *ast.AddColumns:
		additions := slices.Clone(tree.Additions)
		for i := range additions {
			additions[i].Column = ownColumn(additions[i].Column)
		}
		return s.errorAt(tree.Name.Pos, d.AddColumns(ctx, tree.Name.Text, additions))
	case *ast.Drop:
		var err error
		if tree.View {
			err = d.DropView(ctx, tree.Name.Text)
		} else {
			err = d.Drop(ctx, tree.Name.Text, tree.Stream)
		}
		if tree.IfExists && errors.Is(err, errs.ErrNotFound) {
			return nil
		}
		return s.errorAt(tree.Name.Pos, err)
	case *ast.Unregister:
		return s.errorAt(tree.Name.Pos, d.Unregister(ctx, tree.Name.Text))
	default:
		return s.errorf(s.parsed.Pos, "REGISTER calls its client back, which only SRPC can do; use hwcache register")
	}
}

// ownColumn copies a column's texts, which would otherwise pin a whole script in memory.
func ownColumn(column tuple.Column) tuple.Column {
	column.Name, column.Default = strings.Clone(column.Name), function.Own(column.Default)
	return column
}

func definitionOf(create *ast.CreateTable) tuple.Table {
	columns := make([]tuple.Column, len(create.Columns))
	for i, column := range create.Columns {
		columns[i] = ownColumn(column)
	}
	return tuple.Table{
		Name: strings.Clone(create.Name.Text), Schema: tuple.NewSchema(columns...), Persistent: create.Persistent, KeyColumns: create.KeyColumns,
		Time: strings.Clone(create.Options.Time), Lateness: create.Options.Lateness,
	}
}

// withoutPlace returns options that compare equal to the same ones from any other statement.
func withoutPlace(options ast.Options) ast.Options {
	options.At, options.Time = ast.At{}, strings.Clone(options.Time)
	return options
}
