package syntax

import (
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// foreignSyntax returns how CQL says what a statement that does not parse has borrowed from another language, or "".
func foreignSyntax(tokens []antlr.Token) string {
	is := func(i int, word string) bool { return strings.EqualFold(tokens[i].GetText(), word) }
	for i := range len(tokens) - 1 {
		switch next := tokens[i+1].GetTokenType(); {
		case i == 0 && tokens[0].GetTokenType() == g.CQLDEFINE:
			return "CQL has no DEFINE block; name a query with CREATE STREAM name AS SELECT ..."
		case next == g.CQLOPEN && ast.ForeignWindow(tokens[i].GetText()) != "":
			return ast.ForeignWindow(tokens[i].GetText())
		case is(i, "emit") && next == g.CQLCHANGES:
			return "CQL has no EMIT CHANGES; wrap the columns in ISTREAM(...) or CHANGES(...) to make a select continuous"
		case is(i, "watermark") && next == g.CQLFOR:
			return "CQL has no WATERMARK FOR; after the columns, write TIME column LATENESS 5 SECONDS"
		}
	}
	return ""
}
