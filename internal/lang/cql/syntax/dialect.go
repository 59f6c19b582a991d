package syntax

import (
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// A Dialect says what text in double quotes is.
type Dialect uint8

// The dialects.
const (
	Standard Dialect = iota // a string, which the binder refuses if it is also a column in scope
	Original                // always a string, as in the Homework Cache
	Postgres                // a name
)

// MayLift reports whether a [PlainInsert], which takes text in double quotes for a string, reads text as the dialect does.
func (d Dialect) MayLift(text string) bool { return d != Postgres || !strings.Contains(text, `"`) }

// groupKey returns what a key of GROUP BY stands for. PostgreSQL's clients do not know that every table has a column
// time. Grafana's queries give that name to their buckets, and would be grouped by the second if the column hid it.
func (d Dialect) groupKey(key ast.Expr, items []ast.Item) ast.Expr {
	if column, ok := key.(*ast.Column); ok && d == Postgres && column.Table.Text == "" && column.Name.Is("time") {
		for _, item := range items {
			if _, numbered := item.Expr.(*ast.Literal); item.Alias.Is("time") && !numbered {
				return item.Expr
			}
		}
	}
	return key
}

func isDoubleQuoted(token string) bool { return strings.HasPrefix(token, `"`) }

// quotedAsNames makes a name of each string in double quotes. It reuses the slice.
func quotedAsNames(text string, tokens []token) []token {
	names := tokens[:0]
	for _, t := range tokens {
		if t.kind == g.CQLSTRING && isDoubleQuoted(text[t.start:]) {
			// A name with a doubled quote in it has been scanned as two strings that touch.
			if last := len(names) - 1; last >= 0 && names[last].end == t.start && isDoubleQuoted(text[names[last].start:]) {
				t.start, names = names[last].start, names[:last]
			}
			t.kind = g.CQLQUOTED_NAME
		}
		names = append(names, t)
	}
	return names
}
