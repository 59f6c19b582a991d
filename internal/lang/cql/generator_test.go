package cql_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// randomTables declares the tables that random queries use. All have the same columns, of which u and v can be NULL.
var randomTables = []string{
	"create table A (i integer, j integer, r real, s varchar(8), u_or_null integer, v_or_null varchar(8))",
	"create table B (i integer, j integer, r real, s varchar(8), u_or_null integer, v_or_null varchar(8))",
	"create persistenttable P (i integer primary key, j integer, r real, s varchar(8), u_or_null integer, v_or_null varchar(8))",
}

var words = []string{"", "a", "ab", "b", "ba", "é"}

// A generator writes random queries that mean the same in CQL and in SQLite.
type generator struct {
	*rand.Rand
	aliases int
	// window, if set, returns the window clause to put after a stream's name.
	window func() string
	// extreme enables values and operations on which CQL and SQLite differ, such as overflow and NaN.
	extreme bool
	// local disables subqueries.
	local bool
}

func newGenerator(seed int) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }
func (g *generator) chance(percent int) bool       { return g.IntN(100) < percent }

func (g *generator) row() []tuple.Value {
	row := []tuple.Value{
		tuple.IntValue(g.Int64N(6)), tuple.IntValue(g.Int64N(9) - 4), tuple.RealValue(float64(g.IntN(17)-8) / 4),
		tuple.StringValue(g.pick(words...)), tuple.IntValue(g.Int64N(4)), tuple.StringValue(g.pick(words...)),
	}
	for _, nullable := range []int{4, 5} {
		if g.chance(30) {
			row[nullable] = tuple.Value{}
		}
	}
	if g.extreme && g.chance(30) {
		row[1] = tuple.IntValue([]int64{math.MinInt64, math.MaxInt64, 1 << 32, 1<<53 + 1}[g.IntN(4)])
		row[2] = tuple.RealValue([]float64{math.NaN(), math.Inf(1), math.Copysign(0, -1), 1 << 53}[g.IntN(4)])
	}
	return row
}

// expand replaces {i}, {r}, {s} and {b} by an integer, a real, a string and a condition over the tables in scope.
func (g *generator) expand(template string, scope []string, depth int) string {
	for {
		before, rest, found := strings.Cut(template, "{")
		if !found {
			return template
		}
		template = before + g.term(rest[0], scope, depth) + rest[2:]
	}
}

var (
	columnsOf   = map[byte][]string{'i': {"i", "j", "u"}, 'r': {"r"}, 's': {"s", "v"}}
	constantsOf = map[byte][]string{'i': {"0", "1", "2", "(-1)", "3"}, 'r': {"0.5", "1.0", "(-1.25)"}, 's': {"''", "'a'", "'b'"}}
	formsOf     = map[byte][]string{
		'i': {
			"({i} + {i})", "({i} - {i})", "({i} * {i})", "({i} / {i})", "({i} % {i})", "({i} % 3)", "nullif({i}, 0)", "(- {i})", "abs({i})", "({i} & {i})", "({i} | {i})",
			"coalesce({i}, {i})", "case when {b} then {i} else {i} end", "case {i} when {i} then {i} when 2 then {i} end",
			"length({s})", "instr({s}, {s})", "cast({r} as integer)", "max({i}, {i})",
		},
		'r': {"({r} + {i})", "({r} * {r})", "({r} / 2)", "({r} / ({i} & 2))", "({i} - {r})", "coalesce({r}, {r})", "cast({i} as real)", "round({r})", "iif({b}, {r}, null)"},
		's': {"({s} || {s})", "({s} || {i})", "substr({s}, {i}, {i})", "replace({s}, 'a', {s})", "coalesce({s}, {s})", "nullif({s}, {s})", "trim({s}, 'a')"},
		'b': {
			"({b} and {b})", "({b} or {b})", "(not {b})", "(not {i})", "({i} and {b})", "({i} is null)", "({s} is not null)", "({b} is null)", "({i} is {i})", "({b} = {b})",
			"({i} between {i} and {i})", "({i} in (0, 2, {i}))", "({s} not in ('a', 'b'))", "({i} in (1, null))", "({s} like '%a')", "({s} like '_')",
		},
	}
	extremeForms = map[byte][]string{'i': {"({i} / {i})", "({i} % {i})"}, 'r': {"({r} / {r})", "({r} % {r})", "sqrt({r})"}}
)

func (g *generator) term(kind byte, scope []string, depth int) string {
	switch {
	case depth > 0 && !g.local && (kind == 'b' || kind == 'i') && g.chance(15):
		return g.subquery(kind, scope, depth-1)
	case depth > 0 && g.extreme && extremeForms[kind] != nil && g.chance(20):
		return g.expand(g.pick(extremeForms[kind]...), scope, depth-1)
	case depth > 0 && g.chance(55):
		return g.expand(g.pick(formsOf[kind]...), scope, depth-1)
	case kind == 'b':
		operands := g.pick("ii", "ii", "ss", "rr", "ir")
		return g.expand(fmt.Sprintf("({%c} %s {%c})", operands[0], g.pick("=", "=", "<>", "<", "<=", ">", ">="), operands[1]), scope, max(depth-1, 0))
	case g.chance(25):
		return g.pick(constantsOf[kind]...)
	default:
		return g.column(kind, scope)
	}
}

