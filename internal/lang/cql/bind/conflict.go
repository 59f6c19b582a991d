package bind

import (
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A Resolution is the plan of ON CONFLICT DO UPDATE.
type Resolution struct {
	Query          *plan.Query // which gives only the frame
	Held, Excluded int         // as the Slot of a [plan.Scan], for the table's row and the one that was to be inserted
	Where, Values  []*expr.Expr
}

// Conflict plans the clause for a table. It runs while the table is locked, and so can read no other rows.
func Conflict(env Env, table tuple.Table, conflict *ast.Conflict) (Resolution, error) {
	b := newBinder(env, conflict.Pos)
	held, heldColumns := b.scan(table, table.Name, conflict.Pos)
	excluded, excludedColumns := b.scan(table, "excluded", conflict.Pos)
	s := &scope{columns: heldColumns[1:], clause: "ON CONFLICT"}
	for _, c := range excludedColumns[1:] {
		c.qualified = true
		s.columns = append(s.columns, c)
	}
	b.noSubqueries = s.clause
	r := Resolution{Query: b.query, Held: held.Slot, Excluded: excluded.Slot}
	if conflict.Where != nil {
		r.Where = []*expr.Expr{b.condition(conflict.Where, s)}
	}
	for _, set := range conflict.Set {
		r.Values = append(r.Values, b.expr(set.Value, s))
	}
	return r, b.err
}
