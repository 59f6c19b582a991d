// Package codegen turns a checked program into bytecode.
//
// It writes two styles of code, and tests check that they behave alike. Plain code is what a textbook
// stack machine would run: each operand is pushed, and each opcode does one thing.
// Fused code reads operands where they are, writes results where they are going, and
// uses the opcodes in fuse.go for common runs.
package codegen

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A Style is a way to write code.
type Style bool

// The styles.
const (
	Plain Style = false
	Fused Style = true
)

type generator struct {
	*bc.Assembler
	program *ir.Program
	fused   bool
	carried map[*ir.Variable]bool
	slots   map[*ir.Variable]bc.Operand
	fields  fieldCache
	loop    loop // the innermost

	subroutines map[*ir.Function]bc.Operand
	function    *ir.Function      // being written, or nil
	hasCall     map[*ir.Node]bool // the answers of containsCall
}

// A loop is the labels that continue and break jump to.
type loop struct{ test, exit bc.Operand }

// Generate writes the code for a program.
func Generate(source diag.Source, program *ir.Program, style Style) *bc.Program {
	g := &generator{
		Assembler:   bc.NewAssembler(source),
		program:     program,
		fused:       style == Fused,
		carried:     carried(program),
		slots:       map[*ir.Variable]bc.Operand{},
		subroutines: map[*ir.Function]bc.Operand{},
		hasCall:     map[*ir.Node]bool{},
	}
	var subscriptions []bc.Subscription
	for _, s := range program.Subscriptions {
		subscriptions = append(subscriptions, bc.Subscription{Slot: g.slot(s.Variable), Name: s.Name})
	}
	var persistent []bc.Persistent
	for _, v := range program.Persistent {
		g.carried[v.Variable] = true // It is read whenever it is saved.
		g.slots[v.Restored] = g.Local(v.Restored.Name, bc.Bool)
		persistent = append(persistent, bc.Persistent{Name: v.Variable.Name, Type: v.Type, Slot: g.slot(v.Variable), Restored: g.slot(v.Restored)})
	}
	for _, f := range program.Functions {
		g.define(f)
	}
	init, behavior := g.routine(program.Init), g.routine(program.Behavior)

	p := g.Finish()
	p.Init, p.Behavior, p.Subscriptions, p.Plain = init, behavior, subscriptions, !g.fused
	p.Tables, p.Publishes, p.PublishesAnywhere = program.Tables, program.Publishes, program.PublishesAnywhere
	for _, s := range program.Subscriptions {
		p.Topics = append(p.Topics, s.Topic)
	}
	p.Layouts, p.Persistent = program.Layouts, persistent
	p.Guard = guard(program)
	return p
}

func (g *generator) routine(body *ir.Node) bc.Entry {
	defer g.fields.scope()()
	entry := g.Entry()
	g.statement(body)
	g.Emit(body.Pos, bc.End)
	return entry
}

func (g *generator) slot(v *ir.Variable) bc.Operand {
	if _, ok := g.slots[v]; !ok {
		switch kind := v.Kinds.Kind(); {
		case v.Scoped:
			g.slots[v] = g.Scoped(v.Name, kind)
		case g.carried[v] || !g.fused:
			g.slots[v] = g.Variable(v.Name, kind)
		default:
			g.slots[v] = g.Local(v.Name, kind)
		}
	}
	return g.slots[v]
}

func (g *generator) statement(n *ir.Node) {
	defer g.PopTo(g.Top())
	switch n.Form {
	case ir.Block:
		for _, inner := range n.Args {
			g.statement(inner)
			if inner.Form == ir.Declare {
				g.Push(g.slot(inner.Variable))
			}
		}
	case ir.Assign, ir.Declare:
		g.assign(n.Variable, n.Args[0])
	case ir.If:
		g.ifElse(n)
	case ir.While:
		g.while(n)
	case ir.Break:
		g.Emit(n.Pos, bc.Jump, g.loop.exit)
	case ir.Continue:
		g.Emit(n.Pos, bc.Jump, g.loop.test)
	case ir.Return:
		g.leave(n)
	case ir.Call:
		g.call(n)
	default:
		if n.Kinds == 0 {
			g.Emit(n.Pos, n.Op, g.operands(n)...)
		} else {
			g.operand(n)
		}
	}
}

func (g *generator) assign(v *ir.Variable, value *ir.Node) {
	defer g.PopTo(g.Top())
	if kind := v.Kinds.Kind(); g.fused && kind != bc.Any {
		g.into(g.slot(v), value)
	} else {
		g.move(value.Pos, g.slot(v), v.Kinds, g.operand(value), value.Kinds)
	}
}

// conditional writes a statement that does not always run.
func (g *generator) conditional(n *ir.Node) {
	defer g.fields.scope()()
	g.statement(n)
}

func (g *generator) ifElse(n *ir.Node) {
	otherwise, end := g.Label(), g.Label()
	g.branch(n.Args[0], false, otherwise)
	g.conditional(n.Args[1])
	if !isEmpty(n.Args[2]) {
		g.Emit(n.Pos, bc.Jump, end)
	}
	g.Place(otherwise)
	g.conditional(n.Args[2])
	g.Place(end)
}

// while puts the test after the body, so that each turn takes one jump, which counts it.
func (g *generator) while(n *ir.Node) {
	outer, body := g.loop, g.Label()
	g.loop = loop{test: g.Label(), exit: g.Label()}
	g.Emit(n.Pos, bc.Jump, g.loop.test)
	g.Place(body)
	g.conditional(n.Args[1])
	g.Place(g.loop.test)
	if !g.fused || !g.fuseLoop(n, body) {
		g.branch(n.Args[0], false, g.loop.exit)
		g.Emit(n.Pos, bc.Loop, body)
	}
	g.Place(g.loop.exit)
	g.loop = outer
}

func isEmpty(n *ir.Node) bool { return n.Form == ir.Block && len(n.Args) == 0 }
