package codegen

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

// A fieldCache lets fused code read each column of an event once. It knows which
// columns are in their slots on every path to the code being written.
type fieldCache struct {
	slots  map[field]bc.Operand
	loaded map[field]bool
	order  []field // of loaded
}

type field struct {
	event  *ir.Variable
	column int
}

// isFixedField reports whether a node reads a column of a variable that no statement changes.
func isFixedField(n *ir.Node) bool {
	return (n.Is(bc.Field) || n.Is(bc.FieldText)) && n.Args[0].Form == ir.Load && n.Args[0].Variable.Writes == 0
}

func (g *generator) field(n *ir.Node) bc.Operand {
	c, f := &g.fields, field{n.Args[0].Variable, n.Args[1].Number}
	if c.slots == nil {
		c.slots, c.loaded = map[field]bc.Operand{}, map[field]bool{}
	}
	if _, ok := c.slots[f]; !ok {
		c.slots[f] = g.Local(f.event.Name+"."+f.event.Layout.Schema.Column(f.column).Name, n.Kinds.Kind())
	}
	if !c.loaded[f] {
		g.into(c.slots[f], n)
		c.loaded[f], c.order = true, append(c.order, f)
	}
	return c.slots[f]
}

// scope starts code that may be skipped. The function that it returns ends it, and forgets what it loaded.
func (c *fieldCache) scope() func() {
	before := len(c.order)
	return func() {
		for _, f := range c.order[before:] {
			delete(c.loaded, f)
		}
		c.order = c.order[:before]
	}
}
