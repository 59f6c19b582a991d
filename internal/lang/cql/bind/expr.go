package bind

import (
	"slices"
	"strconv"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

func (b *binder) expr(e ast.Expr, s *scope) *expr.Expr {
	pos := e.Position()
	b.terms += 1 + extraTerms(e)
	b.depth++
	defer func() { b.depth-- }()
	if !b.checkLimit(pos, b.terms, maxTerms, "terms") || !b.checkLimit(pos, b.depth, maxDepth, "levels of nesting") {
		return expr.Constant(pos, tuple.Value{})
	}
	switch e := b.withoutRowValues(e, s).(type) {
	case *ast.RowValue:
		return b.fail(pos, "a row of values can only be compared with another, or stand before IN")
	case *ast.Literal:
		b.refuseQuotedColumn(e, s)
		return expr.Constant(pos, e.Value)
	case *ast.Interval:
		return expr.Constant(pos, tuple.IntValue(int64(e.Duration)))
	case *ast.Param:
		return b.param(e)
	case *ast.Column:
		return b.column(e, s)
	case *ast.Unary:
		if e.Op == ast.Not {
			return b.negateIf(true, b.condition(e.X, s))
		}
		return b.call(pos, e.Op.String(), b.expr(e.X, s))
	case *ast.Binary:
		return b.binary(e, b.expr(e.X, s), b.expr(e.Y, s))
	case *ast.IsNull:
		return b.negateIf(e.Not, b.node(pos, expr.IsNull, tuple.Bool, b.expr(e.X, s)))
	case *ast.Between:
		low := b.compare(pos, expr.Ge, b.repeated(e.X, s), b.expr(e.Low, s))
		high := b.compare(pos, expr.Le, b.expr(e.X, s), b.expr(e.High, s))
		return b.negateIf(e.Not, b.node(pos, expr.And, tuple.Bool, low, high))
	case *ast.Like:
		name := "LIKE"
		if e.Fold {
			name = "ILIKE"
		}
		return b.negateIf(e.Not, b.call(pos, name, b.exprs(ast.Operands(e), s)...))
	case *ast.In:
		return b.negateIf(e.Not, b.in(e, s))
	case *ast.Exists:
		return b.subquery(pos, plan.Exists, e.Select, nil, s)
	case *ast.Subquery:
		return b.subquery(pos, plan.Scalar, e.Select, nil, s)
	case *ast.Case:
		return b.caseExpr(e, s)
	case *ast.Cast:
		return b.explicitCast(b.expr(e.X, s), e)
	default:
		return b.function(e.(*ast.Call), s)
	}
}

// extraTerms counts a long string literal as several terms, since each use may copy or compare it.
func extraTerms(e ast.Expr) int {
	if literal, ok := e.(*ast.Literal); ok {
		return len(literal.Value.Text()) / bytesPerTerm
	}
	return 0
}

func (b *binder) exprs(list []ast.Expr, s *scope) []*expr.Expr {
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		bound[i] = b.expr(e, s)
	}
	return bound
}

func (b *binder) condition(e ast.Expr, s *scope) *expr.Expr {
	return b.truth(b.expr(e, s))
}

// truth returns e as a condition. An integer is true unless it is 0, as in "WHERE flags & 2".
func (b *binder) truth(e *expr.Expr) *expr.Expr {
	if e.Type == tuple.Int {
		return b.node(e.Pos, expr.Ne, tuple.Bool, e, expr.Constant(e.Pos, tuple.IntValue(0)))
	}
	return b.expect(e, tuple.Bool, "a condition")
}

func (b *binder) param(p *ast.Param) *expr.Expr {
	if p.Index >= len(b.Params) {
		return b.fail(p.Pos, "no value was given for parameter %d", p.Index+1)
	}
	if b.Params[p.Index] == tuple.Null {
		return expr.Constant(p.Pos, tuple.Value{})
	}
	return &expr.Expr{Op: expr.Param, Type: b.Params[p.Index], Pos: p.Pos, Slot: expr.NowSlot + 1 + p.Index, Name: "?" + strconv.Itoa(p.Index+1)}
}

// node returns an operation that is NULL only if an operand is.
func (b *binder) node(pos diag.Pos, op expr.Op, t tuple.Type, args ...*expr.Expr) *expr.Expr {
	e := &expr.Expr{Op: op, Type: t, Pos: pos, Args: args}
	e.Nullable = e.MayDivideByZero() || op != expr.IsNull && slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Nullable })
	return b.fold(e)
}

