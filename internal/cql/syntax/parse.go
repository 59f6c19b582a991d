package syntax

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/antlrwall"
	g "github.com/hwcache/hwcache/internal/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/diag"
)

// build parses the statement's tokens. places must not be past the first.
func (s *Statement) build(places locator, tokens []token, location *time.Location) error {
	b := &builder{source: s.Source, location: location, params: make(map[antlr.Token]int)}
	last := tokens[len(tokens)-1]
	for _, t := range append(tokens[:len(tokens):len(tokens)], token{g.CQLEOF, last.end, last.end}) {
		pos := places.locate(t.start)
		converted := antlr.CommonTokenFactoryDEFAULT.Create(new(antlr.TokenSourceCharStreamPair), t.kind,
			places.whole[t.start:t.end], antlr.TokenDefaultChannel, t.start, t.end-1, int(pos.Line), int(pos.Column)-1)
		if t.kind == g.CQLPARAM {
			b.params[converted] = len(b.params)
		}
		b.tokens = append(b.tokens, converted)
	}
	tree, err := parseTokens(s.Source, b.tokens)
	if err != nil {
		return err
	}
	s.Tree = b.statement(tree)
	if b.err != nil {
		return b.err
	}
	s.Params, s.Continuous = len(b.params), b.continuous
	return nil
}

// A replayer is a lexer that hands ANTLR the scanner's tokens.
type replayer struct {
	*antlr.BaseLexer
	tokens []antlr.Token // ends in EOF
}

func (r *replayer) NextToken() antlr.Token {
	next := r.tokens[0]
	if len(r.tokens) > 1 {
		r.tokens = r.tokens[1:]
	}
	return next
}

var phrases = []antlrwall.Phrase{
	{Token: g.CQLINSERT, Text: "a statement"},
	{Token: g.CQLCASE, Text: "an expression"},
	{Token: g.CQLQUOTED_NAME, Text: "a name"},
	{Token: g.CQLTIMESTAMP, Text: "a type"},
	{Token: g.CQLUNIT, Text: "a unit of time"},
}

var tokenNames = sync.OnceValue(func() []antlrwall.Phrase {
	names := []antlrwall.Phrase{
		{Token: g.CQLEOF, Text: "the end of the statement"}, {Token: g.CQLQUERY_OPEN, Text: "a query in brackets"},
		{Token: g.CQLWORD, Text: "a name"}, {Token: g.CQLSTRING, Text: "a string"},
		{Token: g.CQLINTEGER, Text: "a number"}, {Token: g.CQLREAL, Text: "a number"},
		{Token: g.CQLADDRESS, Text: "an IPv4 address"},
	}
	for _, op := range operators {
		if op.text != "==" {
			names = append(names, antlrwall.Phrase{Token: op.kind, Text: `"` + op.text + `"`})
		}
	}
	for word, kind := range keywords() {
		names = append(names, antlrwall.Phrase{Token: kind, Text: strings.ToUpper(word)})
	}
	return names
})

func parseTokens(source diag.Source, tokens []antlr.Token) (g.IStatementContext, error) {
	reader, err := antlrwall.Open(&antlrwall.Language[*g.CQL]{
		NewLexer:  func(input antlr.CharStream) antlr.Lexer { return &replayer{antlr.NewBaseLexer(input), tokens} },
		NewParser: g.NewCQL,
		Phrases:   phrases,
		Names:     tokenNames(),
		MaxBytes:  math.MaxInt, // the reader has checked bytes and tokens
		MaxTokens: math.MaxInt,
		MaxDepth:  maxDepth,
	}, source)
	if err != nil {
		return nil, err
	}
	tree, err := antlrwall.Parse(reader, (*g.CQL).Statement)
	if refusal, ok := errors.AsType[*diag.Error](err); ok && strings.Contains(refusal.Message, "expected") {
		refusal.Message = reword(refusal.Message, tokens, reader.Tokens().Index())
	}
	return tree, err
}

// reword adds what CQL's own rules can tell about the token at which parsing failed.
func reword(message string, tokens []antlr.Token, index int) string {
	found := tokens[index]
	switch kind := found.GetTokenType(); {
	case kind == g.CQLILLEGAL:
		return explainIllegal(found.GetText())
	case kind == g.CQLEOF:
		return strings.Replace(message, "end of text", "end of statement", 1)
	case kind == g.CQLADDRESS:
		return "an address is a string: write '" + found.GetText() + "'"
	case kind == g.CQLSTRING && strings.HasPrefix(message, "expected a name"):
		return "expected a name, found a string; quote a name with `backticks`"
	case kind == g.CQLOPEN_SQUARE && followsSubquery(tokens, index):
		return "a subquery takes no window; put the window inside it, or name it with CREATE STREAM"
	case isReserved(kind) && (strings.HasPrefix(message, "expected a name") || strings.HasPrefix(message, "unexpected")):
		return message + "; as a name, this word needs backticks"
	}
	// A mistyped keyword often passes for an alias, and the parser stumbles on the next token.
	for i := index; i >= max(index-1, 0); i-- {
		word := tokens[i].GetText()
		if tokens[i].GetTokenType() != g.CQLWORD || len(word) < len("form") {
			continue
		}
		if hint := diag.Suggest(word, commonKeywords); hint != "" && i == index {
			return message + hint
		} else if hint != "" {
			return fmt.Sprintf("%s after %q%s", message, word, hint)
		}
	}
	return message
}

// followsSubquery reports whether only an alias, if that, stands between a bracketed query and the token at index.
func followsSubquery(tokens []antlr.Token, index int) bool {
	i := index - 1
	for _, kind := range []int{g.CQLWORD, g.CQLAS} {
		if i >= 0 && tokens[i].GetTokenType() == kind {
			i--
		}
	}
	for depth := 0; i >= 0; i-- {
		kind := tokens[i].GetTokenType()
		switch kind {
		case g.CQLCLOSE:
			depth++
		case g.CQLOPEN, g.CQLQUERY_OPEN:
			depth--
		}
		if depth <= 0 {
			return kind == g.CQLQUERY_OPEN
		}
	}
	return false
}

var commonKeywords = strings.Fields(`SELECT FROM WHERE GROUP ORDER HAVING LIMIT JOIN UNION INSERT INTO VALUES UPDATE
	DELETE CREATE TABLE TABLES STREAM PERSISTENT EXPLAIN RANGE ROWS SLIDE SINCE BETWEEN DISTINCT PRIMARY DEFAULT CAPACITY`)

func explainIllegal(text string) string {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == '\'' || r == '"' || r == '`':
		return "this " + string(r) + " is never closed"
	case r == '/':
		return "this comment is never closed"
	case r == '@':
		return "a time is 16 hex digits between two @ signs"
	case strings.ContainsRune("‘’“”", r):
		return fmt.Sprintf("unexpected %c; write a string between straight quotes", r)
	default:
		return fmt.Sprintf("unexpected character %q", text[:size])
	}
}
