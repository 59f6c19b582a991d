package bind

import (
	"slices"
	"strconv"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// values binds VALUES as a table, whose columns are named column1, column2 and so on.
func (b *binder) values(v *ast.Values, ctx context) relation {
	width := len(v.Rows[0].Values)
	columns := make([][]*expr.Expr, width)
	for _, row := range v.Rows {
		if len(row.Values) != width {
			b.fail(row.Pos, "this row has %s, and the first has %d", diag.Count(len(row.Values), "value"), width)
			return relation{node: &plan.Unit{}}
		}
		for i, e := range row.Values {
			columns[i] = append(columns[i], b.expr(e, &scope{context: ctx, clause: "VALUES"}))
		}
	}
	for i, column := range columns {
		b.unify("the values in column "+strconv.Itoa(i+1), column)
	}
	return b.valueRows(columns, 0, len(v.Rows))
}

// valueRows joins the rows from up to to with UNION ALL, in a balanced tree so that a long list is not a deep one.
func (b *binder) valueRows(columns [][]*expr.Expr, from, to int) relation {
	if half := (from + to) / 2; half > from && b.err == nil {
		return b.combine(&plan.Combine{Op: ast.Union, All: true}, b.valueRows(columns, from, half), b.valueRows(columns, half, to))
	}
	row := make([]output, len(columns))
	for i, column := range columns {
		row[i] = output{name: "column" + strconv.Itoa(i+1), value: column[from]}
	}
	return relation{b.project(&plan.Unit{}, valuesOf(row)), row}
}

// withoutRowValues returns a condition that means the same as one on row values, such as (a, b) = (1, 2).
// It returns any other expression as it is.
func (b *binder) withoutRowValues(e ast.Expr, s *scope) ast.Expr {
	switch e := e.(type) {
	case *ast.Binary:
		if x, ok := e.X.(*ast.RowValue); ok && (e.Op == ast.Is || operations[e.Op].Compares()) {
			return b.compareRows(e.At, e.Op, x, e.Y)
		}
	case *ast.Between:
		if x, ok := e.X.(*ast.RowValue); ok {
			within := joined(e.At, ast.And, b.compareRows(e.At, ast.Ge, x, e.Low), b.compareRows(e.At, ast.Le, x, e.High))
			if e.Not {
				return &ast.Unary{At: e.At, Op: ast.Not, X: within}
			}
			return within
		}
	case *ast.In:
		if x, ok := e.X.(*ast.RowValue); ok && e.Not {
			return &ast.Unary{At: e.At, Op: ast.Not, X: b.rowIn(x, e, s)}
		} else if ok {
			return b.rowIn(x, e, s)
		}
	}
	return e
}

// compareRows compares two rows by their first values that differ.
func (b *binder) compareRows(at ast.At, op ast.Op, x *ast.RowValue, other ast.Expr) ast.Expr {
	y, ok := other.(*ast.RowValue)
	if !ok || len(x.Values) != len(y.Values) {
		b.fail(other.Position(), "a row of %d values can be compared only with another such row", len(x.Values))
		return &ast.Literal{At: at}
	}
	pair := func(op ast.Op, i int) ast.Expr { return &ast.Binary{At: at, Op: op, X: x.Values[i], Y: y.Values[i]} }
	result := pair(op, len(x.Values)-1)
	for i := len(x.Values) - 2; i >= 0; i-- {
		switch op {
		case ast.Eq, ast.Is:
			result = joined(at, ast.And, pair(op, i), result)
		case ast.Ne:
			result = joined(at, ast.Or, pair(op, i), result)
		case ast.Lt, ast.Le:
			result = joined(at, ast.Or, pair(ast.Lt, i), joined(at, ast.And, pair(ast.Eq, i), result))
		default:
			result = joined(at, ast.Or, pair(ast.Gt, i), joined(at, ast.And, pair(ast.Eq, i), result))
		}
	}
	return result
}

// joined joins one or more conditions, in a balanced tree.
func joined(at ast.At, op ast.Op, tests ...ast.Expr) ast.Expr {
	if half := len(tests) / 2; half > 0 {
		return &ast.Binary{At: at, Op: op, X: joined(at, op, tests[:half]...), Y: joined(at, op, tests[half:]...)}
	}
	return tests[0]
}

func (b *binder) rowIn(x *ast.RowValue, in *ast.In, s *scope) ast.Expr {
	literal := func(v tuple.Value) ast.Expr { return &ast.Literal{At: in.At, Value: v} }
	if in.Select == nil {
		tests := []ast.Expr{literal(tuple.BoolValue(false))}
		for _, y := range in.List {
			tests = append(tests, b.compareRows(in.At, ast.Eq, x, y))
		}
		return joined(in.At, ast.Or, tests...)
	}
	// The subquery's columns get names that no query can spell, so that they hide none of those in x.
	with, y := ast.With{Name: ast.Name{At: in.At, Text: "\x00"}, Select: in.Select}, &ast.RowValue{At: in.At}
	for i := range x.Values {
		with.Columns = append(with.Columns, ast.Name{At: in.At, Text: "\x00" + strconv.Itoa(i)})
		y.Values = append(y.Values, &ast.Column{At: in.At, Name: with.Columns[i]})
	}
	columns := narrowTo(len(x.Values), b.selectAll(in.Select, context{outer: s, with: s.with}).columns)
	if len(columns) != len(x.Values) {
		b.fail(in.Select.Pos, "this subquery must have %d columns, not %d", len(x.Values), len(columns))
	}
	exists := func(where ast.Expr) ast.Expr {
		body := &ast.Core{At: in.At, Items: []ast.Item{{At: in.At, Expr: literal(tuple.IntValue(1))}}, From: &ast.Table{At: in.At, Name: with.Name}, Where: where}
		return &ast.Exists{At: in.At, Select: &ast.Select{At: in.At, With: []ast.With{with}, Body: body}}
	}
	equal := b.compareRows(in.At, ast.Eq, x, y)
	if !slices.ContainsFunc(columns, func(c output) bool { return c.value.Nullable }) &&
		!slices.ContainsFunc(b.exprs(x.Values, s), func(e *expr.Expr) bool { return e.Nullable }) {
		return exists(equal)
	}
	// With no equal row, one that may be equal makes the answer unknown.
	unknown := joined(in.At, ast.And, exists(&ast.IsNull{At: in.At, X: equal}), literal(tuple.Value{}))
	return joined(in.At, ast.Or, exists(equal), unknown)
}
