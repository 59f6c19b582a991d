package check

import (
	"cmp"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

var tableOps = map[bc.Op]bc.Op{
	bc.Insert:   bc.PutRow,
	bc.Remove:   bc.RemoveRow,
	bc.HasEntry: bc.HasRow,
	bc.Lookup:   bc.LookupRow,
	bc.MapSize:  bc.CountRows,
	bc.Iterate:  bc.IterateRows,
}

// onTable changes an operation on a map to the one on a table, if that is what it has.
func (c *checker) onTable(n *ir.Node) *ir.Node {
	if table := n.Args[0]; table.Kinds == aTable {
		n.Op = tableOps[n.Op]
		if n.Op == bc.PutRow || n.Op == bc.RemoveRow {
			c.program.Tables[table.Number].Written = true
		}
	}
	return n
}

func mapOrTable(c *checker, _ *ast.Call, n *ir.Node) *ir.Node { return c.onTable(n) }

func insert(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	c.onTable(n)
	value := n.Args[2]
	if n.Op == bc.Insert {
		n.Args[2] = c.convert(value, c.holds(call.Args[0], bc.MapElements), "a value for this map")
		return n
	}
	layout := c.tableLayouts[n.Args[0].Number]
	if value.Kinds != anEvent {
		c.narrow(value, aSequence, "a row for a table")
	}
	c.checkRow(value.Pos, layout.Table, n.Args[2:])
	if value.Kinds == anEvent {
		n.Args[2] = apply(value.Pos, bc.RecordOfEvent, bc.Sequence, value)
	}
	return n
}

func lookup(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	c.onTable(n)
	held := c.holds(call.Args[0], bc.MapElements)
	if n.Op == bc.LookupRow {
		held = valueType{aSequence, c.tableLayouts[n.Args[0].Number]}
	}
	n.Kinds, n.Layout = held.kinds, held.layout
	if len(n.Args) == 2 {
		return n
	}
	n.Form = ir.LookupOr
	if given := n.Args[2]; n.Op == bc.LookupRow && given.Kinds != justNull {
		// A table's default may be any sequence.
		c.narrow(given, aSequence, "the default")
		if given.Layout != nil && given.Layout != held.layout {
			n.Layout = nil
		}
		return n
	}
	n.Args[2] = c.convert(n.Args[2], held, "the default")
	n.Kinds, n.Layout = n.Args[2].Kinds, cmp.Or(held.layout, declaredLayout(n.Args[2]))
	if n.Kinds.Has(bc.Int) {
		n.Kinds |= held.kinds & aReal
	}
	return n
}

// seqElement knows the kind of a column of a row that comes straight from a table.
func seqElement(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	row, index := n.Args[0], n.Args[1]
	if (row.Is(bc.LookupRow) || row.Is(bc.MaxRow)) && index.Form == ir.Constant {
		if column, ok := c.column(row.Args[0], index); ok {
			n.Kinds = bc.Kind(column.Type).Set()
		}
	}
	if row.Is(bc.FitLine) {
		n.Kinds = aReal
	}
	return n
}

func mapMax(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	n.Layout = c.tableLayouts[n.Args[0].Number]
	if n.Args[1].Kinds == aString {
		n.Args[1] = c.namedField(n.Layout, n.Args[1])
	}
	c.narrow(n.Args[1], anInt, argument(call, 1))
	if column, ok := c.column(n.Args[0], n.Args[1]); ok && !bc.Numbers.Has(bc.Kind(column.Type)) {
		c.fail(n.Args[1].Pos, "column %s must be %v, not %v", column.Name, bc.Numbers, bc.Kind(column.Type).Set())
	}
	return n
}

// namedField turns an argument that is the name of a field into its number.
func (c *checker) namedField(layout *ir.Layout, name *ir.Node) *ir.Node {
	if name.Form != ir.Constant {
		c.fail(name.Pos, "the name of a %s must be a literal", fieldNoun(layout))
	}
	number := c.fieldNumber(layout, &ast.Name{At: ast.At(name.Pos), Text: name.Value.Text()})
	return constant(name.Pos, tuple.IntValue(int64(number)))
}

// column finds the column of a table that a constant index names. One out of range is left to fault.
func (c *checker) column(table, index *ir.Node) (tuple.Column, bool) {
	schema, i := c.program.Tables[table.Number].Schema, index.Value.Int()
	if index.Form != ir.Constant || i < 0 || i >= int64(schema.Len()) {
		return tuple.Column{}, false
	}
	return schema.Column(int(i)), true
}

func frequent(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	if held := c.holds(call.Args[0], bc.MapElements).kinds; !held.Has(bc.Int) {
		c.fail(n.Args[0].Pos, "frequent needs a map that holds an int, not %v", held)
	}
	return n
}

func element(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	held := c.holds(call.Args[0], bc.WindowElements)
	if n.Op == bc.Next {
		held = c.yields(call.Args[0])
	}
	n.Kinds, n.Layout = held.kinds, held.layout
	return n
}

func appendTo(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	switch n.Args[0].Kinds {
	case aSequence:
		if declaredLayout(n.Args[0]) != nil {
			c.fail(n.Pos, "nothing can be appended to %v", typeOfNode(n.Args[0]))
		}
		c.narrow(n.Args[1], bc.Basic, argument(call, 1))
	case aWindow:
		n.Args[1] = c.convert(n.Args[1], c.holds(call.Args[0], bc.WindowElements), "a value for this window")
		switch units := c.contentsOf(call.Args[0]).own.units; {
		case units == rows && len(n.Args) != 2:
			c.fail(n.Pos, "append to a ROWS window takes one value and no time")
		case units == seconds && len(n.Args) != 3:
			c.fail(n.Pos, "append to a SECS window takes one value and its tstamp")
		case len(n.Args) > 3:
			c.fail(n.Pos, "append to a window takes one value")
		case len(n.Args) == 3:
			c.narrow(n.Args[2], aTstamp, argument(call, 2))
		}
	default:
		c.narrow(n.Args[1], bc.WindowElements, argument(call, 1))
	}
	return n
}

func statistic(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	if held := c.holds(call.Args[0], bc.WindowElements).kinds; held&bc.Numbers == 0 {
		c.fail(n.Args[0].Pos, "%s needs a window that holds %v, not %v", call.Function, bc.Numbers, held)
	}
	if n.Op == bc.FitLine && c.contentsOf(call.Args[0]).own.units == rows {
		c.fail(n.Args[0].Pos, "lsqrf needs a SECS window, not a ROWS window")
	}
	return n
}

func copySequence(_ *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	n.Layout = n.Args[0].Layout
	return n
}

func sortElements(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	switch source := n.Args[0]; source.Kinds {
	case aTable:
		n.Args[0] = iteratorOver(source)
	case aWindow:
		if held := c.holds(call.Args[0], bc.WindowElements); held.kinds&bc.Basic == 0 {
			c.fail(source.Pos, "sort needs a window that holds a basic value, not %v", held)
		}
	}
	return n
}

func sortByValue(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	switch held := c.holds(call.Args[0], bc.MapElements); {
	case len(n.Args) == 2 && held.layout != nil:
		n.Args[1] = c.namedField(held.layout, n.Args[1])
	case len(n.Args) == 2:
		c.fail(n.Args[0].Pos, "sorting by a field needs a map of one row or record type")
	case held.kinds&bc.Basic == 0:
		c.fail(n.Args[0].Pos, "sortByValue needs a map that holds a basic value, or else the name of a field")
	}
	return n
}

func destroy(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	target := n.Args[0]
	if target.Form != ir.Load || target.Variable.Kinds.Kind() == bc.Any {
		c.fail(target.Pos, "destroy takes a declared variable")
	}
	return c.store(target.Variable, zero(n.Pos, target.Kinds.Kind()))
}
