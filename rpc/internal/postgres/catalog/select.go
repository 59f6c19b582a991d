package catalog

import (
	"strings"
)

// A query is one or more SELECTs, with what applies to their union.
type query struct {
	with          []*source
	cores         []*core
	order         []ordering
	limit, offset *expr // may be nil
}

// A core is one SELECT.
type core struct {
	items         []item
	from          []*source
	where, having *expr // may be nil
	groupBy       []*expr
	windows       []*window
	aggregates    bool
	distinct      bool
	mergesEqual   bool // It follows a UNION with no ALL.
}

// An item is an expression, or a star with the name of its table, if it has one.
type item struct {
	expr *expr
	name string
}

// A source is one relation in FROM: a table, a select or a call of a function.
type source struct {
	table    string
	query    *query
	function *expr

	offset  int
	alias   string
	columns []string // that replace its own
	outer   bool     // It is on the right of a LEFT JOIN.
	on      *expr    // may be nil
}

type ordering struct {
	key        *expr
	descending bool
}

type window struct {
	partition []*expr
	order     []ordering
}

var keywords = strings.Fields(`as cross except fetch for from full group having inner intersect join left limit natural
	offset on order right select union using where window`)

// atKeyword reports whether the token is a word that ends an expression or a table, and so is no alias.
func (p *parser) atKeyword() bool { return p.Is(keywords...) }

func (p *parser) atQuery() bool { return p.Is("select", "with") }

func (p *parser) query() *query {
	defer p.nest()()
	defer func(outer *core) { p.core = outer }(p.core)
	q := new(query)
	for more := p.Take("with"); more; more = p.Take(",") {
		named := &source{alias: p.name(), columns: p.columnNames()}
		p.expect("as", "(")
		named.query = p.query()
		p.expect(")")
		q.with = append(q.with, named)
	}
	for more, merges := true, false; more; merges = more && !p.Take("all") {
		c := p.selectCore()
		c.mergesEqual = merges
		q.cores, more = append(q.cores, c), p.Take("union")
	}
	q.order = p.orderBy()
	if p.Take("limit") {
		q.limit = p.expr()
	}
	if p.Take("offset") {
		q.offset = p.expr()
	}
	return q
}

func (p *parser) selectCore() *core {
	c := new(core)
	if p.core = c; p.Take("(") {
		c.items, c.from = []item{{}}, []*source{{query: p.query()}}
		p.expect(")")
		return c
	}
	p.expect("select")
	c.distinct = p.Take("distinct")
	for more := true; more; more = p.Take(",") {
		c.items = append(c.items, p.item())
	}
	if p.Take("from") {
		c.from = p.from()
	}
	if p.Take("where") {
		c.where = p.expr()
	}
	if p.Take("group", "by") {
		c.groupBy = p.list()
	}
	if p.Take("having") {
		c.having = p.expr()
	}
	return c
}

func (p *parser) item() item {
	if p.Take("*") {
		return item{}
	}
	if ahead := p.Peek(); p.IsName() && ahead.Take(".", "*") {
		table := p.name()
		p.Scanner = ahead
		return item{name: table}
	}
	e := p.expr()
	return item{e, p.alias(e.label)}
}

func (p *parser) alias(otherwise string) string {
	if p.Take("as") || p.IsName() && !p.atKeyword() {
		return p.name()
	}
	return otherwise
}

func (p *parser) columnNames() (names []string) {
	if !p.Take("(") {
		return nil
	}
	for more := true; more; more = p.Take(",") {
		names = append(names, p.name())
	}
	p.expect(")")
	return names
}

func (p *parser) orderBy() (order []ordering) {
	for more := p.Take("order", "by"); more; more = p.Take(",") {
		order = append(order, ordering{key: p.expr(), descending: p.Is("desc")})
		p.TakeAny("asc", "desc")
	}
	return order
}

// from reads joins, which nest from the left.
func (p *parser) from() (sources []*source) {
	defer p.nest()()
	if next := p.Peek(); p.Is("(") && !next.Is("select", "with") {
		p.Next()
		sources = p.from()
		p.expect(")")
	} else {
		sources = []*source{p.source()}
	}
	for {
		switch outer := p.Take("left", "join") || p.Take("left", "outer", "join"); {
		case outer, p.Take("join"), p.Take("inner", "join"):
			joined := p.source()
			p.expect("on")
			joined.outer, joined.on = outer, p.expr()
			sources = append(sources, joined)
		case p.Take(","), p.Take("cross", "join"):
			sources = append(sources, p.source())
		default:
			return sources
		}
	}
}

func (p *parser) source() *source {
	p.Take("lateral")
	s := &source{offset: p.Start}
	if p.Take("(") {
		s.query = p.query()
		p.expect(")")
	} else {
		schema := ""
		if s.alias = p.name(); p.Take(".") {
			schema, s.alias = s.alias, p.name()
		}
		if s.table = s.alias; p.Take("(") {
			s.function = p.call(s.alias)
			s.function.offset = s.offset
		} else if schema != "" && schema != "pg_catalog" {
			s.table = schema + "." + s.alias
		}
	}
	s.alias, s.columns = p.alias(s.alias), p.columnNames()
	return s
}
