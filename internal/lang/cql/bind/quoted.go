package bind

import (
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
)

// refuseQuotedColumn fails if e is a string in double quotes that is also a column or an alias in scope.
// Other SQLs would read it as that column, and as a string it would give a plausible wrong answer.
func (b *binder) refuseQuotedColumn(e ast.Expr, s *scope) {
	literal, ok := e.(*ast.Literal)
	if !ok || !literal.MayBeName || literal.Value.Text() == "" {
		return
	}
	name := ast.Name{Text: literal.Value.Text()}
	inScope := slices.ContainsFunc(s.items, func(item ast.Item) bool { return name.Is(item.Alias.Text) })
	for level := s; level != nil && !inScope; level = level.outer {
		b.terms += len(level.columns) / columnsPerTerm
		inScope = len(find(level.columns, ast.Name{}, name)) > 0
	}
	if inScope {
		b.fail(literal.Pos, `"%s" could be a column or a string; write %s for the column, or %s for the string`,
			name.Text, quote(name.Text, "`"), quote(name.Text, "'"))
	}
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
