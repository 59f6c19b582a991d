package check

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

// notePersistent adds the variables of a global declaration to the program's persistent ones, if that is what they are.
func (c *checker) notePersistent(d *ast.Declare) {
	for _, definition := range d.Variables {
		s := c.symbols[definition.Name]
		if !d.Persistent || s == nil || s.broken {
			continue
		}
		v := s.variable
		if kind := v.Kinds.Kind(); kind == bc.Event || kind == bc.Iterator {
			c.report(definition.Name.Pos(), "%v cannot be persistent; keep its values in a row, a sequence or a map", v.Kinds)
			continue
		}
		restored := &ir.Variable{Name: v.Name + ".restored", Kinds: aBool}
		c.program.Persistent = append(c.program.Persistent, ir.Persistent{Variable: v, Type: savedType(s), Restored: restored})
	}
}

// savedType describes all that the code may rely on about a variable's value. It
// is stored, so a change to the text for a type would make such variables start afresh.
func savedType(s *symbol) string {
	text := s.variable.Kinds.Kind().String() + savedFields(s.variable.Layout)
	for _, inner := range [...]shape{s.contents.own, s.contents.nested} {
		if inner.elements == 0 {
			continue
		}
		var kinds []string
		for kind := range inner.elements.All() {
			kinds = append(kinds, kind.String())
		}
		slices.Sort(kinds)
		text += [...]string{"", " by rows", " by seconds", " by either"}[inner.units] + " of " + strings.Join(kinds, " or ") + savedFields(inner.layout)
	}
	return text
}

func savedFields(layout *ir.Layout) string {
	if layout == nil || layout == anyLayout {
		return ""
	}
	return strings.ToLower(layout.Schema.String())
}

// initialiseOnce skips the initialiser of each persistent variable that has been restored. That is the
// assignment which first mentions it, in its declaration or, in the original's style, in the initialization.
func (c *checker) initialiseOnce(init *ir.Node) {
	pending := map[*ir.Variable]*ir.Variable{}
	for _, p := range c.program.Persistent {
		pending[p.Variable] = p.Restored
	}
	visited := map[*ir.Function]bool{}
	var mention, walk func(n *ir.Node)
	mention = func(n *ir.Node) {
		delete(pending, n.Variable)
		for _, arg := range n.Args {
			mention(arg)
		}
		if f := n.Function; f != nil && f.Body != nil && !visited[f] {
			visited[f] = true
			mention(f.Body)
		}
	}
	walk = func(block *ir.Node) {
		for i, n := range block.Args {
			if n.Form == ir.Block {
				walk(n)
				continue
			}
			if n.Form == ir.Assign {
				mention(n.Args[0])
				if restored := pending[n.Variable]; restored != nil {
					block.Args[i] = when(not(load(n.Pos, restored)), n)
				}
			}
			mention(n)
		}
	}
	if len(pending) > 0 {
		walk(init)
	}
}
