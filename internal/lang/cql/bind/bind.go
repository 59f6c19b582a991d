// Package bind turns the syntax tree of a select into a plan: it resolves names,
// gives each expression a type, and rejects invalid queries.
//
// Start at [Select]. A binder keeps its first error and continues with NULLs and
// empty relations, so its methods return no errors.
package bind

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// An Env holds everything that the names in a statement can refer to.
type Env struct {
	Source  diag.Source
	Catalog tuple.Catalog
	Params  []tuple.Type
	Zone    *time.Location

	// View, unless it is nil, returns the query of a view, or nil if there is none of that name.
	View func(ast.Name) (*ast.With, error)

	// OnParamRead, unless it is nil, is told of each parameter that is converted to the type that its place needs.
	OnParamRead func(param int, as tuple.Type)

	CompareStarTimes bool // DISTINCT and set operations keep the time that * brings

	// A function here hides every standard one of the same name, so that adding a standard function changes no query.
	Functions  []*function.Scalar
	Aggregates []aggregate.Func
}

type binder struct {
	Env
	query   *plan.Query
	columns map[int]*expr.Expr // by slot
	err     error

	folder   expr.Compiler // evaluates operations on constants
	foldWork int64

	noSubqueries string // the clause, if it can read no table

	terms, selects, subqueries, joined, windows, depth int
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

	starTime bool // it is a row's time, and only a * has asked for it
}

func newBinder(env Env, pos diag.Pos) *binder {
	query := &plan.Query{Source: env.Source, Pos: pos, Slots: 1 + len(env.Params)}
	b := &binder{Env: env, query: query, columns: map[int]*expr.Expr{}}
	b.folder.Plain, b.folder.Zone, b.folder.Review = true, env.Zone, func(work int64) error {
		b.foldWork += work
		return nil
	}
	return b
}

// Select plans a query. Its errors are of the type [*diag.Error].
func Select(env Env, sel *ast.Select) (*plan.Query, error) {
	b := newBinder(env, sel.Pos)
	return b.finish(b.selectAll(sel, context{outermost: true}))
}

// Rows plans a list of expressions over the rows of a table that meet a condition, which
// may be nil. A table with no schema stands for one row with no columns.
func Rows(env Env, table tuple.Table, where ast.Expr, list []ast.Expr) (*plan.Query, error) {
	pos := diag.Pos{Line: 1, Column: 1}
	if len(list) > 0 {
		pos = list[0].Position()
	}
	b, s := newBinder(env, pos), &scope{clause: "this statement"}
	from := single(&plan.Unit{}, nil)
	if table.Schema != nil {
		from = single(b.scan(table, table.Name, pos))
	}
	s.columns = from.columns
	if where != nil {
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
	if b.query.Stream == ast.Changes {
		change := b.newColumn(&expr.Expr{Type: tuple.Int, Pos: b.query.StreamPos}, "change")
		result.columns = append([]output{{name: change.Name, value: change}}, result.columns...)
	}
	b.query.Root = result.node
	b.query.Schema, b.query.Columns = layout(result.columns)
	return b.query, b.err
}

// layout returns the schema of a result, and the slot of each column.
func layout(result []output) (_ *tuple.Schema, slots []int) {
	columns := make([]tuple.Column, len(result))
	for i, c := range result {
		columns[i] = tuple.Column{Name: c.name, Type: c.value.Type, Nullable: c.value.Nullable}
		if c.value.Type == tuple.Null {
			columns[i].Type = tuple.String
		}
		slots = append(slots, c.value.Slot)
	}
	return tuple.NewSchema(columns...), slots
}

// fail records an error, and returns NULL as a placeholder for the expression.
func (b *binder) fail(pos diag.Pos, format string, args ...any) *expr.Expr {
	if b.err == nil {
		b.err = b.Source.Errorf(pos, format, args...)
	}
	return expr.Constant(pos, tuple.Value{})
}

// checkLimit records an error if count exceeds limit. It reports whether binding should continue.
func (b *binder) checkLimit(pos diag.Pos, count, limit int, what string) bool {
	if count > limit {
		b.fail(pos, "the query is too big: it needs %d %s, and the limit is %d", count, what, limit)
	}
	return b.err == nil
}

// newColumn returns a column in a new slot, for the values of an expression like e.
func (b *binder) newColumn(e *expr.Expr, name string) *expr.Expr {
	const maxName = 200 // names are built from other names, and could double in length with each subquery
	if len(name) > maxName {
		name = name[:maxName] + "..."
	}
	slot := b.query.NewSlot()
	b.checkLimit(e.Pos, b.query.Slots-1-len(b.Params), maxSlots, "columns")
	b.columns[slot] = &expr.Expr{Op: expr.Column, Type: e.Type, Nullable: e.Nullable, FromJSON: e.FromJSON, Pos: e.Pos, Slot: slot, Name: name}
	return b.columns[slot]
}

// project computes each expression that is not yet a column of input, and replaces it by its new column.
func (b *binder) project(input plan.Node, values []**expr.Expr) plan.Node {
	node, written := &plan.Project{Input: input}, plan.Written(input)
	for _, pointer := range values {
		if e := *pointer; e.Op != expr.Column || !written.Has(e.Slot) {
			*pointer = b.newColumn(e, e.String())
			node.Columns = append(node.Columns, plan.Assignment{Slot: (*pointer).Slot, Expr: e})
		}
	}
	if len(node.Columns) == 0 {
		return input
	}
	return node
}

func valuesOf(columns []output) []**expr.Expr {
	pointers := make([]**expr.Expr, len(columns))
	for i := range columns {
		pointers[i] = &columns[i].value
	}
	return pointers
}

// distinct returns the rows of input that differ in some bare columns.
func distinct(input plan.Node, columns []**expr.Expr) plan.Node {
	node, keyed := &plan.Aggregate{Input: input, Grouped: true}, map[int]bool{}
	for _, pointer := range columns {
		if column := *pointer; !keyed[column.Slot] {
			node.Keys, keyed[column.Slot] = append(node.Keys, plan.Assignment{Slot: column.Slot, Expr: column}), true
		}
	}
	return node
}
