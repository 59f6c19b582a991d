package antlrwall

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

const (
	maxListed = 6  // more choices than this help nobody
	maxQuoted = 40 // characters of a token that a message repeats
)

// firstError reports an error wherever ANTLR's default strategy would repair the text and go on.
type firstError struct{ *antlr.DefaultErrorStrategy }

func (firstError) Sync(antlr.Parser) {}

func (firstError) RecoverInline(parser antlr.Parser) antlr.Token {
	parser.NotifyErrorListeners("", nil, nil)
	return nil
}

// An explainer ends the parse at the first error, which it words itself.
type explainer struct {
	antlr.DefaultErrorListener
	phrases, names []Phrase
	hints          map[string]string
	end            string
	reword         func(Mismatch) string
}

func (e *explainer) SyntaxError(recognizer antlr.Recognizer, symbol any, _, _ int, _ string, _ antlr.RecognitionException) {
	token := symbol.(antlr.Token)
	message, listed := e.explain(recognizer.(antlr.Parser), token)
	if e.reword != nil {
		message = e.reword(Mismatch{token, message, listed})
	}
	panic(&failure{token: token, message: message})
}

func (e *explainer) explain(parser antlr.Parser, token antlr.Token) (message string, listed []int) {
	text := token.GetText()
	if text == "'" || text == `"` || text == "`" {
		return "this " + text + " is never closed", nil
	}
	found := fmt.Sprintf("%.*q", maxQuoted, text)
	if token.GetTokenType() == antlr.TokenEOF {
		found, text = e.end, ""
	}
	if token != parser.GetCurrentToken() {
		return "unexpected " + found, nil // Prediction failed further on, where the choices are not known.
	}
	var expected []int
	for _, interval := range parser.GetExpectedTokens().GetIntervals() {
		for t := interval.Start; t < interval.Stop; t++ {
			expected = append(expected, t)
		}
	}
	choices, keywords := e.choices(parser, expected)
	hint := ""
	if advice, ok := e.hints[text]; ok {
		hint = "; " + advice
	} else if isWord(text) {
		hint = diag.Suggest(text, keywords)
	}
	if phrase, ok := firstFit(e.phrases, expected); ok {
		choices, expected = []string{phrase.Text}, []int{phrase.Token}
	}
	if len(choices) == 0 || len(choices) > maxListed {
		return "unexpected " + found + hint, nil
	}
	return "expected " + diag.Choices(choices) + ", found " + found + hint, expected
}

// choices words each token type, and lists those that are keywords.
func (e *explainer) choices(parser antlr.Parser, expected []int) (choices, keywords []string) {
	literals, symbols := parser.GetLiteralNames(), parser.GetSymbolicNames()
	for _, t := range expected {
		phrase, named := firstFit(e.names, []int{t})
		name := phrase.Text
		switch {
		case named:
		case t == antlr.TokenEOF:
			name = "end of text"
		case t < len(literals) && literals[t] != "":
			literal := literals[t][1 : len(literals[t])-1]
			name = `"` + literal + `"`
			if isWord(literal) {
				keywords = append(keywords, literal)
			}
		default:
			name = strings.ToLower(symbols[t])
		}
		if !slices.Contains(choices, name) {
			choices = append(choices, name)
		}
	}
	return choices, keywords
}

func firstFit(phrases []Phrase, tokens []int) (Phrase, bool) {
	for _, phrase := range phrases {
		if slices.Contains(tokens, phrase.Token) {
			return phrase, true
		}
	}
	return Phrase{}, false
}

func isWord(text string) bool { return text != "" && unicode.IsLetter(rune(text[0])) }
