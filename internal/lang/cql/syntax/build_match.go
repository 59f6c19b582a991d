package syntax

import (
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
)

// markQuantifiers tells the question marks in the PATTERN of a MATCH_RECOGNIZE from parameters.
func markQuantifiers(tokens []token) {
	inMatch, depth := false, 0
	for i, t := range tokens {
		switch {
		case t.kind == g.CQLMATCH_RECOGNIZE:
			inMatch = true
		case t.kind == g.CQLOPEN && (depth > 0 || inMatch && tokens[i-1].kind == g.CQLPATTERN):
			depth++
		case t.kind == g.CQLCLOSE && depth > 0:
			depth--
		case t.kind == g.CQLPARAM && depth > 0:
			tokens[i].kind = g.CQLQUESTION
		}
	}
}

// match wraps a source in an optional MATCH_RECOGNIZE.
func (b *builder) match(input ast.Source, c g.IRecognizeContext) ast.Source {
	if c == nil {
		return input
	}
	match := &ast.Match{
		At: at(c), Input: input, PartitionBy: b.keys(c.Exprs()), OrderBy: each(c.AllOrder(), b.order),
		Measures: each(c.AllMeasure(), b.measure), Overlap: b.overlaps(c.AfterMatch()),
		Pattern: b.alternatives(c.Alternatives()), Absent: b.name(c.Name()),
		Define: each(c.AllDefinition(), b.definition), Alias: b.alias(c.Alias()),
	}
	if c.ALL() != nil {
		b.fail(atToken(c.ALL().GetSymbol()), "a match gives one row; write ONE ROW PER MATCH, and gather what you need in MEASURES")
	}
	if c.Duration() != nil {
		match.Within = b.positiveDuration(c.Duration(), "WITHIN")
	} else if c.Name() != nil {
		b.fail(match.Absent, "NOT needs WITHIN after the pattern, to say for how long %s must be absent", match.Absent.Text)
	}
	return match
}

func (b *builder) measure(c g.IMeasureContext) ast.Item {
	return ast.Item{At: at(c), Expr: b.expr(c.Expr()), Alias: b.name(c.Name())}
}

func (b *builder) definition(c g.IDefinitionContext) ast.Definition {
	return ast.Definition{Variable: b.name(c.Name()), Condition: b.expr(c.Expr())}
}

func (b *builder) overlaps(c g.IAfterMatchContext) bool {
	if c == nil {
		return false
	}
	// SKIP cannot be a keyword, because ANTLR keeps that name for itself.
	if !strings.EqualFold(c.WORD().GetText(), "skip") || c.Name() != nil {
		b.fail(at(c), "write AFTER MATCH SKIP PAST LAST ROW, or AFTER MATCH SKIP TO NEXT ROW")
	}
	return c.NEXT() != nil
}

func (b *builder) alternatives(c g.IAlternativesContext) *ast.Pattern {
	return combined(ast.Alternation, each(c.AllSequence(), func(c g.ISequenceContext) *ast.Pattern {
		return combined(ast.Sequence, each(c.AllFactor(), b.factor))
	}))
}

func combined(kind ast.PatternKind, parts []*ast.Pattern) *ast.Pattern {
	if len(parts) == 1 {
		return parts[0]
	}
	return &ast.Pattern{At: parts[0].At, Kind: kind, Parts: parts}
}

func (b *builder) factor(c g.IFactorContext) *ast.Pattern {
	part := &ast.Pattern{At: at(c), Variable: b.name(c.Name())}
	if c.Alternatives() != nil {
		part = b.alternatives(c.Alternatives())
	}
	q := c.Quantifier()
	if q == nil {
		return part
	}
	repeated := &ast.Pattern{At: at(q), Kind: ast.Repetition, Parts: []*ast.Pattern{part}, Max: ast.NoLimit, Reluctant: q.GetReluctant() != nil}
	switch q.GetStart().GetTokenType() {
	case g.CQLPLUS:
		repeated.Min = 1
	case g.CQLQUESTION:
		repeated.Max = 1
	case g.CQLOPEN_CURLY:
		b.bounds(repeated, q)
	}
	return repeated
}

// bounds reads {n}, {n,}, {,m} or {n,m}.
func (b *builder) bounds(p *ast.Pattern, q g.IQuantifierContext) {
	count := func(text string) int {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			b.fail(p, "%.60s is not a count of rows that a pattern can repeat", text)
		}
		return int(n)
	}
	if least := q.GetLeast(); least != nil {
		p.Min = count(least.GetText())
	}
	switch most := q.GetMost(); {
	case q.COMMA() == nil:
		p.Max = p.Min
	case most != nil:
		p.Max = count(most.GetText())
		if p.Max < p.Min {
			b.fail(p, "this asks for at least %d and at most %d", p.Min, p.Max)
		}
	}
}
