package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// jsonOperators gives the builtin that each operator stands for.
var jsonOperators = map[string]string{"->": "json_part", "->>": "json_extract"}

// indexAsPath returns an argument of a builtin, or the path "[index]" if it is an int in the place of a JSON path.
func indexAsPath(call *ast.Call, i int, arg *ir.Node) *ir.Node {
	if isPath := i == 1 && (call.Function == "json_part" || call.Function == "json_extract"); !isPath || arg.Kinds != anInt {
		return arg
	}
	text := func(s string) *ir.Node { return constant(arg.Pos, tuple.StringValue(s)) }
	return apply(arg.Pos, bc.Concat, bc.String, text("["), arg, text("]"))
}
