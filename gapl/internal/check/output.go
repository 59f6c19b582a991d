package check

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

func send(c *checker, call *ast.Call, n *ir.Node) *ir.Node {
	if len(n.Args) > 1 {
		if n.Args[0].Kinds == aWindow {
			c.fail(n.Args[0].Pos, "a window must be the only argument of send")
		}
		c.narrow(n.Args[0], bc.RowParts, argument(call, 0))
	}
	return n
}

func currentEvent(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	n.Layout = c.soleTopic
	return n
}

// publish checks the row if the table is known. One that is not may be created before the line runs.
func publish(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	if len(n.Args) == 2 && n.Args[1].Kinds == anEvent && !c.mayHoldNull(n.Args[1]) {
		n.Op = bc.PublishEvent
	}
	target := n.Args[0]
	if target.Form != ir.Constant {
		c.program.PublishesAnywhere = true
		return n
	}
	name := target.Value.Text()
	if strings.EqualFold(name, timerTopic) {
		c.fail(target.Pos, "nothing can be published to %s", timerTopic)
	}
	if table, ok := c.catalog.Table(name); ok {
		c.checkRow(n.Pos, table, n.Args[1:])
	}
	if folded := strings.ToLower(name); !c.published[folded] {
		c.published[folded] = true
		c.program.Publishes = append(c.program.Publishes, name)
	}
	return n
}

func (c *checker) mayHoldNull(event *ir.Node) bool {
	nullable := func(t tuple.Table) bool { return t.Schema.HasNullable() }
	if event.Layout != nil {
		return nullable(event.Layout.Table)
	}
	return slices.ContainsFunc(c.program.Subscriptions, func(s ir.Subscription) bool { return nullable(s.Topic) })
}

// checkRow checks values against a table's columns, as far as their number is known.
func (c *checker) checkRow(pos diag.Pos, table tuple.Table, args []*ir.Node) {
	cells, count, complete := flatten(args, table.Schema.Len())
	columns := table.Schema.Columns()
	short := complete && count < len(columns) &&
		slices.ContainsFunc(columns[count:], tuple.Column.Required)
	if short || count > len(columns) {
		c.fail(pos, "%s has the columns %v, but the number of values is %d", table.Name, table.Schema, count)
	}
	c.each(len(cells), func(i int) {
		cell, want := cells[i], bc.Kind(columns[i].Type).Set()
		role := "column " + columns[i].Name + " of " + table.Name
		switch {
		case cell.Kinds == anID && want == aString, cell.Kinds == justNull && columns[i].Nullable:
		case want == aReal && cell.Form != ir.Immediate:
			c.narrow(cell, want, role) // This promotes an int.
		case cell.Kinds&want == 0:
			// A value that may fit is left to the host, whose message is the better one.
			c.fail(cell.Pos, "%s must be %v, not %v%s", role, want, cell.Kinds, conversionHint(want, cell.Kinds))
		}
	})
}

// flatten spreads out sequences and events, up to the first whose length is not known.
// It counts all their cells, but lists no more than are wanted. A cell that the program
// does not write out, and that so cannot be promoted, has the form Immediate.
func flatten(args []*ir.Node, wanted int) (cells []*ir.Node, count int, complete bool) {
	for _, arg := range args {
		switch layout := declaredLayout(arg); {
		case arg.Is(bc.NewSequence):
			cells, count = append(cells, arg.Args...), count+len(arg.Args)
		case layout != nil:
			count += layout.Schema.Len()
			for i := range min(layout.Schema.Len(), wanted-len(cells)) {
				cells = append(cells, &ir.Node{Form: ir.Immediate, Pos: arg.Pos, Kinds: fieldKind(layout, i).Set()})
			}
		case arg.Kinds&^bc.Scalars == 0 || arg.Kinds == justNull:
			cells, count = append(cells, arg), count+1
		default:
			return cells, count, false
		}
	}
	return cells, count, true
}
