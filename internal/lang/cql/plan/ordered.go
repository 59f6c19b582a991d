package plan

import (
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// Ordered gives its input to an operator in order, and yields the rows that the operator makes of them.
// In a continuous query the order must be that of the rows' time, and no row is ever taken back.
type Ordered struct {
	Pos       diag.Pos
	Input     Node
	Partition []*expr.Expr // the operator brings together only rows that agree on these
	Order     []SortKey
	Operator  Operator
}

// An Operator is the work of an [Ordered] node. It also implements the Starter of package exec.
type Operator interface {
	// Exprs returns expressions that read all the slots which it needs of the input.
	Exprs() []*expr.Expr
	// Writes returns the slots of the rows that it yields. None is a slot of the input.
	Writes() []int
	// Copies returns those of the slots that hold a key of the partition.
	Copies() []Assignment
	// Reach returns how long a row can have an effect, which may be [Forever].
	Reach() time.Duration
	// Wait returns how long a deadline can hold back a result after its last row, or 0 if only further rows can.
	Wait() time.Duration
	// String returns what a plan shows, which may be several lines.
	String() string
}

// Inputs implements [Node].
func (n *Ordered) Inputs() []*Node { return []*Node{&n.Input} }

// Exprs implements [Node].
func (n *Ordered) Exprs() []*expr.Expr {
	return slices.Concat(n.Partition, SortColumns(n.Order), n.Operator.Exprs())
}

func (n *Ordered) writes() []int    { return n.Operator.Writes() }
func (n *Ordered) describe() string { return n.Operator.String() }

// InTimeOrder reports whether the order is that of the rows' time, in which the input yields them anyway.
func (n *Ordered) InTimeOrder() bool {
	scan := DrivingScan(n.Input)
	return scan != nil && len(n.Order) == 1 && !n.Order[0].Desc && scan.IsTime(n.Order[0].Column)
}

// DrivingScan returns the scan whose rows a node yields in their own order, or nil if there is none.
func DrivingScan(n Node) *Scan {
	switch n := n.(type) {
	case *Scan:
		return n
	case *Filter:
		return DrivingScan(n.Input)
	case *Project:
		return DrivingScan(n.Input)
	case *Join:
		if n.Kind != ast.FullOuter && !ReadsStream(n.Right) {
			return DrivingScan(n.Left)
		}
	}
	return nil
}

// IsTime reports whether an expression is the time of the scan's rows, or the column that they take it from.
func (n *Scan) IsTime(e *expr.Expr) bool {
	return e.Op == expr.Column && slices.Contains(n.timeSlots(), e.Slot)
}
