package syntax

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/antlrwall"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A builder converts ANTLR's tree into ours, and checks the rules that the grammar does not
// express. It continues after an error, and the caller discards the tree.
type builder struct {
	source   diag.Source
	location *time.Location
	dialect  Dialect
	tokens   []antlr.Token
	params   map[antlr.Token]int
	err      *diag.Error // the first error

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
	case *g.ViewContext:
		with := ast.With{Name: b.name(c.Name()), Columns: b.names(c.Names()), Select: b.query(c.Query())}
		return &ast.CreateView{At: at(c), With: with, IfNotExists: c.IF() != nil, Replace: c.REPLACE() != nil}
	case *g.AlterContext:
		if c.Addition(0) != nil {
			return b.addColumns(c)
		}
		return &ast.Alter{At: at(c), Name: b.name(c.Name()), Options: b.options(c.AllOption())}
	case *g.DropContext:
		return &ast.Drop{At: at(c), Name: b.name(c.Name()), Stream: c.STREAM() != nil, View: c.VIEW() != nil, IfExists: c.IF() != nil}
	case *g.InsertContext:
		return b.insert(c)
	case *g.UpdateContext:
		return b.update(c)
	case *g.DeletionContext:
		return &ast.Delete{At: at(c), Table: b.name(c.Name()), Where: b.expr(c.Expr())}
	case *g.ShowContext:
		return &ast.Show{At: at(c), Table: b.name(c.Name())}
	case *g.ExplainContext:
		if c.GetRunning() != nil {
			return &ast.Explain{At: at(c), Running: b.name(c.GetRunning())}
		}
		return &ast.Explain{At: at(c), Select: b.query(c.Query()), Stream: c.STREAM() != nil}
	case *g.RegisterContext:
		return b.register(c)
	default:
		unregister := c.(*g.UnregisterContext)
		return &ast.Unregister{At: at(unregister), Name: b.nameOf(unregister.GetStop())}
	}
}

// name builds an optional name.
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

// names builds an optional list of columns.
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
		case c.TIME() != nil:
			repeated, options.Time, options.Lateness = options.Time != "", b.name(c.Name()).Text, tuple.DefaultLateness
			if c.Duration() != nil {
				options.Lateness = b.duration(c.Duration())
			}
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
	g.CQLHISTOGRAM: ast.KeepHistogram, g.CQLWAVELET: ast.KeepWavelet,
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
		At:       at(c),
		Table:    b.name(c.Name()),
		Columns:  b.names(c.Names()),
		Rows:     each(c.AllRow(), b.row),
		Select:   b.query(c.Query()),
		Replace:  c.DUPLICATE() != nil,
		Conflict: b.conflict(c.Conflict()),
	}
}

func (b *builder) row(c g.IRowContext) ast.Row { return ast.Row{At: at(c), Values: b.exprs(c.Exprs())} }

// conflict builds an optional ON CONFLICT.
func (b *builder) conflict(c g.IConflictContext) *ast.Conflict {
	if c == nil {
		return nil
	}
	return &ast.Conflict{At: at(c), Key: b.names(c.Names()), Set: each(c.AllAssignment(), b.assignment), Where: b.expr(c.Expr())}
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
