package check

import (
	"cmp"
	"slices"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

// maxPasses bounds the inference. Real programs need two or three.
const maxPasses = 32

// A flow is a place where a value, which may be a container, gets into a symbol.
type flow struct {
	how  flowKind
	to   *symbol
	from ast.Expr
}

type flowKind uint8

const (
	assigned flowKind = iota // the symbol becomes the value; arguments and results are assigned too
	inserted                 // the value is put in the symbol's map
	lookedUp                 // the symbol becomes one of the things that the value, a map, holds
)

// addFlow does nothing if either end is nil.
func (n *names) addFlow(how flowKind, to *symbol, from ast.Expr) {
	if to != nil && from != nil {
		n.flows = append(n.flows, flow{how, to, from})
	}
}

// contents describe a container and, if it is a map of windows, those windows.
type contents struct {
	own, nested shape
	keyed       bool // a map or a table
}

// A shape is empty if nothing is known.
type shape struct {
	elements bc.KindSet
	layout   *ir.Layout // of the elements that are sequences
	units    units
	broken   bool // the type of its elements was refused
}

// anyLayout is the layout of sequences that are not all of one row or record type.
var anyLayout = new(ir.Layout)

// units are the ways in which a window may be bounded.
type units uint8

const (
	rows units = 1 << iota
	seconds
)

func (s shape) union(other shape) shape {
	layout := cmp.Or(s.layout, other.layout)
	if other.layout != nil && other.layout != layout {
		layout = anyLayout
	}
	return shape{s.elements | other.elements, layout, s.units | other.units, s.broken || other.broken}
}

// infer works out what each container variable may hold, which GAPL does not declare.
// It follows every flow, wherever it stands, until nothing more is learnt.
func (n *names) infer() {
	for range maxPasses {
		changed := false
		for _, f := range n.flows {
			changed = n.follow(f) || changed
		}
		if !changed {
			return
		}
		slices.Reverse(n.flows) // Results flow down the text and arguments up it, so the passes alternate.
	}
	// What is only half learnt would refuse valid programs, so leave it all to the machine.
	for _, f := range n.flows {
		for _, s := range []*symbol{f.to, n.symbolOf(f.from)} {
			if s != nil {
				s.contents = contents{keyed: s.contents.keyed}
			}
		}
	}
}

// follow reports whether it learnt anything.
func (n *names) follow(f flow) bool {
	value := n.contentsOf(f.from)
	switch f.how {
	case inserted:
		return f.to.learn(contents{nested: value.own})
	case lookedUp:
		return f.to.learn(contents{own: value.nested})
	}
	changed := f.to.learn(value)
	if alias := n.symbolOf(f.from); alias != nil {
		// Both now name one map, so a window that is inserted through either is seen through both.
		changed = alias.learn(contents{nested: f.to.contents.nested}) || changed
	}
	return changed
}

func (s *symbol) learn(more contents) (changed bool) {
	known := s.contents
	s.contents = contents{known.own.union(more.own), known.nested.union(more.nested), known.keyed}
	return s.contents != known
}

func (n *names) contentsOf(expr ast.Expr) contents {
	if s := n.symbolOf(expr); s != nil {
		return s.contents
	}
	switch e := expr.(type) {
	case *ast.NewMap:
		return contents{own: n.shapeOf(e.Element, 0), keyed: true}
	case *ast.NewWindow:
		if e.Timed {
			return contents{own: n.shapeOf(e.Element, seconds)}
		}
		return contents{own: n.shapeOf(e.Element, rows)}
	case *ast.Call:
		return n.contentsOfCall(e)
	default:
		return contents{}
	}
}

func (n *names) shapeOf(element *ast.Type, units units) shape {
	t := n.types[element]
	if t.kinds == aSequence && t.layout == nil {
		t.layout = anyLayout
	}
	return shape{t.kinds, t.layout, units, t.kinds == 0}
}

func (n *names) contentsOfCall(call *ast.Call) contents {
	switch {
	case call.Function == "lookup" && len(call.Args) == 2:
		return contents{own: n.contentsOf(call.Args[0]).nested}
	case call.Function == "lookup" && len(call.Args) == 3:
		return contents{own: n.contentsOf(call.Args[0]).nested.union(n.contentsOf(call.Args[2]).own)}
	case call.Function == "Iterator" && len(call.Args) == 1:
		source := n.contentsOf(call.Args[0])
		if source.keyed {
			return contents{own: shape{elements: anID}}
		}
		source.own.units = 0
		return contents{own: source.own}
	default:
		return contents{}
	}
}

// holds returns the type of a container's elements, with all the kinds that are possible if it cannot tell.
func (n *names) holds(container ast.Expr, possible bc.KindSet) valueType {
	known := n.contentsOf(container).own
	if known.broken {
		abandon()
	}
	t := valueType{kinds: cmp.Or(known.elements&possible, possible)}
	if known.layout != anyLayout && t.kinds == aSequence {
		t.layout = known.layout
	}
	return t
}

// yields returns the type of what comes from an iterator, or from one over the container.
func (n *names) yields(source ast.Expr) valueType {
	if n.contentsOf(source).keyed {
		return valueType{kinds: anID}
	}
	return n.holds(source, bc.WindowElements|anID)
}
