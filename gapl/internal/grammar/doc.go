// Package grammar is the lexer and parser that ANTLR 4.13.2 generates from GAPL.g4.
// Only package syntax may use it. The sed step moves an unreachable goto that go vet refuses.
package grammar

//go:generate antlr4 -Dlanguage=Go -package grammar -no-listener -no-visitor GAPL.g4
//go:generate sed -i.orig -e "/Trick to prevent compiler error/d" -e "s/^errorExit:/goto errorExit; &/" gapl_parser.go
//go:generate gofmt -w gapl_parser.go
//go:generate rm gapl_parser.go.orig GAPL.interp GAPL.tokens GAPLLexer.interp GAPLLexer.tokens
