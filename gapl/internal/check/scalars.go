package check

import (
	"encoding/binary"
	"net/netip"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/pattern"
	"github.com/hwcache/hwcache/tuple"
)

// overloaded takes any of several kinds, and gives the same one unless the table says another.
func overloaded(_ *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	if n.Form = ir.Overload; n.Kinds == 0 {
		n.Kinds = n.Args[0].Kinds
	}
	return n
}

func extreme(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	return c.pair(n.Pos, call.Function, operator{op: n.Op, takes: bc.Numbers}, n.Args[0], n.Args[1])
}

// foldAddress reads a constant address once. A bad one is left to fault.
func foldAddress(_ *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	if addr, err := netip.ParseAddr(n.Args[0].Value.Text()); err == nil && addr.Is4() {
		return constant(n.Pos, tuple.IntValue(int64(binary.BigEndian.Uint32(addr.AsSlice()))))
	}
	return n
}

// cached refuses a bad constant, and gives the instruction a place to keep what it compiles.
func cached(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	switch arg := n.Args[1]; {
	case arg.Form != ir.Constant:
	case n.Op == bc.InNetwork:
		if _, err := netip.ParsePrefix(arg.Value.Text()); err != nil {
			c.fail(arg.Pos, "%.60q is not a network such as 10.0.0.0/8", arg.Value.Text())
		}
	default:
		if err := pattern.Check(arg.Value.Text()); err != nil {
			c.fail(arg.Pos, "%v", err)
		}
	}
	n.Args = append(n.Args, &ir.Node{Form: ir.Cache})
	return n
}

func nothing(_ *checker, _ *ast.Call, n *ir.Node) *ir.Node { return block(n.Pos) }
