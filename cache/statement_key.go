package cache

import (
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// A statement whose condition names one key of a persistent table is given only that row to scan.

// selectedKey returns the key of the only row that a select of one persistent table can need.
func selectedKey(sel *ast.Select, plan *keptPlan, params []tuple.Value) (tuple.Value, bool) {
	if sel == nil {
		return tuple.Value{}, false
	}
	core, ok := sel.Body.(*ast.Core)
	if !ok || len(sel.With) > 0 || plan.namings != 1 || len(plan.Tables()) != 1 {
		return tuple.Value{}, false
	}
	from, ok := core.From.(*ast.Table)
	if t := plan.Tables()[0]; ok && from.Window == nil && t.Persistent && !isStatusTable(t) {
		return requiredKey(t, core.Where, params)
	}
	return tuple.Value{}, false
}

// requiredKey finds "key = constant" among the conditions that AND joins.
func requiredKey(t tuple.Table, where ast.Expr, params []tuple.Value) (tuple.Value, bool) {
	test, ok := where.(*ast.Binary)
	switch {
	case ok && test.Op == ast.And:
		if value, ok := requiredKey(t, test.X, params); ok {
			return value, true
		}
		return requiredKey(t, test.Y, params)
	case !ok || test.Op != ast.Eq:
		return tuple.Value{}, false
	}
	key := t.Schema.Column(0)
	column, isColumn := test.X.(*ast.Column)
	value, isConstant := constant(test.Y, params)
	// Reals are left out, as two of them can be equal and yet have different keys.
	return value, isColumn && isConstant && column.Name.Is(key.Name) && value.Type() == key.Type && key.Type != tuple.Real
}

// viewOne is [Cache.view] for a select that needs one row.
func (c *Cache) viewOne(definitions []tuple.Table, key tuple.Value) (*queryView, error) {
	tables, err := c.resolve(definitions)
	if err != nil {
		return nil, err
	}
	t := tables[0]
	t.mu.Lock()
	defer t.mu.Unlock()
	return c.freezeOne(t, key), nil
}
