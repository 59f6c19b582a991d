package check

import (
	"slices"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// define checks a function's body.
func (c *checker) define(tree *ast.Function) {
	f := c.functions[tree]
	c.function = f
	f.Body = block(tree.Body.End, c.block(tree.Body))
	c.function = nil
	if f.result != nil && !f.result.broken && c.canReachEnd(tree.Body) {
		c.report(tree.Body.End, "%s can get here without returning %v", f.Name, typeOfVariable(f.Result))
	}
	c.program.Functions = append(c.program.Functions, f.Function)
}

func (c *checker) returnStatement(s *ast.Return) *ir.Node {
	f, n := c.function, &ir.Node{Form: ir.Return, Pos: s.Pos()}
	switch {
	case f.result == nil && s.Value != nil:
		c.fail(s.Value.Pos(), "%s returns no value; to give it one, write its type before its name", f.Name)
	case f.result == nil:
		return n
	case f.result.broken:
		abandon()
	case s.Value == nil:
		c.fail(s.Pos(), "%s must return %v", f.Name, typeOfVariable(f.Result))
	}
	n.Args = []*ir.Node{c.convert(c.expr(s.Value), typeOfVariable(f.Result), "the result of "+f.Name)}
	return n
}

// canReachEnd reports whether what follows a statement may run. It takes every condition to be able
// to go both ways, except that of "while (true)".
func (c *checker) canReachEnd(stmt ast.Stmt) bool {
	switch s := stmt.(type) {
	case *ast.Return:
		return false
	case *ast.Block:
		return !slices.ContainsFunc(s.Body, func(inner ast.Stmt) bool { return !c.canReachEnd(inner) })
	case *ast.If:
		return c.canReachEnd(s.Then) || c.canReachEnd(s.Else)
	case *ast.While:
		return literalValue(s.Condition) != tuple.BoolValue(true) || c.hasBreak(s.Body)
	default:
		return true
	}
}

// hasBreak reports whether a statement has a break that is not inside a loop of its own.
func (c *checker) hasBreak(stmt ast.Stmt) bool {
	switch s := stmt.(type) {
	case *ast.Evaluate:
		_, form, isJump := c.jump(s.Value)
		return isJump && form == ir.Break
	case *ast.Block:
		return slices.ContainsFunc(s.Body, c.hasBreak)
	case *ast.If:
		return c.hasBreak(s.Then) || c.hasBreak(s.Else)
	default:
		return false
	}
}

// call checks a call, which has no Kinds if it gives no value.
func (c *checker) call(call *ast.Call) *ir.Node {
	f := c.calls[call]
	switch {
	case f == nil:
		return c.callBuiltin(call)
	case f.broken:
		c.abandonCall(call)
	case len(call.Args) != len(f.Parameters):
		c.report(call.Pos(), "%s takes %s, not %d", f.Name, diag.Count(len(f.Parameters), "argument"), len(call.Args))
		c.abandonCall(call)
	}
	n := &ir.Node{Form: ir.Call, Pos: call.Pos(), Function: f.Function, Args: make([]*ir.Node, len(call.Args))}
	c.each(len(call.Args), func(i int) {
		n.Args[i] = c.convert(c.expr(call.Args[i]), typeOfVariable(f.Parameters[i]), argument(call, i))
	})
	if f.Result != nil {
		n.Kinds, n.Layout = f.Result.Kinds, f.Result.Layout
	}
	return n
}

// abandonCall still looks for mistakes inside the arguments.
func (c *checker) abandonCall(call *ast.Call) {
	c.each(len(call.Args), func(i int) { c.expr(call.Args[i]) })
	abandon()
}
