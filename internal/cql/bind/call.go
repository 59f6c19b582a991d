package bind

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/function"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// forms are written as calls, but are not functions of their arguments' values.
var forms = []string{"now", "wtime", "coalesce", "ifnull", "iif", "longest_prefix"}

func (b *binder) function(e *ast.Call, s *scope) *expr.Expr {
	signatures, aggregates, form := signaturesIn(b.Functions, e.Name), b.Aggregates, false
	if _, ok := findAggregate(aggregates, e.Name); !ok && len(signatures) == 0 {
		signatures, aggregates, form = signaturesIn(function.Standard(), e.Name), aggregate.Standard(), slices.Contains(forms, e.Name)
	}
	// min and max of several arguments are scalar functions.
	scalar := slices.ContainsFunc(signatures, func(f *function.Scalar) bool { return f.Takes(len(e.Args)) })
	if f, ok := findAggregate(aggregates, e.Name); ok && !scalar {
		return b.aggregate(f, e, s)
	}
	if e.Distinct || e.Star && (scalar || form && e.Name != "wtime") {
		return b.fail(e.Pos, "%s is not an aggregate, so it takes neither DISTINCT nor *", e.Name)
	}
	switch n := len(e.Args); {
	case !form:
		return b.callAmong(signatures, e.Pos, e.Name, b.exprs(e.Args, s))
	case (e.Name == "now" || e.Name == "wtime") && n == 0:
		return &expr.Expr{Op: expr.Now, Type: tuple.Tstamp, Pos: e.Pos, Slot: expr.NowSlot, Name: "now()"}
	case e.Name == "coalesce" && n > 0, e.Name == "ifnull" && n == 2:
		return b.coalesce(e.Pos, b.exprs(e.Args, s))
	case e.Name == "longest_prefix" && n == 2:
		return b.longestPrefix(e, s)
	case e.Name == "iif" && n == 3:
		return b.choice(&ast.Case{At: e.At, Whens: []ast.When{{If: e.Args[0], Then: e.Args[1]}}, Else: e.Args[2]}, s)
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
	return b.fold(&expr.Expr{Op: expr.Call, Type: f.Result, Nullable: true, Pos: pos, Func: f, Args: args})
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
		if names[i] = t.String(); t == tuple.Null {
			names[i] = untyped
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (b *binder) functionNames() []string {
	names := slices.Clone(forms)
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
