package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

var jumps = map[string]ir.Form{"break": ir.Break, "continue": ir.Continue, "return": ir.Return}

func (c *checker) block(b *ast.Block) *ir.Node {
	n := block(b.Pos())
	for _, stmt := range b.Body {
		if d, ok := stmt.(*ast.Declare); ok && !c.comparisons[d] {
			n.Args = append(n.Args, c.declare(d)...)
		} else {
			c.attempt(func() { n.Args = append(n.Args, c.statement(stmt)) })
		}
	}
	return n
}

func (c *checker) statement(stmt ast.Stmt) *ir.Node {
	switch s := stmt.(type) {
	case *ast.Block:
		return c.block(s)
	case *ast.If:
		return &ir.Node{Form: ir.If, Pos: s.Pos(), Args: []*ir.Node{c.condition(s.Condition), c.block(s.Then), c.block(s.Else)}}
	case *ast.While:
		return &ir.Node{Form: ir.While, Pos: s.Pos(), Args: []*ir.Node{c.condition(s.Condition), c.loopBody(s.Body)}}
	case *ast.For:
		return c.forLoop(s)
	case *ast.Declare:
		return c.evaluate(s.Comparison)
	case *ast.Assign:
		return c.assignment(s)
	case *ast.Return:
		return c.returnStatement(s)
	default:
		return c.evaluate(s.(*ast.Evaluate).Value)
	}
}

// declare returns the nodes that give variables their first values. A global with no value needs none.
func (c *checker) declare(d *ast.Declare) (nodes []*ir.Node) {
	for _, definition := range d.Variables {
		c.attempt(func() {
			var value *ir.Node
			if definition.Value != nil {
				value = c.expr(definition.Value)
			}
			v := c.variable(definition.Name)
			switch {
			case value != nil:
				nodes = append(nodes, c.initialise(v, value))
			case v.Scoped:
				nodes = append(nodes, declare(v, zero(definition.Name.Pos(), v.Kinds.Kind())))
			}
		})
	}
	return nodes
}

// initialise is assign for a variable that is being declared.
func (c *checker) initialise(v *ir.Variable, value *ir.Node) *ir.Node {
	n := c.assign(v, value)
	if v.Scoped {
		n.Form = ir.Declare
	}
	return n
}

func (c *checker) evaluate(e ast.Expr) *ir.Node {
	if call, ok := e.(*ast.Call); ok {
		n := c.call(call)
		if n.Form == ir.Builtin && n.Kinds == aSequence {
			c.fail(n.Pos, "%s changes nothing; use the new sequence that it gives", call.Function)
		}
		return n
	}
	if name, form, ok := c.jump(e); ok {
		if form != ir.Return && c.loops == 0 {
			c.fail(e.Pos(), "%s is not inside a loop", name)
		}
		return &ir.Node{Form: form, Pos: e.Pos()}
	}
	return c.narrow(c.expr(e), bc.Anything, "a statement")
}

// jump recognises break, continue and return, unless the program has a variable of that name.
func (c *checker) jump(e ast.Expr) (word string, form ir.Form, ok bool) {
	name, isName := e.(*ast.Name)
	if !isName || c.symbols[name] != nil {
		return "", 0, false
	}
	form, ok = jumps[name.Text]
	return name.Text, form, ok
}

// condition returns nil after a mistake, so that the statements which it controls are still checked.
func (c *checker) condition(e ast.Expr) (n *ir.Node) {
	c.attempt(func() {
		n = c.narrow(c.expr(e), aBool|anInt|aString|anEvent, "a condition")
		if n.Kinds != aBool {
			n = not(isNull(n))
		}
	})
	return n
}

func (c *checker) assignment(s *ast.Assign) *ir.Node {
	if field, ok := s.Target.(*ast.Field); ok {
		return c.assignField(s, field)
	}
	var v *ir.Variable
	var value *ir.Node
	c.both(func() { v = c.variable(s.Target.(*ast.Name)) }, func() { value = c.expr(s.Value) })
	return c.assign(v, c.combine(s, load(s.Target.Pos(), v), value))
}

// combine returns what an assignment stores: its value, or else that added to or taken from the old one.
func (c *checker) combine(s *ast.Assign, old, value *ir.Node) *ir.Node {
	if s.Operator == "=" {
		return value
	}
	return c.binary(s.Pos(), s.Operator[:1], old, value)
}

func (c *checker) assign(v *ir.Variable, value *ir.Node) *ir.Node {
	return c.store(v, c.convert(value, typeOfVariable(v), "the value for "+v.Name))
}

// store assigns a value that has the variable's type.
func (c *checker) store(v *ir.Variable, value *ir.Node) *ir.Node {
	v.Writes++
	if c.function != nil && !v.Scoped {
		v.WrittenByFunction = true
	}
	return &ir.Node{Form: ir.Assign, Pos: value.Pos, Variable: v, Args: []*ir.Node{value}}
}

func (c *checker) symbol(name *ast.Name) *symbol {
	s := c.symbols[name]
	if s == nil || s.broken {
		abandon()
	}
	return s
}

func (c *checker) variable(name *ast.Name) *ir.Variable {
	v := c.symbol(name).variable
	if v == nil {
		c.fail(name.Pos(), "%s is an associated table, not a variable", name.Text)
	}
	return v
}
