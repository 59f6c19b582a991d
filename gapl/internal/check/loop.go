package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

func (c *checker) loopBody(body *ast.Block) *ir.Node {
	c.loops++
	defer func() { c.loops-- }()
	return c.block(body)
}

// A loopHead is the parts of a for besides its body.
type loopHead struct {
	before   []*ir.Node // run once
	iterator *ir.Variable
	eachTurn []*ir.Node // set the loop's variables
}

// forLoop lowers to a while over an iterator.
func (c *checker) forLoop(s *ast.For) *ir.Node {
	var head loopHead
	var body *ir.Node
	c.both(func() { head = c.loopHead(s) }, func() { body = c.loopBody(s.Body) })
	pos := s.Pos()
	hasNext := apply(pos, bc.HasNext, bc.Bool, load(pos, head.iterator))
	loop := &ir.Node{Form: ir.While, Pos: pos, Args: []*ir.Node{hasNext, block(pos, append(head.eachTurn, body)...)}}
	return block(pos, append(head.before, loop)...)
}

func (c *checker) loopHead(s *ast.For) loopHead {
	source := c.narrow(c.expr(s.Source), bc.Containers|aTable, "what for goes through")
	if s.Key != nil || source.Kinds == aTable && c.types[s.Variable.Type].layout != nil {
		return c.entriesHead(s, source)
	}
	elements := c.yields(s.Source)
	switch source.Kinds.Kind() {
	case bc.Sequence:
		elements = valueType{kinds: bc.Basic}
		if declaredLayout(source) != nil { // The body may set its fields.
			source = copyOf(source)
		}
	case bc.Any:
		elements = valueType{kinds: bc.WindowElements}
	}
	var head loopHead
	next := head.iterate(s.Variable.Name, source, elements)
	head.eachTurn = append(head.eachTurn, c.setLoopVariable(s.Variable, next))
	return head
}

// entriesHead goes through the keys of a map or a table, and looks up each that has not been removed meanwhile.
func (c *checker) entriesHead(s *ast.For, source *ir.Node) loopHead {
	var head loopHead
	pos, has, find := s.Variable.Name.Pos(), bc.HasRow, bc.LookupRow
	var values valueType
	if source.Kinds == aTable {
		values = valueType{aSequence, c.tableLayouts[source.Number]}
	} else {
		c.narrow(source, aMap|aTable, "what a for with two variables goes through")
		has, find, values = bc.HasEntry, bc.Lookup, c.holds(s.Source, bc.MapElements)
		source = hoist(&head.before, source)
	}
	key := hoist(&head.eachTurn, head.iterate(s.Variable.Name, source, valueType{kinds: anID}))
	head.eachTurn = append(head.eachTurn, when(not(apply(pos, has, bc.Bool, source, key)), &ir.Node{Form: ir.Continue, Pos: pos}))
	if s.Key != nil {
		keyValue := load(s.Key.Name.Pos(), key.Variable)
		if s.Key.Type == nil {
			keyValue = keyAsString(keyValue)
		}
		head.eachTurn = append(head.eachTurn, c.setLoopVariable(*s.Key, keyValue))
	}
	value := &ir.Node{Form: ir.Apply, Pos: pos, Kinds: values.kinds, Layout: values.layout, Op: find, Args: []*ir.Node{source, key}}
	head.eachTurn = append(head.eachTurn, c.setLoopVariable(s.Variable, value))
	return head
}

// iterate starts the loop's iterator, and returns the expression for its next element.
func (head *loopHead) iterate(variable *ast.Name, source *ir.Node, elements valueType) *ir.Node {
	iterator := hoist(&head.before, iteratorOver(source))
	head.iterator = iterator.Variable
	return &ir.Node{Form: ir.Apply, Pos: variable.Pos(), Kinds: elements.kinds, Layout: elements.layout, Op: bc.Next, Args: []*ir.Node{iterator}}
}

func iteratorOver(source *ir.Node) *ir.Node {
	switch source.Kinds.Kind() {
	case bc.Iterator:
		return source
	case bc.Table:
		return apply(source.Pos, bc.IterateRows, bc.Iterator, source)
	default:
		return apply(source.Pos, bc.Iterate, bc.Iterator, source)
	}
}

func keyAsString(key *ir.Node) *ir.Node { return apply(key.Pos, bc.MoveText, bc.String, key) }

// setLoopVariable gives a variable that the loop declares without a type the type of its value.
func (c *checker) setLoopVariable(variable ast.TypedName, value *ir.Node) *ir.Node {
	s := c.symbols[variable.Name]
	isOwn := s.declaredBy == variable.Name
	if isOwn && variable.Type == nil {
		s.variable.Kinds, s.variable.Layout, s.broken = value.Kinds, value.Layout, false
		return declare(s.variable, value)
	}
	v := c.variable(variable.Name)
	if v.Kinds == aString && value.Kinds == anID {
		value = keyAsString(value)
	}
	if isOwn {
		return c.initialise(v, value)
	}
	return c.assign(v, value)
}
