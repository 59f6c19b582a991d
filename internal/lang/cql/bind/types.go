package bind

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// The costs of passing a value as another type. The signature with the lowest total is chosen.
const (
	exact          = 0
	widened        = 1 // an integer as a real
	reinterpreted  = 2 // a literal parsed as another type
	invalidLiteral = 100
	impossible     = 10_000
)

// isLiteral reports whether e is a constant or a parameter, which may be read as whatever type its context needs.
func isLiteral(e *expr.Expr) bool { return e.Op == expr.Const || e.Op == expr.Param }

func isNumber(t tuple.Type) bool { return t == tuple.Int || t == tuple.Real }

func (b *binder) cost(e *expr.Expr, to tuple.Type) int {
	switch {
	case e.Type == to || e.Type == tuple.Null || to == function.Any:
		return exact
	case e.Type == tuple.Int && to == tuple.Real:
		return widened
	case e.FromJSON:
		return jsonCost(to)
	case !isLiteral(e) || e.Type != tuple.String && (e.Type != tuple.Int || to == tuple.String):
		return impossible
	}
	if _, err := function.Convert(e.Value, to, b.Zone); err != nil {
		return invalidLiteral
	}
	return reinterpreted
}

// expect returns e as a value of type t, if it can be one without a CAST.
func (b *binder) expect(e *expr.Expr, t tuple.Type, what string) *expr.Expr {
	if e.FromJSON && b.cost(e, t) != exact {
		return b.readJSON(e, t)
	}
	switch b.cost(e, t) {
	case exact, widened:
		return b.cast(e, t)
	case reinterpreted:
		return b.convert(function.Conversion(e.Type, t), e)
	case invalidLiteral:
		_, err := function.Convert(e.Value, t, b.Zone)
		return b.fail(e.Pos, "%v", err)
	default:
		return b.fail(e.Pos, "%s must have the type %s, not %s", what, t, e.Type)
	}
}

func (b *binder) cast(e *expr.Expr, to tuple.Type) *expr.Expr {
	switch {
	case e.Type == to || to == function.Any:
		return e
	case e.Type == tuple.Null:
		return &expr.Expr{Op: expr.Const, Type: to, Nullable: true, Pos: e.Pos}
	case e.Type == tuple.Bool && to == tuple.Real:
		e = b.cast(e, tuple.Int)
	}
	f := function.Cast(e.Type, to)
	if f == nil {
		return b.fail(e.Pos, "cannot cast %s to %s", e.Type, to)
	}
	return b.convert(f, e)
}

// explicitCast binds a cast that the query spells out.
func (b *binder) explicitCast(e *expr.Expr, cast *ast.Cast) *expr.Expr {
	if try := function.TryCast(e.Type, cast.Type); cast.Try && try != nil && e.Type != cast.Type && e.Type != tuple.Null {
		return b.apply(e.Pos, try, e)
	}
	typed := *b.cast(e, cast.Type)
	typed.FromJSON = false // Its type is now settled, even if that is text.
	return &typed
}

func (b *binder) convert(f *function.Scalar, e *expr.Expr) *expr.Expr {
	if e.Op == expr.Param && b.OnParamRead != nil {
		b.OnParamRead(e.Slot-expr.NowSlot-1, f.Result)
	}
	return b.fold(&expr.Expr{Op: expr.Call, Type: f.Result, Nullable: e.Nullable, Pos: e.Pos, Func: f, Args: []*expr.Expr{e}})
}

// numberType returns the numeric type in which to read a string literal, given the other operand's type.
func numberType(literal *expr.Expr, other tuple.Type) tuple.Type {
	if _, err := literal.Value.Convert(tuple.Int); err != nil || other == tuple.Real || literal.FromJSON {
		return tuple.Real
	}
	return tuple.Int
}

// comparable returns two operands that [function.Compare] can order.
func (b *binder) comparable(pos diag.Pos, x, y *expr.Expr) (_, _ *expr.Expr) {
	if b.cost(x, y.Type) < b.cost(y, x.Type) {
		y, x = b.comparable(pos, y, x)
		return x, y
	}
	switch t := x.Type; {
	case x.FromJSON && y.FromJSON:
		return b.orderOf(x), b.orderOf(y)
	case t == y.Type || t == tuple.Null || y.Type == tuple.Null:
		return x, y
	case isNumber(t) && isNumber(y.Type):
		// Mixed numbers already compare exactly, but comparing one type is faster.
		if v, err := y.Value.Convert(t); err == nil && y.Op == expr.Const && !y.Nullable {
			y = expr.Constant(y.Pos, v)
		}
		return x, y
	case b.cost(y, t) == impossible:
		return b.fail(pos, "cannot compare %s with %s", t, y.Type), y
	case isNumber(t):
		return x, b.expect(y, numberType(y, t), "an operand")
	default:
		return x, b.expect(y, t, "an operand")
	}
}

// unify converts a list of expressions, in place, to the one type that suits them all.
func (b *binder) unify(what string, list []*expr.Expr) tuple.Type {
	best, least := tuple.Null, 0
	for t := tuple.Int; t <= tuple.String; t++ {
		total := 0
		for _, e := range list {
			total += min(b.cost(e, t), invalidLiteral)
		}
		present := slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Type == t })
		if t == tuple.Real && slices.ContainsFunc(list, isFromJSON) { // Beside an integer, it may yet have decimals.
			present = slices.ContainsFunc(list, func(e *expr.Expr) bool { return isNumber(e.Type) })
		}
		if present && (best == tuple.Null || total < least) {
			best, least = t, total
		}
	}
	for i, e := range list {
		if b.cost(e, best) >= invalidLiteral {
			b.fail(e.Pos, "%s must have one type, not %s and %s", what, best, e.Type)
		}
		list[i] = b.expect(e, best, what)
	}
	return best
}
