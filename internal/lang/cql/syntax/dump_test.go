package syntax

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// dump writes a tree on one line, without its positions and its zero fields.
func dump(node any) string {
	switch n := node.(type) {
	case ast.Name:
		return n.Text
	case *ast.Column:
		return strings.TrimPrefix(n.Table.Text+":"+n.Name.Text, ":")
	case *ast.Literal:
		return dump(n.Value)
	case *ast.Param:
		return fmt.Sprint("?", n.Index)
	case *ast.Binary:
		return fmt.Sprintf("(%s %s %s)", dump(n.X), n.Op, dump(n.Y))
	case *ast.Unary:
		return fmt.Sprintf("(%s %s)", n.Op, dump(n.X))
	case ast.Item:
		if n.Expr != nil {
			return strings.TrimSuffix(dump(n.Expr)+" AS "+n.Alias.Text, " AS ")
		}
		return strings.TrimPrefix(n.Table.Text+":*", ":")
	case tuple.Value:
		if n.Type() == tuple.String {
			return fmt.Sprintf("%q", n.Text())
		}
		return n.String()
	case string:
		return fmt.Sprintf("%q", n)
	}
	var parts []string
	switch v := reflect.Indirect(reflect.ValueOf(node)); v.Kind() {
	case reflect.Slice:
		for _, element := range v.Seq2() {
			parts = append(parts, dump(element.Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "At" && !value.IsZero() {
				parts = append(parts, field.Name+"="+dump(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	default:
		return fmt.Sprint(node)
	}
}