// fold evaluates an operation on constants. If that fails, the operation is left
// for run time, since a CASE may never reach it.
func (b *binder) fold(e *expr.Expr) *expr.Expr {
	const maxFolded = 1 << 10 // a long string would stay in memory for as long as the plan
	if b.err != nil || e.Op == expr.Call && (e.Func.Volatile || b.foldWork > maxFoldWork) || slices.ContainsFunc(e.Args, isVariable) {
		return e
	}
	if v, err := b.folder.Compile(e)(); err == nil && len(v.Text()) <= maxFolded && (v.IsNull() || v.Type() == e.Type) {
		return &expr.Expr{Op: expr.Const, Type: e.Type, Nullable: v.IsNull(), Pos: e.Pos, Value: v}
	}
	return e
}

func isVariable(e *expr.Expr) bool { return e.Op != expr.Const }

func (b *binder) negateIf(negate bool, e *expr.Expr) *expr.Expr {
	if !negate {
		return e
	}
	return b.node(e.Pos, expr.Not, tuple.Bool, e)
}

var operations = map[ast.Op]expr.Op{
	ast.And: expr.And, ast.Or: expr.Or,
	ast.Eq: expr.Eq, ast.Ne: expr.Ne, ast.Lt: expr.Lt, ast.Le: expr.Le, ast.Gt: expr.Gt, ast.Ge: expr.Ge,
	ast.Add: expr.Add, ast.Sub: expr.Sub, ast.Mul: expr.Mul, ast.Div: expr.Div, ast.Mod: expr.Mod,
}

func (b *binder) binary(e *ast.Binary, x, y *expr.Expr) *expr.Expr {
	switch op, builtIn := operations[e.Op]; {
	case op == expr.And || op == expr.Or:
		return b.node(e.Pos, op, tuple.Bool, b.truth(x), b.truth(y))
	case op.Compares():
		return b.compare(e.Pos, op, x, y)
	case builtIn && x.Type != tuple.Tstamp && y.Type != tuple.Tstamp:
		return b.arithmetic(e, op, x, y)
	case e.Op == ast.Is:
		x, y = b.comparable(e.Pos, x, y)
	case e.Op == ast.ShiftLeft && x.Type == tuple.String && y.Type == tuple.String:
		return b.call(e.Pos, ">>", y, x)
	}
	return b.call(e.Pos, e.Op.String(), x, y)
}

func (b *binder) compare(pos diag.Pos, op expr.Op, x, y *expr.Expr) *expr.Expr {
	x, y = b.comparable(pos, x, y)
	return b.node(pos, op, tuple.Bool, x, y)
}

func (b *binder) arithmetic(e *ast.Binary, op expr.Op, x, y *expr.Expr) *expr.Expr {
	operands, t := []*expr.Expr{x, y}, tuple.Int
	for i, operand := range operands {
		if operand.Type == tuple.String && (isLiteral(operand) || operand.FromJSON) {
			operand = b.expect(operand, numberType(operand, operands[1-i].Type), "an operand of "+e.Op.String())
		}
		if operand.Type == tuple.String {
			hint := ""
			if op == expr.Add {
				hint = "; to join strings use ||"
			}
			return b.fail(e.Pos, "%s takes numbers, not %s and %s%s", e.Op, x.Type, y.Type, hint)
		}
		operands[i] = operand
		if operand.Type == tuple.Real {
			t = tuple.Real
		}
	}
	return b.node(e.Pos, op, t, b.cast(operands[0], t), b.cast(operands[1], t))
}

func (b *binder) in(e *ast.In, s *scope) *expr.Expr {
	x := b.expr(e.X, s)
	if e.Select != nil {
		return b.subquery(e.Pos, plan.In, e.Select, x, s)
	}
	var constants []tuple.Value
	var tests []*expr.Expr
	operand := b.expr
	if len(e.List) > 1 {
		operand = b.repeated
	}
	for _, item := range e.List {
		y := b.expr(item, s)
		if left, right := b.comparable(item.Position(), x, y); left == x && right.Op == expr.Const {
			constants = append(constants, right.Value)
		} else {
			tests = append(tests, b.compare(e.Pos, expr.Eq, operand(e.X, s), y))
		}
	}
	if len(constants) > 0 || len(tests) == 0 {
		tests = append(tests, b.apply(e.Pos, function.In(constants), x))
	}
	return b.anyOf(e.Pos, tests)
}

