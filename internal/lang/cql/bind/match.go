package bind

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/pattern"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// match binds MATCH_RECOGNIZE. Its columns are the keys of the partition and then the measures.
func (b *binder) match(m *ast.Match, ctx context) product {
	input := b.from(m.Input, ctx)
	if !b.checkLimit(m.Pattern.Pos, pattern.Size(m.Pattern), pattern.MaxStates, "or more variables in a pattern, with its repetitions written out") {
		return input
	}
	program := b.program(m)
	node := &plan.Ordered{Pos: m.Pos, Input: input.node(), Operator: program}
	p := &patternScope{program: program, row: scope{context: ctx, columns: input.columns}}
	var columns []output
	for _, key := range m.PartitionBy {
		e, name := b.expr(key, p.row.in("PARTITION BY", nil)), ""
		if column, ok := key.(*ast.Column); ok {
			name = column.Name.Text
		}
		columns = append(columns, output{name: name, value: b.newColumn(e, e.String())})
		program.Keys = append(program.Keys, plan.Assignment{Slot: columns[len(columns)-1].value.Slot, Expr: e})
	}
	node.Partition = plan.Values(program.Keys)
	columns = slices.DeleteFunc(columns, func(c output) bool { return c.name == "" })
	b.orderMatch(node, m, p.row.in("ORDER BY", nil))
	for _, definition := range m.Define {
		b.define(definition, p)
	}
	for _, measure := range m.Measures {
		value := b.expr(measure.Expr, p.in("MEASURES", pattern.AnyVariable))
		if expr.Reads(value).Meets(plan.Written(node.Input)) {
			b.fail(measure.Pos, "a subquery in MEASURES cannot use the match's rows; move it to the select around MATCH_RECOGNIZE")
		}
		columns = append(columns, output{name: measure.Alias.Text, value: value})
	}
	if len(columns) == 0 {
		b.fail(m.Pos, "a match would have no columns; add MEASURES")
	}
	if b.err != nil {
		return input
	}
	return derived(relation{b.project(node, valuesOf(columns)), columns}, m.Alias.Text)
}

// program returns the program of a pattern, as yet with no conditions.
func (b *binder) program(m *ast.Match) *pattern.Program {
	p := &pattern.Program{Pos: m.Pos, Text: m.Pattern.String(), Overlap: m.Overlap, Within: m.Within}
	number := func(name ast.Name) int {
		if findVariable(p, name) < 0 {
			p.Variables = append(p.Variables, pattern.Variable{Name: name.Text})
		}
		return findVariable(p, name)
	}
	m.Pattern.Walk(func(part *ast.Pattern) {
		if part.Kind == ast.OneRow {
			number(part.Variable)
		}
	})
	p.Automaton = pattern.Compile(m.Pattern, m.Absent, number)
	if m.Absent.Text != "" {
		p.Text += " NOT " + m.Absent.Text
		if p.MatchesNothing() {
			b.fail(m.Absent.Pos, "what comes before NOT must match at least one row, from which WITHIN can count")
		}
	}
	return p
}

func findVariable(p *pattern.Program, name ast.Name) int {
	return slices.IndexFunc(p.Variables, func(v pattern.Variable) bool { return name.Is(v.Name) })
}

// variable returns the number of a variable that the pattern must have.
func (b *binder) variable(p *pattern.Program, name ast.Name) int {
	number := findVariable(p, name)
	if number < 0 {
		names := make([]string, len(p.Variables))
		for i, v := range p.Variables {
			names[i] = v.Name
		}
		b.fail(name.Pos, "PATTERN has no variable named %s%s", name.Text, diag.Suggest(name.Text, names))
	}
	return max(number, 0)
}

func (b *binder) define(d ast.Definition, p *patternScope) {
	number := b.variable(p.program, d.Variable)
	if p.program.Variables[number].Condition != nil {
		b.fail(d.Variable.Pos, "%s is already defined; join its conditions with AND", d.Variable.Text)
	}
	p.program.Variables[number].Condition = b.condition(d.Condition, p.in("DEFINE", number))
}

// orderMatch binds ORDER BY. With none, a table's rows are in order of time.
func (b *binder) orderMatch(node *plan.Ordered, m *ast.Match, s *scope) {
	scan, keys := plan.DrivingScan(node.Input), make([]*expr.Expr, len(m.OrderBy))
	for i, order := range m.OrderBy {
		keys[i] = b.orderOf(b.expr(order.Expr, s))
		// "time" is in whole seconds, but WITHIN needs the time itself.
		if e := keys[i]; len(keys) == 1 && scan != nil && e.Op == expr.Call && e.Func.Name == "epoch" && scan.IsTime(e.Args[0]) {
			keys[i] = e.Args[0]
		}
	}
	node.Input = b.project(node.Input, pointersTo(keys))
	for i, order := range m.OrderBy {
		node.Order = append(node.Order, sortKey(keys[i], order))
	}
	if len(keys) == 0 && scan != nil {
		node.Order = []plan.SortKey{{Column: b.columns[scan.Slot]}}
	} else if _, sorted := node.Input.(*plan.Sort); len(keys) == 0 && !sorted {
		if at := b.rowTime(node.Input); at != nil {
			node.Input = b.project(node.Input, []**expr.Expr{&at})
			node.Order = []plan.SortKey{{Column: at}}
		}
	}
	if m.Within > 0 && (len(node.Order) == 0 || node.Order[0].Column.Type != tuple.Tstamp || node.Order[0].Desc) {
		b.fail(m.Pos, "WITHIN needs rows in order of time; begin ORDER BY with a column of the type tstamp")
	}
}
