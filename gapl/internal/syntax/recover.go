package syntax

import (
	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/gapl/internal/grammar"
	"github.com/hwcache/hwcache/internal/lang/antlrwall"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// findFurtherErrors goes on after a syntax error, from the next line that starts a statement. It takes
// any statement, declaration or closing brace there, since it cannot know which blocks are open.
// So one mistake gives one error.
func findFurtherErrors(source diag.Source, reader *antlrwall.Reader[*grammar.GAPLParser], mistakes *diag.List) {
	tokens := reader.Tokens()
	for !reader.OverLimit() && !mistakes.Full() {
		skipToNextStatement(tokens)
		var err error
		for err == nil {
			if isAtEnd(tokens) {
				return
			}
			_, err = antlrwall.Parse(reader, (*grammar.GAPLParser).Piece)
		}
		mistakes.Add(blameMisspeltSection(source, tokens, err))
	}
}

func isAtEnd(tokens antlr.TokenStream) bool {
	return tokens.LA(1) == antlr.TokenEOF || tokens.Index() >= maxTokens
}

func skipToNextStatement(tokens antlr.TokenStream) {
	for !isAtEnd(tokens) {
		last := tokens.LT(1)
		tokens.Consume()
		opensBlock := last.GetText() == "{" && !startsFieldValue(tokens)
		if tokens.LT(1).GetLine() > last.GetLine() && (endsStatement(last.GetText()) || opensBlock) {
			return
		}
	}
}

func startsFieldValue(tokens antlr.TokenStream) bool { return tokens.LT(2).GetText() == ":" }

// blameMisspeltSection improves the error for "behaviour {", in which the parser takes the word for a record's name.
func blameMisspeltSection(source diag.Source, tokens antlr.TokenStream, err error) error {
	word := tokens.LT(-1)
	if word == nil || word.GetTokenType() != grammar.GAPLLexerNAME || tokens.LT(1).GetText() != "{" {
		return err
	}
	if hint := diag.Suggest(word.GetText(), []string{"initialization", "behavior"}); hint != "" {
		return source.Errorf(antlrwall.Pos(word), `expected "behavior", found %q%s`, word.GetText(), hint)
	}
	return err
}
