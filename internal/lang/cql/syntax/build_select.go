package syntax

import (
	"strconv"
	"strings"
	"time"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

var (
	setOps    = map[int]ast.SetOp{g.CQLUNION: ast.Union, g.CQLEXCEPT: ast.Except, g.CQLINTERSECT: ast.Intersect}
	streamOps = map[int]ast.StreamOp{g.CQLRSTREAM: ast.RStream, g.CQLISTREAM: ast.IStream, g.CQLDSTREAM: ast.DStream, g.CQLCHANGES: ast.Changes}
	joinKinds = map[int]ast.JoinKind{g.CQLLEFT: ast.LeftOuter, g.CQLRIGHT: ast.RightOuter, g.CQLFULL: ast.FullOuter}
)

// query builds an optional query.
func (b *builder) query(c g.IQueryContext) *ast.Select {
	if c == nil {
		return nil
	}
	sel := &ast.Select{
		At:      at(c),
		With:    each(c.AllWith(), b.with),
		Body:    b.body(c.Body()),
		OrderBy: each(c.AllOrder(), b.order),
		Limit:   b.expr(c.GetLimit()),
		Offset:  b.expr(c.GetOffset()),
	}
	if len(sel.OrderBy) > maxColumns {
		b.tooMany(sel.OrderBy[maxColumns].Expr, len(sel.OrderBy), "keys")
	}
	return sel
}

func (b *builder) subquery(c g.ISubqueryContext) *ast.Select {
	if c.Query() != nil {
		return b.query(c.Query())
	}
	return &ast.Select{At: at(c), Body: &ast.Values{At: at(c), Rows: each(c.AllRow(), b.row)}}
}

func (b *builder) with(c g.IWithContext) ast.With {
	return ast.With{Name: b.name(c.Name()), Columns: b.names(c.Names()), Select: b.subquery(c.Subquery())}
}

func (b *builder) order(c g.IOrderContext) ast.Order {
	order := ast.Order{Expr: b.expr(c.Expr()), Desc: c.DESC() != nil}
	switch {
	case c.FIRST() != nil:
		order.Nulls = ast.NullsFirst
	case c.LAST() != nil:
		order.Nulls = ast.NullsLast
	}
	return order
}

func (b *builder) body(c g.IBodyContext) ast.Body {
	if c.Body() == nil {
		return b.operand(c.Operand())
	}
	return &ast.Compound{At: atToken(c.GetOp()), Op: setOps[c.GetOp().GetTokenType()], All: c.ALL() != nil,
		Left: b.body(c.Body()), Right: b.operand(c.Operand())}
}

func (b *builder) operand(c g.IOperandContext) ast.Body {
	if c.Subquery() != nil {
		return b.subquery(c.Subquery())
	}
	return b.core(c.Core())
}

func (b *builder) core(c g.ICoreContext) *ast.Core {
	core := &ast.Core{
		At:       at(c),
		Distinct: c.DISTINCT(0) != nil,
		Items:    each(c.Items().AllItem(), b.item),
		From:     b.from(c.Source()),
		Where:    b.expr(c.GetWhere()),
		Having:   b.expr(c.GetHaving()),
		Windows:  each(c.AllNamedOver(), b.namedOver),
	}
	for _, key := range c.AllGroupKey() {
		e := b.dialect.groupKey(b.expr(key.Expr()), core.Items)
		core.GroupBy = append(core.GroupBy, e)
		if key.Name() != nil {
			core.NamedKeys = append(core.NamedKeys, ast.Item{At: at(key), Expr: e, Alias: b.name(key.Name())})
		}
	}
	if len(core.GroupBy) > maxColumns {
		b.tooMany(core.GroupBy[maxColumns], len(core.GroupBy), "keys")
	}
	if c.GetStream() != nil {
		core.Stream, b.continuous = streamOps[c.GetStream().GetTokenType()], true
	}
	if len(core.Items) > maxColumns {
		b.tooMany(core.Items[maxColumns], len(core.Items), "columns")
	}
	return core
}

// keys builds the optional list of PARTITION BY.
func (b *builder) keys(c g.IExprsContext) []ast.Expr {
	keys := b.exprs(c)
	if len(keys) > maxColumns {
		b.tooMany(keys[maxColumns], len(keys), "keys")
	}
	return keys
}

func (b *builder) item(c g.IItemContext) ast.Item {
	if c.STAR() != nil {
		return ast.Item{At: at(c), Table: b.name(c.Name())}
	}
	item := ast.Item{At: at(c), Expr: b.expr(c.Expr()), Alias: b.alias(c.Alias())}
	if column, ok := item.Expr.(*ast.Column); ok {
		item.Text = column.Name.Text
	} else {
		item.Text = b.heading(c.Expr())
	}
	return item
}

// heading returns the text that names the column of an expression.
func (b *builder) heading(c antlr.ParserRuleContext) string {
	var heading strings.Builder
	first, last := c.GetStart().GetTokenIndex(), c.GetStop().GetTokenIndex()
	cut := 0 // the end of the last token that leaves room for the dots
	for i := first; i <= last; i++ {
		t, text := b.tokens[i], b.tokens[i].GetText()
		if heading.Len() <= maxNameBytes-len("...") {
			cut = heading.Len()
		}
		if i > first && t.GetStart() > b.tokens[i-1].GetStop()+1 {
			heading.WriteByte(' ')
		}
		kind := t.GetTokenType()
		if isWord(kind) && !isReserved(kind) && kind != g.CQLIN && b.tokens[i+1].GetTokenType() == g.CQLOPEN {
			text = strings.ToLower(text)
		}
		if heading.Len()+len(text) > maxNameBytes {
			return heading.String()[:cut] + "..."
		}
		heading.WriteString(text)
	}
	return heading.String()
}

// alias builds an optional alias.
func (b *builder) alias(c g.IAliasContext) ast.Name {
	if c == nil {
		return ast.Name{}
	}
	name := b.nameOf(c.GetStop())
	before := b.tokens[c.GetStop().GetTokenIndex()-1]
	if kind := before.GetTokenType(); (kind == g.CQLINTEGER || kind == g.CQLREAL) && before.GetStop()+1 == c.GetStop().GetStart() {
		b.fail(atToken(before), "%.60s is not a number", before.GetText()+name.Text)
	}
	return name
}

// from builds an optional source.
func (b *builder) from(c g.ISourceContext) ast.Source {
	switch {
	case c == nil:
		return nil
	case c.Source() == nil:
		return b.relation(c.Relation())
	}
	join := &ast.Join{At: atToken(c.GetOp()), Left: b.from(c.Source()), Right: b.relation(c.Relation()),
		On: b.expr(c.Expr()), Using: b.names(c.Names())}
	if side := c.GetSide(); side != nil {
		join.At, join.Kind = atToken(side), joinKinds[side.GetTokenType()]
	}
	return join
}

func (b *builder) relation(c g.IRelationContext) ast.Source {
	switch {
	case c.Subquery() != nil:
		return b.match(&ast.Derived{At: at(c), Select: b.subquery(c.Subquery()),
			Alias: b.alias(c.Alias()), Columns: b.names(c.Names()), Window: b.window(c.Window())}, c.Recognize())
	case c.Source() != nil:
		return b.from(c.Source())
	case c.Names() != nil:
		b.fail(at(c.Names()), "only a subquery's columns can be named here")
		return nil
	default:
		return b.match(&ast.Table{At: at(c), Name: b.name(c.Name()), Alias: b.alias(c.Alias()), Window: b.window(c.Window())}, c.Recognize())
	}
}

// window builds an optional window.
func (b *builder) window(c g.IWindowContext) *ast.Window {
	if c == nil {
		return nil
	}
	w := &ast.Window{At: at(c)}
	switch {
	case c.UNBOUNDED() != nil:
		w.Kind = ast.UnboundedWindow
	case c.RANGE() != nil:
		w.Kind, w.Range = ast.RangeWindow, b.duration(c.Duration())
		if w.Range < 0 {
			b.fail(at(c.Duration()), "a range cannot be negative")
		}
	case c.ROWS() != nil:
		rows, err := strconv.ParseInt(c.Number().GetText(), 10, 64)
		if err != nil || rows < 0 {
			b.fail(at(c.Number()), "a count of rows is an integer that is not negative")
		}
		w.Kind, w.Rows, w.PartitionBy = ast.RowsWindow, rows, b.keys(c.Exprs())
	case c.SESSION() != nil:
		w.Kind, w.Range, b.continuous = ast.SessionWindow, b.positiveDuration(c.Duration(), "a session's gap"), true
	case c.LAST() != nil:
		w.Kind, w.Rows = ast.RowsWindow, 1
	case c.NOW() != nil:
		w.Kind = ast.NowWindow
	case c.SINCE() != nil:
		w.Kind, w.From = ast.SinceWindow, b.expr(c.Expr(0))
	default:
		w.Kind, w.From, w.To = ast.IntervalWindow, b.expr(c.Expr(0)), b.expr(c.Expr(1))
		w.KeepsFrom = c.GetLower().GetTokenType() == g.CQLOPEN_SQUARE
		w.KeepsTo = c.GetUpper().GetTokenType() == g.CQLCLOSE_SQUARE
	}
	if slide := c.Slide(); slide != nil {
		w.Slide, w.StartAt = b.positiveDuration(slide.Duration(), "a slide"), b.expr(slide.Expr())
		b.continuous = true
	}
	if slide := c.RowSlide(); slide != nil {
		if rows, err := strconv.ParseInt(slide.Number().GetText(), 10, 64); err != nil || rows != w.Rows || rows == 0 {
			b.fail(at(slide.Number()), "a slide needs a unit of time, or else must equal the count of rows; for rows that overlap, use OVER (ORDER BY tstamp ROWS n PRECEDING)")
		}
		w.Kind, b.continuous = ast.TumblingRows, true
	}
	return w
}

func (b *builder) duration(c g.IDurationContext) time.Duration {
	var text string
	if c.Number() != nil {
		text = c.Number().GetText()
	} else {
		text = unquote(c.STRING().GetText())
	}
	if c.GetChildCount() > 1 {
		text += " " + c.GetStop().GetText()
	}
	d, err := ParseDuration(text)
	if err != nil {
		b.fail(at(c), "%v", err)
	}
	return d
}

func (b *builder) positiveDuration(c g.IDurationContext, what string) time.Duration {
	d := b.duration(c)
	if d <= 0 {
		b.fail(at(c), "%s must be longer than zero", what)
	}
	return d
}
