package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
)

// An expr is a parsed expression.
type expr struct {
	evaluate func(*scope) value
	offset   int
	label    string // what a result calls it by default

	// These are set for the forms that a select treats specially.
	column     *columnRef
	constant   value
	param      int        // n of $n
	equalities [][2]*expr // pairs that are equal wherever the expression is true
}

// A parser reads one select.
type parser struct {
	lexer.Scanner
	depth, params int
	core          *core // the SELECT whose expressions are being read
}

func (p *parser) expect(sequence ...string) {
	if !p.Take(sequence...) {
		panic(abort{p.Expected(strings.ToUpper(strings.Join(sequence, " ")))})
	}
}

func (p *parser) name() string {
	if !p.IsName() {
		panic(abort{p.Expected("a name")})
	}
	return p.TakeValue()
}

// nest counts a level of nesting, until leave is called.
func (p *parser) nest() (leave func()) {
	if p.depth++; p.depth > maxDepth {
		fail(p.Start, programLimitExceeded, "a select from the catalog may nest %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) node(evaluate func(*scope) value) *expr {
	return &expr{evaluate: evaluate, offset: p.Start, label: "?column?"}
}

func (p *parser) constant(v value) *expr {
	e := p.node(func(*scope) value { return v })
	e.constant = v
	return e
}

// strict returns an operation that is NULL if either operand is.
func (p *parser) strict(x, y *expr, operate func(r *run, a, b value) value) *expr {
	return p.node(func(s *scope) value {
		a, b := s.eval(x), s.eval(y)
		s.inferParam(x, b)
		s.inferParam(y, a)
		if a == nil || b == nil {
			if s.trial {
				return operate(s.run, "0", "0")
			}
			return nil
		}
		return operate(s.run, a, b)
	})
}

func (p *parser) list() (all []*expr) {
	for more := true; more; more = p.Take(",") {
		all = append(all, p.expr())
	}
	return all
}

func (p *parser) expr() *expr {
	defer p.nest()()
	e := p.conjunction()
	for p.Take("or") {
		e = p.logic(true, e, p.conjunction())
	}
	return e
}

func (p *parser) conjunction() *expr {
	e := p.predicate()
	for p.Take("and") {
		e = p.logic(false, e, p.predicate())
	}
	return e
}

// logic returns OR if true decides the result, and AND if false does.
func (p *parser) logic(decisive bool, x, y *expr) *expr {
	e := p.node(func(s *scope) value {
		a := s.eval(x)
		if a != nil && isTrue(a) == decisive && !s.trial {
			return decisive
		}
		b := s.eval(y)
		if b != nil && isTrue(b) == decisive || s.trial {
			return decisive
		} else if a == nil || b == nil {
			return nil
		}
		return !decisive
	})
	if !decisive {
		e.equalities = append(x.equalities, y.equalities...) //nolint:gocritic // Nothing else uses x's list.
	}
	return e
}

func (p *parser) negateIf(negated bool, x *expr) *expr {
	if !negated {
		return x
	}
	return p.strict(x, p.constant(true), func(_ *run, a, _ value) value { return !isTrue(a) })
}

// operator moves past one of some operators, which may be written as OPERATOR(pg_catalog.op), and returns it or nil.
func (p *parser) operator(among map[string]operation) (op operation, symbol string) {
	ahead := p.Scanner
	spelledOut := ahead.Take("operator", "(", "pg_catalog", ".")
	if ahead.Kind != lexer.Symbol && ahead.Kind != lexer.Word || among[ahead.Value()] == nil {
		return nil, ""
	}
	symbol = ahead.TakeValue()
	if p.Scanner = ahead; spelledOut {
		p.expect(")")
	}
	return among[symbol], symbol
}

func (p *parser) predicate() *expr {
	if p.Take("not") {
		defer p.nest()()
		return p.negateIf(true, p.predicate())
	}
	for x := p.sum(); ; {
		next := p.Peek()
		negated := next.Is("in", "between", "like", "ilike") && p.Take("not")
		switch op, symbol := p.operator(comparisons); {
		case op != nil && p.Is("any", "some", "all"):
			x = p.quantified(x, op, p.TakeValue() == "all", false)
		case op != nil:
			y := p.sum()
			pair := [2]*expr{x, y}
			if x = p.strict(x, y, op); symbol == "=" {
				x.equalities = [][2]*expr{pair}
			}
		case p.Take("in"):
			x = p.quantified(x, comparisons["="], false, true)
		case p.Take("between"):
			low := p.strict(x, p.sum(), comparisons[">="])
			p.expect("and")
			x = p.logic(false, low, p.strict(x, p.sum(), comparisons["<="]))
		case p.Take("is"):
			negated = p.Take("not")
			x = p.test(x)
		default:
			return x
		}
		x = p.negateIf(negated, x)
	}
}

// test reads what follows IS or IS NOT.
func (p *parser) test(x *expr) *expr {
	differs := p.Take("distinct", "from")
	y := p.sum()
	return p.node(func(s *scope) value { return (s.compare(s.eval(x), s.eval(y)) != 0) == differs })
}

// quantified reads the brackets after IN, ANY or ALL. They hold a select, or else a list for IN and an array for the others.
func (p *parser) quantified(x *expr, op operation, all, takesList bool) *expr {
	var candidates func(*scope) array
	if p.expect("("); p.atQuery() {
		q := p.query()
		candidates = func(s *scope) array { return q.run(s).firstColumn() }
	} else if list := p.list(); takesList {
		candidates = func(s *scope) array { return s.evalAll(list) }
	} else {
		candidates = func(s *scope) array { return s.elements(s.eval(list[0])) }
	}
	p.expect(")")
	return p.node(func(s *scope) value {
		a, result := s.eval(x), value(all)
		for _, b := range candidates(s) {
			if s.trial {
				break
			}
			if a == nil || b == nil {
				result = nil
			} else if isTrue(op(s.run, a, b)) != all {
				return !all
			}
		}
		return result
	})
}

func (p *parser) sum() *expr     { return p.chain(additions, p.product) }
func (p *parser) product() *expr { return p.chain(multiplications, p.suffixed) }

func (p *parser) chain(operators map[string]operation, operand func() *expr) *expr {
	for x := operand(); ; {
		op, _ := p.operator(operators)
		if op == nil {
			return x
		}
		x = p.strict(x, operand(), op)
	}
}

// suffixed reads an operand with its casts, subscripts and fields.
func (p *parser) suffixed() *expr {
	for x := p.primary(); ; {
		switch {
		case p.Take("::"):
			x = p.cast(x)
		case p.Take("collate"):
			p.Take("pg_catalog", ".")
			p.name()
		case p.Take("["):
			x = p.strict(x, p.expr(), subscript)
			p.expect("]")
		case p.Take("."):
			field := p.name()
			x = p.strict(x, p.constant(field), selectField)
			x.label = field
		default:
			return x
		}
	}
}

func (p *parser) cast(x *expr) *expr {
	p.Take("pg_catalog", ".")
	to := p.name()
	p.TakeAny("varying", "precision")
	if p.Take("(") {
		p.list()
		p.expect(")")
	}
	if p.Take("[", "]") {
		to = "array"
	}
	e := p.node(func(s *scope) value { return s.convert(s.eval(x), to) })
	e.label, e.offset = x.label, x.offset
	return e
}

func (p *parser) primary() *expr {
	start := p.Start
	e := p.operand()
	e.offset = start
	return e
}

func (p *parser) operand() *expr {
	switch {
	case p.Kind == lexer.String:
		return p.constant(p.TakeValue())
	case p.Kind == lexer.Number || p.Kind == lexer.Param:
		return p.number()
	case p.Take("null"):
		return p.constant(nil)
	case p.Is("true", "false"):
		return p.constant(p.TakeValue() == "true")
	case p.Take("-"):
		defer p.nest()()
		return p.strict(p.constant(int64(0)), p.suffixed(), additions["-"])
	case p.Take("case"):
		return p.choice()
	case p.Take("array", "["):
		var list []*expr
		if !p.Is("]") {
			list = p.list()
		}
		p.expect("]")
		return p.node(func(s *scope) value { return s.arrayOf(s.evalAll(list)...) })
	case p.Take("array", "("):
		return p.subquery(func(s *scope, rows array) value { return s.arrayOf(rows...) })
	case p.Take("exists", "("):
		return p.subquery(func(_ *scope, rows array) value { return len(rows) > 0 })
	case p.Take("cast", "("):
		x := p.expr()
		p.expect("as")
		x = p.cast(x)
		p.expect(")")
		return x
	case p.Take("("):
		if p.atQuery() {
			return p.subquery(onlyValue)
		}
		x := p.expr()
		p.expect(")")
		return x
	case !p.IsName() || p.atKeyword():
		panic(abort{p.Expected("an expression")})
	default:
		return p.named()
	}
}

func (p *parser) number() *expr {
	n, err := strconv.ParseInt(strings.TrimPrefix(p.Text(), "$"), 10, 64)
	if err != nil || p.Kind == lexer.Param && (n < 1 || n >= 1<<16) {
		panic(abort{p.Expected("a whole number")})
	}
	defer p.Next()
	if p.Kind == lexer.Number {
		return p.constant(n)
	}
	e := p.node(func(s *scope) value { return s.params[n-1] })
	e.param, p.params = int(n), max(p.params, int(n))
	return e
}

func (p *parser) subquery(result func(*scope, array) value) *expr {
	q := p.query()
	p.expect(")")
	return p.node(func(s *scope) value { return result(s, q.run(s).firstColumn()) })
}

func onlyValue(s *scope, rows array) value {
	if len(rows) == 0 {
		return nil
	} else if len(rows) > 1 && !s.trial {
		s.fail(cardinalityViolation, "a subquery that stands for one value has %d rows", len(rows))
	}
	return rows[0]
}

// choice reads what follows CASE.
func (p *parser) choice() *expr {
	subject := p.constant(true)
	if !p.Is("when") {
		subject = p.expr()
	}
	var tests, results []*expr
	for p.Take("when") {
		tests = append(tests, p.expr())
		p.expect("then")
		results = append(results, p.expr())
	}
	if results = append(results, p.constant(nil)); p.Take("else") {
		results[len(tests)] = p.expr()
	}
	p.expect("end")
	e := p.node(func(s *scope) value {
		if s.trial {
			return coalesce(s.evalAll(results))
		}
		wanted := s.eval(subject)
		i := slices.IndexFunc(tests, func(test *expr) bool { return wanted != nil && s.compare(wanted, s.eval(test)) == 0 })
		if i < 0 {
			i = len(tests)
		}
		return s.eval(results[i])
	})
	e.label = "case"
	return e
}

// named reads a column or a call.
func (p *parser) named() (e *expr) {
	bare := p.Kind == lexer.Word
	ref := &columnRef{name: p.name()}
	for p.Take(".") {
		bare, ref.table, ref.name = false, ref.name, p.name()
	}
	switch {
	case p.Take("("):
		e = p.call(ref.name)
	case (bare || ref.table == "pg_catalog") && sessionWords[ref.name]:
		e = p.node(func(s *scope) value { return s.call(ref.name, nil) })
	default:
		e = p.node(func(s *scope) value { return s.column(ref) })
		e.column = ref
	}
	e.label = ref.name
	return e
}

// call reads the arguments of a function, and the bracket after them.
func (p *parser) call(function string) *expr {
	args := []*expr(nil)
	if p.Take("*") {
		args = []*expr{p.constant(true)}
	} else if !p.Is(")") {
		args = p.list()
	}
	order := p.orderBy()
	p.expect(")")
	if function == "row_number" {
		return p.rowNumber()
	}
	combine := aggregates[function]
	if combine == nil || len(args) == 0 {
		return p.node(func(s *scope) value { return s.call(function, s.evalAll(args)) })
	}
	p.core.aggregates = true
	return p.node(func(s *scope) value {
		var values array
		var separator value
		for _, member := range s.sorted(s.group, order) {
			row := member.evalAll(args)
			if separator = row[len(row)-1]; row[0] != nil {
				values = append(values, row[0])
			}
		}
		if len(values) == 0 && function != "count" {
			return nil
		}
		return combine(s.run, values, text(separator))
	})
}

// rowNumber reads the window of row_number, which is the only window function.
func (p *parser) rowNumber() *expr {
	w := new(window)
	if p.expect("over", "("); p.Take("partition", "by") {
		w.partition = p.list()
	}
	w.order = p.orderBy()
	p.expect(")")
	p.core.windows = append(p.core.windows, w)
	return p.node(func(s *scope) value { return s.rowNumbers[w] })
}
