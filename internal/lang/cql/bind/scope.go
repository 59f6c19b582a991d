package bind

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A context is what a select inherits from the text around it.
type context struct {
	outer     *scope // the select that this one is an expression of
	with      *withQuery
	outermost bool
}

// A withQuery is a query of WITH, and a node in the linked list of those in scope.
type withQuery struct {
	ast.With
	context context // the context in which it was written, which links to the earlier ones
}

// A scope holds what the names in an expression can refer to.
type scope struct {
	context
	columns   []column
	items     []ast.Item    // whose aliases may be used
	grouping  *grouping     // collects aggregates; nil where there can be none
	windowing *windowing    // collects window functions; nil where there can be none
	pattern   *patternScope // nil outside DEFINE and MEASURES
	clause    string        // names the clause in error messages
}

// in returns the scope for another clause of the same select.
func (s scope) in(clause string, g *grouping) *scope {
	s.clause, s.grouping, s.windowing = clause, g, nil
	return &s
}

// readsOnlyOuter reports whether some slots include a column of an outer select, and none of this one.
func (s *scope) readsOnlyOuter(reads expr.Slots) bool {
	isRead := func(c column) bool { return expr.Reads(c.value).Meets(reads) }
	for outer := s.outer; outer != nil; outer = outer.outer {
		if slices.ContainsFunc(outer.columns, isRead) {
			return !slices.ContainsFunc(s.columns, isRead)
		}
	}
	return false
}

// A column is one that the FROM clause provides.
type column struct {
	output
	table, alias string
	implicit     bool // it is the row's time, which any other column of the same name hides
	qualified    bool // USING has replaced it, so it is reachable only with its table's name
}

func (c *column) hasName(name ast.Name) bool {
	return name.Is(c.name) || c.alias != "" && name.Is(c.alias)
}

func (c *column) visibleAs(table ast.Name) bool {
	return table.Text == "" && !c.qualified || table.Text != "" && table.Is(c.table)
}

func (c *column) isTime() bool {
	return c.value.Type == tuple.Tstamp && tuple.NamesRowTime(c.name)
}

// find returns the indexes of the columns that a name could mean.
func find(columns []column, table, name ast.Name) []int {
	for _, matches := range []func(*column) bool{
		func(c *column) bool { return !c.implicit && c.hasName(name) },
		func(c *column) bool {
			return c.isTime() && (tuple.NamesRowTime(name.Text) || name.Is("time"))
		},
	} {
		var found []int
		for i := range columns {
			if c := &columns[i]; c.visibleAs(table) && matches(c) {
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
	if s.pattern != nil {
		return b.patternColumn(ref, s.pattern)
	}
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
	if ref.Name.Is("time") && !c.hasName(ref.Name) {
		return b.call(ref.Pos, "epoch", &e)
	}
	return &e
}

func (b *binder) unknownColumn(ref *ast.Column, s *scope) *expr.Expr {
	// These are functions with no brackets, which any column of their name hides.
	switch now := (&expr.Expr{Op: expr.Now, Type: tuple.Tstamp, Pos: ref.Pos, Slot: expr.NowSlot, Name: "now()"}); {
	case ref.Table.Text == "" && ref.Name.Is("current_timestamp"):
		return now
	case ref.Table.Text == "" && ref.Name.Is("current_date"):
		return b.call(ref.Pos, "date", now)
	}
	var names []string
	for level := s; level != nil; level = level.outer {
		for _, c := range level.columns {
			if c.visibleAs(ref.Table) {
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
		if c.visibleAs(item.Table) && !hidden {
			e := *c.value
			e.Pos = item.Pos
			columns = append(columns, output{name: c.name, value: &e, starTime: c.starTime})
		}
	}
	if len(columns) == 0 && item.Table.Text != "" {
		b.unknownTable(item.Table, s)
	} else if len(columns) == 0 {
		b.fail(item.Pos, "* needs a FROM")
	}
	return columns
}

// withoutStarTimes leaves out the times that a * has brought. No two rows have the same time,
// so with them DISTINCT and set operations would never find two rows equal.
func (b *binder) withoutStarTimes(columns []output) []output {
	if b.CompareStarTimes {
		return columns
	}
	return slices.DeleteFunc(columns, isStarTime)
}

func isStarTime(c output) bool { return c.starTime }

// narrowTo leaves out the times that * has brought, if that leaves as many columns as are wanted.
func narrowTo(width int, columns []output) []output {
	if narrow := slices.DeleteFunc(slices.Clone(columns), isStarTime); width > 0 && len(narrow) == width {
		return narrow
	}
	return columns
}
