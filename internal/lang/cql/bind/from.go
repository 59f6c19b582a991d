package bind

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A product is an inner join whose order is not yet chosen, because WHERE may add to its conditions.
type product struct {
	inputs     []plan.Node
	conditions []*expr.Expr
	columns    []column
}

func single(node plan.Node, columns []column) product {
	return product{inputs: []plan.Node{node}, columns: columns}
}

func (p product) node() plan.Node { return plan.JoinAll(p.inputs, p.conditions) }

func (b *binder) from(source ast.Source, ctx context) product {
	ctx.outermost = false
	switch source := source.(type) {
	case *ast.Table:
		return b.table(source, ctx)
	case *ast.Derived:
		with := ast.With{Name: source.Alias, Columns: source.Columns, Select: source.Select}
		return b.windowed(b.useWith(&withQuery{with, ctx}), cmp.Or(source.Alias.Text, "the subquery"), source.Alias.Text, source.Window)
	case *ast.Match:
		return b.match(source, ctx)
	case *ast.Join:
		return b.join(source, ctx)
	default:
		return single(&plan.Unit{}, nil)
	}
}

func derived(r relation, alias string) product {
	columns := make([]column, len(r.columns))
	for i, c := range r.columns {
		columns[i] = column{output: c, table: alias}
	}
	return single(r.node, columns)
}

func (b *binder) table(ref *ast.Table, ctx context) product {
	alias, names := ref.Alias.Text, []string(nil)
	if alias == "" {
		alias = ref.Name.Text
	}
	for with := ctx.with; with != nil; with = with.context.with {
		if with.Name.Is(ref.Name.Text) {
			return b.windowed(b.useWith(with), with.Name.Text, alias, ref.Window)
		}
		names = append(names, with.Name.Text)
	}
	if view := b.view(ref.Name); view != nil {
		return b.windowed(b.useView(view), view.Name.Text, alias, ref.Window)
	}
	table, ok := b.Catalog.Table(ref.Name.Text)
	if !ok {
		names = append(names, b.Catalog.TableNames()...)
		b.fail(ref.Name.Pos, "there is no table named %s%s", ref.Name.Text, diag.Suggest(ref.Name.Text, names))
		return single(&plan.Unit{}, nil)
	}
	scan, columns := b.scan(table, alias, ref.Pos)
	if ref.Window != nil {
		scan.Window = b.window(ref.Window, columns)
	}
	return single(scan, columns)
}

func (b *binder) view(name ast.Name) *ast.With {
	if b.View == nil {
		return nil
	}
	view, err := b.View(name)
	if err != nil {
		b.fail(name.Pos, "%v", err)
	}
	return view
}

func (b *binder) useView(view *ast.With) relation {
	failedBefore := b.err != nil
	r := b.useWith(&withQuery{With: *view})
	if failure, ok := errors.AsType[*diag.Error](b.err); ok && !failedBefore {
		b.err = b.Source.Errorf(view.Name.Pos, "in the view %s: %s", view.Name.Text, failure.Message)
	}
	return r
}

func (b *binder) useWith(with *withQuery) relation {
	r := b.selectAll(with.Select, with.context)
	if r.columns = narrowTo(len(with.Columns), r.columns); len(with.Columns) > 0 && len(with.Columns) != len(r.columns) {
		b.fail(with.Name.Pos, "%s names %d columns, but its query has %d", with.Name.Text, len(with.Columns), len(r.columns))
		return r
	}
	for i, name := range with.Columns {
		r.columns[i].name, r.columns[i].starTime = name.Text, false
	}
	return r
}

func (b *binder) scan(table tuple.Table, alias string, pos diag.Pos) (*plan.Scan, []column) {
	stamp := b.newColumn(&expr.Expr{Type: tuple.Tstamp, Pos: pos}, "timestamp")
	columns := []column{{output: output{name: "timestamp", value: stamp, starTime: true}, table: alias, implicit: true}}
	for _, c := range table.Schema.Columns() {
		value := b.newColumn(&expr.Expr{Type: c.Type, Nullable: c.Nullable, Pos: pos}, c.Name)
		columns = append(columns, column{output: output{name: c.Name, value: value}, table: alias, alias: c.Alias})
	}
	return &plan.Scan{Pos: pos, Table: table, Slot: stamp.Slot, Window: plan.Window{Pos: pos, Kind: ast.UnboundedWindow}}, columns
}

