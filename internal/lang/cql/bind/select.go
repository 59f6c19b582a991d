package bind

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

func (b *binder) selectAll(sel *ast.Select, ctx context) relation {
	if b.noSubqueries != "" {
		b.fail(sel.Pos, "%s can have no subquery; use INSERT ... SELECT", b.noSubqueries)
	}
	if !b.checkLimit(sel.Pos, len(sel.With), maxSelects, "queries in one WITH") {
		return relation{node: &plan.Unit{}}
	}
	for i, with := range sel.With {
		if slices.ContainsFunc(sel.With[:i], func(earlier ast.With) bool { return earlier.Name.Is(with.Name.Text) }) {
			b.fail(with.Name.Pos, "WITH already has a query named %s", with.Name.Text)
		}
		ctx.with = &withQuery{With: with, context: context{outer: ctx.outer, with: ctx.with}}
	}
	var r relation
	var keys []*expr.Expr
	if core, ok := sel.Body.(*ast.Core); ok {
		r, keys = b.core(core, sel.OrderBy, ctx)
	} else {
		r = b.body(sel.Body, ctx)
		keys = b.resultKeys(sel, r.columns)
	}
	limit := &plan.Limit{Count: b.fixed(sel.Limit, tuple.Int, "LIMIT"), Offset: b.fixed(sel.Offset, tuple.Int, "OFFSET")}
	if b.err != nil {
		return r
	}
	if len(keys) > 0 {
		sort := &plan.Sort{Input: b.sortable(r.node, keys)}
		for i, order := range sel.OrderBy {
			sort.Keys = append(sort.Keys, sortKey(keys[i], order))
		}
		r.node = sort
		if limit.Count != nil {
			sort.Top = limit
		}
	}
	if limit.Count != nil || limit.Offset != nil {
		limit.Input, r.node = r.node, limit
	}
	return r
}

func sortKey(column *expr.Expr, order ast.Order) plan.SortKey {
	nullsFirst := order.Nulls == ast.NullsFirst || order.Nulls == ast.NullsDefault && !order.Desc
	return plan.SortKey{Column: column, Desc: order.Desc, NullsFirst: nullsFirst}
}

func (b *binder) body(body ast.Body, ctx context) (r relation) {
	switch body := body.(type) {
	case *ast.Core:
		r, _ = b.core(body, nil, ctx)
	case *ast.Select:
		r = b.selectAll(body, ctx)
	case *ast.Values:
		r = b.values(body, ctx)
	case *ast.Compound:
		r = b.compound(body, ctx)
	}
	return r
}

func (b *binder) compound(c *ast.Compound, ctx context) relation {
	left, right := b.body(c.Left, ctx), b.body(c.Right, ctx)
	if comparesRows := c.Op != ast.Union || !c.All; comparesRows || len(left.columns) != len(right.columns) {
		left.columns, right.columns = b.withoutStarTimes(left.columns), b.withoutStarTimes(right.columns)
	}
	if len(left.columns) != len(right.columns) {
		b.fail(c.Pos, "%s has %d columns on its left and %d on its right", c.Op, len(left.columns), len(right.columns))
		return left
	}
	r := b.combine(&plan.Combine{Op: c.Op, All: c.All || c.Op == ast.Union}, left, right)
	if c.Op == ast.Union && !c.All {
		r.node = distinct(r.node, valuesOf(r.columns))
	}
	return r
}

// combine gives a node its two sides, which have equally many columns.
func (b *binder) combine(node *plan.Combine, left, right relation) relation {
	node.Left, node.Right = left.node, right.node
	r := relation{node: node}
	for i, l := range left.columns {
		pair := []*expr.Expr{l.value, right.columns[i].value}
		t := b.unify("the two sides of "+node.Op.String(), pair)
		column := b.newColumn(&expr.Expr{Type: t, Nullable: pair[0].Nullable || pair[1].Nullable, Pos: l.value.Pos}, l.name)
		column.FromJSON = slices.ContainsFunc(pair, isFromJSON)
		node.LeftColumns, node.RightColumns = append(node.LeftColumns, pair[0]), append(node.RightColumns, pair[1])
		node.Slots = append(node.Slots, column.Slot)
		r.columns = append(r.columns, output{name: l.name, value: column, starTime: l.starTime && right.columns[i].starTime})
	}
	return r
}

// resultKeys binds an ORDER BY that can refer only to the columns of the result.
func (b *binder) resultKeys(sel *ast.Select, columns []output) (keys []*expr.Expr) {
	for _, order := range sel.OrderBy {
		b.refuseQuotedColumn(order.Expr, &scope{columns: derived(relation{columns: columns}, "").columns})
		i := b.resultColumn(order.Expr, columns, "ORDER BY")
		if name, ok := order.Expr.(*ast.Column); ok && i < 0 && name.Table.Text == "" && tuple.NamesRowTime(name.Name.Text) {
			i = slices.IndexFunc(columns, func(c output) bool { return tuple.NamesRowTime(c.name) })
		}
		if i < 0 {
			b.fail(order.Expr.Position(), "ORDER BY here takes the name or number of a column of the result")
			return nil
		}
		keys = append(keys, columns[i].value)
	}
	return keys
}

