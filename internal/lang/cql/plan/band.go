package plan

import (
	"math"
	"time"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/tuple"
)

// A Band says when the rows on each side of a join can match no more, because its condition bounds
// the other side's time. The left side comes first. Neither list is empty, and the earliest expiry holds.
type Band [2][]Expiry

// An Expiry ends a row's matches once a clock of the other side has passed Until plus Offset.
type Expiry struct {
	Until  *expr.Expr // of the row itself
	Offset int64
	Other  Clock
	Stay   time.Duration // the longest that this takes, or Forever if it depends on the row
}

// Stay returns the longest that a row of one side is kept.
func (b *Band) Stay(side int) time.Duration {
	stay := Forever
	for _, e := range b[side] {
		stay = min(stay, e.Stay)
	}
	return stay
}

// findBand returns nil unless a join's condition bounds the time of each side by the other's row.
func findBand(n *Join, known [2]clocks) *Band {
	var band Band
	written := [2]expr.Slots{Written(n.Left), Written(n.Right)}
	for _, condition := range n.On {
		for _, b := range boundsOf(condition) {
			for side := range band {
				other, ok := known[1-side].of(b.lesser)
				reads := expr.Reads(b.greater)
				if !ok || len(reads) == 0 || !reads.Within(written[side]) || !b.greater.Timeless() || b.greater.Volatile() {
					continue
				}
				expiry := Expiry{Until: b.greater, Offset: b.offset, Other: other, Stay: Forever}
				if own, ok := known[side].of(b.greater); ok && expr.Equal(own.Value, other.Value) {
					expiry.Stay = AddReach(multiplyReach(other.Width, max(b.offset, 0)), other.Wait())
				}
				band[side] = append(band[side], expiry)
			}
		}
	}
	if len(band[0]) == 0 || len(band[1]) == 0 {
		return nil
	}
	return &band
}

// A bound says that lesser <= greater + offset.
type bound struct {
	lesser, greater *expr.Expr
	offset          int64
}

// boundsOf returns what a comparison says of two integers or two times, however its terms are arranged.
func boundsOf(e *expr.Expr) (bounds []bound) {
	if !e.Op.Compares() || e.Op == expr.Ne {
		return nil
	}
	for side, op := range []expr.Op{e.Op, e.Op.Mirror()} {
		if op.Holds(1) {
			continue
		}
		small, signs := e.Args[side], []int64{1}
		if standardName(small) == "abs" {
			small, signs = small.Args[0], []int64{1, -1}
		}
		for _, sign := range signs {
			var s sum
			if op == expr.Lt {
				s.constant = 1
			}
			if s.add(small, sign) && s.add(e.Args[1-side], -1) && s.plus != nil && s.minus != nil && s.plus.Type == s.minus.Type && s.constant != math.MinInt64 {
				bounds = append(bounds, bound{s.plus, s.minus, -s.constant})
			}
		}
	}
	return bounds
}

// A sum is plus - minus + constant.
type sum struct {
	plus, minus *expr.Expr
	constant    int64
}

// add adds e times a sign, and reports whether the result still has that form.
func (s *sum) add(e *expr.Expr, sign int64) (fits bool) {
	isOperator := func(name string) bool { return standardName(e) == name && len(e.Args) == 2 }
	term := &s.plus
	switch {
	case e.Type != tuple.Int && e.Type != tuple.Tstamp:
		return false
	case e.Op == expr.Const:
		s.constant, fits = builtin.AddExact(s.constant, sign*e.Value.Int())
		return fits && e.Value.Type() == tuple.Int
	case e.Op == expr.Add || isOperator("+"):
		return s.add(e.Args[0], sign) && s.add(e.Args[1], sign)
	case e.Op == expr.Sub || isOperator("-"):
		return s.add(e.Args[0], sign) && s.add(e.Args[1], -sign)
	case sign < 0:
		term = &s.minus
	}
	fits, *term = *term == nil, e
	return fits
}
