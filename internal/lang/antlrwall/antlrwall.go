// Package antlrwall runs a parser that ANTLR generated on untrusted
// text. It bounds size and depth, stops at the first error, and words that
// error for the person who wrote the text.
//
// Describe a [Language], [Open] a source, and call [Parse] once for the whole text
// or once for each statement. The grammar's last lexer rule must match any
// character, so that a stray one reaches the parser as a token.
//
// A Reader belongs to one goroutine, and any number of them may work at once.
// ANTLR builds its tables on first use, not when the process starts.
package antlrwall

import (
	"cmp"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// Parser is what every generated parser can do.
type Parser interface {
	antlr.Parser
	AddParseListener(antlr.ParseTreeListener)
}

// A Language ties a generated lexer and parser to their limits and their words.
type Language[P Parser] struct {
	NewLexer  func(antlr.CharStream) antlr.Lexer
	NewParser func(antlr.TokenStream) P
	// Phrases name what was expected. The first that fits is used; if none does, the tokens are listed.
	Phrases []Phrase
	// Names words the token types that have no fixed spelling, such as "a name".
	Names []Phrase
	// Hints say what to write instead of a token that is out of place, by its text.
	Hints map[string]string
	// End is what to call the end of the source when it comes too soon. It is "end of text" if empty.
	End string
	// Reword, if set, returns the message for a syntax error in place of the default.
	Reword func(Mismatch) string

	MaxBytes  int // in the source
	MaxTokens int // in one call of Parse
	MaxDepth  int // of the tree, so that a walk of it may recurse
}

// A Mismatch is a token that the grammar does not allow where it stands.
type Mismatch struct {
	Found   antlr.Token
	Message string // the default wording
	Listed  []int  // the token types that Message offers instead, or the Token of its Phrase; may be empty
}

// A Phrase is words such as "an expression". It fits wherever its token type is allowed.
type Phrase struct {
	Token int
	Text  string
}

// A Reader is a place in a source.
type Reader[P Parser] struct {
	language  *Language[P]
	source    diag.Source
	lexer     *countingLexer
	tokens    *antlr.CommonTokenStream
	overLimit bool
}

// Open starts reading a source. Its error is a *diag.Error.
//
// A token's start and stop are offsets in bytes, and its text is a slice of the source.
func Open[P Parser](language *Language[P], source diag.Source) (*Reader[P], error) {
	if len(source.Text) > language.MaxBytes {
		return nil, diag.Source{Name: source.Name}.Errorf(diag.Pos{Line: 1, Column: 1},
			"the text has %d bytes, and the limit is %d", len(source.Text), language.MaxBytes)
	}
	lexer := &countingLexer{Lexer: language.NewLexer(newCharStream(source))}
	lexer.RemoveErrorListeners()
	return &Reader[P]{language: language, source: source, lexer: lexer, tokens: antlr.NewCommonTokenStream(lexer, antlr.TokenDefaultChannel)}, nil
}

// Tokens returns the token stream, to look ahead or to skip past a bad statement.
func (r *Reader[P]) Tokens() antlr.TokenStream { return r.tokens }

// OverLimit reports whether the last error was about the size or the depth of the text, and not its syntax.
func (r *Reader[P]) OverLimit() bool { return r.overLimit }

// Parse applies a rule, such as (*Parser).Program, at the reader's place. Its error
// is a *diag.Error, and leaves the reader at the token that the error points to.
func Parse[P Parser, T antlr.ParserRuleContext](r *Reader[P], rule func(P) T) (T, error) {
	start := r.tokens.LT(1).GetTokenIndex()
	tree, failed := attempt(r, rule)
	if failed == nil {
		return tree, nil
	}
	r.overLimit = failed.overLimit
	r.tokens.Seek(min(max(failed.token.GetTokenIndex(), start), r.tokens.Size()-1))
	return tree, r.source.Errorf(Pos(failed.token), "%s", failed.message)
}

// Pos returns the place of a token's first character.
func Pos(token antlr.Token) diag.Pos {
	return diag.Pos{Line: int32(token.GetLine()), Column: int32(token.GetColumn()) + 1}
}

// A failure unwinds the parser as a panic: ANTLR has no other way to stop at once.
type failure struct {
	token     antlr.Token
	message   string
	overLimit bool
}

func attempt[P Parser, T antlr.ParserRuleContext](r *Reader[P], rule func(P) T) (_ T, failed *failure) {
	parser := r.language.NewParser(r.tokens)
	// A grammar must make do with SLL prediction. Full LL takes exponential time over nested ambiguities, such as if and else.
	parser.GetInterpreter().SetPredictionMode(antlr.PredictionModeSLL)
	parser.SetErrorHandler(firstError{antlr.NewDefaultErrorStrategy()})
	parser.RemoveErrorListeners()
	parser.AddErrorListener(&explainer{
		phrases: r.language.Phrases, names: r.language.Names, hints: r.language.Hints,
		end: cmp.Or(r.language.End, "end of text"), reword: r.language.Reword,
	})
	parser.AddParseListener(&depthCounter{limit: r.language.MaxDepth})

	r.lexer.limit(r.language.MaxTokens, r.language.MaxDepth)
	defer func() {
		r.lexer.limit(0, 0)
		if cause := recover(); cause != nil {
			var ours bool
			failed, ours = cause.(*failure)
			if !ours {
				panic(cause)
			}
		}
	}()
	tree := rule(parser)
	checkHeight(tree, 1, r.language.MaxDepth)
	return tree, nil
}
