package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

func constant(pos diag.Pos, v tuple.Value) *ir.Node {
	return &ir.Node{Form: ir.Constant, Pos: pos, Kinds: bc.Kind(v.Type()).Set(), Value: v}
}

// zero is the starting value of a kind.
func zero(pos diag.Pos, kind bc.Kind) *ir.Node {
	return &ir.Node{Form: ir.Constant, Pos: pos, Kinds: kind.Set()}
}

func load(pos diag.Pos, v *ir.Variable) *ir.Node {
	return &ir.Node{Form: ir.Load, Pos: pos, Kinds: v.Kinds, Variable: v}
}

func immediate(number int) *ir.Node { return &ir.Node{Form: ir.Immediate, Number: number} }

func apply(pos diag.Pos, op bc.Op, result bc.Kind, args ...*ir.Node) *ir.Node {
	return &ir.Node{Form: ir.Apply, Pos: pos, Kinds: result.Set(), Op: op, Args: args}
}

func not(x *ir.Node) *ir.Node { return apply(x.Pos, bc.Not, bc.Bool, x) }

func store(v *ir.Variable, value *ir.Node) *ir.Node {
	v.Writes++
	return &ir.Node{Form: ir.Assign, Pos: value.Pos, Variable: v, Args: []*ir.Node{value}}
}

func block(pos diag.Pos, body ...*ir.Node) *ir.Node {
	return &ir.Node{Form: ir.Block, Pos: pos, Args: body}
}
