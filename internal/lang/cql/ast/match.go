package ast

import (
	"strconv"
	"strings"
	"time"
)

// Match is Input MATCH_RECOGNIZE (...) [AS Alias].
type Match struct {
	At
	Input       Source
	PartitionBy []Expr
	OrderBy     []Order
	Measures    []Item
	Overlap     bool // AFTER MATCH SKIP TO NEXT ROW, and not PAST LAST ROW
	Pattern     *Pattern
	Absent      Name          // the variable after a final NOT; may be left out
	Within      time.Duration // zero if there is none
	Define      []Definition
	Alias       Name // may be left out
}

func (*Match) source() {}

// Definition is Variable AS Condition.
type Definition struct {
	Variable  Name
	Condition Expr
}

// A Pattern is a regular expression over rows.
type Pattern struct {
	At
	Kind     PatternKind
	Variable Name       // OneRow
	Parts    []*Pattern // Repetition has one, and Sequence and Alternation have several

	Min, Max  int // Repetition; Max may be NoLimit
	Reluctant bool
}

// PatternKind says how a [Pattern] combines its parts.
type PatternKind uint8

// The kinds of pattern.
const (
	OneRow PatternKind = iota
	Sequence
	Alternation
	Repetition
)

// NoLimit is the Max of *, + and {n,}.
const NoLimit = -1

// String returns the pattern as CQL writes it.
func (p *Pattern) String() string {
	parts := make([]string, len(p.Parts))
	for i, part := range p.Parts {
		parts[i] = part.String()
		if part.Kind == Alternation || p.Kind == Repetition && part.Kind != OneRow {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	switch p.Kind {
	case Sequence:
		return strings.Join(parts, " ")
	case Alternation:
		return strings.Join(parts, " | ")
	case Repetition:
		return parts[0] + p.quantifier()
	default:
		return p.Variable.Text
	}
}

func (p *Pattern) quantifier() string {
	text, short := map[[2]int]string{{0, 1}: "?", {0, NoLimit}: "*", {1, NoLimit}: "+"}[[2]int{p.Min, p.Max}]
	if !short {
		text = "{" + strconv.Itoa(p.Min) + "," + strconv.Itoa(p.Max) + "}"
		text = strings.Replace(text, strconv.Itoa(NoLimit), "", 1)
	}
	if p.Reluctant {
		text += "?"
	}
	return text
}

// Walk visits the pattern and all its parts, from left to right.
func (p *Pattern) Walk(visit func(*Pattern)) {
	visit(p)
	for _, part := range p.Parts {
		part.Walk(visit)
	}
}
