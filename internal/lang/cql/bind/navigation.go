package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/pattern"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A patternScope gives names their meaning in DEFINE and MEASURES. There a column is that of the last row of its variable,
// and PREV, FIRST, LAST and aggregates reach other rows. Each such reference becomes a capture or a lag of the program.
type patternScope struct {
	program *pattern.Program
	row     scope // the columns of one row of the input

	defined int  // the variable whose condition this is, or AnyVariable in a measure
	inRow   bool // This is within the argument of a capture, where a column is simply that of the row.
}

func (p patternScope) in(clause string, defined int) *scope {
	p.defined = defined
	return &scope{context: p.row.context, columns: p.row.columns, clause: clause, pattern: &p}
}

// rowScope returns the scope for the arguments of a call. It collects an aggregate in g, which may be nil.
func (p patternScope) rowScope(call string, g *grouping) *scope {
	p.inRow = true
	return &scope{context: p.row.context, columns: p.row.columns, clause: "the argument of " + call, grouping: g, pattern: &p}
}

func (b *binder) patternColumn(ref *ast.Column, p *patternScope) *expr.Expr {
	bare := *ref
	bare.Table = ast.Name{}
	value := b.column(&bare, &p.row)
	if p.inRow {
		return value
	}
	variable := b.variableOf(ref, p)
	isKey := func(key plan.Assignment) bool { return expr.Equal(key.Expr, value) }
	if i := slices.IndexFunc(p.program.Keys, isKey); i >= 0 && variable == pattern.AnyVariable && p.defined == pattern.AnyVariable {
		return b.columns[p.program.Keys[i].Slot]
	}
	return b.pick(pattern.Last, variable, value, 0, p)
}

// variableOf returns the one variable whose columns an expression names.
func (b *binder) variableOf(e ast.Expr, p *patternScope) int {
	variable, found := pattern.AnyVariable, false
	ast.Inspect(e, func(inner ast.Expr) bool {
		var name ast.Name
		switch inner := inner.(type) {
		case *ast.Column:
			name = inner.Table
		case *ast.Call:
			name = inner.StarOf
			if name.Text == "" {
				return true
			}
		default:
			return true
		}
		named := pattern.AnyVariable
		if name.Text != "" {
			named = b.variable(p.program, name)
		}
		if found && named != variable {
			b.fail(inner.Position(), "the columns in this call must all be of one variable")
		}
		variable, found = named, true
		return true
	})
	return variable
}

// patternCall binds a call that has a meaning of its own in a pattern. For any other it returns nil.
func (b *binder) patternCall(e *ast.Call, s *scope, isAggregate bool) *expr.Expr {
	p := s.pattern
	switch {
	case e.Filter != nil && !isAggregate:
		return nil
	case e.Name == "next":
		return b.fail(e.Pos, "a pattern cannot look ahead; give the next row a variable of its own, and compare that with PREV")
	case e.Name == "prev":
		return b.prev(e, p)
	case e.Name != "first" && e.Name != "last" && e.Name != "classifier" && !isAggregate, p.inRow && s.grouping != nil:
		return nil
	case e.Filter != nil && (e.Name == "first" || e.Name == "last"):
		return b.fail(e.Pos, "in a pattern, %s takes no FILTER", e.Name)
	case p.inRow:
		return b.fail(e.Pos, "%s cannot be used in %s", e.Name, s.clause)
	case e.Name == "classifier" && len(e.Args) == 0:
		return b.capture(pattern.Capture{Kind: pattern.Classifier, Pos: e.Pos, Variable: pattern.AnyVariable}, &expr.Expr{Type: tuple.String}, "classifier()", p)
	case e.Name == "classifier":
		return b.fail(e.Pos, "classifier takes no arguments")
	case e.Name == "first" || e.Name == "last":
		return b.navigate(e, 0, p)
	default:
		return b.patternAggregate(e, p)
	}
}

// navigation returns the argument of PREV, FIRST or LAST, and how many rows it passes over.
func (b *binder) navigation(e *ast.Call, usual int) (arg ast.Expr, offset int) {
	if len(e.Args) == 0 || len(e.Args) > 2 || e.Distinct {
		b.fail(e.Pos, "%s takes an expression, and perhaps a number of rows", strings.ToUpper(e.Name))
		return &ast.Literal{At: e.At}, 0
	}
	if len(e.Args) == 1 {
		return e.Args[0], usual
	}
	rows := b.fixed(e.Args[1], tuple.Int, "a number of rows")
	if n := rows.Value.Int(); rows.Op == expr.Const && n >= 0 && n <= pattern.MaxOffset {
		return e.Args[0], int(n)
	}
	b.fail(rows.Pos, "this number of rows must be a constant from 0 to %d", pattern.MaxOffset)
	return e.Args[0], 0
}

