package split

import (
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// Lower rewrites the analysed plan into the half that each partition runs.
func (a Analysis) Lower(query *plan.Query) error {
	columns, root := a.crossing(query), a.Cut
	switch cut := a.Cut.(type) {
	case *plan.Aggregate:
		for i := range cut.Calls {
			call := &cut.Calls[i]
			partial, _, err := aggregate.Halves(call.Bound)
			if err != nil {
				return query.Source.Errorf(call.Pos, "this query cannot be split among partitions: %s %v", call.Text, err)
			}
			call.Bound = partial
		}
	case *plan.Sort:
		// The overall top rows are among each partition's top rows.
		root = cut.Input
		if cut.Top != nil && cut.Top.Offset == nil {
			root = cut.Top
		}
	case *plan.Over:
		root = cut.Input
	case *plan.Limit:
		if cut.Offset != nil {
			root = cut.Input
		}
	}
	query.Root, query.Stream, query.Schema, query.Columns = root, ast.RStream, schemaOf(columns), bareSlots(columns)
	return nil
}

// Upper rewrites the analysed plan into the half that combines. It reads the rows
// of all the lower halves as one stream.
func (a Analysis) Upper(query *plan.Query) {
	if a.byBuckets() {
		query.Stream = ast.RStream
	}
	columns := a.crossing(query)
	scan := &plan.Scan{
		Pos: query.Pos, Table: tuple.Table{Name: "partials", Schema: schemaOf(columns)}, Slot: query.Slots,
		Window: plan.Window{Pos: query.Pos, Kind: ast.RangeWindow, Range: a.Slide, Slide: a.Slide},
	}
	query.Slots += 1 + len(columns)
	received := make([]plan.Assignment, len(columns))
	for i, column := range columns {
		moved := *column
		moved.Slot = scan.Slot + 1 + i
		received[i] = plan.Assignment{Slot: column.Slot, Expr: &moved}
	}
	cut, ok := a.Cut.(*plan.Aggregate)
	if !ok {
		*a.Cut.Inputs()[0] = &plan.Project{Input: scan, Columns: received}
		return
	}
	keys := len(cut.Keys)
	cut.Input, cut.Keys = &plan.Project{Input: scan, Columns: received[:keys]}, make([]plan.Assignment, keys)
	for i, key := range columns[:keys] {
		cut.Keys[i] = plan.Assignment{Slot: key.Slot, Expr: key}
	}
	for i := range cut.Calls {
		call := &cut.Calls[i]
		_, call.Bound, _ = aggregate.Halves(call.Bound) // Lower has reported any error
		call.Args = []*expr.Expr{received[keys+i].Expr}
	}
}

// crossing returns the columns that pass from the lower half to the upper.
func (a Analysis) crossing(query *plan.Query) (columns []*expr.Expr) {
	add := func(slot int, t tuple.Type, nullable bool) {
		if !slices.Contains(bareSlots(columns), slot) {
			name := fmt.Sprint("part", len(columns)+1)
			columns = append(columns, &expr.Expr{Op: expr.Column, Type: t, Nullable: nullable, Pos: query.Pos, Slot: slot, Name: name})
		}
	}
	if cut, ok := a.Cut.(*plan.Aggregate); ok {
		for _, key := range cut.Keys {
			add(key.Slot, key.Expr.Type, key.Expr.Nullable)
		}
		for _, call := range cut.Calls {
			add(call.Slot, tuple.String, false)
		}
	} else {
		below := plan.Written(*a.Cut.Inputs()[0])
		for n := query.Root; n != *a.Cut.Inputs()[0]; n = *n.Inputs()[0] {
			for _, e := range n.Exprs() {
				e.Walk(func(e *expr.Expr) {
					if e.Op == expr.Column && below.Has(e.Slot) {
						add(e.Slot, e.Type, true)
					}
				})
			}
		}
		for i, slot := range query.Columns {
			if below.Has(slot) {
				add(slot, query.Schema.Column(i).Type, true)
			}
		}
	}
	return columns
}

func schemaOf(columns []*expr.Expr) *tuple.Schema {
	described := make([]tuple.Column, len(columns))
	for i, e := range columns {
		described[i] = tuple.Column{Name: e.Name, Type: e.Type, Nullable: e.Nullable}
	}
	return tuple.NewSchema(described...)
}
