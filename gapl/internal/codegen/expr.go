package codegen

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// operand evaluates an expression and returns where its value is, which may be on the stack.
func (g *generator) operand(n *ir.Node) bc.Operand {
	if n.Form == ir.Immediate {
		return bc.Operand(n.Number)
	}
	if g.fused {
		if slot, ok := g.inPlace(n); ok {
			return slot
		}
	}
	return g.push(n)
}

// push evaluates an expression onto the stack, and returns where.
func (g *generator) push(n *ir.Node) bc.Operand {
	result := g.Temporary(n.Kinds.Kind())
	g.into(result, n)
	g.Push(result)
	return result
}

// operands evaluates a node's arguments from left to right, and returns them in its opcode's order.
func (g *generator) operands(n *ir.Node) []bc.Operand {
	operands := make([]bc.Operand, len(n.Args))
	lastCall := g.lastCall(n.Args)
	for i, arg := range n.Args {
		if g.fused && i == 1 && takesKey(n.Op) {
			arg = bareKey(arg)
		}
		if i < lastCall && arg.Form == ir.Load && arg.Variable.WrittenByFunction {
			operands[i] = g.push(arg) // The later call may change the variable.
		} else {
			operands[i] = g.operand(arg)
		}
	}
	if n.Swapped {
		operands[0], operands[1] = operands[1], operands[0]
	}
	return operands
}

// into evaluates an expression into a slot of its kind. Only its last step writes
// there, so the expression may read that slot, and a fault leaves it as it was.
func (g *generator) into(dst bc.Operand, n *ir.Node) {
	defer g.PopTo(g.Top())
	if g.fused && g.fuseValue(dst, n) {
		return
	}
	switch n.Form {
	case ir.Constant:
		g.move(n.Pos, dst, n.Kinds, g.constant(n), n.Kinds)
	case ir.Load:
		g.move(n.Pos, dst, n.Kinds, g.slot(n.Variable), n.Variable.Kinds)
	case ir.And, ir.Or:
		g.choose(n, func(no bc.Operand) { g.branch(n, false, no) },
			func() { g.Emit(n.Pos, bc.MoveWord, dst, g.Constant(tuple.BoolValue(true))) },
			func() { g.Emit(n.Pos, bc.MoveWord, dst, g.Constant(tuple.BoolValue(false))) })
	case ir.LookupOr:
		g.lookupOr(dst, n)
	case ir.Call:
		g.call(n)
		g.move(n.Pos, dst, n.Kinds, g.slot(n.Function.Result), n.Kinds)
	case ir.Builtin:
		g.EmitWanting(n.Pos, bc.CallBuiltin, n.Kinds, append([]bc.Operand{dst, g.Builtin(n.Name)}, g.operands(n)...)...)
	default:
		op, operands := typed(n), g.operands(n)
		if op == bc.Dynamic {
			operands = []bc.Operand{operands[0], operands[len(operands)-1], bc.Operand(n.Op)}
		}
		g.EmitWanting(n.Pos, op, n.Kinds, append([]bc.Operand{dst}, operands...)...)
	}
}

// typed returns the opcode for the kinds of a node's arguments.
func typed(n *ir.Node) bc.Op {
	switch {
	case n.Form != ir.Overload:
		return n.Op
	case n.Args[0].Kinds.Kind() == bc.Any, n.Args[len(n.Args)-1].Kinds.Kind() == bc.Any:
		return bc.Dynamic
	default:
		return n.Op.For(n.Args[0].Kinds.Kind())
	}
}

func (g *generator) constant(n *ir.Node) bc.Operand {
	if n.Value.IsNull() {
		return g.Zero(n.Kinds.Kind())
	}
	return g.Constant(n.Value)
}

// move copies between slots, and checks the value unless their kinds are fixed and the same.
func (g *generator) move(pos diag.Pos, dst bc.Operand, want bc.KindSet, src bc.Operand, have bc.KindSet) {
	switch kind := have.Kind(); {
	case want == have && kind.IsWord():
		g.Emit(pos, bc.MoveWord, dst, src)
	case want == have && kind.IsText():
		g.Emit(pos, bc.MoveText, dst, src)
	default:
		g.EmitWanting(pos, bc.Move, want, dst, src)
	}
}

// choose writes a test, which jumps to the label that it is given if it fails, and the code for each outcome.
func (g *generator) choose(n *ir.Node, test func(no bc.Operand), yes, no func()) {
	otherwise, end := g.Label(), g.Label()
	test(otherwise)
	yes()
	g.Emit(n.Pos, bc.Jump, end)
	g.Place(otherwise)
	no()
	g.Place(end)
}

func (g *generator) lookupOr(dst bc.Operand, n *ir.Node) {
	args, has := g.operands(n), bc.HasEntry
	if n.Op == bc.LookupRow {
		has = bc.HasRow
	}
	g.choose(n, func(no bc.Operand) { g.test(n.Pos, has, args[:2], false, no) },
		func() { g.EmitWanting(n.Pos, n.Op, n.Kinds, dst, args[0], args[1]) },
		func() { g.move(n.Pos, dst, n.Kinds, args[2], n.Kinds) })
}

// branch jumps to a label if a condition comes out as when.
func (g *generator) branch(n *ir.Node, when bool, label bc.Operand) {
	defer g.PopTo(g.Top())
	switch {
	case n.Form == ir.And || n.Form == ir.Or:
		decisive, skip := n.Form == ir.Or, g.Label()
		if when == decisive {
			g.branch(n.Args[0], decisive, label)
		} else {
			g.branch(n.Args[0], decisive, skip)
		}
		defer g.fields.scope()()
		g.branch(n.Args[1], when, label)
		g.Place(skip)
	case g.fused && n.Is(bc.Not):
		g.branch(n.Args[0], !when, label)
	case typed(n).Fused() != bc.End:
		g.test(n.Pos, typed(n), g.operands(n), when, label)
	default:
		g.EmitJump(n.Pos, bc.JumpIf, when, label, g.operand(n))
	}
}

// test applies an opcode that has a fused jump, and jumps if it comes out as when.
func (g *generator) test(pos diag.Pos, op bc.Op, args []bc.Operand, when bool, label bc.Operand) {
	if g.fused {
		g.EmitJump(pos, op.Fused(), when, label, args[0], args[1])
		return
	}
	outcome := g.Temporary(bc.Bool)
	g.Emit(pos, op, outcome, args[0], args[1])
	g.Push(outcome)
	g.EmitJump(pos, bc.JumpIf, when, label, outcome)
}
