package bind

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// specialForms are written like calls, but the binder handles them itself.
var specialForms = []string{"now", "wtime", "coalesce", "ifnull", "iif", "longest_prefix", "mod"}

func (b *binder) function(e *ast.Call, s *scope) *expr.Expr {
	if e.Over != nil {
		return b.windowFunction(e, s)
	}
	signatures, aggregates, special := signaturesIn(b.Functions, e.Name), b.Aggregates, false
	if _, ok := findAggregate(aggregates, e.Name); !ok && len(signatures) == 0 {
		signatures, aggregates, special = signaturesIn(function.Standard(), e.Name), aggregate.Standard(), slices.Contains(specialForms, e.Name)
	}
	// min and max of several arguments are scalar functions.
	scalar := slices.ContainsFunc(signatures, func(f *function.Scalar) bool { return f.Takes(len(e.Args)) })
	f, isAggregate := findAggregate(aggregates, e.Name)
	isAggregate = isAggregate && !scalar
	if s.pattern != nil {
		if bound := b.patternCall(e, s, isAggregate); bound != nil {
			return bound
		}
	}
	if e.StarOf.Text != "" {
		return b.fail(e.Pos, "%s.* stands only in count(), for the rows of a variable of MATCH_RECOGNIZE", e.StarOf.Text)
	}
	if isAggregate {
		return b.aggregate(f, e, s)
	}
	if e.Distinct || e.Star && (scalar || special && e.Name != "wtime") {
		return b.fail(e.Pos, "%s is not an aggregate, so it takes neither DISTINCT nor *", e.Name)
	}
	switch n := len(e.Args); {
	case len(e.OrderBy) > 0:
		return b.fail(e.Pos, "%s is not an aggregate, so it takes no ORDER BY", e.Name)
	case len(signatures) == 0 && ast.ForeignWindow(e.Name) != "":
		return b.fail(e.Pos, "%s", ast.ForeignWindow(e.Name))
	case e.Filter != nil:
		return b.fail(e.Pos, "%s is not an aggregate, so it takes no FILTER", e.Name)
	case len(signatures) == 0 && slices.Contains(windowFunctions, e.Name):
		return b.fail(e.Pos, "%s is a window function, and needs OVER, as in OVER (PARTITION BY k ORDER BY tstamp)", e.Name)
	case !special:
		return b.callAmong(signatures, e.Pos, e.Name, b.exprs(e.Args, s))
	case (e.Name == "now" || e.Name == "wtime") && n == 0:
		return &expr.Expr{Op: expr.Now, Type: tuple.Tstamp, Pos: e.Pos, Slot: expr.NowSlot, Name: "now()"}
	case e.Name == "coalesce" && n > 0, e.Name == "ifnull" && n == 2:
		return b.coalesce(e.Pos, b.exprs(e.Args, s))
	case e.Name == "longest_prefix" && n == 2:
		return b.longestPrefix(e, s)
	case e.Name == "mod" && n == 2:
		return b.expr(&ast.Binary{At: e.At, Op: ast.Mod, X: e.Args[0], Y: e.Args[1]}, s)
	case e.Name == "iif" && n == 3:
		return b.caseExpr(&ast.Case{At: e.At, Whens: []ast.When{{If: e.Args[0], Then: e.Args[1]}}, Else: e.Args[2]}, s)
	default:
		return b.fail(e.Pos, "%s does not take %d arguments", e.Name, n)
	}
}

func signaturesIn(list []*function.Scalar, name string) (found []*function.Scalar) {
	for _, f := range list {
		if f.Name == name {
			found = append(found, f)
		}
	}
	return found
}

// call binds a standard function or an operator.
func (b *binder) call(pos diag.Pos, name string, args ...*expr.Expr) *expr.Expr {
	return b.callAmong(signaturesIn(function.Standard(), name), pos, name, args)
}

// callAmong binds the signature that best suits the arguments.
func (b *binder) callAmong(signatures []*function.Scalar, pos diag.Pos, name string, args []*expr.Expr) *expr.Expr {
	if f := function.JSONExtremes[name]; f != nil && f.Takes(len(args)) && areFromJSON(args) {
		return b.apply(pos, f, args...)
	}
	var best *function.Scalar
	least := impossible
	for _, f := range signatures {
		if !f.Takes(len(args)) {
			continue
		}
		total := 0
		for i, arg := range args {
			total += b.cost(arg, f.Param(i))
		}
		if total < least {
			best, least = f, total
		}
	}
	if best == nil {
		return b.noSignature(pos, name, signatures, args)
	}
	for i := range args {
		args[i] = b.expect(args[i], best.Param(i), "an argument")
		if best.Check != nil && !args[i].Value.IsNull() && b.foldWork <= maxFoldWork {
			b.foldWork += checkCost * int64(len(args[i].Value.Text()))
			if err := best.Check(i, args[i].Value); err != nil {
				return b.fail(args[i].Pos, "%v", err)
			}
		}
	}
	return b.apply(pos, best, args...)
}

func (b *binder) apply(pos diag.Pos, f *function.Scalar, args ...*expr.Expr) *expr.Expr {
	call := b.fold(&expr.Expr{Op: expr.Call, Type: f.Result, Nullable: true, Pos: pos, Func: f, Args: args})
	call.FromJSON = f.FromJSON || f.Name == "nullif" && args[0].FromJSON
	return call
}

func (b *binder) noSignature(pos diag.Pos, name string, signatures []*function.Scalar, args []*expr.Expr) *expr.Expr {
	given := make([]tuple.Type, len(args))
	for i, arg := range args {
		given[i] = arg.Type
	}
	switch {
	case len(signatures) == 0 && strings.ContainsAny(name, "*/%"), len(signatures) > 0 && strings.ContainsAny(name, "+-"):
		return b.fail(pos, "%s does not work on %s", name, typeList(given, "null"))
	case len(signatures) == 0:
		return b.fail(pos, "there is no function named %s%s", name, diag.Suggest(name, b.functionNames()))
	}
	taken := make([]string, len(signatures))
	for i, f := range signatures {
		taken[i] = typeList(f.Params, "any")
		if f.Variadic {
			taken[i] = strings.TrimSuffix(taken[i], ")") + ", ...)"
		}
	}
	return b.fail(pos, "%s takes %s, not %s", name, strings.Join(taken, " or "), typeList(given, "null"))
}

func typeList(types []tuple.Type, untyped string) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
		if t == tuple.Null {
			names[i] = untyped
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (b *binder) functionNames() []string {
	names := slices.Concat(specialForms, windowFunctions)
	for _, f := range slices.Concat(b.Functions, function.Standard()) {
		if !f.Operator {
			names = append(names, f.Name)
		}
	}
	for _, f := range slices.Concat(b.Aggregates, aggregate.Standard()) {
		names = append(names, f.Name)
	}
	return names
}
