package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/tuple"
)

var binaryOps = map[int]ast.Op{
	g.CQLOR: ast.Or, g.CQLAND: ast.And, g.CQLIS: ast.Is, g.CQLCONTAINS: ast.Contains, g.CQLNOTCONTAINS: ast.Contains,
	g.CQLEQ: ast.Eq, g.CQLNE: ast.Ne, g.CQLLT: ast.Lt, g.CQLLE: ast.Le, g.CQLGT: ast.Gt, g.CQLGE: ast.Ge,
	g.CQLAMPERSAND: ast.BitAnd, g.CQLBAR: ast.BitOr, g.CQLSHIFT_LEFT: ast.ShiftLeft, g.CQLSHIFT_RIGHT: ast.ShiftRight,
	g.CQLPLUS: ast.Add, g.CQLMINUS: ast.Sub, g.CQLPLUS_EQ: ast.Add, g.CQLMINUS_EQ: ast.Sub,
	g.CQLSTAR: ast.Mul, g.CQLSLASH: ast.Div, g.CQLPERCENT: ast.Mod, g.CQLBARS: ast.Concat,
	g.CQLARROW: ast.JSONPart, g.CQLLONG_ARROW: ast.JSONValue,
}

func binary(op antlr.Token, x, y ast.Expr) ast.Expr {
	return &ast.Binary{At: atToken(op), Op: binaryOps[op.GetTokenType()], X: x, Y: y}
}

func negateIf(negated bool, x ast.Expr) ast.Expr {
	if !negated {
		return x
	}
	return &ast.Unary{At: ast.At{Pos: x.Position()}, Op: ast.Not, X: x}
}

// exprs builds an optional list of expressions.
func (b *builder) exprs(c g.IExprsContext) []ast.Expr {
	if c == nil {
		return nil
	}
	return each(c.AllExpr(), b.expr)
}

// expr builds an optional expression.
func (b *builder) expr(c g.IExprContext) ast.Expr {
	switch c := c.(type) {
	case *g.ValueExprContext:
		return b.value(c.Value())
	case *g.LogicExprContext:
		return binary(c.GetOp(), b.expr(c.Expr(0)), b.expr(c.Expr(1)))
	case *g.NotExprContext:
		return &ast.Unary{At: at(c), Op: ast.Not, X: b.expr(c.Expr())}
	case *g.EqualExprContext:
		return binary(c.GetOp(), b.expr(c.Expr()), b.value(c.Value()))
	case *g.ContainsExprContext:
		return negateIf((c.NOT() != nil) != (c.NOTCONTAINS() != nil), binary(c.GetOp(), b.expr(c.Expr()), b.value(c.Value())))
	case *g.IsExprContext:
		x, y, not := b.expr(c.Expr()), b.value(c.Value()), (c.NOT() != nil) != (c.DISTINCT() != nil)
		if constant, ok := y.(*ast.Literal); ok && constant.Value.IsNull() {
			return &ast.IsNull{At: atToken(c.GetOp()), X: x, Not: not}
		}
		return negateIf(not, binary(c.GetOp(), x, y))
	case *g.BetweenExprContext:
		return &ast.Between{At: atToken(c.GetOp()), X: b.expr(c.Expr()),
			Low: b.value(c.Value(0)), High: b.value(c.Value(1)), Not: c.NOT() != nil}
	case *g.LikeExprContext:
		return &ast.Like{At: atToken(c.GetOp()), X: b.expr(c.Expr()),
			Pattern: b.value(c.Value(0)), Escape: b.value(c.Value(1)), Not: c.NOT() != nil, Fold: c.ILIKE() != nil}
	case *g.InExprContext:
		in := &ast.In{At: atToken(c.GetOp()), X: b.expr(c.Expr()), List: b.exprs(c.Exprs()), Not: c.NOT() != nil}
		if c.Subquery() != nil {
			in.Select = b.subquery(c.Subquery())
		}
		return in
	default:
		return nil
	}
}

// value builds an optional operand.
func (b *builder) value(c g.IValueContext) ast.Expr {
	switch c := c.(type) {
	case *g.PrimaryValueContext:
		return b.primary(c.Primary())
	case *g.BinaryValueContext:
		return binary(c.GetOp(), b.value(c.Value(0)), b.value(c.Value(1)))
	case *g.CastValueContext:
		return &ast.Cast{At: atToken(c.GetOp()), X: b.value(c.Value()), Type: b.typeName(c.TypeName())}
	case *g.UnaryValueContext:
		return b.unary(c)
	default:
		return nil
	}
}

func (b *builder) unary(c *g.UnaryValueContext) ast.Expr {
	operand := c.Value()
	kind := operand.GetStart().GetTokenType()
	switch {
	case c.PLUS() != nil:
		return b.value(operand)
	case c.TILDE() != nil:
		return &ast.Unary{At: at(c), Op: ast.BitNot, X: b.value(operand)}
	case operand.GetStart() == operand.GetStop() && (kind == g.CQLINTEGER || kind == g.CQLREAL):
		return b.literal(at(c), operand.GetStart(), true) // parsed with its sign, since math.MinInt64 has no positive form
	default:
		return &ast.Unary{At: at(c), Op: ast.Neg, X: b.value(operand)}
	}
}

