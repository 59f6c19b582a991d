package codegen

import (
	"slices"

	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

// define writes a function's code. Those that it calls have been written.
func (g *generator) define(f *ir.Function) {
	g.Subroutine(f.Name, func(self bc.Operand) {
		defer g.fields.scope()()
		defer g.PopTo(g.Top())
		g.subroutines[f], g.function = self, f
		for _, parameter := range f.Parameters {
			g.Push(g.slot(parameter))
		}
		g.statement(f.Body)
		if f.Result == nil { // The checker has made sure that any other cannot get to its end.
			g.Emit(f.Body.Pos, bc.Leave, self)
		}
	})
	g.function = nil
}

// leave writes a return.
func (g *generator) leave(n *ir.Node) {
	if g.function == nil {
		g.Emit(n.Pos, bc.End)
		return
	}
	if len(n.Args) > 0 {
		g.assign(g.function.Result, n.Args[0])
	}
	g.Emit(n.Pos, bc.Leave, g.subroutines[g.function])
}

// call sets a function's parameters and runs it. The result is then in the function's own slot.
func (g *generator) call(n *ir.Node) {
	defer g.PopTo(g.Top())
	parameters := n.Function.Parameters
	if g.fused && g.lastCall(n.Args) <= 0 {
		for i, parameter := range parameters {
			g.assign(parameter, n.Args[i])
			g.Push(g.slot(parameter))
		}
	} else {
		// A later argument may call this same function, so the parameters are set only when all are known.
		for i, operand := range g.operands(n) {
			g.move(n.Args[i].Pos, g.slot(parameters[i]), parameters[i].Kinds, operand, parameters[i].Kinds)
		}
	}
	g.Emit(n.Pos, bc.Enter, g.subroutines[n.Function])
}

// lastCall returns the index of the last expression that calls one of the program's functions, or -1.
func (g *generator) lastCall(expressions []*ir.Node) int {
	for i, n := range slices.Backward(expressions) {
		if g.containsCall(n) {
			return i
		}
	}
	return -1
}

func (g *generator) containsCall(n *ir.Node) bool {
	if len(g.subroutines) == 0 {
		return false
	}
	found, known := g.hasCall[n]
	if !known {
		found = n.Form == ir.Call || g.lastCall(n.Args) >= 0
		g.hasCall[n] = found
	}
	return found
}
