package bind

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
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
	sorted   bool // It has an ORDER BY, and so shares no result.
	result   *expr.Expr
}

func (b *binder) groupBy(core *ast.Core, columns []output, s *scope) {
	g, seen := s.grouping, map[*expr.Expr]bool{}
	for _, key := range core.GroupBy {
		b.refuseQuotedColumn(key, s)
		var e *expr.Expr
		if _, numbered := key.(*ast.Literal); !numbered {
			e = b.expr(key, s.in("GROUP BY", nil))
		} else if i := b.resultColumn(key, columns, "GROUP BY"); i >= 0 {
			e = columns[i].value
		} else {
			return
		}
		if seen[e] { // a repeated column number; skip it, since it counts no terms against the limit
			continue
		}
		seen[e] = true
		if reads := expr.Reads(e); slices.ContainsFunc(g.calls, func(c call) bool { return reads.Has(c.Slot) }) {
			b.fail(key.Position(), "GROUP BY cannot use an aggregate")
		}
		if s.windowing.gives(e) {
			b.fail(key.Position(), "GROUP BY cannot use a window function")
		}
		// A key that is the same on every row, such as wtime(*), does not affect the grouping.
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
	c, g := b.aggregateCall(f, e, s.in("the argument of another", nil)), s.grouping
	if b.err != nil {
		return expr.Constant(e.Pos, tuple.Value{})
	}
	if s.readsOnlyOuter(expr.Reads(c.Args...)) {
		return b.fail(e.Pos, "this %s reads only the columns of an outer select, so SQL would compute it there; move it out of the subquery", e.Name)
	}
	hash := expr.Hash(c.Args)
	for _, i := range g.byArgs[hash] {
		if other := &g.calls[i]; len(e.OrderBy) == 0 && !other.sorted && other.name == e.Name && other.distinct == e.Distinct && slices.EqualFunc(other.Args, c.Args, expr.Equal) {
			return other.result
		}
	}
	result := b.newColumn(&expr.Expr{Type: c.Result, Nullable: !c.NeverNull, FromJSON: picksFromJSON(c), Pos: e.Pos}, c.Text)
	c.Slot, c.Text = result.Slot, result.Name
	g.byArgs[hash] = append(g.byArgs[hash], len(g.calls))
	g.calls = append(g.calls, call{Call: c, name: e.Name, distinct: e.Distinct, sorted: len(e.OrderBy) > 0, result: result})
	return result
}

// aggregateCall binds the arguments and the FILTER of a call of f. The call has no slot yet.
func (b *binder) aggregateCall(f aggregate.Func, e *ast.Call, s *scope) plan.Call {
	args := b.exprs(e.Args, s)
	text := expr.List(args, ", ")
	if e.Distinct {
		text = "DISTINCT " + text
	} else if len(args) == 0 {
		text = "*"
	}
	if e.Filter != nil && len(args) == 0 && e.Name == "count" {
		args = append(args, expr.Constant(e.Pos, tuple.IntValue(1)))
	}
	bound, args, err := b.bindAggregate(f, args)
	switch {
	case err != nil:
	case len(e.OrderBy) > 0 || e.Distinct && bound.Ordered && !bound.SeesNulls:
		order := make([]aggregate.Order, len(e.OrderBy))
		for i, key := range e.OrderBy {
			sorted := sortKey(b.orderOf(b.expr(key.Expr, s)), key)
			args, order[i] = append(args, sorted.Column), aggregate.Order{Type: sorted.Column.Type, Desc: sorted.Desc, NullsFirst: sorted.NullsFirst}
		}
		bound = aggregate.Sorted(bound, order, e.Distinct)
	case e.Distinct && bound.Extreme == 0:
		bound, err = aggregate.Distinct(bound)
	}
	if err != nil {
		b.fail(e.Pos, "%s %v", e.Name, err)
		return plan.Call{}
	}
	for i := range args {
		args[i] = b.cast(args[i], bound.Params[i])
	}
	c := plan.Call{Bound: bound, Pos: e.Pos, Text: e.Name + "(" + text + ")", Args: args}
	if e.Filter != nil {
		filterCall(&c, b.condition(e.Filter, s))
	}
	return c
}

// filterCall makes a call count only the rows that meet a condition. The arguments of the other rows
// become NULL, which most aggregates skip by themselves, and are not evaluated.
func filterCall(c *plan.Call, condition *expr.Expr) {
	c.Text += " FILTER (WHERE " + condition.String() + ")"
	if len(c.Args) == 0 && aggregate.OnlyCounts(c.New()) { // count(*) is count(true).
		c.Params, c.Args = []tuple.Type{tuple.Bool}, []*expr.Expr{expr.Constant(c.Pos, tuple.BoolValue(true))}
	}
	for i, arg := range c.Args {
		if i == 0 || isVariable(arg) {
			null := &expr.Expr{Op: expr.Const, Type: arg.Type, Nullable: true, Pos: arg.Pos}
			c.Args[i] = &expr.Expr{Op: expr.Case, Type: arg.Type, Nullable: true, FromJSON: arg.FromJSON, Pos: arg.Pos, Args: []*expr.Expr{condition, arg, null}}
		}
	}
	if c.SeesNulls || len(c.Args) == 0 {
		c.Bound, c.Args = aggregate.Filtered(c.Bound), append(c.Args, condition)
	}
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
	for _, pointer := range after {
		*pointer = substitute(*pointer, g.keys, columns)
		reads = reads.With(expr.Reads(*pointer))
	}
	// Other columns come from one row of the group or, with no GROUP BY, from each row.
	for _, slot := range reads.Among(written).Without(expr.SetOf(plan.Targets(node.Keys)...)) {
		if !grouped {
			node.Repeat = true
			break
		}
		node.Calls = append(node.Calls, b.ungrouped(slot, g))
	}
	return node
}

// substitute returns e with each subexpression that equals from[i] replaced by to[i].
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
