// Package pattern finds the matches of MATCH_RECOGNIZE in one pass over the rows.
//
// [Compile] turns a pattern into states, one for each place where it names a variable. Each state lists
// the states that may follow it, in the order that a backtracking matcher would try them. A matcher then
// follows all partial matches at once, in that same order, as Pike's machine does for regular expressions.
// It never goes back, and so keeps no rows: a partial match holds only the few values that conditions and
// measures read. Two that are in one state and hold the same values have the same future, so only the
// preferred one is kept. That is why no pattern takes exponential time.
//
// Conditions and measures are ordinary expressions, which run as bytecode.
package pattern

import (
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// The limits of a pattern.
const (
	// Limit in variables: A `PATTERN`, with its counted repetitions written out. The query is refused.
	MaxStates = 1000 // variables, once counted repetitions are written out
	// Limit in rows: The offset of `PREV`, `FIRST` and `LAST`. The query is refused.
	MaxOffset = 1000 // of PREV, FIRST and LAST
	// Limit in matches: The partial matches of a pattern in one partition. The query fails.
	MaxPartial = 65_536 // partial matches in one partition
)

// A Program is one MATCH_RECOGNIZE, and the operator of a [plan.Ordered]. It yields
// the keys and the captures of each match. It does not change once its query is planned.
type Program struct {
	Pos  diag.Pos
	Text string // the pattern, as a plan shows it

	*Automaton
	Keys      []plan.Assignment // of the partition
	Variables []Variable
	Captures  []Capture
	Lags      []Lag

	Overlap bool          // A match does not skip the matches that start within it.
	Within  time.Duration // zero if there is no limit
}

// A Variable says which rows a name in the pattern stands for.
type Variable struct {
	Name      string
	Condition *expr.Expr // nil if any row will do
}

// AnyVariable is the variable of a [Capture] that takes every row of the match.
const AnyVariable = -1

// A Capture is a value that a partial match takes from the rows of one variable.
type Capture struct {
	Kind     CaptureKind
	Pos      diag.Pos
	Variable int
	Args     []*expr.Expr // of one row
	Slot     int          // where conditions and measures read it

	Offset    int             // First and Last: how many rows to pass over
	Aggregate aggregate.Bound // Aggregated
	// Opaque says that two states of the aggregate may differ even though their results are equal.
	Opaque bool
}

// CaptureKind says what a [Capture] keeps.
type CaptureKind uint8

// The kinds of capture.
const (
	Last CaptureKind = iota
	First
	Aggregated
	Classifier // the name of the last row's variable
)

func (c *Capture) takes(variable int) bool {
	return c.Variable == AnyVariable || c.Variable == variable
}

// A Lag is PREV: the value that an expression had for an earlier row of the partition.
type Lag struct {
	Value  *expr.Expr
	Offset int // at least 1
	Slot   int
}

// exprsOf returns the expressions that are evaluated for a row of a variable.
func (p *Program) exprsOf(variable int) (list []*expr.Expr) {
	if condition := p.Variables[variable].Condition; condition != nil {
		list = append(list, condition)
	}
	for i := range p.Captures {
		if p.Captures[i].takes(variable) {
			list = append(list, p.Captures[i].Args...)
		}
	}
	return list
}

// looksBack reports whether PREV can reach a row before the match. A partition
// must then remember its last rows even while it has no partial match.
func (p *Program) looksBack() bool {
	for state, before := range p.rowsBefore() {
		if variable := p.States[state].Variable; variable != noVariable && p.reach(p.exprsOf(variable)...) > before {
			return true
		}
	}
	return false
}

// reach returns how many rows back some expressions look.
func (p *Program) reach(list ...*expr.Expr) (rows int) {
	reads := expr.Reads(list...)
	for _, lag := range p.Lags {
		if reads.Has(lag.Slot) {
			rows = max(rows, lag.Offset+p.reach(lag.Value))
		}
	}
	return rows
}
