package bind

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A value from JSON has no type until the query runs, and every expression needs one before. So it is text, but
// is marked [expr.Expr.FromJSON]. Like a literal, it is then read as the type that its place needs. Where nothing
// says which that is, as in ORDER BY, it compares as a number if it is one. As text, 9 would come after 10.

// jsonCost is the cost of reading a value from JSON as another type. Any number can be a real, so that comes first.
func jsonCost(to tuple.Type) int {
	if to == tuple.Real {
		return widened
	}
	return reinterpreted + 1
}

func (b *binder) readJSON(e *expr.Expr, to tuple.Type) *expr.Expr {
	if to == tuple.Real {
		return b.convert(function.JSONNumber, e)
	}
	return b.convert(function.Conversion(e.Type, to), e)
}

func isFromJSON(e *expr.Expr) bool { return e.FromJSON }

// areFromJSON reports whether some values are from JSON, and any others are NULL.
func areFromJSON(list []*expr.Expr) bool {
	return slices.ContainsFunc(list, isFromJSON) && !slices.ContainsFunc(list, func(e *expr.Expr) bool { return !e.FromJSON && e.Type != tuple.Null })
}

// orderOf returns what to compare in place of e.
func (b *binder) orderOf(e *expr.Expr) *expr.Expr {
	if !e.FromJSON {
		return e
	}
	return b.convert(function.JSONOrder, e)
}

// sortable replaces each key that is from JSON by a column that sorts as it should, and returns the node that has those.
func (b *binder) sortable(input plan.Node, keys []*expr.Expr) plan.Node {
	var replaced []**expr.Expr
	for i, key := range keys {
		if key.FromJSON {
			keys[i], replaced = b.orderOf(key), append(replaced, &keys[i])
		}
	}
	return b.project(input, replaced)
}

// bindAggregate binds f, and returns the arguments to give it.
func (b *binder) bindAggregate(f aggregate.Func, args []*expr.Expr) (aggregate.Bound, []*expr.Expr, error) {
	known := make([]aggregate.Arg, len(args))
	for i, arg := range args {
		known[i] = aggregate.Arg{Type: arg.Type, Constant: arg.Value}
	}
	bound, err := f.Bind(known)
	switch i := slices.IndexFunc(args, isFromJSON); {
	case i >= 0 && err != nil:
		args[i] = b.readJSON(args[i], tuple.Real)
		return b.bindAggregate(f, args)
	case i >= 0 && bound.Extreme != 0:
		return aggregate.AtExtreme(bound.Extreme, tuple.String, tuple.String), append(args, b.orderOf(args[0])), nil
	case err == nil && (f.Name == "arg_min" || f.Name == "arg_max"):
		return bound, []*expr.Expr{args[0], b.orderOf(args[1])}, nil
	default:
		return bound, args, err
	}
}

// picksFromJSON reports whether an aggregate gives one of its values, as last and max do, and those are from JSON.
func picksFromJSON(c plan.Call) bool { return c.Ordered && len(c.Args) > 0 && c.Args[0].FromJSON }
