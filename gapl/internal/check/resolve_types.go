package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/ir"
	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// timerTopic is the topic that is not a table.
	timerTopic = "Timer"
	// Limit in fields: A record. The program is refused.
	maxFields = 1000
)

// typeHints says what is wrong with some words that are easily taken for types.
var typeHints = map[string]string{
	"float":   "; the type is called real",
	"double":  "; the type is called real",
	"integer": "; the type is called int",
	"boolean": "; the type is called bool",
	"varchar": "; the type is called string",
	"void":    "; leave the type out",
	"return":  "; only a function returns a value",
}

// subscribe returns the topic's layout, or nil.
func (r *resolver) subscribe(binding ast.Binding) *ir.Layout {
	topic := r.table(binding.Table)
	if topic == nil {
		r.declare(binding.Name, valueType{})
		return nil
	}
	v := r.declare(binding.Name, valueType{anEvent, topic}).variable
	for _, s := range r.program.Subscriptions {
		if s.Topic.Name == topic.Name {
			r.report(binding.Table.Pos(), "the program already subscribes to %s, as %s", s.Name, s.Variable.Name)
			return topic
		}
	}
	r.program.Subscriptions = append(r.program.Subscriptions, ir.Subscription{Topic: topic.Table, Name: binding.Table.Text, Variable: v})
	return topic
}

func (r *resolver) associate(binding ast.Binding) {
	s := &symbol{contents: contents{keyed: true}}
	r.enter(binding.Name, s)
	switch layout := r.table(binding.Table); {
	case layout == nil:
		s.broken = true
	case !layout.Persistent:
		r.report(binding.Table.Pos(), "%s is a stream, and only a persistent table can be associated", layout.Name)
		s.broken = true
	case slices.Contains(r.tableLayouts, layout):
		s.table = slices.Index(r.tableLayouts, layout)
	default:
		s.table = len(r.tableLayouts)
		r.tableLayouts = append(r.tableLayouts, layout)
		r.program.Tables = append(r.program.Tables, bc.Association{Table: layout.Table})
	}
}

// table returns the layout of a table, or nil if there is none of that name.
func (r *resolver) table(name *ast.Name) *ir.Layout {
	table, ok := tuple.Table{Name: timerTopic, Schema: tuple.NewSchema()}, true
	if !strings.EqualFold(name.Text, timerTopic) {
		table, ok = r.catalog.Table(name.Text)
	}
	if !ok {
		if r.isNewlyMissing("<" + name.Text + ">") {
			r.report(name.Pos(), "there is no table %s%s", name.Text, diag.Suggest(name.Text, append(r.catalog.TableNames(), timerTopic)))
		}
		return nil
	}
	if r.layouts[table.Name] == nil {
		r.layouts[table.Name] = r.newLayout(table)
	}
	return r.layouts[table.Name]
}

func (r *resolver) newLayout(table tuple.Table) *ir.Layout {
	r.program.Layouts = append(r.program.Layouts, table)
	return &ir.Layout{Table: table, Number: len(r.program.Layouts) - 1}
}

// typeOf resolves a type. The result has no kinds if that fails.
func (r *resolver) typeOf(tree *ast.Type) valueType {
	t := valueType{kinds: tree.Kind.Set()}
	switch {
	case tree.Table != nil:
		t.layout = r.table(tree.Table)
	case tree.Record != nil:
		t.layout = r.record(tree.Record)
	}
	if t.layout == nil && (tree.Table != nil || tree.Record != nil) {
		t.kinds = 0
	}
	r.types[tree] = t
	return t
}

func (r *resolver) record(name *ast.Name) *ir.Layout {
	layout, isDefined := r.records[name.Text]
	if isDefined || !r.isNewlyMissing(name.Text+"{}") {
		return layout
	}
	hint := typeHints[name.Text]
	switch {
	case r.globals[name.Text+"{}"]:
		r.report(name.Pos(), "%s is defined further down; move it above its first use", name.Text)
		return nil
	case hint == "" && r.isTable(name.Text):
		hint = "; a row of that table is a row<" + name.Text + ">"
	case hint == "":
		known := strings.Fields("bool int real string tstamp sequence identifier iterator map window event function record return")
		hint = diag.Suggest(name.Text, slices.AppendSeq(known, maps.Keys(r.records)))
	}
	r.report(name.Pos(), "there is no type %s%s", name.Text, hint)
	return nil
}

func (r *resolver) isTable(name string) bool {
	_, ok := r.catalog.Table(name)
	return ok
}

func (r *resolver) defineRecord(tree *ast.Record) {
	name, before := tree.Name, r.mistakes.Len()
	if _, isDefined := r.records[name.Text]; isDefined {
		r.report(name.Pos(), "the record %s is defined twice", name.Text)
	}
	var columns []tuple.Column
	seen, typesKnown := map[string]bool{}, true
	for _, d := range tree.Fields {
		t := r.typeOf(d.Type)
		if t.kinds&^bc.Basic != 0 {
			r.report(d.Pos(), "a field must be a basic value, not %v", t)
		}
		typesKnown = typesKnown && t.kinds != 0
		for _, field := range d.Variables {
			folded := strings.ToLower(field.Name.Text)
			if seen[folded] {
				r.report(field.Name.Pos(), "%s has two fields called %s", name.Text, field.Name.Text)
			}
			seen[folded] = true
			column := tuple.Column{Name: field.Name.Text, Type: tuple.Type(d.Type.Kind)}
			if field.Value != nil && t.kinds&bc.Basic != 0 {
				column.Default = r.fieldDefault(field, t.kinds)
			}
			columns = append(columns, column)
		}
	}
	if len(columns) > maxFields {
		r.report(name.Pos(), "%s has %d fields, and the limit is %d", name.Text, len(columns), maxFields)
	}
	r.records[name.Text] = nil
	if typesKnown && r.mistakes.Len() == before && !r.mistakes.Full() {
		layout := r.newLayout(tuple.Table{Name: name.Text, Schema: tuple.NewSchema(columns...)})
		layout.IsRecord = true
		r.records[name.Text] = layout
	}
}

func (r *resolver) fieldDefault(field ast.Definition, want bc.KindSet) tuple.Value {
	value := literalValue(field.Value)
	if value.Type() == tuple.Int && want == aReal {
		value = tuple.RealValue(float64(value.Int()))
	}
	if !want.Has(bc.Kind(value.Type())) {
		r.report(field.Value.Pos(), "the default of %s must be %v, written as a literal", field.Name.Text, want)
	}
	return value
}

// literalValue returns the value of a literal, which may be a negated real, and NULL for any other expression.
func literalValue(expr ast.Expr) tuple.Value {
	switch e := expr.(type) {
	case *ast.Literal:
		return e.Value
	case *ast.Unary:
		if x := literalValue(e.X); e.Operator == "-" && x.Type() == tuple.Real {
			return tuple.RealValue(-x.Real())
		}
	}
	return tuple.Value{}
}
