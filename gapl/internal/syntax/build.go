package syntax

import (
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/antlrwall"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A builder turns ANTLR's tree into ours.
type builder struct {
	source   diag.Source
	mistakes *diag.List
}

func (b *builder) refuse(token antlr.Token, format string, args ...any) {
	if !b.mistakes.Full() {
		b.mistakes.Add(b.source.Errorf(antlrwall.Pos(token), format, args...))
	}
}

func at(token antlr.Token) ast.At { return ast.At(antlrwall.Pos(token)) }

func name(word antlr.ParserRuleContext) *ast.Name { return tokenName(word.GetStart()) }

func tokenName(token antlr.Token) *ast.Name { return &ast.Name{At: at(token), Text: token.GetText()} }

func (b *builder) program(tree grammar.IProgramContext) *ast.Program {
	p := &ast.Program{}
	for _, s := range tree.AllSubscription() {
		p.Subscriptions = append(p.Subscriptions, ast.Binding{Name: name(s.Name()), Table: name(s.Word())})
	}
	for _, a := range tree.AllAssociation() {
		p.Associations = append(p.Associations, ast.Binding{Name: name(a.Name()), Table: name(a.Word())})
	}
	for _, g := range tree.AllGlobal() {
		switch {
		case g.Function() != nil:
			p.Globals = append(p.Globals, b.function(g.Function()))
		case g.Record() != nil:
			p.Globals = append(p.Globals, b.record(g.Record()))
		default:
			p.Globals = append(p.Globals, b.declaration(g.Declaration()))
		}
	}
	p.Init = &ast.Block{At: at(tree.GetStart()), End: antlrwall.Pos(tree.GetStart())}
	if init := tree.GetInit(); init != nil {
		p.Init = b.block(init)
	}
	p.Behavior = b.block(tree.GetBehavior())
	return p
}

func (b *builder) function(tree grammar.IFunctionContext) *ast.Function {
	f := &ast.Function{Name: name(tree.Name()), Result: typeName(tree.TypeName()), Body: b.block(tree.Block())}
	for _, p := range tree.AllParameter() {
		f.Parameters = append(f.Parameters, ast.TypedName{Type: typeName(p.TypeName()), Name: name(p.Name())})
	}
	return f
}

func (b *builder) record(tree grammar.IRecordContext) *ast.Record {
	r := &ast.Record{Name: tokenName(tree.NAME().GetSymbol())}
	for _, d := range tree.AllDeclaration() {
		r.Fields = append(r.Fields, b.innerDeclaration(d))
	}
	return r
}

// typeName returns nil for a type that was left out.
func typeName(tree grammar.ITypeNameContext) *ast.Type {
	if tree == nil {
		return nil
	}
	return typeAt(tree.GetStart(), tree.Word())
}

// typeAt returns the type that starts with a token, and has a table's name in angle brackets or none.
func typeAt(first antlr.Token, table grammar.IWordContext) *ast.Type {
	t := &ast.Type{At: at(first), Kind: bytecode.Sequence}
	switch first.GetTokenType() {
	case grammar.GAPLLexerNAME:
		t.Record = tokenName(first)
	case grammar.GAPLLexerROW:
	default:
		t.Kind = bytecode.KindNamed(first.GetText())
	}
	if table != nil {
		t.Table = name(table)
	}
	return t
}

func (b *builder) declaration(tree grammar.IDeclarationContext) *ast.Declare {
	d := &ast.Declare{At: at(tree.GetStart()), Type: typeName(tree.TypeName()), Persistent: tree.PERSISTENT() != nil}
	for _, declarator := range tree.AllDeclarator() {
		d.Variables = append(d.Variables, ast.Definition{Name: name(declarator.Name()), Value: b.optionalExpr(declarator.Expr())})
	}
	return d
}

// innerDeclaration builds one in a record or a block.
func (b *builder) innerDeclaration(tree grammar.IDeclarationContext) *ast.Declare {
	if tree.PERSISTENT() != nil {
		b.refuse(tree.GetStart(), "only a global variable can be persistent")
	}
	return b.declaration(tree)
}

// localDeclaration also builds the comparison that "row<T> x;" is in a program with variables of those names.
func (b *builder) localDeclaration(tree grammar.IDeclarationContext) *ast.Declare {
	d := b.innerDeclaration(tree)
	if tree.GetStart().GetTokenType() != grammar.GAPLLexerROW || len(d.Variables) > 1 || d.Variables[0].Value != nil {
		return d
	}
	table := tree.TypeName().Word().GetStart()
	var middle ast.Expr = tokenName(table)
	if kind := table.GetTokenType(); kind == grammar.GAPLLexerTRUE || kind == grammar.GAPLLexerFALSE {
		middle = &ast.Literal{At: at(table), Value: b.literal(table, "")}
	}
	less := &ast.Binary{At: d.At, Operator: "<", X: tokenName(tree.GetStart()), Y: middle}
	d.Comparison = &ast.Binary{At: d.At, Operator: ">", X: less, Y: name(tree.Declarator(0))}
	return d
}

func (b *builder) block(tree grammar.IBlockContext) *ast.Block {
	block := &ast.Block{At: at(tree.GetStart()), End: antlrwall.Pos(tree.GetStop())}
	for _, s := range tree.AllStatement() {
		block.Body = append(block.Body, b.statement(s))
	}
	return block
}

// body builds what an if or a loop controls, as a block, so that a variable declared there ends with it.
func (b *builder) body(tree grammar.IStatementContext) *ast.Block {
	stmt := b.statement(tree)
	if block, ok := stmt.(*ast.Block); ok {
		return block
	}
	return &ast.Block{At: at(tree.GetStart()), Body: []ast.Stmt{stmt}}
}

func (b *builder) statement(tree grammar.IStatementContext) ast.Stmt {
	start := at(tree.GetStart())
	switch s := tree.(type) {
	case *grammar.NestedContext:
		return b.block(s.Block())
	case *grammar.IfContext:
		stmt := &ast.If{At: start, Condition: b.expr(s.Expr()), Then: b.body(s.GetThen()), Else: &ast.Block{At: start}}
		if otherwise := s.GetOtherwise(); otherwise != nil {
			stmt.Else = b.body(otherwise)
		}
		return stmt
	case *grammar.WhileContext:
		return &ast.While{At: start, Condition: b.expr(s.Expr()), Body: b.body(s.Statement())}
	case *grammar.ForContext:
		variables := s.AllLoopVariable()
		stmt := &ast.For{At: start, Variable: *loopVariable(variables[len(variables)-1]), Source: b.expr(s.Expr()), Body: b.body(s.Statement())}
		if len(variables) == 2 {
			stmt.Key = loopVariable(variables[0])
		}
		return stmt
	case *grammar.ReturnContext:
		return &ast.Return{At: start, Value: b.optionalExpr(s.Expr())}
	case *grammar.DeclareContext:
		return b.localDeclaration(s.Declaration())
	case *grammar.AssignContext:
		return &ast.Assign{At: at(s.GetOp()), Target: variableOrField(s.GetStart()), Operator: s.GetOp().GetText(), Value: b.expr(s.Expr())}
	case *grammar.EvaluateContext:
		if s.MEMBER() == nil {
			return &ast.Evaluate{At: start, Value: b.expr(s.Expr(0))}
		}
		target := member(start, b.expr(s.Expr(0)), s.MEMBER().GetSymbol())
		return &ast.Assign{At: at(s.GetOp()), Target: target, Operator: s.GetOp().GetText(), Value: b.expr(s.Expr(1))}
	default:
		return &ast.Block{At: start}
	}
}

func loopVariable(tree grammar.ILoopVariableContext) *ast.TypedName {
	return &ast.TypedName{Type: typeName(tree.TypeName()), Name: tokenName(tree.GetStop())}
}

func (b *builder) optionalExpr(tree grammar.IExprContext) ast.Expr {
	if tree == nil {
		return nil
	}
	return b.expr(tree)
}

func (b *builder) expr(tree grammar.IExprContext) ast.Expr {
	start := at(tree.GetStart())
	switch e := tree.(type) {
	case *grammar.LiteralContext:
		return &ast.Literal{At: start, Value: b.literal(e.GetValue(), "")}
	case *grammar.NewMapContext:
		return &ast.NewMap{At: start, Element: typeName(e.TypeName())}
	case *grammar.NewWindowContext:
		return &ast.NewWindow{At: start, Element: typeName(e.TypeName()), Timed: e.GetUnit().GetText() == "SECS", Size: b.expr(e.Expr())}
	case *grammar.RecordValueContext:
		record := &ast.NewRecord{At: start, Type: typeAt(e.GetStart(), e.Word())}
		for _, field := range e.AllFieldValue() {
			record.Fields = append(record.Fields, ast.Definition{Name: name(field.Word()), Value: b.expr(field.Expr())})
		}
		return record
	case *grammar.CallContext:
		call := &ast.Call{At: start, Function: e.GetStart().GetText()}
		for _, arg := range e.AllExpr() {
			call.Args = append(call.Args, b.expr(arg))
		}
		return call
	case *grammar.MemberContext:
		return member(start, b.expr(e.Expr()), e.MEMBER().GetSymbol())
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
		return variableOrField(tree.GetStart())
	}
}

// variableOrField builds "name" or "name.field", each of which is one token.
func variableOrField(token antlr.Token) ast.Expr {
	variable, _, isField := strings.Cut(token.GetText(), ".")
	if !isField {
		return tokenName(token)
	}
	return member(at(token), &ast.Name{At: at(token), Text: variable}, token)
}

// member builds the field of a value that a token names after its dot.
func member(start ast.At, of ast.Expr, token antlr.Token) *ast.Field {
	before, field, _ := strings.Cut(token.GetText(), ".")
	afterDot := at(token)
	afterDot.Column += int32(len(before)) + 1
	return &ast.Field{At: start, Of: of, Name: &ast.Name{At: afterDot, Text: field}}
}
