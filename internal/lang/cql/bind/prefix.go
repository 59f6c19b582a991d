package bind

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// longestPrefix binds longest_prefix(T.c, address), where the key of T is a prefix, as
//
//	(SELECT c FROM T WHERE key >> address ORDER BY masklen(key) DESC LIMIT 1)
func (b *binder) longestPrefix(e *ast.Call, s *scope) *expr.Expr {
	if b.noSubqueries != "" {
		return b.fail(e.Pos, "%s can read no table; use INSERT ... SELECT", b.noSubqueries)
	}
	wanted, ok := e.Args[0].(*ast.Column)
	if !ok || wanted.Table.Text == "" {
		return b.fail(e.Args[0].Position(), "longest_prefix takes a table's column first, as in longest_prefix(Routes.name, daddr)")
	}
	table, ok := b.Catalog.Table(wanted.Table.Text)
	if !ok {
		return b.fail(wanted.Pos, "there is no table named %s%s", wanted.Table.Text, diag.Suggest(wanted.Table.Text, b.Catalog.TableNames()))
	}
	if !table.Persistent || table.Schema.Column(0).Type != tuple.String {
		return b.fail(wanted.Pos, "longest_prefix needs a persistent table with a prefix for its key, which %s is not", table.Name)
	}
	// The address is bound in the outer scope, so that the table's columns cannot hide the names in it.
	address := b.expect(b.expr(e.Args[1], s), tuple.String, "an address")
	defer func(env Env) { b.Env = env }(b.Env)
	b.Functions, b.Aggregates = nil, nil // a user's function could hide masklen
	const hidden = "\x00"
	outer := &scope{columns: []column{{output: output{value: address}, table: hidden}}}
	key := &ast.Column{At: e.At, Name: ast.Name{At: e.At, Text: table.Schema.Column(0).Name}}
	needle := &ast.Column{At: ast.At{Pos: address.Pos}, Table: ast.Name{Text: hidden}}
	return b.subquery(e.Pos, plan.Scalar, &ast.Select{
		At: e.At,
		Body: &ast.Core{
			At:    e.At,
			Items: []ast.Item{{At: e.At, Expr: wanted, Text: wanted.Name.Text}},
			From:  &ast.Table{At: wanted.At, Name: wanted.Table},
			Where: &ast.Binary{At: e.At, Op: ast.ShiftRight, X: key, Y: needle},
		},
		OrderBy: []ast.Order{{Expr: &ast.Call{At: e.At, Name: "masklen", Args: []ast.Expr{key}}, Desc: true}},
		Limit:   &ast.Literal{At: e.At, Value: tuple.IntValue(1)},
	}, nil, outer)
}
