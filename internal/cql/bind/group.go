package bind

import (
	"slices"

	"github.com/hwcache/hwcache/internal/cql/aggregate"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/expr"
	"github.com/hwcache/hwcache/internal/cql/plan"
)

// A grouping collects the keys and aggregates of one select.
type grouping struct {
	keys   []*expr.Expr
	calls  []call
	byArgs map[uint64][]int // the calls, by the hash of their arguments
}

type call struct {
	plan.Call
	name     string
	distinct bool
	result   *expr.Expr
}

func (b *binder) groupBy(core *ast.Core, columns []output, s *scope) {
	g, seen := s.grouping, map[*expr.Expr]bool{}
	for _, key := range core.GroupBy {
		var e *expr.Expr
		if _, numbered := key.(*ast.Literal); !numbered {
			e = b.expr(key, s.in("GROUP BY", nil))
		} else if i := b.resultColumn(key, columns, "GROUP BY"); i >= 0 {
			e = columns[i].value
		} else {
			return
		}
		if seen[e] { // by its number, which costs no terms
			continue
		}
		seen[e] = true
		if reads := expr.Reads(e); slices.ContainsFunc(g.calls, func(c call) bool { return reads.Has(c.Slot) }) {
			b.fail(key.Position(), "GROUP BY cannot use an aggregate")
		}
		// A key that is the same on every row, such as wtime(*), divides nothing.
		if !e.Fixed() && !slices.ContainsFunc(g.keys, func(other *expr.Expr) bool { return expr.Equal(e, other) }) {
			g.keys = append(g.keys, e)
		}
	}
}

func findAggregate(list []aggregate.Func, name string) (aggregate.Func, bool) {
	if i := slices.IndexFunc(list, func(f aggregate.Func) bool { return f.Name == name }); i >= 0 {
		return list[i], true
	}
	return aggregate.Func{}, false
}

// aggregate binds a call of f, and returns the column that will hold its result.
func (b *binder) aggregate(f aggregate.Func, e *ast.Call, s *scope) *expr.Expr {
	if s.grouping == nil {
		return b.fail(e.Pos, "%s is an aggregate, and cannot be used in %s", e.Name, s.clause)
	}
	args := b.exprs(e.Args, s.in("the argument of another", nil))
	known := make([]aggregate.Arg, len(args))
	for i, arg := range args {
		known[i] = aggregate.Arg{Type: arg.Type, Constant: arg.Value}
	}
	bound, err := f.Bind(known)
	if err == nil && e.Distinct {
		bound, err = aggregate.Distinct(bound)
	}
	if err != nil {
		return b.fail(e.Pos, "%s %v", e.Name, err)
	}
	text := expr.List(args, ", ")
	if e.Distinct {
		text = "DISTINCT " + text
	} else if len(args) == 0 {
		text = "*"
	}
	for i := range args {
		args[i] = b.cast(args[i], bound.Params[i])
	}
	g, hash := s.grouping, expr.Hash(args)
	for _, i := range g.byArgs[hash] {
		if c := &g.calls[i]; c.name == e.Name && c.distinct == e.Distinct && slices.EqualFunc(c.Args, args, expr.Equal) {
			return c.result
		}
	}
	result := b.newColumn(&expr.Expr{Type: bound.Result, Nullable: !bound.NeverNull, Pos: e.Pos}, e.Name+"("+text+")")
	g.byArgs[hash] = append(g.byArgs[hash], len(g.calls))
	g.calls = append(g.calls, call{
		Call: plan.Call{Bound: bound, Pos: e.Pos, Text: result.Name, Args: args, Slot: result.Slot},
		name: e.Name, distinct: e.Distinct, result: result,
	})
	return result
}

// group returns the aggregate over input, and changes the expressions that follow it to read its keys.
func (b *binder) group(input plan.Node, g *grouping, grouped bool, after []**expr.Expr) plan.Node {
	node, written := &plan.Aggregate{Input: input, Grouped: grouped}, plan.Written(input)
	for _, c := range g.calls {
		node.Calls = append(node.Calls, c.Call)
	}
	columns := slices.Clone(g.keys)
	for i, key := range g.keys {
		if key.Op != expr.Column || !written.Has(key.Slot) {
			columns[i] = b.newColumn(key, key.String())
		}
		node.Keys = append(node.Keys, plan.Assignment{Slot: columns[i].Slot, Expr: key})
	}
	var reads expr.Slots
	for _, place := range after {
		*place = substitute(*place, g.keys, columns)
		reads = reads.With(expr.Reads(*place))
	}
	// Other columns come from the group's newest row or, with no GROUP BY, from each row.
	for _, slot := range reads.Among(written).Without(expr.SetOf(plan.Targets(node.Keys)...)) {
		if !grouped {
			node.Repeat = true
			break
		}
		column := *b.columns[slot]
		column.Nullable = true // an outer join may have made it so
		node.Calls = append(node.Calls, plan.Call{
			Bound: aggregate.Last(column.Type), Pos: column.Pos, Text: "last(" + column.Name + ")", Args: []*expr.Expr{&column}, Slot: slot,
		})
	}
	return node
}

// substitute returns e with each part that equals one of from replaced by the same one of to.
func substitute(e *expr.Expr, from, to []*expr.Expr) *expr.Expr {
	if i := slices.IndexFunc(from, func(other *expr.Expr) bool { return expr.Equal(e, other) }); i >= 0 {
		return to[i]
	}
	changed := *e
	changed.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		changed.Args[i] = substitute(arg, from, to)
	}
	return &changed
}
