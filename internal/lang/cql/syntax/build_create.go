package syntax

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/tuple"
)

// This file builds the statements that declare columns.

func (b *builder) create(c *g.CreateContext) ast.Statement {
	name, persistent := b.name(c.Name()), c.PERSISTENT() != nil || c.PERSISTENTTABLE() != nil
	options := b.options(c.AllOption())
	switch {
	case c.REPLACE() == nil:
	case c.Query() == nil:
		b.fail(atToken(c.OR().GetSymbol()), "only the query of a named stream can be replaced; to change a table, use ALTER TABLE")
	case c.IF() != nil:
		b.fail(atToken(c.IF().GetSymbol()), "a stream that exists is either replaced or left alone: choose OR REPLACE or IF NOT EXISTS")
	}
	if c.Query() != nil {
		if c.STREAM() == nil {
			b.fail(atToken(c.AS().GetSymbol()), "only CREATE STREAM takes a query; to fill a table once, use INSERT ... SELECT")
		}
		return &ast.CreateStream{At: at(c), Name: name, IfNotExists: c.IF() != nil, Replace: c.REPLACE() != nil,
			Columns: b.names(c.Names()), Options: options, Select: b.query(c.Query())}
	}
	columns := c.AllColumn()
	names, key := b.columnNames(columns), b.names(c.Names())
	hasKey := len(key) > 0 || slices.ContainsFunc(columns, func(column g.IColumnContext) bool { return column.PRIMARY(0) != nil })
	persistent = persistent || hasKey && c.STREAM() == nil
	for i, column := range columns {
		if column.PRIMARY(0) == nil {
			continue
		}
		if len(key) > 0 && persistent {
			b.fail(names[i], "a table has one primary key; for one of several columns, end the list with PRIMARY KEY (a, b)")
		}
		key = append(key, names[i])
	}
	create := &ast.CreateTable{At: at(c), Name: name, Persistent: persistent, IfNotExists: c.IF() != nil, Options: options}
	if persistent {
		b.checkKey(key, names)
		if options != (ast.Options{}) {
			b.fail(options, "only a stream has this option, as a persistent table keeps every row")
		}
	} else if len(key) > 0 {
		b.fail(key[0], "a stream has no key; for one row per key, use CREATE TABLE")
	}
	if len(key) > 1 {
		create.KeyColumns = len(key)
	}
	create.Columns = each(columns, b.column)
	return create
}

// checkKey checks that a key is the first columns of its table.
func (b *builder) checkKey(key, columns []ast.Name) {
	if len(key) == 0 {
		b.fail(columns[0], "the first column of a persistent table must be marked PRIMARY KEY")
	}
	for i, part := range key {
		switch at := slices.IndexFunc(columns, func(column ast.Name) bool { return column.Is(part.Text) }); {
		case at < 0:
			b.fail(part, "the table has no column %s", part.Text)
		case at != i:
			b.fail(part, "the columns of the key must come first in the table, in the key's order")
		}
	}
}

func (b *builder) columnNames(columns []g.IColumnContext) []ast.Name {
	names := each(columns, func(column g.IColumnContext) ast.Name { return b.name(column.Name()) })
	b.checkColumns(names)
	for _, name := range names {
		if tuple.NamesRowTime(name.Text) {
			b.fail(name, "a column cannot be named %s, which is the name of every row's own time", name.Text)
		}
	}
	return names
}

func (b *builder) column(c g.IColumnContext) tuple.Column {
	column := tuple.Column{Name: b.name(c.Name()).Text, Type: b.typeName(c.TypeName())}
	column.Nullable = slices.ContainsFunc(c.AllNullness(), func(n g.INullnessContext) bool { return n.NOT() == nil })
	for i, value := range c.AllValue() {
		constant, ok := b.value(value).(*ast.Literal)
		if !ok || i > 0 {
			b.fail(at(value), "a column may have one default, which is a literal")
			break
		}
		column.Nullable = column.Nullable || constant.Value.IsNull()
		var err error
		if column.Default, err = function.Convert(constant.Value, column.Type, b.location); err != nil {
			b.fail(constant, "%v", err)
		}
	}
	if column.Nullable && saysNotNull(c) {
		b.fail(at(c), "the column %s cannot be both NULL and NOT NULL", column.Name)
	}
	return column
}

func saysNotNull(c g.IColumnContext) bool {
	return slices.ContainsFunc(c.AllNullness(), func(n g.INullnessContext) bool { return n.NOT() != nil })
}

func (b *builder) addColumns(c *g.AlterContext) *ast.AddColumns {
	b.columnNames(each(c.AllAddition(), g.IAdditionContext.Column))
	return &ast.AddColumns{At: at(c), Name: b.name(c.Name()), Additions: each(c.AllAddition(), b.addition)}
}

// addition makes a column that has no default nullable, since the rows that exist have no value for it.
func (b *builder) addition(c g.IAdditionContext) ast.Addition {
	column := b.column(c.Column())
	switch {
	case c.Column().PRIMARY(0) != nil:
		b.fail(at(c.Column()), "a table's key cannot change, so an added column cannot be part of it")
	case !column.Required():
	case saysNotNull(c.Column()):
		b.fail(at(c.Column()), "a column that is added as NOT NULL needs a DEFAULT, for the rows that exist")
	default:
		column.Nullable = true
	}
	return ast.Addition{Column: column, IfNotExists: c.IF() != nil}
}