// repeated binds an operand that is computed again for each of several tests, and so must give the same each time.
func (b *binder) repeated(e ast.Expr, s *scope) *expr.Expr {
	x := b.expr(e, s)
	if x.Has(func(e *expr.Expr) bool { return e.Op == expr.Call && e.Func.Volatile && e.Func.Name == "random" }) {
		return b.fail(e.Position(), "random() would give another number for each comparison here; select it in a subquery, and test that column")
	}
	return x
}

// anyOf joins tests with OR, in a balanced tree so that a long list is not a deep one.
func (b *binder) anyOf(pos diag.Pos, tests []*expr.Expr) *expr.Expr {
	if len(tests) == 1 {
		return tests[0]
	}
	half := len(tests) / 2
	return b.node(pos, expr.Or, tuple.Bool, b.anyOf(pos, tests[:half]), b.anyOf(pos, tests[half:]))
}

// subquery binds a select within an expression. For IN, needle is the left operand.
func (b *binder) subquery(pos diag.Pos, kind plan.SubqueryKind, sel *ast.Select, needle *expr.Expr, s *scope) *expr.Expr {
	r := b.selectAll(sel, context{outer: s, with: s.with})
	if r.columns = narrowTo(1, r.columns); kind != plan.Exists && len(r.columns) != 1 {
		return b.fail(pos, "this subquery must have one column, not %d", len(r.columns))
	}
	b.subqueries++
	query := &plan.Subquery{Kind: kind, Number: b.subqueries, Root: r.node}
	e := &expr.Expr{Op: expr.Subquery, Type: tuple.Bool, Nullable: kind != plan.Exists, Pos: pos, Query: query}
	switch kind {
	case plan.Scalar:
		e.FromJSON = r.columns[0].value.FromJSON
		e.Type, query.Columns = r.columns[0].value.Type, []*expr.Expr{r.columns[0].value}
	case plan.In:
		member := r.columns[0].value
		if compared, converted := b.comparable(pos, needle, member); member.FromJSON {
			needle, member = compared, converted
			query.Root = b.project(query.Root, []**expr.Expr{&member})
		} else {
			needle = compared
		}
		e.Args, query.Columns = []*expr.Expr{needle}, []*expr.Expr{member}
	}
	query.Outer = plan.Free(query.Root)
	return e
}

func (b *binder) caseExpr(e *ast.Case, s *scope) *expr.Expr {
	var tests, results []*expr.Expr
	operand := b.expr
	if len(e.Whens) > 1 {
		operand = b.repeated
	}
	for _, when := range e.Whens {
		if e.Operand == nil {
			tests = append(tests, b.condition(when.If, s))
		} else {
			tests = append(tests, b.compare(when.If.Position(), expr.Eq, operand(e.Operand, s), b.expr(when.If, s)))
		}
		results = append(results, b.expr(when.Then, s))
	}
	if e.Else == nil {
		results = append(results, expr.Constant(e.Pos, tuple.Value{}))
	} else {
		results = append(results, b.expr(e.Else, s))
	}
	caseExpr := &expr.Expr{Op: expr.Case, Type: b.unify("the results of CASE", results), Pos: e.Pos}
	for i, result := range results {
		if i < len(tests) {
			caseExpr.Args = append(caseExpr.Args, tests[i])
		}
		caseExpr.Args, caseExpr.Nullable = append(caseExpr.Args, result), caseExpr.Nullable || result.Nullable
	}
	caseExpr.FromJSON = slices.ContainsFunc(results, isFromJSON)
	return b.fold(caseExpr)
}

func (b *binder) coalesce(pos diag.Pos, args []*expr.Expr) *expr.Expr {
	t := b.unify("the arguments of coalesce", args)
	nullable := !slices.ContainsFunc(args, func(arg *expr.Expr) bool { return !arg.Nullable })
	return b.fold(&expr.Expr{Op: expr.Coalesce, Type: t, Nullable: nullable, FromJSON: slices.ContainsFunc(args, isFromJSON), Pos: pos, Args: args})
}
