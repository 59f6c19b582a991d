package check

import (
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// reserved are the builtins that the original GAPL had. Any other may also name a variable, so that
// a new one breaks no program. This list must never grow.
var reserved = strings.Fields(`String Identifier float floor power IP4Addr IP4Mask matchNetwork
	tstampNow tstampDelta tstampDiff Timestamp yearIn monthInYear dayInMonth dayInWeek hourInDay minuteInHour secondInMinute
	Sequence seqElement seqSize append insert remove hasEntry lookup mapSize mapMax frequent Iterator hasNext next destroy
	winSize winElement average stdDev winMax lsqrf currentTopic currentEvent send publish print topOfHeap`)

// A refinement does for a builtin what its line in builtin.Table cannot say, such as to take its
// result's type from a container. It may change the call's node, or return another.
type refinement func(*checker, *ast.Call, *ir.Node) *ir.Node

var refinements = map[string]refinement{
	"float": overloaded, "abs": overloaded, "min": minOrMax, "max": minOrMax, "floor": toWholeNumber, "round": toWholeNumber,
	"IP4Addr": foldAddress, "isNull": fieldIsNull,

	"seqElement": seqElement, "append": appendTo, "copy": copySequence, "sort": sortElements, "sortByValue": sortByValue,

	"insert": insert, "lookup": lookup, "mapMax": mapMax, "frequent": frequent, "next": element, "destroy": destroy,
	"remove": mapOrTable, "hasEntry": mapOrTable, "mapSize": mapOrTable, "Iterator": mapOrTable,

	"winElement": element, "average": statistic, "stdDev": statistic, "lsqrf": statistic,
	"winMax": statistic, "winMin": statistic, "winSum": statistic,

	"currentEvent": currentEvent, "send": send, "publish": publish, "topOfHeap": nothing,
}

func (c *checker) callBuiltin(call *ast.Call) *ir.Node {
	b, ok := builtin.Table[call.Function]
	if !ok {
		c.abandonCall(call)
	}
	if call.Function == "insert" && len(call.Args) == 2 && c.isTable(call.Args[0]) {
		// A table takes the key from the row, so it may be left out.
		noKey := &ast.Literal{At: call.At, Value: tuple.StringValue("")}
		call = &ast.Call{At: call.At, Function: call.Function, Args: []ast.Expr{call.Args[0], noKey, call.Args[1]}}
	}
	if len(call.Args) < len(b.Takes)-b.Optional || len(call.Args) > len(b.Takes) && b.Rest == 0 {
		c.report(call.Pos(), "%s takes %s, not %d", call.Function, arity(b), len(call.Args))
		c.abandonCall(call)
	}
	n := &ir.Node{Form: ir.Apply, Pos: call.Pos(), Kinds: b.Gives, Op: b.Op, Args: make([]*ir.Node, len(call.Args))}
	if b.Run != nil {
		n.Form, n.Name = ir.Builtin, call.Function
	}
	c.each(len(call.Args), func(i int) {
		allowed := b.Rest
		if i < len(b.Takes) {
			allowed = b.Takes[i]
		}
		n.Args[i] = c.narrow(indexAsPath(call, i, c.expr(call.Args[i])), allowed, argument(call, i))
	})
	if b.CheckLast != nil {
		c.checkLiteral(n.Args[len(n.Args)-1], b.CheckLast)
	}
	if refine := refinements[call.Function]; refine != nil {
		return refine(c, call, n)
	}
	return n
}

// isTable also holds for a name that has been refused, which may have been meant as a table.
func (c *checker) isTable(e ast.Expr) bool {
	name, ok := e.(*ast.Name)
	return ok && (c.symbols[name] == nil || c.symbols[name].variable == nil)
}

func (c *checker) checkLiteral(arg *ir.Node, check func(string) error) {
	if arg.Form != ir.Constant {
		return
	}
	if err := check(arg.Value.Text()); err != nil {
		c.fail(arg.Pos, "%v", err)
	}
}

func arity(b builtin.Builtin) string {
	count := diag.Count(len(b.Takes), "argument")
	switch {
	case b.Rest != 0:
		return "at least " + count
	case b.Optional == 1:
		return fmt.Sprintf("%d or %s", len(b.Takes)-1, count)
	case b.Optional > 1:
		return fmt.Sprintf("%d to %s", len(b.Takes)-b.Optional, count)
	default:
		return count
	}
}

func argument(call *ast.Call, i int) string {
	return fmt.Sprintf("argument %d of %s", i+1, call.Function)
}

// overloaded takes any of several kinds, and gives the same one unless the table says another.
func overloaded(_ *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	n.Form = ir.Overload
	if n.Kinds == 0 {
		n.Kinds = n.Args[0].Kinds
	}
	return n
}

func minOrMax(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	return c.pair(n.Pos, call.Function, operator{op: n.Op, takes: bc.Numbers}, n.Args[0], n.Args[1])
}

// toWholeNumber leaves an int as it is, since a large one would lose digits as a real.
func toWholeNumber(_ *checker, call *ast.Call, n *ir.Node) *ir.Node {
	arg := n.Args[0]
	if written := literalValue(call.Args[0]); written.Type() == tuple.Int {
		return constant(n.Pos, written)
	}
	if arg.Form == ir.Apply && arg.Op == bc.IntToReal { // It was promoted: float makes an Overload.
		return arg.Args[0]
	}
	return n
}

// foldAddress reads a constant address once. A bad one is left to fault.
func foldAddress(_ *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	if address, err := builtin.ParseIP4(n.Args[0].Value.Text()); err == nil {
		return constant(n.Pos, tuple.IntValue(address))
	}
	return n
}

func nothing(_ *checker, _ *ast.Call, n *ir.Node) *ir.Node { return block(n.Pos) }
