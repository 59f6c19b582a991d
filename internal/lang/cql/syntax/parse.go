package syntax

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/antlrwall"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// build parses the statement's tokens. The locator must not be past the first of them.
func (s *Statement) build(positions locator, tokens []token, options Options) error {
	b := &builder{source: s.Source, location: options.Location, dialect: s.Dialect, params: make(map[antlr.Token]int)}
	markQuantifiers(tokens)
	last := tokens[len(tokens)-1]
	for _, t := range append(tokens[:len(tokens):len(tokens)], token{g.CQLEOF, last.end, last.end}) {
		pos := cmp.Or(options.At, positions.locate(t.start))
		converted := antlr.CommonTokenFactoryDEFAULT.Create(new(antlr.TokenSourceCharStreamPair), t.kind,
			positions.whole[t.start:t.end], antlr.TokenDefaultChannel, t.start, t.end-1, int(pos.Line), int(pos.Column)-1)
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

// A tokenLexer is an ANTLR lexer that returns tokens which our scanner has already made.
type tokenLexer struct {
	*antlr.BaseLexer
	tokens []antlr.Token // ends in EOF
}

func (r *tokenLexer) NextToken() antlr.Token {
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
		{Token: g.CQLADDRESS, Text: "an IPv4 address"}, {Token: g.CQLQUESTION, Text: `"?"`},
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
		NewLexer:  func(input antlr.CharStream) antlr.Lexer { return &tokenLexer{antlr.NewBaseLexer(input), tokens} },
		NewParser: g.NewCQL,
		Phrases:   phrases,
		Names:     tokenNames(),
		End:       "end of statement",
		Reword:    func(m antlrwall.Mismatch) string { return reword(m, tokens) },
		MaxBytes:  math.MaxInt, // the reader has checked bytes and tokens
		MaxTokens: math.MaxInt,
		MaxDepth:  maxDepth,
	}, source)
	if err != nil {
		return nil, err
	}
	return antlrwall.Parse(reader, (*g.CQL).Statement)
}

// reword improves the message for a syntax error with what is known about CQL.
func reword(m antlrwall.Mismatch, tokens []antlr.Token) string {
	found, index, message := m.Found, m.Found.GetTokenIndex(), m.Message
	wantsName := len(m.Listed) > 0 && (m.Listed[0] == g.CQLQUOTED_NAME || m.Listed[0] == g.CQLWORD)
	switch kind := found.GetTokenType(); {
	case foreignSyntax(tokens) != "":
		return foreignSyntax(tokens)
	case kind == g.CQLILLEGAL:
		return explainIllegal(found.GetText())
	case kind == g.CQLEOF:
		return message
	case kind == g.CQLADDRESS:
		return "an address is a string: write '" + found.GetText() + "'"
	case kind == g.CQLSTRING && wantsName:
		return "expected a name, found a string; quote a name with `backticks`"
	case isReserved(kind) && (wantsName || len(m.Listed) == 0):
		return message + "; as a name, this word needs backticks"
	}
	// A mistyped keyword often parses as an alias, so the error may come at the next token.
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