// resultColumn returns the index of the column of the result that e names or numbers, or -1.
func (b *binder) resultColumn(e ast.Expr, columns []output, clause string) int {
	switch e := e.(type) {
	case *ast.Literal:
		n := e.Value.Int()
		if e.Value.Type() == tuple.Int && n >= 1 && n <= int64(len(columns)) {
			return int(n - 1)
		}
		b.fail(e.Pos, "a constant in %s must be the number of a column, from 1 to %d", clause, len(columns))
	case *ast.Column:
		if e.Table.Text == "" {
			return slices.IndexFunc(columns, func(c output) bool { return strings.EqualFold(c.name, e.Name.Text) })
		}
	}
	return -1
}

// core plans one SELECT, and returns with it a bare column for each key of ORDER BY.
func (b *binder) core(core *ast.Core, orderBy []ast.Order, ctx context) (relation, []*expr.Expr) {
	b.selects++
	if !b.checkLimit(core.Pos, b.selects, maxSelects, "SELECTs") {
		return relation{node: &plan.Unit{}}, nil
	}
	b.streamOp(core, ctx)
	from, g := b.from(core.From, ctx), &grouping{byArgs: map[uint64][]int{}}
	s := &scope{context: ctx, columns: from.columns, items: core.NamedKeys, grouping: g, windowing: b.newWindowing(core.Windows)}
	var columns []output
	for _, item := range core.Items {
		if item.Expr == nil {
			columns = append(columns, b.star(item, s)...)
		} else {
			columns = append(columns, output{name: item.ResultName(), value: b.expr(item.Expr, s)})
		}
		if !b.checkLimit(item.Pos, len(columns), maxColumns, "columns in one result") {
			return relation{node: &plan.Unit{}}, nil
		}
	}
	if core.Distinct {
		columns = b.withoutStarTimes(columns)
	}
	s.items = slices.Concat(core.NamedKeys, core.Items)
	if core.Where != nil {
		from.conditions = append(from.conditions, expr.Conjuncts(b.condition(core.Where, s.in("WHERE", nil)))...)
	}
	b.groupBy(core, columns, s)
	var having []*expr.Expr
	if core.Having != nil {
		having = expr.Conjuncts(b.condition(core.Having, s.in("HAVING", g)))
	}
	shown := len(columns)
	columns, keys := b.orderBy(orderBy, columns, s)
	if core.Distinct && len(columns) > shown {
		b.fail(columns[shown].value.Pos, "with DISTINCT, ORDER BY can use only what is selected")
	}
	if b.err != nil {
		return relation{node: &plan.Unit{}}, nil
	}

	node := from.node()
	if len(g.calls) > 0 || len(core.GroupBy) > 0 {
		node = b.group(node, g, len(core.GroupBy) > 0, slices.Concat(valuesOf(columns), pointersTo(having), operands(s.windowing.nodes...)))
	} else if core.Having != nil {
		b.fail(core.Having.Position(), "HAVING needs an aggregate or GROUP BY; use WHERE")
	}
	if len(having) > 0 {
		node = &plan.Filter{Input: node, Conditions: having}
	}
	node = b.over(node, s.windowing)
	if core.Distinct {
		// Columns that are the same on every row are computed after DISTINCT, so that
		// wtime(*) does not prevent incremental evaluation.
		varying := slices.DeleteFunc(valuesOf(columns), func(e **expr.Expr) bool { return (*e).Fixed() })
		node = distinct(b.project(node, varying), varying)
	}
	node = b.project(node, valuesOf(columns))
	sortBy := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		sortBy[i] = columns[key].value
	}
	return relation{node, columns[:shown]}, sortBy
}

func pointersTo(list []*expr.Expr) []**expr.Expr {
	pointers := make([]**expr.Expr, len(list))
	for i := range list {
		pointers[i] = &list[i]
	}
	return pointers
}

func (b *binder) streamOp(core *ast.Core, ctx context) {
	switch {
	case core.Stream == ast.NoStream:
	case !ctx.outermost:
		b.fail(core.Pos, "%s goes around the columns of the outermost select only; to read its rows in another query, name it with CREATE STREAM", core.Stream)
	case b.query.Stream != ast.NoStream && b.query.Stream != core.Stream:
		b.fail(core.Pos, "one query cannot have both %s and %s", b.query.Stream, core.Stream)
	default:
		b.query.Stream, b.query.StreamPos = core.Stream, core.Pos
	}
}

// orderBy returns the index of each sort key among the columns. It appends the keys that are not selected.
func (b *binder) orderBy(orderBy []ast.Order, columns []output, s *scope) (all []output, keys []int) {
	all = columns
	for _, order := range orderBy {
		b.refuseQuotedColumn(order.Expr, s)
		i := b.resultColumn(order.Expr, columns, "ORDER BY")
		if i < 0 {
			e := b.expr(order.Expr, s)
			i = slices.IndexFunc(all, func(c output) bool { return expr.Equal(c.value, e) })
			if i < 0 {
				i, all = len(all), append(all, output{value: e})
			}
		}
		keys = append(keys, i)
	}
	return all, keys
}
