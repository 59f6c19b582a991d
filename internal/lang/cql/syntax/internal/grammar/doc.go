// Package grammar is the parser that ANTLR 4.13.2 generates from CQL.g4.
package grammar

// ANTLR ends each rule with a jump that cannot be reached, which go vet objects to. sed moves it.

//go:generate antlr4 -Dlanguage=Go -package grammar -no-listener -no-visitor CQL.g4
//go:generate sed -i.orig -e "/Trick to prevent compiler error/d" -e "s/^errorExit:/goto errorExit; errorExit:/" cql_parser.go
//go:generate gofmt -w cql_parser.go
//go:generate rm CQL.interp CQL.tokens cql_parser.go.orig
