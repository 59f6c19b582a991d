package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// An operator takes two values of one kind, or an int and a real.
type operator struct {
	op               bc.Op
	takes            bc.KindSet
	swapped, negated bool
}

var operators = map[string]operator{
	"+":  {op: bc.AddInt, takes: bc.Numbers},
	"-":  {op: bc.SubInt, takes: bc.Numbers},
	"*":  {op: bc.MulInt, takes: bc.Numbers},
	"/":  {op: bc.DivInt, takes: bc.Numbers},
	"%":  {op: bc.ModInt, takes: anInt},
	"&":  {op: bc.AndInt, takes: anInt},
	"|":  {op: bc.OrInt, takes: anInt},
	"==": {op: bc.EqWord, takes: bc.Basic},
	"!=": {op: bc.EqWord, takes: bc.Basic, negated: true},
	"<":  {op: bc.LtInt, takes: bc.Basic},
	"<=": {op: bc.LeInt, takes: bc.Basic},
	">":  {op: bc.LtInt, takes: bc.Basic, swapped: true},
	">=": {op: bc.LeInt, takes: bc.Basic, swapped: true},
}

// expr checks an expression that must have a value.
func (c *checker) expr(expr ast.Expr) *ir.Node {
	pos := expr.Pos()
	switch e := expr.(type) {
	case *ast.Literal:
		return constant(pos, e.Value)
	case *ast.Name:
		s := c.symbol(e)
		if s.variable == nil {
			return &ir.Node{Form: ir.Immediate, Pos: pos, Kinds: aTable, Number: s.table}
		}
		return load(pos, s.variable)
	case *ast.Field:
		return c.field(e)
	case *ast.Unary:
		return c.unary(e)
	case *ast.Binary:
		if name, ok := jsonOperators[e.Operator]; ok {
			return c.callBuiltin(&ast.Call{At: e.At, Function: name, Args: []ast.Expr{e.X, e.Y}})
		}
		var x, y *ir.Node
		c.both(func() { x = c.expr(e.X) }, func() { y = c.expr(e.Y) })
		return c.binary(pos, e.Operator, x, y)
	case *ast.NewMap:
		return apply(pos, bc.NewMap, bc.Map, c.element(e, "map", e.Element, bc.MapElements))
	case *ast.NewWindow:
		return c.newWindow(e)
	case *ast.NewRecord:
		return c.newRecord(e)
	default:
		call := e.(*ast.Call)
		n := c.call(call)
		if n.Kinds == 0 {
			c.fail(pos, "%s has no value, so it can only be a statement", call.Function)
		}
		return n
	}
}

func (c *checker) typeOf(tree *ast.Type) valueType {
	t := c.types[tree]
	if t.kinds == 0 {
		abandon()
	}
	return t
}

// element returns the operand that says what a new container holds.
func (c *checker) element(e ast.Expr, container string, tree *ast.Type, allowed bc.KindSet) *ir.Node {
	t := c.typeOf(tree)
	if t.kinds&allowed == 0 {
		c.fail(e.Pos(), "a %s holds %v, not %v", container, allowed, t)
	}
	return immediate(int(t.kinds.Kind()))
}

func (c *checker) newWindow(e *ast.NewWindow) *ir.Node {
	element := c.element(e, "window", e.Element, bc.WindowElements)
	op, size := bc.NewRowsWindow, c.narrow(c.expr(e.Size), anInt, "the size of a window")
	if size.Form == ir.Constant && size.Value.Int() < 0 {
		c.fail(size.Pos, "a window cannot have the size %d", size.Value.Int())
	}
	if e.Timed {
		op = bc.NewSecsWindow
	}
	return apply(e.Pos(), op, bc.Window, element, size)
}

func (c *checker) unary(e *ast.Unary) *ir.Node {
	if e.Operator == "!" {
		return apply(e.Pos(), bc.Not, bc.Bool, c.narrow(c.expr(e.X), aBool, "the operand of !"))
	}
	x := c.narrow(c.expr(e.X), bc.Numbers, "the operand of -")
	if x.Form == ir.Constant && x.Kinds.Kind() == bc.Real {
		return constant(e.Pos(), tuple.RealValue(-x.Value.Real()))
	}
	return &ir.Node{Form: ir.Overload, Pos: e.Pos(), Kinds: x.Kinds, Op: bc.NegInt, Args: []*ir.Node{x}}
}

func (c *checker) binary(pos diag.Pos, symbol string, x, y *ir.Node) *ir.Node {
	if symbol == "&&" || symbol == "||" {
		form, role := ir.And, "an operand of "+symbol
		if symbol == "||" {
			form = ir.Or
		}
		args := []*ir.Node{c.narrow(x, aBool, role), c.narrow(y, aBool, role)}
		return &ir.Node{Form: form, Pos: pos, Kinds: aBool, Args: args}
	}
	var n *ir.Node
	switch o := operators[symbol]; {
	case symbol == "+" && x.Kinds.Kind() == bc.String:
		c.fail(pos, "+ does not join strings; write String(a, b)")
	case (symbol == "&" || symbol == "|") && x.Kinds.Has(bc.Int) && y.Kinds.Kind() == bc.Bool:
		c.fail(pos, "%s takes ints, and a comparison binds tighter; write (a %[1]s b) == c", symbol)
	case o.op == bc.EqWord && y.Kinds.Kind() == bc.Null:
		n = isNull(c.narrow(x, bc.Anything, "what is compared with NULL"))
	case o.op == bc.EqWord && x.Kinds.Kind() == bc.Null:
		n = isNull(c.narrow(y, bc.Anything, "what is compared with NULL"))
	case o.op == bc.EqWord && (x.Kinds == aSequence || y.Kinds == aSequence):
		n = c.compareSequences(pos, symbol, x, y)
	default:
		n = c.pair(pos, symbol, o, x, y)
	}
	if operators[symbol].negated {
		return not(n)
	}
	return n
}

// pair applies an operator to two values, which must be of one kind or both be numbers.
func (c *checker) pair(pos diag.Pos, name string, o operator, x, y *ir.Node) *ir.Node {
	role := "an operand of " + name
	c.narrow(x, o.takes, role)
	c.narrow(y, o.takes, role)
	common := x.Kinds & y.Kinds
	switch {
	case x.Kinds&bc.Numbers == 0 || y.Kinds&bc.Numbers == 0:
	case x.Kinds == aReal || y.Kinds == aReal:
		common = aReal
	default:
		common |= (x.Kinds | y.Kinds) & bc.Numbers
	}
	if common == 0 {
		c.fail(pos, "%s cannot mix %v and %v%s", name, x.Kinds, y.Kinds, conversionHint(x.Kinds, y.Kinds))
	}
	args := []*ir.Node{c.narrow(x, common, role), c.narrow(y, common, role)}
	n := &ir.Node{Form: ir.Overload, Pos: pos, Kinds: common, Op: o.op, Args: args, Swapped: o.swapped}
	if o.takes == bc.Basic {
		n.Kinds = aBool
	}
	return n
}

// isNull tests for a kind's starting value.
func isNull(x *ir.Node) *ir.Node {
	if kind := x.Kinds.Kind(); kind != bc.Real && (kind.IsWord() || kind.IsText()) {
		return not(x)
	}
	return apply(x.Pos, bc.IsNull, bc.Bool, x)
}
