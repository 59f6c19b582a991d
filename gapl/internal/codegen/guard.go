package codegen

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// guard finds the column and the constant in a behavior of either of these forms:
//
//	if (e.column == constant && ...) { ... }
//	if (e.column != constant || ...) return; ...
//
// Comparisons of columns and constants may come first in the condition.
func guard(program *ir.Program) *bc.Guard {
	body := statements(program.Behavior)
	if len(program.Subscriptions) != 1 || len(body) == 0 || body[0].Form != ir.If {
		return nil
	}
	f := guardFinder{event: program.Subscriptions[0].Variable, constants: constants(program.Init)}
	condition, then, otherwise := body[0].Args[0], statements(body[0].Args[1]), statements(body[0].Args[2])
	var found *bc.Guard
	switch {
	case len(body) == 1 && len(otherwise) == 0:
		found, _ = f.find(condition, true)
	case len(then) > 0 && then[0].Form == ir.Return:
		found, _ = f.find(condition, false)
	}
	return found
}

// statements lists a statement's parts without the blocks around them.
func statements(n *ir.Node) []*ir.Node { return appendStatements(nil, n) }

func appendStatements(list []*ir.Node, n *ir.Node) []*ir.Node {
	if n.Form != ir.Block {
		return append(list, n)
	}
	for _, inner := range n.Args {
		list = appendStatements(list, inner)
	}
	return list
}

// constants finds the variables that are given a literal before anything can go wrong, and never change.
func constants(init *ir.Node) map[*ir.Variable]tuple.Value {
	values := map[*ir.Variable]tuple.Value{}
	for _, s := range statements(init) {
		if s.Form != ir.Assign || s.Args[0].Form != ir.Constant && !s.Args[0].Is(bc.NewMap) {
			break
		}
		if s.Variable.Writes == 1 {
			values[s.Variable] = s.Args[0].Value
		}
	}
	return values
}

type guardFinder struct {
	event     *ir.Variable
	constants map[*ir.Variable]tuple.Value
}

// find looks for an equality that must hold for a condition to come out as wanted. All that is
// evaluated before it must be harmless: it has no effect and cannot fault. If there is no such
// equality, find reports whether the whole condition is harmless.
func (f guardFinder) find(n *ir.Node, wanted bool) (_ *bc.Guard, harmless bool) {
	switch {
	case n.Is(bc.Not):
		return f.find(n.Args[0], !wanted)
	case n.Form == ir.And && wanted, n.Form == ir.Or && !wanted:
		if found, harmless := f.find(n.Args[0], wanted); found != nil || !harmless {
			return found, false
		}
		return f.find(n.Args[1], wanted)
	case n.Is(bc.EqWord), n.Is(bc.LtInt), n.Is(bc.LeInt):
		column, other := n.Args[0], n.Args[1]
		if !f.isColumn(column) {
			column, other = other, column
		}
		value := other.Value
		if other.Form == ir.Load {
			value = f.constants[other.Variable]
		}
		if !f.isColumn(column) || value.IsNull() {
			return nil, false
		}
		if number := column.Args[1].Number; n.Op == bc.EqWord && wanted && f.canGuard(number) {
			return &bc.Guard{Column: number, Value: value}, true
		}
		return nil, true
	default:
		return nil, false
	}
}

func (f guardFinder) isColumn(n *ir.Node) bool {
	return isFixedField(n) && n.Args[0].Variable == f.event
}

func (f guardFinder) canGuard(number int) bool {
	column := f.event.Layout.Schema.Column(number)
	return !column.Nullable && (column.Type == tuple.Int || column.Type == tuple.String)
}
