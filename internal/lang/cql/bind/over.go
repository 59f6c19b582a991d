package bind

import (
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// windowFunctions are those that can be called only with OVER.
var windowFunctions = append([]string{"lag", "lead", "first_value", "last_value"}, plan.RankNames...)

// A windowing collects the window functions of one select, in a node for each partitioning and order.
type windowing struct {
	named []ast.NamedOver
	nodes []*plan.Over
}

func (b *binder) newWindowing(named []ast.NamedOver) *windowing {
	w := &windowing{}
	b.checkLimit(b.query.Pos, len(named), maxWindows, "named windows")
	for i := 0; i < len(named) && b.err == nil; i++ {
		name := named[i].Name
		if slices.ContainsFunc(w.named, func(earlier ast.NamedOver) bool { return earlier.Name.Is(name.Text) }) {
			b.fail(name.Pos, "WINDOW already has one named %s", name.Text)
		}
		w.named = append(w.named, ast.NamedOver{Name: name, Over: b.inherit(named[i].Over, w)})
	}
	return w
}

// inherit returns a window with the parts that it takes from the one that it names.
func (b *binder) inherit(over *ast.Over, w *windowing) *ast.Over {
	if over.Base.Text == "" {
		return over
	}
	var names []string
	for _, named := range w.named {
		names = append(names, named.Name.Text)
		if !named.Name.Is(over.Base.Text) {
			continue
		}
		whole := *named.Over
		if len(over.PartitionBy) > 0 || len(over.OrderBy) > 0 && len(whole.OrderBy) > 0 || over.Frame != nil && whole.Frame != nil {
			b.fail(over.Pos, "a window can add an ORDER BY or a frame that %s lacks, but can change nothing of it", named.Name.Text)
		}
		if len(over.OrderBy) > 0 {
			whole.OrderBy = over.OrderBy
		}
		if over.Frame != nil {
			whole.Frame = over.Frame
		}
		return &whole
	}
	b.fail(over.Base.Pos, "there is no window named %s%s", over.Base.Text, diag.Suggest(over.Base.Text, names))
	return over
}

// windowFunction binds a call that has OVER, and returns its result.
func (b *binder) windowFunction(e *ast.Call, s *scope) *expr.Expr {
	if s.windowing == nil {
		return b.fail(e.Pos, "%s has OVER, and cannot be used in %s; select it in a subquery, and use that column", e.Name, s.clause)
	}
	over, inner := b.inherit(e.Over, s.windowing), s.in("the argument or the window of another", s.grouping)
	node := b.overNode(over, s.windowing, inner)
	frame := b.frame(over.Frame, node)
	f, isAggregate := findAggregate(slices.Concat(b.Aggregates, aggregate.Standard()), e.Name)
	switch kind := slices.Index(plan.RankNames, e.Name); {
	case isAggregate:
		return b.framed(node, frame, b.aggregateCall(f, e, inner))
	case !slices.Contains(windowFunctions, e.Name):
		return b.fail(e.Pos, "%s is neither a window function nor an aggregate, so it takes no OVER%s", e.Name, diag.Suggest(e.Name, windowFunctions))
	case e.Distinct || e.Star || e.Filter != nil:
		return b.fail(e.Pos, "%s is not an aggregate, so it takes no DISTINCT, * or FILTER", e.Name)
	case kind >= 0:
		return b.rank(node, plan.RankKind(kind), e)
	case e.Name == "lag" || e.Name == "lead":
		return b.neighbour(node, e, inner)
	case len(e.Args) != 1:
		return b.fail(e.Pos, "%s takes one argument, not %d", e.Name, len(e.Args))
	default:
		return b.framed(node, frame, pickCall(e, b.expr(e.Args[0], inner)))
	}
}

// overNode returns the select's node for a partitioning and an order, and adds it if it is new.
func (b *binder) overNode(over *ast.Over, w *windowing, s *scope) *plan.Over {
	node := &plan.Over{Pos: over.Pos, Partition: slices.DeleteFunc(b.exprs(over.PartitionBy, s), (*expr.Expr).Fixed)}
	for _, order := range over.OrderBy {
		node.Order = append(node.Order, sortKey(b.orderOf(b.expr(order.Expr, s)), order))
	}
	sameKey := func(x, y plan.SortKey) bool {
		return x.Desc == y.Desc && x.NullsFirst == y.NullsFirst && expr.Equal(x.Column, y.Column)
	}
	for _, other := range w.nodes {
		if slices.EqualFunc(node.Partition, other.Partition, expr.Equal) && slices.EqualFunc(node.Order, other.Order, sameKey) {
			return other
		}
	}
	b.windows++
	b.checkLimit(over.Pos, b.windows, maxWindows, "different windows after OVER")
	w.nodes = append(w.nodes, node)
	return node
}

func (b *binder) frame(frame *ast.Frame, node *plan.Over) plan.Frame {
	if frame == nil {
		return plan.Frame{Start: plan.FrameBound{Unbounded: true}}
	}
	if start, end := frame.Start.Kind, frame.End.Kind; start > end || start == ast.UnboundedFollowing || end == ast.UnboundedPreceding {
		b.fail(frame.Pos, "this frame starts after it ends")
	}
	return plan.Frame{Rows: frame.Rows, Start: b.frameBound(frame, frame.Start, node), End: b.frameBound(frame, frame.End, node)}
}

func (b *binder) frameBound(frame *ast.Frame, bound ast.FrameBound, node *plan.Over) plan.FrameBound {
	if bound.Offset == nil {
		return plan.FrameBound{Unbounded: bound.Kind != ast.CurrentRow}
	}
	t, sign := tuple.Int, int64(1)
	_, isInterval := bound.Offset.(*ast.Interval)
	switch {
	case frame.Rows && isInterval:
		b.fail(bound.Offset.Position(), "ROWS takes a count; for a length of time, write RANGE")
	case frame.Rows:
	case len(node.Order) != 1 || !isNumber(node.Order[0].Column.Type) && node.Order[0].Column.Type != tuple.Tstamp:
		b.fail(frame.Pos, "RANGE with an offset needs ORDER BY with one key, which is a number or a time")
	case isInterval != (node.Order[0].Column.Type == tuple.Tstamp):
		b.fail(bound.Offset.Position(), "RANGE takes a length of time, such as INTERVAL 5 MINUTES, if the order is by a time such as tstamp, and otherwise a number")
	case node.Order[0].Column.Type == tuple.Real:
		t = tuple.Real
	}
	if bound.Kind == ast.Preceding {
		sign = -1
	}
	offset := b.size(bound.Offset, t, "the offset of a frame")
	if t == tuple.Real {
		return plan.FrameBound{Offset: tuple.RealValue(float64(sign) * offset.Real())}
	}
	return plan.FrameBound{Offset: tuple.IntValue(sign * offset.Int())}
}

// size binds a constant number that is not negative.
func (b *binder) size(e ast.Expr, t tuple.Type, what string) tuple.Value {
	ast.Inspect(e, func(e ast.Expr) bool {
		if column, ok := e.(*ast.Column); ok {
			b.fail(column.Pos, "%s must be a constant", what)
		}
		return true
	})
	bound := b.fixed(e, t, what)
	v := bound.Value
	if bound.Op != expr.Const || v.IsNull() || t == tuple.Int && v.Int() < 0 || t == tuple.Real && (v.Real() < 0 || math.IsNaN(v.Real())) {
		return b.fail(e.Position(), "%s must be a constant, and not negative", what).Value
	}
	return v
}

func (b *binder) rank(node *plan.Over, kind plan.RankKind, e *ast.Call) *expr.Expr {
	rank, t := plan.Rank{Kind: kind}, tuple.Int
	switch {
	case kind == plan.Ntile && len(e.Args) == 1:
		rank.Tiles = b.size(e.Args[0], tuple.Int, "the argument of ntile").Int()
		if rank.Tiles == 0 {
			return b.fail(e.Pos, "ntile needs at least one part")
		}
	case kind == plan.Ntile || len(e.Args) > 0:
		return b.fail(e.Pos, "%s does not take %d arguments", e.Name, len(e.Args))
	case kind == plan.PercentRank || kind == plan.CumeDist:
		t = tuple.Real
	}
	result := b.newColumn(&expr.Expr{Type: t, Pos: e.Pos}, e.Name+"()")
	rank.Slot = result.Slot
	node.Ranks = append(node.Ranks, rank)
	return result
}

// neighbour binds lag or lead as the value in a frame of one row.
func (b *binder) neighbour(node *plan.Over, e *ast.Call, s *scope) *expr.Expr {
	if len(e.Args) == 0 || len(e.Args) > 3 {
		return b.fail(e.Pos, "%s takes a value, and then may take an offset and a default", e.Name)
	}
	offset := int64(1)
	if len(e.Args) > 1 {
		offset = b.size(e.Args[1], tuple.Int, "the offset of "+e.Name).Int()
	}
	if e.Name == "lag" {
		offset = -offset
	}
	bound := plan.FrameBound{Offset: tuple.IntValue(offset)}
	frame := plan.Frame{Rows: true, Start: bound, End: bound}
	value := b.framed(node, frame, pickCall(e, b.expr(e.Args[0], s)))
	if len(e.Args) < 3 {
		return value
	}
	count, _ := findAggregate(aggregate.Standard(), "count")
	found := b.truth(b.framed(node, frame, b.aggregateCall(count, &ast.Call{At: e.At, Name: "count"}, s)))
	results := []*expr.Expr{value, b.expr(e.Args[2], s)}
	t := b.unify("the value and the default of "+e.Name, results)
	return &expr.Expr{Op: expr.Case, Type: t, Nullable: true, FromJSON: results[0].FromJSON, Pos: e.Pos, Args: []*expr.Expr{found, results[0], results[1]}}
}

// pickCall returns the aggregate that gives a value in the first row of a frame or, for last_value, in the last.
func pickCall(e *ast.Call, value *expr.Expr) plan.Call {
	bound := aggregate.FirstOrLast(value.Type, e.Name == "last_value")
	return plan.Call{Bound: bound, Pos: e.Pos, Text: e.Name + "(" + value.String() + ")", Args: []*expr.Expr{value}}
}

// framed adds an aggregate over a frame to a node, and returns its result.
func (b *binder) framed(node *plan.Over, frame plan.Frame, call plan.Call) *expr.Expr {
	result := b.newColumn(&expr.Expr{Type: call.Result, Nullable: !call.NeverNull, FromJSON: picksFromJSON(call), Pos: call.Pos}, call.Text)
	call.Slot, call.Text = result.Slot, result.Name
	i := slices.IndexFunc(node.Frames, func(f plan.Framed) bool { return f.Frame == frame })
	if i < 0 {
		i, node.Frames = len(node.Frames), append(node.Frames, plan.Framed{Frame: frame})
	}
	node.Frames[i].Calls = append(node.Frames[i].Calls, call)
	return result
}

// operands returns pointers to the keys and the variable arguments of some nodes.
func operands(nodes ...*plan.Over) (pointers []**expr.Expr) {
	for _, node := range nodes {
		pointers = append(pointers, pointersTo(node.Partition)...)
		for i := range node.Order {
			pointers = append(pointers, &node.Order[i].Column)
		}
		for _, framed := range node.Frames {
			for _, call := range framed.Calls {
				pointers = append(pointers, slices.DeleteFunc(pointersTo(call.Args), func(e **expr.Expr) bool { return !isVariable(*e) })...)
			}
		}
	}
	return pointers
}

// gives reports whether an expression reads the result of one of the window functions.
func (w *windowing) gives(e *expr.Expr) bool {
	return slices.ContainsFunc(w.nodes, func(node *plan.Over) bool { return expr.Reads(e).Meets(expr.SetOf(node.Results()...)) })
}

// over returns input with the results of the window functions.
func (b *binder) over(input plan.Node, w *windowing) plan.Node {
	for _, node := range w.nodes {
		node.Input = b.project(input, operands(node))
		node.NewestFirst = slices.ContainsFunc(node.Order, func(key plan.SortKey) bool {
			return key.Desc && plan.IsRowTime(input, key.Column.Slot)
		})
		input = node
	}
	return input
}