func (g *generator) column(kind byte, scope []string) string {
	return g.pick(scope...) + "." + g.pick(columnsOf[kind]...)
}

func (g *generator) equality(left, right []string) string {
	kinds := g.pick("ii", "ii", "ss", "ir")
	return g.column(kinds[0], left) + " = " + g.column(kinds[1], right)
}

func (g *generator) subquery(kind byte, outer []string, depth int) string {
	from, inner := g.source(depth)
	where := g.term('b', []string{inner}, depth)
	if g.chance(60) {
		where = g.equality([]string{inner}, outer) + " and " + g.term('b', append(slices.Clip(outer), inner), depth)
	}
	rest, value := " from "+from+" where "+where+")", g.column('i', []string{inner})
	if kind == 'i' {
		return "(select " + g.pick("count", "sum", "min", "max") + "(" + value + ")" + rest
	}
	return "(" + g.pick("exists", "not exists", g.column('i', outer)+" in", g.column('i', outer)+" not in") + " (select " + value + rest + ")"
}

func (g *generator) source(depth int) (text, alias string) {
	g.aliases++
	alias = fmt.Sprint("t", g.aliases)
	if depth > 0 && g.chance(20) {
		return "(" + g.compound("iirsis", depth-1) + ") as " + alias, alias
	}
	name := g.pick("A", "A", "B", "P")
	text = name + " as " + alias
	if g.window != nil && name != "P" {
		text += " " + g.window()
	}
	return text, alias
}

func (g *generator) from(depth int) (text string, scope []string) {
	text, alias := g.source(depth)
	for scope = []string{alias}; len(scope) < 3 && g.chance(35); scope = append(scope, alias) {
		var source string
		source, alias = g.source(depth)
		on := g.term('b', append(slices.Clip(scope), alias), min(depth, 1))
		if g.chance(75) {
			on = g.equality(scope, []string{alias}) + g.pick("", " and "+on)
		}
		text += " " + g.pick("join", "join", "join", "left join", "right join", "full join") + " " + source + " on " + on
	}
	return text, scope
}

var aggregatesOf = map[byte][]string{
	'i': {"count(*)", "count({i})", "count(distinct {s})", "sum({i})", "sum(distinct {i})", "min({i})", "max({i})", "(count(*) + max({i}))"},
	'r': {"sum({r})", "min({r})", "max({r})"},
	's': {"min({s})", "max({s})"},
}

// core generates one SELECT with a column for each of kinds. The columns have the same names as the tables' columns.
func (g *generator) core(kinds string, depth int) string {
	from, scope := g.from(depth)
	grouped, items := g.chance(45), make([]string, len(kinds))
	var keys []string
	for i, kind := range []byte(kinds) {
		switch {
		case grouped && (i == 0 || g.chance(65)):
			flat := *g
			flat.local = true
			items[i] = flat.expand(g.pick(aggregatesOf[kind]...), scope, g.IntN(2))
		case grouped:
			items[i] = g.pick(g.column(kind, scope), "coalesce("+g.column(kind, scope)+", "+g.pick(constantsOf[kind]...)+")")
			keys = append(keys, items[i])
		default:
			items[i] = g.term(kind, scope, g.IntN(depth+1))
		}
		items[i] += " as " + string("ijrsuv"[i])
	}
	text := "select " + g.pick("", "", "", "distinct ") + strings.Join(items, ", ") + " from " + from
	for i, word := 0, " where "; i < 2 && g.chance(50); i, word = i+1, " and " {
		text += word + g.term('b', scope, g.IntN(depth+1))
	}
	if len(keys) > 0 {
		text += " group by " + strings.Join(keys, ", ") + g.pick("", "", " having count(*) > 1")
	}
	return text
}

// compound generates a complete query. A query with a limit also gets a total
// order, so that its result is deterministic.
func (g *generator) compound(kinds string, depth int) string {
	text := g.core(kinds, depth)
	if g.chance(20) {
		text += " " + g.pick("union", "union all", "except", "intersect") + " " + g.core(kinds, depth)
	}
	if g.chance(20) {
		var keys []string
		for _, i := range g.Perm(len(kinds)) {
			keys = append(keys, fmt.Sprint(i+1, g.pick("", " desc"), g.pick("", "", " nulls first", " nulls last")))
		}
		text += fmt.Sprintf(" order by %s limit %d offset %d", strings.Join(keys, ", "), g.IntN(6), g.IntN(2))
	}
	return text
}

func (g *generator) kinds() string { return g.pick("i", "s", "ii", "is", "isr", "sii") }

// sorted formats rows so that two results give the same text exactly when they are equal as multisets.
func sorted(rows [][]tuple.Value) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.ReplaceAll(show(row)+" ", "-0.0 ", "0.0 ")
	}
	slices.Sort(lines)
	return lines
}
