package check

import (
	"cmp"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	bc "github.com/hwcache/hwcache/internal/bytecode"
)

// maxPasses bounds the inference. Real programs need two or three.
const maxPasses = 32

// An inference knows what each container variable may hold, which GAPL does not declare.
// It follows every assignment and insert, wherever it stands, until nothing more is learnt.
type inference struct {
	variables map[string]contents
	changed   bool
}

// contents describe a container and, if it is a map of windows, those windows.
type contents struct {
	own, nested shape
	keyed       bool // a map or a table
}

// A shape is empty if nothing is known.
type shape struct {
	elements bc.KindSet
	units    units
}

// units are the ways in which a window may be bounded.
type units uint8

const (
	rows units = 1 << iota
	seconds
)

func (s shape) union(other shape) shape {
	return shape{s.elements | other.elements, s.units | other.units}
}

func infer(tree *ast.Program) *inference {
	in := &inference{variables: map[string]contents{}}
	for _, a := range tree.Associations {
		in.variables[a.Name.Text] = contents{keyed: true}
	}
	for _, d := range tree.Declarations {
		in.variables[d.Name.Text] = contents{keyed: d.Kind == bc.Map}
	}
	for range maxPasses {
		in.changed = false
		for _, d := range tree.Declarations {
			in.flow(d.Name.Text, contents{own: in.of(d.Value).own})
		}
		in.statement(tree.Init)
		if in.statement(tree.Behavior); !in.changed {
			return in
		}
	}
	// What is only half learnt would refuse valid programs, so leave it all to the machine.
	for name, known := range in.variables {
		in.variables[name] = contents{keyed: known.keyed}
	}
	return in
}

func (in *inference) statement(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.Block:
		for _, inner := range s.Body {
			in.statement(inner)
		}
	case *ast.If:
		in.statement(s.Then)
		in.statement(s.Else)
	case *ast.While:
		in.statement(s.Body)
	case *ast.For:
		in.statement(s.Body)
	case *ast.Assign:
		in.flow(s.Target.Text, contents{own: in.of(s.Value).own})
	case *ast.Evaluate:
		if call, ok := s.Value.(*ast.Call); ok && call.Function == "insert" && len(call.Args) == 3 {
			if target, ok := call.Args[0].(*ast.Name); ok {
				in.flow(target.Text, contents{nested: in.of(call.Args[2]).own})
			}
		}
	}
}

func (in *inference) flow(name string, more contents) {
	known := in.variables[name]
	if merged := (contents{known.own.union(more.own), known.nested.union(more.nested), known.keyed}); merged != known {
		in.variables[name], in.changed = merged, true
	}
}

func (in *inference) of(expr ast.Expr) contents {
	switch e := expr.(type) {
	case *ast.Name:
		return in.variables[e.Text]
	case *ast.NewMap:
		return contents{own: shape{elements: e.Element.Set()}, keyed: true}
	case *ast.NewWindow:
		if e.Timed {
			return contents{own: shape{e.Element.Set(), seconds}}
		}
		return contents{own: shape{e.Element.Set(), rows}}
	case *ast.Call:
		return in.ofCall(e)
	default:
		return contents{}
	}
}

func (in *inference) ofCall(call *ast.Call) contents {
	switch {
	case call.Function == "lookup" && len(call.Args) == 2:
		return contents{own: in.of(call.Args[0]).nested}
	case call.Function == "lookup" && len(call.Args) == 3:
		return contents{own: in.of(call.Args[0]).nested.union(in.of(call.Args[2]).own)}
	case call.Function == "Iterator" && len(call.Args) == 1:
		source := in.of(call.Args[0])
		if source.keyed {
			source.own.elements = anID
		}
		return contents{own: shape{elements: source.own.elements}}
	default:
		return contents{}
	}
}

// holds returns the kinds of a container's elements, or all that are possible if it cannot tell.
func (in *inference) holds(container ast.Expr, possible bc.KindSet) bc.KindSet {
	return cmp.Or(in.of(container).own.elements&possible, possible)
}

// yields returns the kinds that come from an iterator, or from one over the container.
func (in *inference) yields(source ast.Expr) bc.KindSet {
	if in.of(source).keyed {
		return anID
	}
	return in.holds(source, windowElements|anID)
}
