package codegen

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
)

var fusedLoops = map[bc.Op]bc.Op{bc.LtInt: bc.LoopLtInt, bc.LeInt: bc.LoopLeInt}

// inPlace finds a value that need not be pushed. No expression changes a variable, so it stays put until it is used.
func (g *generator) inPlace(n *ir.Node) (bc.Operand, bool) {
	switch {
	case n.Form == ir.Constant:
		return g.constant(n), true
	case n.Form == ir.Load && n.Kinds == n.Variable.Kinds:
		return g.slot(n.Variable), true
	case isSteadyField(n):
		return g.field(n), true
	default:
		return 0, false
	}
}

// fuseValue writes an expression as fewer instructions, if it can.
func (g *generator) fuseValue(dst bc.Operand, n *ir.Node) bool {
	switch {
	case (n.Is(bc.Identify) || n.Is(bc.Concat)) && len(n.Args) == 1 && n.Args[0].Is(bc.FieldText):
		// The text of one string is that string, and this one is never NULL.
		g.Emit(n.Args[0].Pos, bc.FieldText, append([]bc.Operand{dst}, g.operands(n.Args[0])...)...)
	case n.Is(bc.SeqElement) && g.isCell(n.Args[0], n.Args[1]):
		row := n.Args[0]
		args := g.operands(row)
		g.Emit(row.Pos, bc.RowCell, dst, args[0], args[1], bc.Operand(n.Args[1].Value.Int()))
	default:
		return false
	}
	return true
}

// isCell reports whether an element is a cell of a table whose kind the checker has made sure of.
func (g *generator) isCell(row, index *ir.Node) bool {
	if !row.Is(bc.LookupRow) || index.Form != ir.Constant {
		return false
	}
	schema, i := g.program.Tables[row.Args[0].Number].Schema, index.Value.Int()
	return i >= 0 && i < int64(schema.Len()) && !schema.Column(int(i)).Nullable
}

func (g *generator) fuseLoop(while *ir.Node, body bc.Operand) bool {
	op, ok := fusedLoops[typed(while.Args[0])]
	if ok {
		args := g.operands(while.Args[0])
		g.EmitJump(while.Pos, op, true, body, args[0], args[1])
	}
	return ok
}

// takesKey reports whether an opcode's second argument is a key.
func takesKey(op bc.Op) bool {
	switch op {
	case bc.HasEntry, bc.Lookup, bc.Insert, bc.Remove, bc.Frequent, bc.HasRow, bc.LookupRow, bc.PutRow, bc.RemoveRow:
		return true
	default:
		return false
	}
}

// bareKey drops Identifier from around one text, which is as good a key.
func bareKey(key *ir.Node) *ir.Node {
	if key.Is(bc.Identify) && len(key.Args) == 1 && key.Args[0].Kinds.Kind().IsText() {
		return key.Args[0]
	}
	return key
}
