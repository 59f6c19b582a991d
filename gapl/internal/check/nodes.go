package check

import (
	"fmt"

	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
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
	return &ir.Node{Form: ir.Load, Pos: pos, Kinds: v.Kinds, Layout: v.Layout, Variable: v}
}

func immediate(number int) *ir.Node { return &ir.Node{Form: ir.Immediate, Number: number} }

func apply(pos diag.Pos, op bc.Op, result bc.Kind, args ...*ir.Node) *ir.Node {
	return &ir.Node{Form: ir.Apply, Pos: pos, Kinds: result.Set(), Op: op, Args: args}
}

func not(x *ir.Node) *ir.Node { return apply(x.Pos, bc.Not, bc.Bool, x) }

// declare starts a scoped variable with a value that has its type.
func declare(v *ir.Variable, value *ir.Node) *ir.Node {
	v.Writes++
	return &ir.Node{Form: ir.Declare, Pos: value.Pos, Variable: v, Args: []*ir.Node{value}}
}

// hoist adds a statement that puts a value in a hidden variable, so that it is evaluated only once. It returns the variable's value.
func hoist(statements *[]*ir.Node, value *ir.Node) *ir.Node {
	v := &ir.Variable{Name: fmt.Sprintf("(%v)", value.Kinds.Kind()), Kinds: value.Kinds, Layout: value.Layout, Scoped: true}
	*statements = append(*statements, declare(v, value))
	return load(value.Pos, v)
}

// when is an if with no else.
func when(condition, then *ir.Node) *ir.Node {
	return &ir.Node{Form: ir.If, Pos: condition.Pos, Args: []*ir.Node{condition, then, block(condition.Pos)}}
}

func block(pos diag.Pos, body ...*ir.Node) *ir.Node {
	return &ir.Node{Form: ir.Block, Pos: pos, Args: body}
}
