package check

import (
	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// This file checks the fields of events, rows and records. Below, "record" stands for a row too.

func (c *checker) field(e *ast.Field) *ir.Node {
	of := c.withFields(e.Of)
	if of.Kinds == anEvent {
		return c.eventField(e, of)
	}
	return getField(e.Pos(), of, c.fieldNumber(of.Layout, e.Name))
}

// withFields checks an expression that must have a layout.
func (c *checker) withFields(e ast.Expr) *ir.Node {
	n := c.expr(e)
	if n.Kinds&(anEvent|aSequence) == 0 {
		c.fail(n.Pos, "only an event, a row or a record has fields, and this is %v", n.Kinds)
	}
	c.narrow(n, anEvent|aSequence, "what has a field")
	what := "this value"
	if name, ok := e.(*ast.Name); ok {
		what = name.Text
	}
	switch {
	case n.Layout != nil:
	case n.Kinds == anEvent:
		c.fail(e.Pos(), "the fields of %s are not known; declare it as event<Topic>", what)
	default:
		c.fail(e.Pos(), "the fields of %s are not known; put it in a variable of a record type or of row<Table>", what)
	}
	return n
}

// fieldNumber finds a field. The other names are those that could have been meant besides the layout's.
func (c *checker) fieldNumber(layout *ir.Layout, name *ast.Name, otherNames ...string) int {
	number, found := layout.Schema.Index(name.Text)
	if !found {
		for _, column := range layout.Schema.Columns() {
			otherNames = append(otherNames, column.Name)
		}
		c.fail(name.Pos(), "%s has no %s %s%s", layout.Name, fieldNoun(layout), name.Text, diag.Suggest(name.Text, otherNames))
	}
	return number
}

func fieldNoun(layout *ir.Layout) string {
	if layout.IsRecord {
		return "field"
	}
	return "column"
}

func fieldKind(layout *ir.Layout, number int) bc.Kind {
	return bc.Kind(layout.Schema.Column(number).Type)
}

func (c *checker) eventField(e *ast.Field, event *ir.Node) *ir.Node {
	if _, isColumn := event.Layout.Schema.Index(e.Name.Text); !isColumn && e.Name.Text == "tstamp" {
		return apply(e.Pos(), bc.EventTime, bc.Tstamp, event)
	}
	number := c.fieldNumber(event.Layout, e.Name, "tstamp")
	op := bc.Field
	switch column := event.Layout.Schema.Column(number); {
	case column.Type == tuple.String && column.Nullable:
		op = bc.FieldOrNull
	case column.Type == tuple.String:
		op = bc.FieldText
	}
	return apply(e.Pos(), op, fieldKind(event.Layout, number), event, immediate(number))
}

func getField(pos diag.Pos, record *ir.Node, number int) *ir.Node {
	return apply(pos, bc.GetField, fieldKind(record.Layout, number), record, immediate(number))
}

// fieldIsNull asks of the event or the row, since the value that is read from it no longer tells.
func fieldIsNull(c *checker, _ *ast.Call, n *ir.Node) *ir.Node {
	field := n.Args[0]
	switch {
	case field.Is(bc.Field) || field.Is(bc.FieldText) || field.Is(bc.FieldOrNull) || field.Is(bc.GetField):
		n.Args = field.Args
		return n
	case field.Form == ir.Builtin && field.Kinds == aString: // such as json_extract
		return isNull(field)
	default:
		c.fail(field.Pos, "isNull takes a column of an event or a row, as in isNull(e.name); for a variable, write x == NULL")
		return n
	}
}

// fieldValue converts a value for a field. A key will do for a string.
func (c *checker) fieldValue(layout *ir.Layout, number int, value *ir.Node) *ir.Node {
	kinds := fieldKind(layout, number).Set()
	if kinds == aString && value.Kinds == anID {
		return keyAsString(value)
	}
	return c.convert(value, valueType{kinds: kinds}, fieldNoun(layout)+" "+layout.Schema.Column(number).Name+" of "+layout.Name)
}

func blankRecord(pos diag.Pos, layout *ir.Layout) *ir.Node {
	n := apply(pos, bc.NewRecord, bc.Sequence, immediate(layout.Number))
	n.Layout = layout
	return n
}

func (c *checker) newRecord(e *ast.NewRecord) *ir.Node {
	layout := c.typeOf(e.Type).layout
	n, given := blankRecord(e.Pos(), layout), map[int]bool{}
	c.each(len(e.Fields), func(i int) {
		name := e.Fields[i].Name
		number := c.fieldNumber(layout, name)
		if given[number] {
			c.fail(name.Pos(), "%s is given twice", name.Text)
		}
		given[number] = true
		value := c.expr(e.Fields[i].Value)
		if column := layout.Schema.Column(number); column.Nullable && value.Kinds == justNull {
			if !column.Default.IsNull() {
				c.fail(value.Pos, "%s has a default; to make it NULL, assign NULL to it once the row is in a variable", name.Text)
			}
			return // It is NULL unless it is given.
		}
		value = c.fieldValue(layout, number, value)
		n.Args = append(n.Args, constant(name.Pos(), tuple.IntValue(int64(number))), value)
	})
	return n
}

// fitFields checks the arguments of Sequence against the fields of a layout.
func (c *checker) fitFields(sequence *ir.Node, layout *ir.Layout) {
	if len(sequence.Args) != layout.Schema.Len() {
		c.fail(sequence.Pos, "%s has the %ss %v, but the number of values is %d", layout.Name, fieldNoun(layout), layout.Schema, len(sequence.Args))
	}
	c.each(len(sequence.Args), func(i int) { sequence.Args[i] = c.fieldValue(layout, i, sequence.Args[i]) })
}

// isTableRow reports whether a node is a row straight from a table, which is a new sequence.
func isTableRow(n *ir.Node) bool { return n.Op == bc.LookupRow || n.Op == bc.MaxRow }

// declaredLayout returns the layout that the program's own declarations give a value, or nil.
// A row straight from a table may also be used as any other sequence.
func declaredLayout(n *ir.Node) *ir.Layout {
	if isTableRow(n) {
		return nil
	}
	return n.Layout
}

func (c *checker) assignField(s *ast.Assign, target *ast.Field) *ir.Node {
	var record, value *ir.Node
	var number int
	c.both(func() {
		record = c.withFields(target.Of)
		if record.Kinds == anEvent {
			c.fail(target.Pos(), "an event cannot be changed; copy it to a row<%s>", record.Layout.Name)
		}
		number = c.fieldNumber(record.Layout, target.Name)
	}, func() { value = c.expr(s.Value) })

	pos := target.Pos()
	var before, after []*ir.Node
	switch {
	case record.Op == bc.MaxRow || record.Op == bc.NewRecord:
		c.fail(pos, "this would change a copy that nothing keeps; put it in a variable first")
	case record.Op == bc.LookupRow && number < c.program.Tables[record.Args[0].Number].KeyLen():
		c.fail(target.Name.Pos(), "%s is the key of %s; to change it, remove the row and insert another", target.Name.Text, record.Layout.Name)
	case record.Op == bc.LookupRow || record.Form == ir.LookupOr:
		// A table gives a copy, and a default is not yet in its map, so the record is inserted afterwards.
		// The value comes before the lookup, in case it calls a function that changes the same entry.
		if record.Op == bc.Lookup {
			record.Args[0] = hoist(&before, record.Args[0])
		} else if record.Form == ir.LookupOr {
			c.requireKey(record.Args[2], c.program.Tables[record.Args[0].Number].KeyLen())
		}
		record.Args[1] = hoist(&before, record.Args[1])
		if value.Form != ir.Constant {
			value = hoist(&before, value)
		}
		lookup := withOwnDefault(record)
		record = hoist(&before, lookup)
		insert := &ir.Node{Form: ir.Apply, Pos: pos, Op: bc.Insert, Args: []*ir.Node{lookup.Args[0], lookup.Args[1], record}}
		after = append(after, c.onTable(insert))
	case record.Form != ir.Load || record.Kinds != record.Variable.Kinds:
		record = hoist(&before, record)
	case c.symbolOf(target.Of).startsNull:
		before = append(before, when(isNull(record), c.store(record.Variable, blankRecord(pos, record.Layout))))
	}
	op := bc.SetField
	value = c.combine(s, getField(pos, record, number), value)
	if value.Kinds == justNull && record.Layout.Schema.Column(number).Nullable {
		op, value = bc.SetFieldNull, constant(pos, tuple.IntValue(int64(fieldKind(record.Layout, number))))
	} else {
		value = c.fieldValue(record.Layout, number, value)
	}
	set := &ir.Node{Form: ir.Apply, Pos: pos, Op: op, Args: []*ir.Node{record, immediate(number), value}}
	return block(pos, append(append(before, set), after...)...)
}

// requireKey refuses a default for a table that leaves out part of the key, since a table takes the key from the row that it stores.
func (c *checker) requireKey(row *ir.Node, keyLen int) {
	if !row.Is(bc.NewRecord) {
		return
	}
	given := map[int]bool{}
	for i := 1; i < len(row.Args); i += 2 {
		given[int(row.Args[i].Value.Int())] = true
	}
	for number := range keyLen {
		if !given[number] {
			c.fail(row.Pos, "this default would be stored, so it must give the key %s", row.Layout.Schema.Column(number).Name)
		}
	}
}

// withOwnDefault makes a lookup copy a default that something else may refer to.
func withOwnDefault(lookup *ir.Node) *ir.Node {
	if lookup.Form != ir.LookupOr {
		return lookup
	}
	if given := lookup.Args[2]; given.Form != ir.Constant && given.Op != bc.NewRecord && given.Op != bc.NewSequence {
		lookup.Args[2] = copyOf(given)
	}
	return lookup
}

func copyOf(sequence *ir.Node) *ir.Node {
	return &ir.Node{Form: ir.Builtin, Pos: sequence.Pos, Kinds: aSequence, Name: "copy", Args: []*ir.Node{sequence}}
}

// compareSequences is == for two rows, records or sequences.
func (c *checker) compareSequences(pos diag.Pos, symbol string, x, y *ir.Node) *ir.Node {
	if x.Kinds&y.Kinds == 0 || x.Layout != nil && y.Layout != nil && x.Layout != y.Layout {
		c.fail(pos, "%s cannot mix %v and %v", symbol, typeOfNode(x), typeOfNode(y))
	}
	role := "an operand of " + symbol
	return apply(pos, bc.EqSequence, bc.Bool, c.narrow(x, aSequence, role), c.narrow(y, aSequence, role))
}
