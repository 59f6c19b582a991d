package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

const containers bc.KindSet = 1<<bc.Sequence | 1<<bc.Map | 1<<bc.Window | 1<<bc.Iterator

var jumps = map[string]ir.Form{"break": ir.Break, "continue": ir.Continue, "return": ir.Return}

func (c *checker) statement(stmt ast.Stmt) *ir.Node {
	switch s := stmt.(type) {
	case *ast.Block:
		n := block(s.Pos())
		for _, inner := range s.Body {
			n.Args = append(n.Args, c.statement(inner))
		}
		return n
	case *ast.If:
		return &ir.Node{Form: ir.If, Pos: s.Pos(), Args: []*ir.Node{c.condition(s.Condition), c.statement(s.Then), c.statement(s.Else)}}
	case *ast.While:
		return &ir.Node{Form: ir.While, Pos: s.Pos(), Args: []*ir.Node{c.condition(s.Condition), c.loopBody(s.Body)}}
	case *ast.For:
		return c.forLoop(s)
	case *ast.Assign:
		v := c.variable(s.Target)
		if s.Operator == "=" {
			return c.assignWritten(v, s.Value)
		}
		return c.assign(v, c.binary(s.Pos(), s.Operator[:1], load(s.Target.Pos(), v), c.expr(s.Value)))
	default:
		return c.evaluate(s.(*ast.Evaluate).Value)
	}
}

func (c *checker) evaluate(e ast.Expr) *ir.Node {
	if call, ok := e.(*ast.Call); ok {
		return c.call(call)
	}
	if name, ok := e.(*ast.Name); ok && !c.declared(name.Text) {
		if form, ok := jumps[name.Text]; ok {
			if form != ir.Return && c.loops == 0 {
				c.fail(name.Pos(), "%s is not inside a loop", name.Text)
			}
			return &ir.Node{Form: form, Pos: name.Pos()}
		}
	}
	return c.narrow(c.expr(e), bc.Anything, "a statement")
}

func (c *checker) condition(e ast.Expr) *ir.Node {
	n := c.narrow(c.expr(e), 1<<bc.Bool|1<<bc.Int|1<<bc.String|1<<bc.Event, "a condition")
	if n.Kinds.Kind() == bc.Bool {
		return n
	}
	return not(isNull(n))
}

func (c *checker) loopBody(body ast.Stmt) *ir.Node {
	c.loops++
	defer func() { c.loops-- }()
	return c.statement(body)
}

// forLoop lowers to a while over an iterator. A loop variable that was not declared lasts for the loop.
func (c *checker) forLoop(s *ast.For) *ir.Node {
	pos := s.Pos()
	source := c.narrow(c.expr(s.Source), containers|bc.Table.Set(), "what for goes through")
	var start *ir.Node
	elements := c.inferred.yields(s.Source)
	switch source.Kinds.Kind() {
	case bc.Table:
		start = apply(source.Pos, bc.IterateRows, bc.Iterator, source)
	case bc.Iterator:
		start = source
	case bc.Sequence:
		start, elements = apply(source.Pos, bc.Iterate, bc.Iterator, source), bc.Basic
	case bc.Any:
		start, elements = apply(source.Pos, bc.Iterate, bc.Iterator, source), windowElements
	default:
		start = apply(source.Pos, bc.Iterate, bc.Iterator, source)
	}
	if !c.declared(s.Variable.Text) {
		c.declare(s.Variable, elements)
		defer delete(c.variables, s.Variable.Text)
	}

	it := &ir.Variable{Name: s.Variable.Text + "'", Kinds: bc.Iterator.Set()}
	next := &ir.Node{Form: ir.Apply, Pos: s.Variable.Pos(), Kinds: elements, Op: bc.Next, Args: []*ir.Node{load(pos, it)}}
	body := block(pos, c.assign(c.variable(s.Variable), next), c.loopBody(s.Body))
	loop := &ir.Node{Form: ir.While, Pos: pos, Args: []*ir.Node{apply(pos, bc.HasNext, bc.Bool, load(pos, it)), body}}
	return block(pos, store(it, start), loop, store(it, zero(pos, bc.Iterator)))
}

// assignWritten is an assignment as the program wrote it.
func (c *checker) assignWritten(v *ir.Variable, e ast.Expr) *ir.Node {
	value := c.expr(e)
	if value.Form == ir.Load && value.Kinds&^containers == 0 && value.Kinds == v.Kinds {
		c.fail(value.Pos, "one %v variable cannot be assigned to another", value.Kinds.Kind())
	}
	return c.assign(v, value)
}

func (c *checker) assign(v *ir.Variable, value *ir.Node) *ir.Node {
	if kind := v.Kinds.Kind(); value.Kinds.Kind() == bc.Null && kind != bc.Any {
		return store(v, zero(value.Pos, kind))
	}
	value = c.narrow(value, v.Kinds, "the value for "+v.Name)
	if v.Topic.Schema == nil || v.Kinds.Kind() != bc.Event {
		return store(v, value)
	}
	switch topic, known := c.topicOf(value); {
	case !known:
		value = apply(value.Pos, bc.ExpectTopic, bc.Event, value, constant(value.Pos, tuple.StringValue(v.Topic.Name)))
	case topic.Name != v.Topic.Name:
		c.fail(value.Pos, "the value for %s must be an event of %s, not of %s", v.Name, v.Topic.Name, topic.Name)
	}
	return store(v, value)
}

// topicOf returns the topic of an event, if that is known before the program runs.
func (c *checker) topicOf(event *ir.Node) (_ tuple.Table, known bool) {
	if event.Form == ir.Load && event.Variable.Topic.Schema != nil {
		return event.Variable.Topic, true
	}
	return c.program.Subscriptions[0].Topic, event.Is(bc.CurrentEvent) && len(c.program.Subscriptions) == 1
}
