package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// The sets of one kind.
const (
	anInt     bc.KindSet = 1 << bc.Int
	aReal     bc.KindSet = 1 << bc.Real
	aBool     bc.KindSet = 1 << bc.Bool
	aTstamp   bc.KindSet = 1 << bc.Tstamp
	aString   bc.KindSet = 1 << bc.String
	anID      bc.KindSet = 1 << bc.Identifier
	aSequence bc.KindSet = 1 << bc.Sequence
	aMap      bc.KindSet = 1 << bc.Map
	aWindow   bc.KindSet = 1 << bc.Window
	anEvent   bc.KindSet = 1 << bc.Event
	aTable    bc.KindSet = 1 << bc.Table
	justNull  bc.KindSet = 1 << bc.Null
)

// A valueType is what a variable, a parameter or a container's element may be.
type valueType struct {
	kinds  bc.KindSet
	layout *ir.Layout // of an event, a row or a record whose fields are known
}

func typeOfVariable(v *ir.Variable) valueType { return valueType{v.Kinds, v.Layout} }
func typeOfNode(n *ir.Node) valueType         { return valueType{n.Kinds, n.Layout} }

// String words the type for a message: "a row of Devices".
func (t valueType) String() string {
	switch {
	case t.layout == nil:
		return t.kinds.String()
	case t.kinds == anEvent:
		return "an event of " + t.layout.Name
	case t.layout.IsRecord:
		return "a record of type " + t.layout.Name
	default:
		return "a row of " + t.layout.Name
	}
}

// convert returns a value as one of a type, for a place that has that type. The role names the value in an error.
func (c *checker) convert(n *ir.Node, to valueType, role string) *ir.Node {
	if kind := to.kinds.Kind(); n.Kinds == justNull && kind != bc.Any {
		null := zero(n.Pos, kind)
		null.Layout = to.layout
		return null
	}
	switch {
	case to.layout == nil:
		return c.narrow(n, to.kinds, role)
	case n.Kinds == anEvent && !to.layout.IsRecord:
		n = c.expectTopic(n, to.layout, role)
		if to.kinds == aSequence {
			n = apply(n.Pos, bc.RecordOfEvent, bc.Sequence, n)
		}
	case n.Kinds&to.kinds == 0 || n.Layout != nil && n.Layout != to.layout:
		c.fail(n.Pos, "%s must be %v, not %v", role, to, typeOfNode(n))
	case n.Is(bc.NewSequence):
		c.fitFields(n, to.layout)
	case n.Layout == nil || n.Form == ir.LookupOr && n.Args[2].Layout == nil:
		n = apply(n.Pos, bc.ExpectRecord, bc.Sequence, c.narrow(n, aSequence, role), immediate(to.layout.Number))
	default:
		c.narrow(n, aSequence, role)
	}
	n.Layout = to.layout
	return n
}

func (c *checker) expectTopic(event *ir.Node, topic *ir.Layout, role string) *ir.Node {
	if event.Layout == nil {
		return apply(event.Pos, bc.ExpectTopic, bc.Event, event, constant(event.Pos, tuple.StringValue(topic.Name)))
	}
	if event.Layout != topic {
		c.fail(event.Pos, "%s must be an event of %s, not of %s", role, topic.Name, event.Layout.Name)
	}
	return event
}

// narrow requires a value to be one of some kinds, and returns it. The role names it in an error.
// It changes the node in place.
func (c *checker) narrow(n *ir.Node, allowed bc.KindSet, role string) *ir.Node {
	switch {
	case n.Kinds.Has(bc.Int) && allowed&bc.Numbers == aReal:
		c.promote(n, allowed, role)
		return n
	case n.Kinds&allowed == 0 && n.Kinds == aTable:
		c.fail(n.Pos, "%s cannot be an associated table", role)
	case n.Kinds&allowed == 0:
		c.fail(n.Pos, "%s must be %v, not %v%s", role, allowed, typeOfNode(n), conversionHint(allowed, n.Kinds))
	case n.Kinds&allowed == n.Kinds:
		return n
	}
	// Only ints give an int, so what is asked of a result is asked of where it comes from.
	n.Kinds &= allowed
	switch n.Form {
	case ir.Overload:
		for _, arg := range n.Args {
			c.narrow(arg, n.Kinds, role)
		}
	case ir.LookupOr:
		c.narrow(n.Args[2], n.Kinds, role)
	}
	return n
}

// promote is narrow for a value that may be an int, in a place that takes a real and not an int.
func (c *checker) promote(n *ir.Node, allowed bc.KindSet, role string) {
	switch original := *n; {
	case n.Form == ir.Constant:
		*n = *constant(n.Pos, tuple.RealValue(float64(n.Value.Int())))
	case n.Kinds == anInt:
		*n = *apply(n.Pos, bc.IntToReal, bc.Real, &original)
	case n.Form == ir.Overload:
		// The result is promoted and not the operands, because 7 / 2 is still 3.
		*n = *apply(n.Pos, bc.Move, bc.Real, &original)
	default:
		// The machine promotes an int as it reads it from a container or a variable.
		n.Kinds = (n.Kinds | aReal) & allowed
		if n.Form == ir.LookupOr {
			c.narrow(n.Args[2], n.Kinds, role)
		}
	}
}

// conversionHint suggests how to get from one kind to another.
func conversionHint(want, got bc.KindSet) string {
	switch {
	case want == anInt && got == aReal:
		return "; convert with floor or round"
	case want&^bc.Numbers == 0 && got == aString:
		return "; convert with toInt or toReal"
	case want.Has(bc.String) && got == anID:
		return "; convert with String"
	case want|aString == anID|aString && got&^bc.Basic == 0:
		return "; convert with Identifier"
	default:
		return ""
	}
}
