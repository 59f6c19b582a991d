package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// What containers can hold.
const (
	windowElements = bc.Basic | 1<<bc.Sequence
	mapElements    = windowElements | 1<<bc.Window
)

// An operator takes two values of one kind.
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
	"%":  {op: bc.ModInt, takes: 1 << bc.Int},
	"&":  {op: bc.AndInt, takes: 1 << bc.Int},
	"|":  {op: bc.OrInt, takes: 1 << bc.Int},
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
		if i, ok := c.tables[e.Text]; ok {
			return &ir.Node{Form: ir.Immediate, Pos: pos, Kinds: bc.Table.Set(), Number: i}
		}
		return load(pos, c.variable(e))
	case *ast.Field:
		return c.field(e)
	case *ast.Unary:
		return c.unary(e)
	case *ast.Binary:
		return c.binary(pos, e.Operator, c.expr(e.X), c.expr(e.Y))
	case *ast.NewMap:
		if !mapElements.Has(e.Element) {
			c.fail(pos, "a map holds %v, not %v", mapElements, e.Element.Set())
		}
		return apply(pos, bc.NewMap, bc.Map, immediate(int(e.Element)))
	case *ast.NewWindow:
		return c.newWindow(e)
	default:
		call := e.(*ast.Call)
		n := c.call(call)
		if n.Kinds == 0 {
			c.fail(pos, "%s has no value, so it can only be a statement", call.Function)
		}
		return n
	}
}

func (c *checker) newWindow(e *ast.NewWindow) *ir.Node {
	if !windowElements.Has(e.Element) {
		c.fail(e.Pos(), "a window holds %v, not %v", windowElements, e.Element.Set())
	}
	op, size := bc.NewRowsWindow, c.narrow(c.expr(e.Size), bc.Int.Set(), "the size of a window")
	if size.Form == ir.Constant && size.Value.Int() < 0 {
		c.fail(size.Pos, "a window cannot have the size %d", size.Value.Int())
	}
	if e.Timed {
		op = bc.NewSecsWindow
	}
	return apply(e.Pos(), op, bc.Window, immediate(int(e.Element)), size)
}

func (c *checker) field(e *ast.Field) *ir.Node {
	pos, name := e.Pos(), e.Column.Text
	v := c.variable(e.Event)
	event := c.narrow(load(pos, v), bc.Event.Set(), "what has a field")
	schema := v.Topic.Schema
	if schema == nil {
		c.fail(pos, "the fields of %s are not known; declare it as event<Topic>", v.Name)
	}
	i, found := schema.Index(name)
	switch {
	case !found && name == "tstamp":
		return apply(pos, bc.EventTime, bc.Tstamp, event)
	case !found:
		known := []string{"tstamp"}
		for _, column := range schema.Columns() {
			known = append(known, column.Name)
		}
		c.fail(e.Column.Pos(), "%s has no column %s%s", v.Topic.Name, name, diag.Suggest(name, known))
	}
	op, column := bc.Field, schema.Column(i)
	if column.Type == tuple.String {
		if op = bc.FieldText; column.Nullable {
			op = bc.FieldOrNull
		}
	}
	return apply(pos, op, bc.Kind(column.Type), event, immediate(i))
}

func (c *checker) unary(e *ast.Unary) *ir.Node {
	if e.Operator == "!" {
		return apply(e.Pos(), bc.Not, bc.Bool, c.narrow(c.expr(e.X), bc.Bool.Set(), "the operand of !"))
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
		args := []*ir.Node{c.narrow(x, bc.Bool.Set(), role), c.narrow(y, bc.Bool.Set(), role)}
		return &ir.Node{Form: form, Pos: pos, Kinds: bc.Bool.Set(), Args: args}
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
	default:
		n = c.pair(pos, symbol, o, x, y)
	}
	if operators[symbol].negated {
		return not(n)
	}
	return n
}

// pair applies an operator to two values, which must be of one kind.
func (c *checker) pair(pos diag.Pos, name string, o operator, x, y *ir.Node) *ir.Node {
	role := "an operand of " + name
	c.narrow(x, o.takes, role)
	c.narrow(y, o.takes, role)
	common := x.Kinds & y.Kinds
	if common == 0 {
		c.fail(pos, "%s cannot mix %v and %v%s", name, x.Kinds, y.Kinds, conversion(x.Kinds, y.Kinds))
	}
	args := []*ir.Node{c.narrow(x, common, role), c.narrow(y, common, role)}
	n := &ir.Node{Form: ir.Overload, Pos: pos, Kinds: common, Op: o.op, Args: args, Swapped: o.swapped}
	if o.takes == bc.Basic {
		n.Kinds = bc.Bool.Set()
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

// narrow requires a value to be one of some kinds, and returns it. The role names it in an error.
func (c *checker) narrow(n *ir.Node, allowed bc.KindSet, role string) *ir.Node {
	switch {
	case n.Kinds&allowed == 0 && n.Kinds.Kind() == bc.Table:
		c.fail(n.Pos, "%s cannot be an associated table", role)
	case n.Kinds&allowed == 0:
		c.fail(n.Pos, "%s must be %v, not %v%s", role, allowed, n.Kinds, conversion(allowed, n.Kinds))
	case n.Kinds&allowed == n.Kinds:
		return n
	}
	// Nothing converts, so what is asked of a result is asked of where it comes from.
	n.Kinds &= allowed
	switch n.Form {
	case ir.Overload:
		for _, arg := range n.Args {
			c.narrow(arg, n.Kinds, role)
		}
	case ir.LookupOr:
		c.narrow(n.Args[2], n.Kinds, role)
	}
	return n
}

// conversion suggests how to get from one kind to another.
func conversion(want, got bc.KindSet) string {
	switch {
	case want|got == bc.Numbers:
		return "; convert with float or floor"
	case want.Has(bc.String) && got.Kind() == bc.Identifier:
		return "; convert with String"
	case want|aString == aKey && got&^bc.Basic == 0:
		return "; convert with Identifier"
	default:
		return ""
	}
}
