package codegen

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

var fusedLoops = map[bc.Op]bc.Op{bc.LtInt: bc.LoopLtInt, bc.LeInt: bc.LoopLeInt}

// inPlace finds a value that need not be pushed. Only a call can change it before it is used, and operands allows for that.
func (g *generator) inPlace(n *ir.Node) (bc.Operand, bool) {
	switch {
	case n.Form == ir.Constant:
		return g.constant(n), true
	case n.Form == ir.Load && n.Kinds == n.Variable.Kinds:
		return g.slot(n.Variable), true
	case isFixedField(n):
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
	case n.Is(bc.SeqElement) && n.Args[1].Form == ir.Constant:
		return g.fuseCell(dst, n.Args[0], n.Args[1].Value.Int())
	case n.Is(bc.GetField):
		return g.fuseCell(dst, n.Args[0], int64(n.Args[1].Number))
	default:
		return false
	}
	return true
}

// fuseCell reads one cell of a table without copying its row, if the checker has made sure of the cell's kind.
func (g *generator) fuseCell(dst bc.Operand, row *ir.Node, column int64) bool {
	if !row.Is(bc.LookupRow) {
		return false
	}
	schema := g.program.Tables[row.Args[0].Number].Schema
	if column < 0 || column >= int64(schema.Len()) || schema.Column(int(column)).Nullable {
		return false
	}
	args := g.operands(row)
	g.Emit(row.Pos, bc.RowCell, dst, args[0], args[1], bc.Operand(column))
	return true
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

// bareKey turns Identifier(text) into text, which is the same key and needs no copy.
func bareKey(key *ir.Node) *ir.Node {
	if key.Is(bc.Identify) && len(key.Args) == 1 && key.Args[0].Kinds.Kind().IsText() {
		return key.Args[0]
	}
	return key
}