func (b *binder) window(w *ast.Window, columns []column) plan.Window {
	window := plan.Window{
		Pos: w.Pos, Kind: w.Kind, Range: w.Range, Rows: w.Rows, Slide: w.Slide, KeepsFrom: w.KeepsFrom, KeepsTo: w.KeepsTo,
		From:    b.fixed(w.From, tuple.Tstamp, "a window's time"),
		To:      b.fixed(w.To, tuple.Tstamp, "a window's time"),
		StartAt: b.fixed(w.StartAt, tuple.Tstamp, "START AT"),
	}
	for _, key := range w.PartitionBy {
		e := b.expr(key, &scope{columns: columns, clause: "PARTITION BY"})
		if !e.Timeless() {
			b.fail(e.Pos, "PARTITION BY can use only the row's own columns")
		}
		window.Partition = append(window.Partition, e)
	}
	return window
}

// fixed binds an optional expression that must not depend on any row.
func (b *binder) fixed(e ast.Expr, t tuple.Type, what string) *expr.Expr {
	if e == nil {
		return nil
	}
	bound := b.expr(e, &scope{clause: what})
	if !bound.Fixed() || bound.Type == tuple.Null {
		return b.fail(bound.Pos, "%s must be made of constants and parameters, and not be NULL", what)
	}
	return b.expect(bound, t, what)
}

func (b *binder) join(join *ast.Join, ctx context) product {
	left, right := b.from(join.Left, ctx), b.from(join.Right, ctx)
	b.joined++
	if !b.checkLimit(join.Pos, len(left.inputs)+len(right.inputs), maxJoined, "tables in one FROM") ||
		!b.checkLimit(join.Pos, b.joined, maxJoins, "joins") {
		return left
	}
	columns := slices.Concat(left.columns, right.columns)
	var on []*expr.Expr
	if join.On != nil {
		on = expr.Conjuncts(b.condition(join.On, &scope{context: ctx, columns: columns, clause: "ON"}))
	}
	var pairs [][2]int
	for _, name := range join.Using {
		l, r := find(left.columns, ast.Name{}, name), find(right.columns, ast.Name{}, name)
		if len(l) != 1 || len(r) != 1 {
			b.fail(name.Pos, "USING needs exactly one column named %s on each side", name.Text)
			return left
		}
		pairs = append(pairs, [2]int{l[0], len(left.columns) + r[0]})
		qualified := func(c column) *expr.Expr {
			return b.use(c, &ast.Column{At: name.At, Table: ast.Name{Text: c.table}, Name: name})
		}
		on = append(on, b.compare(name.Pos, expr.Eq, qualified(left.columns[l[0]]), qualified(right.columns[r[0]])))
	}
	if join.Kind == ast.LeftOuter || join.Kind == ast.FullOuter {
		allowNulls(columns[len(left.columns):])
	}
	if join.Kind == ast.RightOuter || join.Kind == ast.FullOuter {
		allowNulls(columns[:len(left.columns)])
	}
	columns = b.mergeUsing(join, columns, pairs)
	if join.Kind == ast.Inner {
		return product{slices.Concat(left.inputs, right.inputs), slices.Concat(left.conditions, right.conditions, on), columns}
	}
	return single(plan.OuterJoin(join.Kind, left.node(), right.node(), on), columns)
}

func allowNulls(columns []column) {
	for i, c := range columns {
		e := *c.value
		e.Nullable = true
		columns[i].value = &e
	}
}

// mergeUsing replaces each pair of columns that USING names with a single column.
func (b *binder) mergeUsing(join *ast.Join, columns []column, pairs [][2]int) (result []column) {
	merged := map[int]column{}
	for _, pair := range pairs {
		left, right := &columns[pair[0]], &columns[pair[1]]
		both := column{output: output{name: left.name, value: left.value}, alias: left.alias}
		switch join.Kind {
		case ast.RightOuter:
			both.value = right.value
		case ast.FullOuter:
			both.value = b.coalesce(join.Pos, []*expr.Expr{left.value, right.value})
		}
		merged[pair[0]], left.qualified, right.qualified = both, true, true
	}
	for i, c := range columns {
		if both, ok := merged[i]; ok {
			result = append(result, both)
		}
		result = append(result, c)
	}
	return result
}