func (b *binder) prev(e *ast.Call, p *patternScope) *expr.Expr {
	arg, back := b.navigation(e, 1)
	if inner, ok := arg.(*ast.Call); ok && !p.inRow && (inner.Name == "first" || inner.Name == "last") {
		return b.navigate(inner, back, p)
	}
	value := b.lag(b.expr(arg, p.rowScope("PREV", nil)), back, p)
	if p.inRow {
		return value
	}
	return b.pick(pattern.Last, b.variableOf(arg, p), value, 0, p)
}

// navigate binds FIRST or LAST, taking its argument from so many rows before the one that it finds.
func (b *binder) navigate(e *ast.Call, back int, p *patternScope) *expr.Expr {
	arg, offset := b.navigation(e, 0)
	kind := pattern.Last
	if e.Name == "first" {
		kind = pattern.First
	}
	return b.pick(kind, b.variableOf(arg, p), b.lag(b.expr(arg, p.rowScope(strings.ToUpper(e.Name), nil)), back, p), offset, p)
}

// lag returns the column that holds what a value was so many rows earlier in the partition.
func (b *binder) lag(value *expr.Expr, rows int, p *patternScope) *expr.Expr {
	program := p.program
	if rows == 0 {
		return value
	}
	if i := slices.IndexFunc(program.Lags, func(l pattern.Lag) bool { return l.Offset == rows && expr.Equal(l.Value, value) }); i >= 0 {
		return b.columns[program.Lags[i].Slot]
	}
	column := b.newColumn(&expr.Expr{Type: value.Type, Nullable: true, FromJSON: value.FromJSON, Pos: value.Pos}, withOffset("prev", value.String(), rows, 1))
	program.Lags = append(program.Lags, pattern.Lag{Value: value, Offset: rows, Slot: column.Slot})
	return column
}

func withOffset(function, arg string, offset, usual int) string {
	if offset == usual {
		return function + "(" + arg + ")"
	}
	return fmt.Sprintf("%s(%s, %d)", function, arg, offset)
}

// pick returns a value as it was for one of the first or last rows of a variable.
func (b *binder) pick(kind pattern.CaptureKind, variable int, value *expr.Expr, offset int, p *patternScope) *expr.Expr {
	// In a variable's own condition, the last row is the one that is being tested.
	if kind == pattern.Last && offset == 0 && p.defined != pattern.AnyVariable && (variable == p.defined || variable == pattern.AnyVariable) {
		return value
	}
	function := "last"
	if kind == pattern.First {
		function = "first"
	}
	c := pattern.Capture{Kind: kind, Pos: value.Pos, Variable: variable, Args: []*expr.Expr{value}, Offset: offset}
	return b.capture(c, value, withOffset(function, p.qualifier(variable)+value.String(), offset, 0), p)
}

func (p *patternScope) qualifier(variable int) string {
	if variable == pattern.AnyVariable {
		return ""
	}
	return p.program.Variables[variable].Name + "."
}

func (b *binder) patternAggregate(e *ast.Call, p *patternScope) *expr.Expr {
	variable, g, plain := b.variableOf(e, p), &grouping{byArgs: map[uint64][]int{}}, *e
	plain.StarOf = ast.Name{}
	result := b.function(&plain, p.rowScope(e.Name, g))
	if len(g.calls) == 0 {
		return result
	}
	call := g.calls[0]
	c := pattern.Capture{
		Kind: pattern.Aggregated, Pos: e.Pos, Variable: variable, Args: call.Args, Aggregate: call.Bound,
		Opaque: e.Distinct || !slices.Contains([]string{"count", "sum", "min", "max"}, e.Name),
	}
	return b.capture(c, result, strings.Replace(call.Text, "(", "("+p.qualifier(variable), 1), p)
}

// capture returns the column that holds a capture, whose values are like those of an expression.
// It shares one that the program already has under the same name.
func (b *binder) capture(c pattern.Capture, like *expr.Expr, name string, p *patternScope) *expr.Expr {
	program := p.program
	for _, other := range program.Captures {
		if !c.Opaque && other.Variable == c.Variable && b.columns[other.Slot].Name == name && slices.EqualFunc(other.Args, c.Args, expr.Equal) {
			return b.columns[other.Slot]
		}
	}
	column := b.newColumn(&expr.Expr{Type: like.Type, Nullable: !c.Aggregate.NeverNull, FromJSON: like.FromJSON, Pos: c.Pos}, name)
	c.Slot = column.Slot
	program.Captures = append(program.Captures, c)
	return column
}
