// Package syntax parses GAPL into the tree of package ast. ANTLR's types stop here.
package syntax

import (
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/gapl/internal/ast"
	"github.com/hwcache/hwcache/gapl/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/antlrwall"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

var language = antlrwall.Language[*grammar.GAPLParser]{
	NewLexer:  func(text antlr.CharStream) antlr.Lexer { return &returnLexer{Lexer: grammar.NewGAPLLexer(text)} },
	NewParser: grammar.NewGAPLParser,
	Phrases: []antlrwall.Phrase{
		{Token: grammar.GAPLLexerWHILE, Text: "a statement"},
		{Token: grammar.GAPLLexerSTRING, Text: "an expression"},
		{Token: grammar.GAPLLexerBEHAVIOR, Text: `a declaration or "behavior"`},
		{Token: grammar.GAPLLexerNAME, Text: "a name"},
	},
	Hints: map[string]string{
		"=":   "an assignment is a statement of its own, and == compares",
		"and": "write &&",
		"or":  "write ||",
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

// Parse returns a program's tree, and adds its mistakes to a list. The tree is nil if the text
// does not follow the grammar.
func Parse(source diag.Source, mistakes *diag.List) *ast.Program {
	reader, err := antlrwall.Open(&language, source)
	if err != nil {
		mistakes.Add(err)
		return nil
	}
	tree, err := antlrwall.Parse(reader, (*grammar.GAPLParser).Program)
	if err != nil {
		mistakes.Add(blameMisspeltSection(source, reader.Tokens(), err))
		findFurtherErrors(source, reader, mistakes)
		return nil
	}
	b := builder{source, mistakes}
	return b.program(tree)
}
