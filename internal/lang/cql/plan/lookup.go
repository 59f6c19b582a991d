package plan

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/tuple"
)

// maxCombinations is the most keys of several columns that are looked up. A query that allows more scans the table.
const maxCombinations = 4096

// SoughtKeys returns the constants and parameters that are the keys of the only rows of a table which a query's
// scans can yield, with the parts of each key one after another. It returns nil if the query may need other rows. The host can then
// look those rows up, and give the query a table that has no others.
func SoughtKeys(scans []*Scan, table tuple.Table) []*expr.Expr {
	if !table.Persistent {
		return nil
	}
	scans = slices.DeleteFunc(slices.Clone(scans), func(scan *Scan) bool { return scan.Table.Name != table.Name })
	// A window comes before the filter, so the other rows decide whether this one is in it.
	if len(scans) != 1 || scans[0].Window.Kind != ast.UnboundedWindow {
		return nil
	}
	keys := [][]*expr.Expr{nil}
	for column := range table.KeyLen() {
		values := valuesOf(scans[0].Slot+1+column, scans[0].Filter...)
		// Two reals can be equal and yet be different keys.
		if values == nil || table.Schema.Column(column).Type == tuple.Real || column > 0 && len(keys)*len(values) > maxCombinations {
			return nil
		}
		var longer [][]*expr.Expr
		for _, start := range keys {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(start), value))
			}
		}
		keys = longer
	}
	return slices.Concat(keys...)
}

// valuesOf returns the only values that the column in a slot can have if all the conditions hold, or nil if it can have any.
func valuesOf(slot int, conditions ...*expr.Expr) (fewest []*expr.Expr) {
	for _, condition := range conditions {
		if values := valuesUnder(slot, condition); values != nil && (fewest == nil || len(values) < len(fewest)) {
			fewest = values
		}
	}
	return fewest
}

func valuesUnder(slot int, condition *expr.Expr) (values []*expr.Expr) {
	args := condition.Args
	isColumn := func(e *expr.Expr) bool { return e.Op == expr.Column && e.Slot == slot }
	switch condition.Op {
	case expr.And:
		return valuesOf(slot, args...)
	case expr.Or:
		if left, right := valuesUnder(slot, args[0]), valuesUnder(slot, args[1]); left != nil && right != nil {
			return append(left, right...)
		}
	case expr.Eq:
		for i, column := range args {
			if value := args[1-i]; isColumn(column) && (value.Op == expr.Const || value.Op == expr.Param) && value.Type == column.Type {
				return []*expr.Expr{value}
			}
		}
	case expr.Call:
		for _, member := range condition.Func.Members {
			if !isColumn(args[0]) || member.Type() != args[0].Type && !member.IsNull() {
				return nil
			}
			if !member.IsNull() {
				values = append(values, expr.Constant(condition.Pos, member))
			}
		}
	}
	return values
}
