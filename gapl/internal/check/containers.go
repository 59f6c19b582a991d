package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

var tableOps = map[bc.Op]bc.Op{
	bc.Insert:   bc.PutRow,
	bc.Remove:   bc.RemoveRow,
	bc.HasEntry: bc.HasRow,
	bc.Lookup:   bc.LookupRow,
	bc.Iterate:  bc.IterateRows,
}

// onTable changes an operation on a map to the one on a table, if that is what it has.
func onTable(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	if table := n.Args[0]; table.Kinds == aTable {
		if n.Op = tableOps[n.Op]; n.Op == bc.PutRow || n.Op == bc.RemoveRow {
			c.program.Tables[table.Number].Written = true
		}
	}
	return n
}

func insert(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	if onTable(c, call, n); n.Op == bc.Insert {
		c.narrow(n.Args[2], c.inferred.holds(call.Args[0], mapElements), "a value for this map")
		return n
	}
	row := c.narrow(n.Args[2], aSequence, "a row for a table")
	c.checkRow(row.Pos, c.program.Tables[n.Args[0].Number].Table, n.Args[2:])
	return n
}

func lookup(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	if n.Kinds = aSequence; onTable(c, call, n).Op == bc.Lookup {
		n.Kinds = c.inferred.holds(call.Args[0], mapElements)
	}
	if len(n.Args) == 3 {
		if kind := n.Kinds.Kind(); n.Args[2].Kinds.Kind() == bc.Null && kind != bc.Any {
			n.Args[2] = zero(n.Args[2].Pos, kind)
		}
		n.Form, n.Kinds = ir.LookupOr, c.narrow(n.Args[2], n.Kinds, "the default").Kinds
	}
	return n
}

// seqElement knows the kind of a column of a row that comes straight from a table.
func seqElement(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	row, index := n.Args[0], n.Args[1]
	if (row.Is(bc.LookupRow) || row.Is(bc.MaxRow)) && index.Form == ir.Constant {
		if column, ok := c.column(row.Args[0], index); ok && !column.Nullable {
			n.Kinds = bc.Kind(column.Type).Set()
		}
	}
	if row.Is(bc.FitLine) {
		n.Kinds = aReal
	}
	return n
}

func mapMax(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	if column, ok := c.column(n.Args[0], n.Args[1]); ok && !bc.Numbers.Has(bc.Kind(column.Type)) {
		c.fail(n.Args[1].Pos, "column %s must be %v, not %v", column.Name, bc.Numbers, bc.Kind(column.Type).Set())
	}
	return n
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
	if held := c.inferred.holds(call.Args[0], mapElements); !held.Has(bc.Int) {
		c.fail(n.Args[0].Pos, "frequent needs a map that holds an int, not %v", held)
	}
	return n
}

func element(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	if n.Kinds = c.inferred.holds(call.Args[0], windowElements); n.Op == bc.Next {
		n.Kinds = c.inferred.yields(call.Args[0])
	}
	return n
}

func appendTo(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	switch n.Args[0].Kinds {
	case aSequence:
		c.narrow(n.Args[1], bc.Basic, argument(call, 1))
	case aWindow:
		c.narrow(n.Args[1], c.inferred.holds(call.Args[0], windowElements), "a value for this window")
		switch units := c.inferred.of(call.Args[0]).own.units; {
		case units == rows && len(n.Args) != 2:
			c.fail(n.Pos, "append to a ROWS window takes one value and no time")
		case units == seconds && len(n.Args) != 3:
			c.fail(n.Pos, "append to a SECS window takes one value and its tstamp")
		case len(n.Args) > 3:
			c.fail(n.Pos, "append to a window takes one value")
		case len(n.Args) == 3:
			c.narrow(n.Args[2], aTstamp, argument(call, 2))
		}
	}
	return n
}

func statistic(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	if held := c.inferred.holds(call.Args[0], windowElements); held&bc.Numbers == 0 {
		c.fail(n.Args[0].Pos, "%s needs a window that holds %v, not %v", call.Function, bc.Numbers, held)
	}
	if n.Op == bc.FitLine && c.inferred.of(call.Args[0]).own.units == rows {
		c.fail(n.Args[0].Pos, "lsqrf needs a SECS window, not a ROWS window")
	}
	return n
}

func destroy(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	target := n.Args[0]
	if target.Form != ir.Load || target.Variable.Kinds.Kind() == bc.Any {
		c.fail(target.Pos, "destroy takes a declared variable")
	}
	return store(target.Variable, zero(n.Pos, target.Kinds.Kind()))
}
