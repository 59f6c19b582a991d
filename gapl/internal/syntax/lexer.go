package syntax

import (
	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/gapl/internal/grammar"
)

// A returnLexer makes "return" a keyword where it starts a statement inside a function, and
// leaves it a name everywhere else. Otherwise "return -1;" could also be a subtraction.
type returnLexer struct {
	antlr.Lexer
	previous      string // the text of the last token
	pastFunctions bool   // the initialization or the behavior has begun
}

// returnToken is a name that has become the keyword.
type returnToken struct{ antlr.Token }

func (returnToken) GetTokenType() int { return grammar.GAPLParserRETURN }

func (l *returnLexer) NextToken() antlr.Token {
	token, previous := l.Lexer.NextToken(), l.previous
	l.previous = token.GetText()
	switch token.GetText() {
	case "{":
		l.pastFunctions = l.pastFunctions || previous == "initialization" || previous == "behavior"
	case "return":
		if !l.pastFunctions && (endsStatement(previous) || previous == "{" || previous == ")" || previous == "else") {
			return returnToken{token}
		}
	}
	return token
}

func endsStatement(token string) bool { return token == ";" || token == "}" }
