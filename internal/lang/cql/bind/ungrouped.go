package bind

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
)

// ungrouped returns the aggregate that fills the slot of a column which is neither grouped nor aggregated.
// It takes the value from the row of the select's only min or max, or else from the group's newest row.
func (b *binder) ungrouped(slot int, g *grouping) plan.Call {
	column := *b.columns[slot]
	column.Nullable = true // an outer join may have made it so
	picked := plan.Call{Bound: aggregate.FirstOrLast(column.Type, true), Pos: column.Pos, Text: "last(" + column.Name + ")", Args: []*expr.Expr{&column}, Slot: slot}
	extremes := slices.DeleteFunc(slices.Clone(g.calls), func(c call) bool { return c.Extreme == 0 })
	if len(extremes) == 1 {
		extreme := extremes[0]
		key := extreme.Args[min(1, len(extreme.Args)-1)] // An extreme of values from JSON has their order second.
		picked.Bound, picked.Text = aggregate.AtExtreme(extreme.Extreme, column.Type, key.Type), column.Name+" at "+extreme.Text
		picked.Args = append(picked.Args, key)
	}
	return picked
}
