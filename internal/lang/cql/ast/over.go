package ast

import "slices"

// Over is the window of a window function: OVER Base, or OVER ([Base] [PARTITION BY ...] [ORDER BY ...] [Frame]).
type Over struct {
	At
	Base        Name // a window of the WINDOW clause; may be left out
	PartitionBy []Expr
	OrderBy     []Order
	Frame       *Frame // may be nil
}

// NamedOver is one definition of a WINDOW clause.
type NamedOver struct {
	Name Name
	Over *Over
}

// Frame is ROWS or RANGE BETWEEN Start AND End. If only a start is written, End is the current row.
type Frame struct {
	At
	Rows       bool
	Start, End FrameBound
}

// A FrameBound is one end of a [Frame].
type FrameBound struct {
	Kind   BoundKind
	Offset Expr // for Preceding and Following
}

// BoundKind says where a [FrameBound] lies.
type BoundKind uint8

// The kinds of bound, from the earliest to the latest.
const (
	UnboundedPreceding BoundKind = iota + 1
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// keys returns the expressions of PARTITION BY and ORDER BY. o may be nil.
func (o *Over) keys() []Expr {
	if o == nil {
		return nil
	}
	keys := slices.Clone(o.PartitionBy)
	for _, order := range o.OrderBy {
		keys = append(keys, order.Expr)
	}
	return keys
}
