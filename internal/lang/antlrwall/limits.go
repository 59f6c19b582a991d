package antlrwall

import (
	"fmt"

	"github.com/antlr4-go/antlr/v4"
)

// A countingLexer bounds what prediction can look at, which runs ahead of the parser's own depth.
type countingLexer struct {
	antlr.Lexer
	maxTokens, maxDepth int // 0 between calls of Parse
	tokens, depth       int
	refused             antlr.Token // the token that broke a limit, which is not lost
}

func (l *countingLexer) limit(tokens, depth int) {
	l.maxTokens, l.maxDepth, l.tokens, l.depth = tokens, depth, 0, 0
}

func (l *countingLexer) NextToken() antlr.Token {
	token := l.refused
	l.refused = nil
	if token == nil {
		token = l.Lexer.NextToken()
	}
	if l.maxTokens == 0 {
		return token
	}
	switch token.GetText() {
	case "(", "[", "{":
		l.depth++
	case ")", "]", "}":
		l.depth--
	}
	l.tokens++
	switch {
	case l.tokens > l.maxTokens:
		l.refused = token
		panic(&failure{token, fmt.Sprintf("this is token %d, and the limit is %d", l.tokens, l.maxTokens), true})
	case l.depth > l.maxDepth:
		l.refused = token
		panic(tooDeep(token, l.maxDepth))
	}
	return token
}

// A depthCounter bounds the parser's recursion, because Go cannot recover from a stack overflow.
type depthCounter struct {
	antlr.BaseParseTreeListener
	depth, limit int
}

func (c *depthCounter) EnterEveryRule(rule antlr.ParserRuleContext) {
	c.depth++
	if c.depth > c.limit {
		panic(tooDeep(rule.GetStart(), c.limit))
	}
}

func (c *depthCounter) ExitEveryRule(antlr.ParserRuleContext) { c.depth-- }

// checkHeight catches a long chain of operators, which the parser reads in a loop but builds as a deep tree.
func checkHeight(rule antlr.ParserRuleContext, depth, limit int) {
	if depth > limit {
		panic(tooDeep(rule.GetStart(), limit))
	}
	for _, child := range rule.GetChildren() {
		if child, ok := child.(antlr.ParserRuleContext); ok {
			checkHeight(child, depth+1, limit)
		}
	}
}

func tooDeep(at antlr.Token, limit int) *failure {
	return &failure{at, fmt.Sprintf("this is nested or chained %d levels deep, and the limit is %d", limit+1, limit), true}
}
