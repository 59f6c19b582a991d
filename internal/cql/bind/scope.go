package bind

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A context is what a select inherits from the text around it.
type context struct {
	outer     *scope // the select that this one is an expression of
	with      *named
	outermost bool
}

// named is a query of WITH, and a link in the list of those that can be seen.
type named struct {
	ast.With
	context context // of its text; leads to the earlier ones
}

// A scope is what the names in an expression can stand for.
type scope struct {
	context
	columns  []column
	items    []ast.Item // whose aliases may be used
	grouping *grouping  // collects aggregates; nil where there can be none
	clause   string     // where that is
}

// in returns the scope for another clause of the same select.
func (s scope) in(clause string, g *grouping) *scope {
	s.clause, s.grouping = clause, g
	return &s
}

// A column is one of those that FROM offers.
type column struct {
	output
	table, alias string
	implicit     bool // a row's time: any other column of the name comes first
	qualified    bool // USING has put another in its place, so it needs its table's name
}

func (c *column) named(name ast.Name) bool {
	return name.Is(c.name) || c.alias != "" && name.Is(c.alias)
}

func (c *column) offeredAs(table ast.Name) bool {
	return table.Text == "" && !c.qualified || table.Text != "" && table.Is(c.table)
}

func (c *column) isTime() bool {
	return c.value.Type == tuple.Tstamp && (strings.EqualFold(c.name, "timestamp") || strings.EqualFold(c.name, "tstamp"))
}

// find returns the indexes of the columns that a name could mean.
func find(columns []column, table, name ast.Name) []int {
	for _, matches := range []func(*column) bool{
		func(c *column) bool { return !c.implicit && c.named(name) },
		func(c *column) bool {
			return c.isTime() && (name.Is("tstamp") || name.Is("timestamp") || name.Is("time"))
		},
	} {
		var found []int
		for i := range columns {
			if c := &columns[i]; c.offeredAs(table) && matches(c) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (b *binder) column(ref *ast.Column, s *scope) *expr.Expr {
	for level := s; level != nil; level = level.outer {
		b.terms += len(level.columns) / columnsPerTerm
		switch found := find(level.columns, ref.Table, ref.Name); {
		case len(found) == 1:
			return b.use(level.columns[found[0]], ref)
		case len(found) > 1:
			first, second := level.columns[found[0]].table, level.columns[found[1]].table
			if first == "" || second == "" || strings.EqualFold(first, second) {
				return b.fail(ref.Pos, "more than one column is named %s; give them aliases", ref.Name.Text)
			}
			return b.fail(ref.Pos, "%s could be %s.%[1]s or %[3]s.%[1]s; say which", ref.Name.Text, first, second)
		}
		i := slices.IndexFunc(level.items, func(item ast.Item) bool { return ref.Name.Is(item.Alias.Text) })
		if level == s && ref.Table.Text == "" && i >= 0 {
			bare := *s
			bare.items = nil
			return b.expr(s.items[i].Expr, &bare)
		}
	}
	return b.unknownColumn(ref, s)
}

func (b *binder) use(c column, ref *ast.Column) *expr.Expr {
	e := *c.value
	e.Pos = ref.Pos
	if e.Op == expr.Column && ref.Table.Text != "" && c.name != "" {
		e.Name = c.table + "." + c.name
	}
	if ref.Name.Is("time") && !c.named(ref.Name) {
		return b.call(ref.Pos, "epoch", &e)
	}
	return &e
}

func (b *binder) unknownColumn(ref *ast.Column, s *scope) *expr.Expr {
	var names []string
	for level := s; level != nil; level = level.outer {
		for _, c := range level.columns {
			if c.offeredAs(ref.Table) {
				names = append(names, c.name)
			}
		}
	}
	if ref.Table.Text != "" && len(names) == 0 {
		return b.unknownTable(ref.Table, s)
	}
	if slices.Contains(names, "timestamp") {
		names = append(names, "tstamp")
	}
	return b.fail(ref.Name.Pos, "there is no column named %s%s", ref.Name.Text, diag.Suggest(ref.Name.Text, names))
}

func (b *binder) unknownTable(table ast.Name, s *scope) *expr.Expr {
	var names []string
	for _, c := range s.columns {
		names = append(names, c.table)
	}
	return b.fail(table.Pos, "FROM has nothing named %s%s", table.Text, diag.Suggest(table.Text, slices.Compact(names)))
}

// star returns the columns that * or Table.* stands for.
func (b *binder) star(item ast.Item, s *scope) (columns []output) {
	for _, c := range s.columns {
		hidden := c.implicit && slices.ContainsFunc(s.columns, func(other column) bool {
			return !other.implicit && other.table == c.table && strings.EqualFold(other.name, c.name)
		})
		if c.offeredAs(item.Table) && !hidden {
			e := *c.value
			e.Pos = item.Pos
			columns = append(columns, output{c.name, &e})
		}
	}
	if len(columns) == 0 && item.Table.Text != "" {
		b.unknownTable(item.Table, s)
	} else if len(columns) == 0 {
		b.fail(item.Pos, "* needs a FROM")
	}
	return columns
}