func (b *builder) literal(place ast.At, t antlr.Token, negative bool) ast.Expr {
	value, err := literal(t.GetTokenType(), t.GetText(), negative, b.location)
	if err != nil {
		b.fail(place, "%v", err)
	}
	return &ast.Literal{At: place, Value: value, MayBeName: b.dialect == Standard && isDoubleQuoted(t.GetText())}
}

func (b *builder) primary(c g.IPrimaryContext) ast.Expr {
	switch c := c.(type) {
	case *g.LiteralContext:
		return b.literal(at(c), c.GetStart(), false)
	case *g.ParamContext:
		return &ast.Param{At: at(c), Index: b.params[c.GetStart()]}
	case *g.TimeLiteralContext:
		t, err := function.ParseTime(unquote(c.STRING().GetText()), b.location)
		if err != nil {
			b.fail(atToken(c.GetStop()), "%v", err)
		}
		return &ast.Literal{At: at(c), Value: tuple.TstampValue(t)}
	case *g.IntervalLiteralContext:
		return &ast.Interval{At: at(c), Duration: b.duration(c.Duration())}
	case *g.CaseContext:
		return &ast.Case{At: at(c), Operand: b.expr(c.GetSubject()), Whens: each(c.AllWhen(), b.when), Else: b.expr(c.GetOtherwise())}
	case *g.CastContext:
		return &ast.Cast{At: at(c), X: b.expr(c.Expr()), Type: b.typeName(c.TypeName())}
	case *g.ExistsContext:
		return &ast.Exists{At: at(c), Select: b.subquery(c.Subquery())}
	case *g.CallContext:
		return b.call(c)
	case *g.ColumnNameContext:
		if c.DOT() == nil {
			return &ast.Column{At: at(c), Name: b.name(c.Name(0))}
		}
		return &ast.Column{At: at(c), Table: b.name(c.Name(0)), Name: b.name(c.Name(1))}
	case *g.ScalarContext:
		return &ast.Subquery{At: at(c), Select: b.subquery(c.Subquery())}
	default:
		values := b.exprs(c.(*g.BracketContext).Exprs())
		if len(values) > 1 {
			return &ast.RowValue{At: at(c), Values: values}
		}
		return values[0]
	}
}

func (b *builder) call(c *g.CallContext) ast.Expr {
	if c.TypeName() != nil {
		return b.tryCast(c)
	}
	call := &ast.Call{At: at(c), Name: strings.ToLower(b.nameOf(c.GetStart()).Text),
		Args: b.exprs(c.Exprs()), Star: c.STAR() != nil, StarOf: b.name(c.Name()), Distinct: c.DISTINCT() != nil,
		OrderBy: each(c.AllOrder(), b.order), Filter: b.expr(c.CallSuffix().Expr()), Over: b.callOver(c.CallSuffix())}
	if c.GetFrom() != nil {
		b.extract(call, b.expr(c.GetFrom()))
	}
	if order := c.CallSuffix().Order(); order != nil {
		b.withinGroup(call, b.order(order))
	}
	return call
}

// timeFields gives the function for each field that extract knows.
var timeFields = map[string]string{
	"year": "year", "quarter": "quarter", "month": "month", "week": "week", "day": "day", "dow": "weekday", "doy": "yearday",
	"hour": "hour", "minute": "minute", "second": "second", "epoch": "epoch",
}

// extract turns extract(field FROM t) into a call of that field's function.
func (b *builder) extract(call *ast.Call, from ast.Expr) {
	if call.Name != "extract" || len(call.Args) != 1 {
		b.fail(from, "only extract(field FROM time) takes FROM; separate the arguments with commas")
	}
	field := ""
	switch arg := call.Args[0].(type) {
	case *ast.Column:
		field = arg.Name.Text
	case *ast.Literal:
		field = arg.Value.Text()
	}
	call.Name = timeFields[strings.ToLower(field)]
	if call.Name == "" {
		b.fail(call.Args[0], "the fields of a time are %s", strings.Join(slices.Sorted(maps.Keys(timeFields)), ", "))
	}
	call.Args = []ast.Expr{from}
}

// withinGroup turns percentile_cont(q) WITHIN GROUP (ORDER BY x) into percentile_cont(x, q).
func (b *builder) withinGroup(call *ast.Call, order ast.Order) {
	if call.Name != "percentile_cont" || len(call.Args) != 1 {
		b.fail(call, "only percentile_cont(fraction) takes WITHIN GROUP; other aggregates take ORDER BY within their brackets")
		return
	}
	fraction := call.Args[0]
	if order.Desc {
		fraction = &ast.Binary{At: call.At, Op: ast.Sub, X: &ast.Literal{At: call.At, Value: tuple.IntValue(1)}, Y: fraction}
	}
	call.Args = []ast.Expr{order.Expr, fraction}
}

// tryCast builds try_cast(x AS type). It is parsed as a call, so that the word stays free as the name of a function.
func (b *builder) tryCast(c *g.CallContext) ast.Expr {
	args := b.exprs(c.Exprs())
	if !strings.EqualFold(c.GetStart().GetText(), "try_cast") || len(args) != 1 || c.DISTINCT() != nil {
		b.fail(at(c.TypeName()), "only CAST(x AS type) and try_cast(x AS type) take a type")
	}
	return &ast.Cast{At: at(c), X: args[0], Type: b.typeName(c.TypeName()), Try: true}
}

func (b *builder) when(c g.IWhenContext) ast.When {
	return ast.When{If: b.expr(c.Expr(0)), Then: b.expr(c.Expr(1))}
}
