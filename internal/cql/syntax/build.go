package syntax

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/antlrwall"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/function"
	g "github.com/hwcache/hwcache/internal/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A builder copies ANTLR's tree into ours, and checks what the grammar leaves open.
// After an error it carries on, and the tree is thrown away.
type builder struct {
	source   diag.Source
	location *time.Location
	tokens   []antlr.Token
	params   map[antlr.Token]int
	err      *diag.Error // the first

	continuous bool
}

func (b *builder) fail(place ast.Node, format string, args ...any) {
	if b.err == nil {
		b.err = b.source.Errorf(place.Position(), format, args...)
	}
}

func atToken(t antlr.Token) ast.At           { return ast.At{Pos: antlrwall.Pos(t)} }
func at(rule antlr.ParserRuleContext) ast.At { return atToken(rule.GetStart()) }

// each builds a node from each rule.
func each[R, N any](rules []R, build func(R) N) []N {
	var nodes []N
	for _, rule := range rules {
		nodes = append(nodes, build(rule))
	}
	return nodes
}

func (b *builder) statement(c g.IStatementContext) ast.Statement {
	switch c := c.GetChild(0).(type) {
	case *g.QueryContext:
		return b.query(c)
	case *g.CreateContext:
		return b.create(c)
	case *g.AlterContext:
		return &ast.Alter{At: at(c), Name: b.name(c.Name()), Options: b.options(c.AllOption())}
	case *g.DropContext:
		return &ast.Drop{At: at(c), Name: b.name(c.Name()), Stream: c.STREAM() != nil, IfExists: c.IF() != nil}
	case *g.InsertContext:
		return b.insert(c)
	case *g.UpdateContext:
		return b.update(c)
	case *g.DeletionContext:
		return &ast.Delete{At: at(c), Table: b.name(c.Name()), Where: b.expr(c.Expr())}
	case *g.ShowContext:
		return &ast.Show{At: at(c), Table: b.name(c.Name())}
	case *g.ExplainContext:
		return &ast.Explain{At: at(c), Select: b.query(c.Query()), Stream: c.STREAM() != nil}
	case *g.RegisterContext:
		return b.register(c)
	default:
		unregister := c.(*g.UnregisterContext)
		return &ast.Unregister{At: at(unregister), Name: b.nameOf(unregister.GetStop())}
	}
}

// name builds a name that may be left out.
func (b *builder) name(c g.INameContext) ast.Name {
	if c == nil {
		return ast.Name{}
	}
	return b.nameOf(c.GetStart())
}

func (b *builder) nameOf(t antlr.Token) ast.Name {
	name := ast.Name{At: atToken(t), Text: t.GetText()}
	if kind := t.GetTokenType(); kind == g.CQLQUOTED_NAME || kind == g.CQLSTRING {
		name.Text = unquote(name.Text)
	}
	switch {
	case name.Text == "":
		b.fail(name, "a name cannot be empty")
	case len(name.Text) > maxNameBytes:
		b.fail(name, "this name has %d bytes, and the limit is %d", len(name.Text), maxNameBytes)
	}
	return name
}

// names builds a list of columns that may be left out.
func (b *builder) names(c g.INamesContext) []ast.Name {
	if c == nil {
		return nil
	}
	names := each(c.AllName(), b.name)
	b.checkColumns(names)
	return names
}

func (b *builder) tooMany(first ast.Node, count int, what string) {
	b.fail(first, "there are %d %s, and the limit is %d", count, what, maxColumns)
}

func (b *builder) checkColumns(names []ast.Name) {
	if len(names) > maxColumns {
		b.tooMany(names[maxColumns], len(names), "columns")
		return
	}
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(earlier ast.Name) bool { return earlier.Is(name.Text) }) {
			b.fail(name, "the column %s is named twice", name.Text)
		}
	}
}

func (b *builder) create(c *g.CreateContext) ast.Statement {
	name, persistent := b.name(c.Name()), c.PERSISTENT() != nil || c.PERSISTENTTABLE() != nil
	options := b.options(c.AllOption())
	if c.Query() != nil {
		if c.STREAM() == nil {
			b.fail(atToken(c.AS().GetSymbol()), "only CREATE STREAM takes a query; to fill a table once, use INSERT ... SELECT")
		}
		return &ast.CreateStream{At: at(c), Name: name, IfNotExists: c.IF() != nil,
			Columns: b.names(c.Names()), Options: options, Select: b.query(c.Query())}
	}
	columns := c.AllColumn()
	names := each(columns, func(column g.IColumnContext) ast.Name { return b.name(column.Name()) })
	b.checkColumns(names)
	keys := b.names(c.Names())
	for i, column := range columns {
		if names[i].Is("tstamp") || names[i].Is("timestamp") {
			b.fail(names[i], "a column cannot be named %s, which is the name of every row's own time", names[i].Text)
		}
		if column.PRIMARY(0) != nil {
			keys = append(keys, names[i])
		}
	}
	switch {
	case !persistent && len(keys) > 0:
		b.fail(keys[0], "a stream has no key; for one row per key, use CREATE PERSISTENT TABLE")
	case !persistent:
	case len(keys) == 0:
		b.fail(names[0], "the first column of a persistent table must be marked PRIMARY KEY")
	case len(keys) > 1 || !keys[0].Is(names[0].Text):
		b.fail(keys[len(keys)-1], "a persistent table has one primary key, which is its first column")
	case options != ast.Options{}:
		b.fail(options, "only a stream has this option, as a persistent table keeps every row")
	}
	return &ast.CreateTable{At: at(c), Name: name, Persistent: persistent, IfNotExists: c.IF() != nil,
		Columns: each(columns, b.column), Options: options}
}

