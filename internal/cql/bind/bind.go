// Package bind turns the syntax tree of a select into a plan: it finds what each name
// stands for, gives each expression a type, and refuses what makes no sense.
//
// Start at [Select]. A binder keeps its first error and carries on with NULLs and empty
// relations, so its methods return no errors.
package bind

import (
	"time"

	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/internal/cql/plan"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A World is all that the names in a statement can stand for.
type World struct {
	Source  diag.Source
	Catalog tuple.Catalog
	Params  []tuple.Type
	Zone    *time.Location

	// Each of these hides all that is standard under its name, so that a new standard function changes no query.
	Functions  []*function.Scalar
	Aggregates []aggregate.Func
}

type binder struct {
	World
	query   *plan.Query
	columns map[int]*expr.Expr // by slot
	err     error

	folder   expr.Compiler // evaluates operations on constants
	foldWork int64

	terms, selects, subqueries, joined, depth int
}

// A relation is a plan and the names of its columns.
type relation struct {
	node    plan.Node
	columns []output
}

// An output is a column of a select. Once its select is planned, the expression is a bare column.
type output struct {
	name  string
	value *expr.Expr
}

func newBinder(world World, pos diag.Pos) *binder {
	query := &plan.Query{Source: world.Source, Pos: pos, Slots: 1 + len(world.Params)}
	b := &binder{World: world, query: query, columns: map[int]*expr.Expr{}}
	b.folder.Plain, b.folder.Zone, b.folder.Review = true, world.Zone, func(work int64) error {
		b.foldWork += work
		return nil
	}
	return b
}

// Select plans a query. Its errors are of the type [*diag.Error].
func Select(world World, sel *ast.Select) (*plan.Query, error) {
	b := newBinder(world, sel.Pos)
	return b.finish(b.selectAll(sel, context{outermost: true}))
}

// Rows plans some expressions over the rows of a table for which a condition, if there
// is one, is true. A table with no schema stands for one row with no columns.
func Rows(world World, table tuple.Table, where ast.Expr, list []ast.Expr) (*plan.Query, error) {
	pos := diag.Pos{Line: 1, Column: 1}
	if len(list) > 0 {
		pos = list[0].Position()
	}
	b, s := newBinder(world, pos), &scope{clause: "this statement"}
	from := single(&plan.Unit{}, nil)
	if table.Schema != nil {
		from = single(b.scan(table, table.Name, pos))
	}
	if s.columns = from.columns; where != nil {
		from.conditions = expr.Conjuncts(b.condition(where, s))
	}
	columns := make([]output, len(list))
	for i, e := range list {
		columns[i].value = b.expr(e, s)
	}
	return b.finish(relation{b.project(from.node(), valuesOf(columns)), columns})
}

func (b *binder) finish(result relation) (*plan.Query, error) {
	if b.err != nil {
		return nil, b.err
	}
	columns := make([]tuple.Column, len(result.columns))
	for i, c := range result.columns {
		columns[i] = tuple.Column{Name: c.name, Type: c.value.Type, Nullable: c.value.Nullable}
		if c.value.Type == tuple.Null {
			columns[i].Type = tuple.String
		}
		b.query.Columns = append(b.query.Columns, c.value.Slot)
	}
	b.query.Root, b.query.Schema = result.node, tuple.NewSchema(columns...)
	return b.query, nil
}

// fail records an error, and returns NULL to stand for what could not be bound.
func (b *binder) fail(pos diag.Pos, format string, args ...any) *expr.Expr {
	if b.err == nil {
		b.err = b.Source.Errorf(pos, format, args...)
	}
	return expr.Constant(pos, tuple.Value{})
}

// within fails if count has passed its limit, and reports whether binding should go on.
func (b *binder) within(pos diag.Pos, count, limit int, what string) bool {
	if count > limit {
		b.fail(pos, "the query is too big: it needs %d %s, and the limit is %d", count, what, limit)
	}
	return b.err == nil
}

// newColumn returns a column in a new slot, for the values of an expression like e.
func (b *binder) newColumn(e *expr.Expr, name string) *expr.Expr {
	const maxName = 200 // names are made of names, and could double with each subquery
	if len(name) > maxName {
		name = name[:maxName] + "..."
	}
	slot := b.query.NewSlot()
	b.within(e.Pos, b.query.Slots-1-len(b.Params), maxSlots, "columns")
	b.columns[slot] = &expr.Expr{Op: expr.Column, Type: e.Type, Nullable: e.Nullable, Pos: e.Pos, Slot: slot, Name: name}
	return b.columns[slot]
}

// project computes each expression that is not yet a column of input, and replaces it by its new column.
func (b *binder) project(input plan.Node, values []**expr.Expr) plan.Node {
	node, written := &plan.Project{Input: input}, plan.Written(input)
	for _, place := range values {
		if e := *place; e.Op != expr.Column || !written.Has(e.Slot) {
			*place = b.newColumn(e, e.String())
			node.Columns = append(node.Columns, plan.Assignment{Slot: (*place).Slot, Expr: e})
		}
	}
	if len(node.Columns) == 0 {
		return input
	}
	return node
}

func valuesOf(columns []output) []**expr.Expr {
	places := make([]**expr.Expr, len(columns))
	for i := range columns {
		places[i] = &columns[i].value
	}
	return places
}

// distinct returns the rows of input that differ in some bare columns.
func distinct(input plan.Node, columns []**expr.Expr) plan.Node {
	node, keyed := &plan.Aggregate{Input: input, Grouped: true}, map[int]bool{}
	for _, place := range columns {
		if column := *place; !keyed[column.Slot] {
			node.Keys, keyed[column.Slot] = append(node.Keys, plan.Assignment{Slot: column.Slot, Expr: column}), true
		}
	}
	return node
}
