// Package syntax parses GAPL into the tree of package ast. ANTLR's types stop here.
package syntax

import (
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/grammar"
	"github.com/hwcache/hwcache/internal/antlrwall"
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/diag"
)

var language = antlrwall.Language[*grammar.GAPLParser]{
	NewLexer:  func(text antlr.CharStream) antlr.Lexer { return grammar.NewGAPLLexer(text) },
	NewParser: grammar.NewGAPLParser,
	Phrases: []antlrwall.Phrase{
		{Token: grammar.GAPLLexerWHILE, Text: "a statement"},
		{Token: grammar.GAPLLexerSTRING, Text: "an expression"},
		{Token: grammar.GAPLLexerNAME, Text: "a name"},
	},
	Hints: map[string]string{
		"=":       "an assignment is a statement of its own, and == compares",
		"and":     "write &&",
		"or":      "write ||",
		"float":   "the type is called real",
		"double":  "the type is called real",
		"integer": "the type is called int",
		"boolean": "the type is called bool",
		"varchar": "the type is called string",
	},
	MaxBytes:  maxBytes,
	MaxTokens: maxTokens,
	MaxDepth:  maxDepth,
}

// EndLines turns each carriage return that has no line feed after it into one.
// The original's clients end their lines so, and a comment must stop there.
func EndLines(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
}

// Parse returns a program's tree, or a *diag.Error.
func Parse(source diag.Source) (*ast.Program, error) {
	reader, err := antlrwall.Open(&language, source)
	if err != nil {
		return nil, err
	}
	tree, err := antlrwall.Parse(reader, (*grammar.GAPLParser).Program)
	if err != nil {
		return nil, err
	}
	b := builder{source: source}
	program := b.program(tree)
	if b.err != nil {
		return nil, b.err
	}
	return program, nil
}

// A builder turns ANTLR's tree into ours.
type builder struct {
	source diag.Source
	err    error // the first
}

func (b *builder) refuse(token antlr.Token, format string, args ...any) {
	if b.err == nil {
		b.err = b.source.Errorf(antlrwall.Pos(token), format, args...)
	}
}

func at(token antlr.Token) ast.At { return ast.At(antlrwall.Pos(token)) }

func name(word antlr.ParserRuleContext) *ast.Name {
	return &ast.Name{At: at(word.GetStart()), Text: word.GetStart().GetText()}
}

func (b *builder) program(tree grammar.IProgramContext) *ast.Program {
	p := &ast.Program{}
	for _, s := range tree.AllSubscription() {
		p.Subscriptions = append(p.Subscriptions, ast.Binding{Name: name(s.Name()), Table: name(s.Word())})
	}
	for _, a := range tree.AllAssociation() {
		p.Associations = append(p.Associations, ast.Binding{Name: name(a.Name()), Table: name(a.Word())})
	}
	for _, d := range tree.AllDeclaration() {
		common := ast.Declaration{Kind: bytecode.KindNamed(d.GetStart().GetText())}
		if topic := d.Word(); topic != nil {
			common.Topic = name(topic)
		}
		for _, declarator := range d.AllDeclarator() {
			one := common
			if one.Name = name(declarator.Name()); declarator.Expr() != nil {
				one.Value = b.expr(declarator.Expr())
			}
			p.Declarations = append(p.Declarations, one)
		}
	}
	p.Init = &ast.Block{At: at(tree.GetStart()), End: antlrwall.Pos(tree.GetStart())}
	if init := tree.GetInit(); init != nil {
		p.Init = b.block(init)
	}
	p.Behavior = b.block(tree.GetBehavior())
	return p
}

func (b *builder) block(tree grammar.IBlockContext) *ast.Block {
	block := &ast.Block{At: at(tree.GetStart()), End: antlrwall.Pos(tree.GetStop())}
	for _, s := range tree.AllStatement() {
		block.Body = append(block.Body, b.statement(s))
	}
	return block
}

func (b *builder) statement(tree grammar.IStatementContext) ast.Stmt {
	start := at(tree.GetStart())
	switch s := tree.(type) {
	case *grammar.NestedContext:
		return b.block(s.Block())
	case *grammar.IfContext:
		stmt := &ast.If{At: start, Condition: b.expr(s.Expr()), Then: b.statement(s.GetThen()), Else: &ast.Block{At: start}}
		if otherwise := s.GetOtherwise(); otherwise != nil {
			stmt.Else = b.statement(otherwise)
		}
		return stmt
	case *grammar.WhileContext:
		return &ast.While{At: start, Condition: b.expr(s.Expr()), Body: b.statement(s.Statement())}
	case *grammar.ForContext:
		return &ast.For{At: start, Variable: name(s.Name()), Source: b.expr(s.Expr()), Body: b.statement(s.Statement())}
	case *grammar.AssignContext:
		return &ast.Assign{At: at(s.GetOp()), Target: name(s.Name()), Operator: s.GetOp().GetText(), Value: b.expr(s.Expr())}
	case *grammar.EvaluateContext:
		return &ast.Evaluate{At: start, Value: b.expr(s.Expr())}
	case *grammar.MisplacedContext:
		b.refuse(s.GetStart(), "variables are declared before initialization and behavior, not inside them")
	}
	return &ast.Block{At: start}
}

func (b *builder) expr(tree grammar.IExprContext) ast.Expr {
	start := at(tree.GetStart())
	switch e := tree.(type) {
	case *grammar.LiteralContext:
		return &ast.Literal{At: start, Value: b.literal(e.GetValue(), "")}
	case *grammar.NewMapContext:
		return &ast.NewMap{At: start, Element: bytecode.KindNamed(e.TypeName().GetText())}
	case *grammar.NewWindowContext:
		element, timed := bytecode.KindNamed(e.TypeName().GetText()), e.GetUnit().GetText() == "SECS"
		return &ast.NewWindow{At: start, Element: element, Timed: timed, Size: b.expr(e.Expr())}
	case *grammar.CallContext:
		call := &ast.Call{At: start, Function: e.GetStart().GetText()}
		for _, arg := range e.AllExpr() {
			call.Args = append(call.Args, b.expr(arg))
		}
		return call
	case *grammar.FieldContext:
		event, column, _ := strings.Cut(e.GetStart().GetText(), ".")
		afterDot := ast.At{Line: start.Line, Column: start.Column + int32(len(event)) + 1}
		return &ast.Field{At: start, Event: &ast.Name{At: start, Text: event}, Column: &ast.Name{At: afterDot, Text: column}}
	case *grammar.GroupContext:
		return b.expr(e.Expr())
	case *grammar.UnaryContext:
		// The sign belongs to a decimal int, or the lowest one could not be written.
		if n, ok := e.Expr().(*grammar.LiteralContext); ok && n.INT() != nil && e.GetOp().GetText() == "-" {
			return &ast.Literal{At: start, Value: b.literal(n.GetValue(), "-")}
		}
		return &ast.Unary{At: start, Operator: e.GetOp().GetText(), X: b.expr(e.Expr())}
	case *grammar.BinaryContext:
		return &ast.Binary{At: at(e.GetOp()), Operator: e.GetOp().GetText(), X: b.expr(e.Expr(0)), Y: b.expr(e.Expr(1))}
	default:
		return name(tree)
	}
}