func (b *builder) column(c g.IColumnContext) tuple.Column {
	column := tuple.Column{Name: b.name(c.Name()).Text, Type: b.typeName(c.TypeName())}
	for i, value := range c.AllValue() {
		constant, ok := b.value(value).(*ast.Literal)
		if !ok || constant.Value.IsNull() || i > 0 {
			b.fail(at(value), "a column may have one default, which is a literal other than NULL")
			break
		}
		var err error
		if column.Default, err = function.Convert(constant.Value, column.Type, b.location); err != nil {
			b.fail(constant, "%v", err)
		}
	}
	return column
}

func (b *builder) typeName(c g.ITypeNameContext) tuple.Type {
	name := c.GetStart().GetText()
	typ, ok := types[strings.ToLower(name)]
	if !ok {
		hint := diag.Suggest(name, slices.Collect(maps.Keys(types)))
		if hint == "" {
			hint = "; the types are integer, real, boolean, tstamp and varchar"
		}
		b.fail(at(c), "there is no type %.60s%s", name, hint)
	}
	return typ
}

func (b *builder) options(list []g.IOptionContext) (options ast.Options) {
	for i, c := range list {
		if i == 0 {
			options.At = at(c)
		}
		var repeated bool
		switch {
		case c.CAPACITY() != nil:
			repeated, options.Capacity = options.Capacity != 0, b.capacity(c)
		case c.OVERLOAD() != nil:
			repeated, options.Overload = options.Overload != 0, overloads[c.GetStop().GetTokenType()]
		case c.NOT() != nil:
			repeated, options.Archive = options.Archive != 0, ast.NotArchived
		default:
			repeated, options.Archive = options.Archive != 0, ast.Archived
			if c.Duration() != nil {
				options.Retention = b.positiveDuration(c.Duration(), "a retention")
			}
		}
		if repeated {
			b.fail(at(c), "this option is given twice")
		}
	}
	return options
}

var overloads = map[int]ast.Overload{
	g.CQLBLOCK: ast.Block, g.CQLDROP: ast.DropRows, g.CQLCOUNTS: ast.KeepCounts, g.CQLSAMPLE: ast.KeepSample,
}

func (b *builder) capacity(c g.IOptionContext) int64 {
	word := ""
	if c.WORD() != nil {
		word = c.WORD().GetText()
	}
	unit, ok := sizeUnits[strings.ToLower(word)]
	if !ok {
		b.fail(atToken(c.GetStop()), "%.60q is not a unit of size; use bytes, KiB, MiB or GiB", word)
	}
	size, ok := scale(c.Number().GetText(), unit)
	if !ok || size <= 0 {
		b.fail(at(c.Number()), "a capacity is a positive number of bytes, such as 64 MiB")
	}
	return size
}

func (b *builder) insert(c *g.InsertContext) *ast.Insert {
	return &ast.Insert{
		At:      at(c),
		Table:   b.name(c.Name()),
		Columns: b.names(c.Names()),
		Rows:    each(c.AllRow(), func(row g.IRowContext) ast.Row { return ast.Row{At: at(row), Values: b.exprs(row.Exprs())} }),
		Select:  b.query(c.Query()),
		Replace: c.DUPLICATE() != nil,
	}
}

func (b *builder) update(c *g.UpdateContext) *ast.Update {
	update := &ast.Update{At: at(c), Table: b.name(c.Name()), Set: each(c.AllAssignment(), b.assignment), Where: b.expr(c.Expr())}
	b.checkColumns(each(update.Set, func(a ast.Assignment) ast.Name { return a.Column }))
	return update
}

func (b *builder) assignment(c g.IAssignmentContext) ast.Assignment {
	column, value := b.name(c.Name()), b.expr(c.Expr())
	if c.EQ() == nil {
		value = binary(c.GetOp(), &ast.Column{At: column.At, Name: column}, value)
	}
	return ast.Assignment{Column: column, Value: value}
}

func (b *builder) register(c *g.RegisterContext) *ast.Register {
	host := c.ADDRESS().GetText()
	if _, err := netip.ParseAddr(host); err != nil {
		b.fail(atToken(c.ADDRESS().GetSymbol()), "%.60s is not an IPv4 address", host)
	}
	port, err := strconv.ParseUint(c.INTEGER().GetText(), 10, 16)
	if err != nil {
		b.fail(atToken(c.INTEGER().GetSymbol()), "a port is at most 65535")
	}
	source := strings.ReplaceAll(unquote(c.STRING().GetText()), "\r", "\n")
	return &ast.Register{At: at(c), Source: source, Host: host, Port: uint16(port), Service: b.name(c.Name()).Text}
}
